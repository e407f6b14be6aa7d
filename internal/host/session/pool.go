package session

import (
	"reflect"
	"slices"
	"sync"
)

// Pool keeps one link to each Deck, for a front end that runs for long. The zero value is ready.
type Pool struct {
	mutex sync.Mutex
	links map[string]*Session
}

// To reads the pairings each time, so that one made meanwhile is seen, but keeps a connection that still holds.
func (p *Pool) To(name string) (*Session, error) {
	fresh, err := To(name)
	if err != nil {
		return nil, err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if known := p.links[fresh.Deck.Name]; known != nil {
		// Connecting stores a Deck's new address, or its host key if none was pinned.
		samePins := len(known.Deck.HostKeys) == 0 || slices.Equal(known.Deck.HostKeys, fresh.Deck.HostKeys)
		if reflect.DeepEqual(known.Deck, fresh.Deck) || samePins && known.Deck.Login == fresh.Deck.Login && known.Connected() {
			return known, nil
		}
		go known.Close()
	}
	if p.links == nil {
		p.links = map[string]*Session{}
	}
	p.links[fresh.Deck.Name] = fresh
	return fresh, nil
}

// Close ends every connection.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, link := range p.links {
		link.Close()
	}
}
