// Package pairing makes a Deck known to this computer, and unknown again.
package pairing

import (
	"context"
	"slices"
	"strings"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/progress"
)

// Request says what to pair with. The zero Request means the one Deck on the network.
type Request struct {
	Target   string // a Deck's name, or HOST[:PORT] of its devkit service
	SSH      string // USER@HOST[:PORT] of any Linux machine, in place of Target
	Identity string // the private key for SSH; by default ssh-agent and the keys in ~/.ssh
	Name     string // what to call the Deck here; by default what it calls itself
}

// Pair logs in to a Deck for the first time, pins its host key and stores it as the default.
func Pair(ctx context.Context, request Request, report progress.Func) (decks.Deck, error) {
	request.Target, request.Name = strings.TrimSpace(request.Target), strings.TrimSpace(request.Name)
	if err := request.check(); err != nil {
		return decks.Deck{}, err
	}
	// A damaged store should fail now, not after the Deck has taken our key.
	paired, err := decks.List()
	if err != nil {
		return decks.Deck{}, err
	}

	var deck decks.Deck
	if request.SSH != "" {
		deck, err = overSSH(ctx, request, report)
	} else {
		deck, err = throughDevkit(ctx, request.Target, paired, report)
	}
	if err != nil {
		return decks.Deck{}, err
	}

	deck.Paired = time.Now().UTC().Truncate(time.Second)
	deck, replaced, err := decks.Add(deck, request.Name)
	if err != nil {
		return decks.Deck{}, err
	}
	if len(replaced.HostKeys) > 0 && !slices.Contains(replaced.HostKeys, deck.HostKeys[0]) {
		report.Warnf("The machine at %s has a new host key; it replaces the old pairing of %s, and takes over its "+
			"baselines. If it is another Deck, pair again with --name.", deck.Address, replaced.Name)
	}
	if request.Name != "" && deck.Name != request.Name {
		report.Warnf("Another Deck is called %s, so this one is %s.", request.Name, deck.Name)
	}
	return deck, nil
}

func (r Request) check() error {
	switch {
	case r.SSH != "" && r.Target != "":
		return fault.New(fault.Usage, "both %q and --ssh say what to pair with", r.Target).Fix("Give one of them.")
	case r.SSH == "" && r.Identity != "":
		return fault.New(fault.Usage, "--identity goes with --ssh").Fix("Add --ssh USER@HOST, or leave out --identity.")
	case strings.EqualFold(r.Target, decks.LocalName):
		return fault.New(fault.Usage, "this machine needs no pairing").Fix("Pass `--deck local` to any command.")
	case strings.EqualFold(r.Target, decks.AllName):
		return fault.New(fault.Usage, "Decks are paired one at a time").Fix("Run `deckhand pair` for each.")
	}
	return decks.CheckName(r.Name)
}
