// Package discovery finds Decks in Developer Mode by mDNS.
package discovery

import (
	"context"
	"strings"
	"sync"
	"time"
)

const (
	window      = 2500 * time.Millisecond // a dozing Wi-Fi radio delivers multicast late
	askInterval = 500 * time.Millisecond  // and loses much of it
)

// Deck is what one devkit service says of itself.
type Deck struct {
	Name      string   `json:"name"`
	Host      string   `json:"host"`
	Address   string   `json:"address"`   // the first of Addresses
	Addresses []string `json:"addresses"` // a docked Deck has several
	Port      int      `json:"port"`
	Login     string   `json:"login"`
	TxtVers   string   `json:"txtvers"`
}

// Called reports whether name is the Deck's own or its host's.
func (d Deck) Called(name string) bool {
	return strings.EqualFold(d.Name, name) || strings.EqualFold(d.Host, name) ||
		strings.EqualFold(d.Host, name+".local")
}

// Browse asks on every network interface for 2.5 s and returns the Decks that answered, by name.
func Browse(ctx context.Context) ([]Deck, error) {
	return BrowseUntil(ctx, func(Deck) bool { return false })
}

// BrowseUntil is Browse that calls enough for each Deck as it answers, perhaps
// more than once, and returns as soon as that is true.
func BrowseUntil(ctx context.Context, enough func(Deck) bool) ([]Deck, error) {
	sockets := openSockets()
	packets := make(chan packet)
	listening, stop := context.WithTimeout(ctx, window)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer sockets.close()
	defer stop()
	for _, socket := range sockets {
		readers.Go(func() { receive(listening, socket, packets) })
	}

	heard := newRecords()
	if err := sockets.ask(heard.questions()); err != nil {
		return nil, err
	}
	again := time.NewTicker(askInterval)
	defer again.Stop()
	for {
		select {
		case <-listening.Done():
			return heard.decks(), ctx.Err()
		case <-again.C:
			_ = sockets.ask(heard.questions()) // the first round went out, so answers may yet come
		case p := <-packets:
			heard.add(p)
			found := heard.decks()
			for _, deck := range found {
				if heard.hasAddress(deck.Host) && enough(deck) {
					return found, nil
				}
			}
		}
	}
}
