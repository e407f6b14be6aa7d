package decks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"deckhand/internal/fault"
	"deckhand/internal/host/store"
)

type pairings struct {
	Decks []Deck `json:"decks"` // the last one paired comes last
	// TakenOver lists the other tools' pairings that we have seen, so that one unpaired here stays unpaired.
	TakenOver []string `json:"taken_over,omitempty"`
	// Former has the first Deck to give up each name, whose runs may be stored under that name alone.
	Former []ID `json:"former,omitempty"`
}

var file = store.File[pairings]{Name: "decks.json", Version: 1}

// List returns the paired Decks, the last one paired last.
func List() ([]Deck, error) {
	stored, err := file.Read()
	if err != nil {
		return nil, err
	}
	unseen := slices.DeleteFunc(otherPairings(), stored.seen)
	if len(unseen) == 0 {
		return stored.Decks, nil
	}
	err = file.Update(func(p *pairings) error {
		err := p.takeOver(unseen)
		stored = *p
		return err
	})
	return stored.Decks, err
}

// Add stores a new pairing as the default, under a name that no other Deck has:
// name if one is given, else the one that it had before, else deck.Name.
// It returns the Deck as stored, and the entry that it replaced or the zero Deck.
func Add(deck Deck, name string) (added, replaced Deck, err error) {
	if _, err := List(); err != nil { // a pairing still to be taken over may be this same Deck
		return Deck{}, Deck{}, err
	}
	err = file.Update(func(p *pairings) error {
		i := slices.IndexFunc(p.Decks, deck.sameHostKey)
		if i < 0 {
			// A new key at an old address is a re-imaged Deck, unless the user calls it something else.
			i = slices.IndexFunc(p.Decks, func(old Deck) bool {
				return deck.samePlace(old) && (name == "" || strings.EqualFold(name, old.Name))
			})
		}
		if i >= 0 {
			replaced = p.Decks[i]
			p.retire(replaced)
			p.Decks = slices.Delete(p.Decks, i, i+1)
		}
		deck.Name = p.freeName(cmp.Or(name, replaced.Name, deck.Name))
		p.Decks = append(p.Decks, deck)
		return nil
	})
	return deck, replaced, err
}

// Update changes a stored Deck in place. One that was unpaired meanwhile stays so.
func Update(name string, change func(*Deck)) error {
	return file.Update(func(p *pairings) error {
		if i := indexOf(p.Decks, name); i >= 0 {
			change(&p.Decks[i])
		}
		return nil
	})
}

// Forget drops a stored Deck.
func Forget(name string) error {
	return file.Update(func(p *pairings) error {
		if i := indexOf(p.Decks, name); i >= 0 {
			p.retire(p.Decks[i])
			p.Decks = slices.Delete(p.Decks, i, i+1)
		}
		return nil
	})
}

// CheckName refuses a name that --deck could not tell apart.
func CheckName(name string) error {
	switch {
	case reserved(name):
		return fault.New(fault.Usage,
			"%q is reserved: `--deck %s` has a meaning of its own", name, strings.ToLower(name)).
			Fix("Choose another name.")
	case strings.ContainsFunc(name, unfitForName):
		return fault.New(fault.Usage, "%q cannot name a Deck", name).
			Fix("Leave out commas, slashes and control characters.")
	}
	return nil
}

func reserved(name string) bool {
	return slices.Contains([]string{LocalName, AllName, ".", ".."}, strings.ToLower(name))
}

func unfitForName(r rune) bool { return strings.ContainsRune(`,/\`, r) || unicode.IsControl(r) }

func (p *pairings) freeName(wanted string) string {
	base := cmp.Or(strings.TrimSpace(strings.Join(strings.FieldsFunc(wanted, unfitForName), "")), "deck")
	name := base
	for n := 2; reserved(name) || indexOf(p.Decks, name) >= 0; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
