//go:build linux

package claude

import (
	"context"
	"encoding/json"
	"net"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/vt"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
)

type pendingAnswer struct {
	api.Answer
	done chan error
}

func (s *supervisor) publish(status api.ClaudeStatus) {
	status.Revision = newRevision()
	s.mutex.Lock()
	s.status = status
	close(s.changed)
	s.changed = make(chan struct{})
	s.mutex.Unlock()
	_ = s.dir.save(status) // a full disk is no reason to end the session that could clear it
}

func (s *supervisor) current() (api.ClaudeStatus, <-chan struct{}) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.status, s.changed
}

func (s *supervisor) serve(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			_ = conn.SetDeadline(time.Now().Add(2 * awaitLimit))
			var asked request
			if json.NewDecoder(conn).Decode(&asked) == nil {
				_ = json.NewEncoder(conn).Encode(s.handle(asked))
			}
		}()
	}
}

func (s *supervisor) handle(asked request) response {
	reply := response{Version: format}
	status, changed := s.current()
	switch {
	case asked.Stop:
		s.stop <- struct{}{}
		select {} // the end of this process is the reply
	case asked.Answer != nil:
		answer := pendingAnswer{*asked.Answer, make(chan error, 1)}
		s.answers <- answer
		if err := <-answer.done; err != nil {
			reply.Refusal = fault.From(err)
		}
	case asked.After == status.Revision:
		await(changed, awaitLimit)
	}
	reply.Status, _ = s.current()
	return reply
}

// answer types as the owner would, and only while the question that they saw is on the screen.
func (s *supervisor) answer(asked *api.Question, answer api.Answer) error {
	q := s.terminal.snapshot().question()
	if q == nil || asked == nil || q.ID != asked.ID || answer.Question != "" && answer.Question != q.ID {
		return noQuestion()
	}
	text, err := s.textFor(q, strings.TrimSpace(answer.Text))
	if err != nil {
		return err
	}
	s.terminal.enter(text)
	s.answered = q.ID
	return nil
}

// textFor returns what to type before Enter. In a menu that is nothing, and it moves the pointer instead.
func (s *supervisor) textFor(q *question, answer string) (string, error) {
	if q.Options == nil {
		if answer == "" || len(answer) > 1000 || strings.ContainsFunc(answer, unicode.IsControl) {
			return "", fault.New(fault.Usage, "the code is one line of text").Fix("Copy it again from the page.")
		}
		return answer, nil
	}
	choice, err := q.choice(answer)
	switch {
	case err != nil:
		return "", err
	case q.typed != nil:
		return q.typed[choice], nil
	case !s.movePointer(q, choice):
		return "", fault.New(fault.ClaudeFailed, "Claude Code's menu did not follow the keys, so nothing was chosen").
			Fix("Answer again.")
	}
	return "", nil
}

// movePointer checks each move on the screen, as versions differ in which option comes first.
func (s *supervisor) movePointer(q *question, choice int) bool {
	for cursor := q.cursor; cursor != choice; {
		if cursor < choice {
			s.terminal.press(vt.KeyDown)
		} else {
			s.terminal.press(vt.KeyUp)
		}
		from := cursor
		_, _ = pause.Until(context.Background(), frameGap, 5*time.Second, func() bool {
			if now := s.terminal.snapshot().question(); now != nil && now.ID == q.ID {
				cursor = now.cursor
			}
			return cursor != from
		})
		if (cursor-from)*(choice-from) <= 0 { // it stayed, or went the wrong way
			return false
		}
	}
	return true
}
