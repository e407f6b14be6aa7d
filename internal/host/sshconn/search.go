package sshconn

import (
	"cmp"
	"context"
	"net"
	"strings"
	"sync"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/discovery"
)

const (
	headStart     = 400 * time.Millisecond // so that a Deck which has not moved is not searched for
	lookupTimeout = 3 * time.Second
)

// connectOrSearch races the stored address against every other that might be
// the Deck's. Names prove nothing, as every Deck is "steamdeck": the host key decides.
func connectOrSearch(parent context.Context, deck decks.Deck, keys *keyring) (login, error) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	var (
		racers    sync.WaitGroup
		tried     sync.Map
		decide    sync.Once
		winner    login
		winnerErr error
	)
	// try fails for an address where the Deck is not, and otherwise ends the race.
	try := func(address string) error {
		there := deck
		there.Address = address
		in, err := connect(ctx, there, keys)
		if err != nil && !fault.Is(err, fault.LoginRefused) {
			return err
		}
		decide.Do(func() {
			winner, winnerErr = in, err
			cancel()
		})
		if in.client != nil && in.client != winner.client {
			in.client.Close()
		}
		return nil
	}
	tryOnce := func(address string) {
		if _, again := tried.LoadOrStore(address, true); !again && address != deck.Address {
			racers.Go(func() { _ = try(address) })
		}
	}

	var storedErr error
	waiting, stopWaiting := context.WithTimeout(ctx, headStart)
	defer stopWaiting()
	racers.Go(func() {
		storedErr = try(deck.Address)
		stopWaiting()
	})
	<-waiting.Done()
	if ctx.Err() == nil {
		racers.Go(func() { browse(ctx, tryOnce) })
		for _, name := range hostNames(deck) {
			racers.Go(func() { lookUp(ctx, name, tryOnce) })
		}
	}
	racers.Wait()

	if winner.client == nil && winnerErr == nil {
		return login{}, cmp.Or(parent.Err(), storedErr)
	}
	return winner, winnerErr
}

func browse(ctx context.Context, try func(address string)) {
	tryAll := func(found discovery.Deck) bool {
		for _, address := range found.Addresses {
			try(address)
		}
		return false
	}
	all, _ := discovery.BrowseUntil(ctx, tryAll) // the stored address has the error worth showing
	for _, found := range all {
		tryAll(found)
	}
}

// hostNames includes the bare name, which many routers resolve where multicast is blocked.
func hostNames(deck decks.Deck) []string {
	if bare, ok := strings.CutSuffix(deck.Host, ".local"); ok {
		return []string{deck.Host, bare}
	}
	return strings.Fields(deck.Host)
}

func lookUp(ctx context.Context, name string, try func(address string)) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupHost(ctx, name)
	for _, address := range addresses {
		if !decks.Loopback(address) {
			try(address)
		}
	}
}
