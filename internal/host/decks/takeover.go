package decks

import (
	"cmp"
	"os"
	"slices"
	"time"

	"deckhand/internal/host/disk"
	"deckhand/internal/host/store"
)

// otherToolsKey is the name that every other tool gives its private key.
const otherToolsKey = "devkit_rsa"

// otherPairing is a Deck as glitchless-deck and Deck Delivery store it.
type otherPairing struct {
	Name, Host, Address, Login, Paired string
	tool                               store.OtherTool
}

// id leaves out the address, which both tools rewrite when the Deck moves.
func (f otherPairing) id() string { return f.tool.Name + "/" + f.Name }

// otherPairings lists the other tools' Decks, the likeliest default first.
func otherPairings() (found []otherPairing) {
	var list struct {
		Current string
		Decks   []otherPairing
	}
	if store.GlitchlessDeck.Read("decks.json", &list) {
		for _, other := range slices.Backward(list.Decks) {
			other.tool = store.GlitchlessDeck
			if other.Name == list.Current {
				found = slices.Insert(found, 0, other)
			} else {
				found = append(found, other)
			}
		}
	}
	only := otherPairing{tool: store.DeckDelivery}
	if only.tool.Read("deck.json", &only) {
		found = append(found, only)
	}
	return slices.DeleteFunc(found, func(f otherPairing) bool {
		return f.Address == "" || !disk.IsFile(f.tool.Path(otherToolsKey))
	})
}

func (p *pairings) seen(other otherPairing) bool { return slices.Contains(p.TakenOver, other.id()) }

// takeOver puts the other tools' Decks in front, so that a Deck paired here remains the default.
func (p *pairings) takeOver(unseen []otherPairing) error {
	for _, other := range unseen {
		if p.seen(other) {
			continue
		}
		p.TakenOver = append(p.TakenOver, other.id())
		deck := other.deck()
		if slices.ContainsFunc(p.Decks, deck.sameHostKey) || slices.ContainsFunc(p.Decks, deck.samePlace) {
			continue
		}
		var err error
		if deck.Identity, err = KeepKey(other.tool.Path(otherToolsKey)); err != nil {
			return err
		}
		deck.Name = p.freeName(cmp.Or(other.Name, other.Address))
		p.Decks = slices.Insert(p.Decks, 0, deck)
	}
	return nil
}

func (f otherPairing) deck() Deck {
	deck := Deck{
		Host: f.Host, Address: f.Address, Login: cmp.Or(f.Login, "deck"),
		SSHPort: DefaultSSHPort, DevkitPort: DefaultDevkitPort,
	}
	deck.Paired, _ = time.Parse(time.RFC3339, f.Paired) // Deck Delivery keeps no date
	known, _ := os.ReadFile(f.tool.Path("known_hosts"))
	deck.HostKeys, _ = KnownHostKeys(string(known), deck.SSHAddress())
	return deck
}
