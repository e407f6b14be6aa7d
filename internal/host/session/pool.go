package session

import (
	"reflect"
	"slices"
	"sync"

	"deckhand/internal/fault"
)

// Pool keeps one session with each Deck, for a front end that runs for long. The zero value is ready.
type Pool struct {
	mutex    sync.Mutex
	sessions map[string]*Session
}

// To reads the pairings each time, so that one made meanwhile is seen, but keeps a connection that still holds.
func (p *Pool) To(name string) (*Session, error) {
	fresh, err := To(name)
	if err != nil {
		return nil, err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if known := p.sessions[fresh.Deck.Name]; known != nil {
		// Connecting stores a Deck's new address, or its host key if none was pinned.
		samePins := len(known.Deck.HostKeys) == 0 || slices.Equal(known.Deck.HostKeys, fresh.Deck.HostKeys)
		inUse := known.Connected() || known.Recording() != nil && !known.Recording().Rolling()
		if reflect.DeepEqual(known.Deck, fresh.Deck) || samePins && known.Deck.Login == fresh.Deck.Login && inUse {
			return known, nil
		}
		go known.Close()
	}
	if p.sessions == nil {
		p.sessions = map[string]*Session{}
	}
	p.sessions[fresh.Deck.Name] = fresh
	return fresh, nil
}

// OrNone is To for what also works with nothing paired: it then gives nil, unless a Deck was named.
func (p *Pool) OrNone(name string) (*Session, error) {
	deck, err := p.To(name)
	if name == "" && fault.Is(err, fault.NotPaired) {
		return nil, nil
	}
	return deck, err
}

// Close ends every connection.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, session := range p.sessions {
		session.Close()
	}
}
