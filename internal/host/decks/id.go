package decks

import (
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// ID tells a Deck from others, whatever it is called later. It is stored with what was measured on the Deck.
type ID struct {
	Name      string   `json:"name"`
	Login     string   `json:"login,omitempty"`
	Address   string   `json:"address,omitempty"`   // HOST:PORT
	HostKeys  []string `json:"host_keys,omitempty"` // as SHA256 fingerprints
	Temporary bool     `json:"temporary,omitempty"`
}

// ID identifies the Deck.
func (d Deck) ID() ID {
	id := ID{Name: d.Name, Login: d.Login, Address: strings.ToLower(d.SSHAddress()), Temporary: d.Temporary}
	for _, pin := range d.HostKeys {
		if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(pin)); err == nil {
			pin = ssh.FingerprintSHA256(key)
		}
		id.HostKeys = append(id.HostKeys, pin)
	}
	return id
}

// OnlyName reports whether the name is all that is known, as of this machine or of a Deck that is not paired.
func (id ID) OnlyName() bool { return id.Address == "" }

func (id ID) sameHostKey(other ID) bool {
	return id.Login == other.Login &&
		slices.ContainsFunc(id.HostKeys, func(key string) bool { return slices.Contains(other.HostKeys, key) })
}

// Known is a Deck among the others that this computer knows.
type Known struct {
	ID
	paired, former []ID
}

// Identify finds the Deck that has a name now. If none has, it is known by that name alone.
func Identify(name string) Known {
	stored, _ := file.Read() // whoever chose the Deck has reported a damaged file
	known := Known{ID: ID{Name: name}, former: stored.Former}
	for _, deck := range stored.Decks {
		known.paired = append(known.paired, deck.ID())
	}
	described, err := fromEnvironment(environmentTarget())
	if err == nil && described.Name == name {
		known.ID = described.ID()
	} else if i := indexOf(stored.Decks, name); i >= 0 {
		known.ID = known.paired[i]
	}
	return known
}

// Is reports whether an ID that was stored earlier is this Deck's.
func (k Known) Is(old ID) bool {
	switch {
	case k.sameHostKey(old):
		return true
	case !strings.EqualFold(k.Name, old.Name):
		return false
	case k.OnlyName() || old.OnlyName():
		return true
	case slices.ContainsFunc(k.paired, old.sameHostKey): // that Deck has another name now
		return false
	}
	// A re-imaged Deck has a new host key in its old place. A temporary one has a new key and port at each start.
	return k.Login == old.Login && (k.Address == old.Address || k.Temporary && old.Temporary)
}

// FirstHolder is the Deck that had a name when things were still stored by name alone, as far as that is known.
func (k Known) FirstHolder(name string) ID {
	for _, id := range slices.Concat(k.former, []ID{k.ID}, k.paired) {
		if strings.EqualFold(id.Name, name) {
			return id
		}
	}
	return ID{Name: name}
}

// NameOf is what a Deck is called now or, if it is not paired, what it was called.
func (k Known) NameOf(old ID) string {
	if i := slices.IndexFunc(k.paired, old.sameHostKey); i >= 0 {
		return k.paired[i].Name
	}
	return old.Name
}

// retire notes that a Deck gives up its name, if it is the first to give up that one.
func (p *pairings) retire(deck Deck) {
	if !slices.ContainsFunc(p.Former, func(id ID) bool { return strings.EqualFold(id.Name, deck.Name) }) {
		p.Former = append(p.Former, deck.ID())
	}
}
