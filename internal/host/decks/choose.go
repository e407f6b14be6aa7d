package decks

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"deckhand/internal/fault"
	"deckhand/internal/spelling"
)

// Choose returns the Deck that --deck names. No name means the Deck that the
// environment describes, else the last one paired, else this machine if it runs SteamOS.
func Choose(name string) (Deck, error) {
	name = strings.TrimSpace(name)
	if strings.EqualFold(name, LocalName) {
		return local, nil
	}
	if target := environmentTarget(); name == "" && target != "" {
		return fromEnvironment(target)
	}
	deck, err := Find(name)
	if name == "" && fault.Is(err, fault.NotPaired) {
		if release, _ := os.ReadFile("/etc/os-release"); isSteamOS(release) {
			return local, nil
		}
	}
	return deck, err
}

var local = Deck{Name: LocalName, Address: "localhost"}

func isSteamOS(osRelease []byte) bool {
	return regexp.MustCompile(`(?m)^ID=["']?steamos["']?$`).Match(osRelease)
}

// Several reports whether --deck gives a list of Decks.
func Several(names string) bool {
	return strings.Contains(names, ",") || strings.EqualFold(strings.TrimSpace(names), AllName)
}

// Find returns a stored Deck by its name, address or host, or the last one paired.
func Find(name string) (Deck, error) {
	if Several(name) {
		return Deck{}, fault.New(fault.Usage,
			"this command works on one Deck at a time, and %q asks for several", name).
			Fix("Name one Deck, and run the command again for the next.")
	}
	stored, err := file.Read()
	if err != nil {
		return Deck{}, err
	}
	if deck, err := pick(stored.Decks, name); err == nil {
		return deck, nil
	}
	// The other tools' pairings are read only when ours have no such Deck.
	all, err := List()
	if err != nil {
		return Deck{}, err
	}
	return pick(all, name)
}

func pick(all []Deck, name string) (Deck, error) {
	if len(all) == 0 {
		return Deck{}, fault.New(fault.NotPaired, "not paired with a Deck yet").
			Fix("Run `deckhand pair`. With no Deck, try `deckhand virtual`, " +
				"or add `--deck local` to use this Linux computer.")
	}
	if name == "" {
		return all[len(all)-1], nil
	}
	if i := indexOf(all, name); i >= 0 {
		return all[i], nil
	}
	matches := slices.DeleteFunc(slices.Clone(all), func(d Deck) bool { return !d.answersTo(name) })
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		unknown := fault.New(fault.NotPaired, "no paired Deck is called %q", name)
		if nearest, likely := spelling.Nearest(name, names(all)); likely {
			return Deck{}, unknown.Fix("Did you mean %q?", nearest)
		}
		return Deck{}, unknown.Fix("Name one of %s, or run `deckhand pair`.", strings.Join(names(all), ", "))
	default:
		return Deck{}, fault.New(fault.SeveralDecks, "%q fits several paired Decks", name).
			Fix("Name one of %s.", strings.Join(names(matches), ", "))
	}
}

func (d Deck) answersTo(name string) bool {
	aliases := []string{d.Address, d.Host, strings.TrimSuffix(d.Host, ".local"), d.SSHAddress(), d.at(d.DevkitPort)}
	return slices.ContainsFunc(aliases, func(alias string) bool { return strings.EqualFold(alias, name) })
}

func indexOf(all []Deck, name string) int {
	return slices.IndexFunc(all, func(d Deck) bool { return strings.EqualFold(d.Name, name) })
}

func names(all []Deck) (names []string) {
	for _, deck := range all {
		names = append(names, deck.Name)
	}
	return names
}
