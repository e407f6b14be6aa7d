package mcp

import (
	"encoding/json"
	"sync"
)

// reply gathers the answers to one line: to a request, or to a batch of them, which revision 2025-03-26 allows.
type reply struct {
	batch bool

	mutex   sync.Mutex
	awaited int
	answers []json.RawMessage
}

// requestsIn gives the members of a batch, or else the line itself. An empty batch counts as one bad request.
func requestsIn(line []byte) ([]json.RawMessage, *reply) {
	var members []json.RawMessage
	if json.Unmarshal(line, &members) != nil || len(members) == 0 {
		return []json.RawMessage{line}, &reply{awaited: 1}
	}
	return members, &reply{batch: true, awaited: len(members)}
}

// add takes a request's answer, which is nil for a notification. With the last, it gives the line to write, if any.
func (r *reply) add(answer json.RawMessage) []byte {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if answer != nil {
		r.answers = append(r.answers, answer)
	}
	r.awaited--
	switch {
	case r.awaited > 0 || len(r.answers) == 0:
		return nil
	case !r.batch:
		return r.answers[0]
	}
	line, _ := json.Marshal(r.answers) // each is JSON already
	return line
}
