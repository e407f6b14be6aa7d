package link

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/api"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/store"
	"deckhand/internal/progress"
)

const (
	sharerIdleLimit = 2 * time.Minute
	heartbeat       = time.Second
	staleAfter      = 2*heartbeat + heartbeat/4
	handoverLimit   = 150 * time.Millisecond // for the command before to finish closing
	longCommand     = 3 * time.Second
)

// sharer keeps one login, and gives each command a connection of its own to the agent, which it has opened beforehand.
// So the agent sees a command come and go as ever, and lets go of what that held.
//
// It serves one command at a time, since a send would hold up all else on its TCP connection.
// It mends nothing: at any doubt it ends, and the next command logs in by itself and says what is wrong.
type sharer struct {
	shareable
	machine remote
	end     func()
	retire  func() // gives up the socket

	retired atomic.Bool
	spare   chan *spare
	turn    chan struct{}
	heard   atomic.Int64 // from the Deck, by the wall clock, which runs on while this computer sleeps
	used    atomic.Int64 // when a command last came or went
}

// spare is a connection to the agent on which nothing has been said.
type spare struct {
	connection
	taken atomic.Pointer[net.Conn] // by a command, or by nobody once the agent has gone
	ended chan struct{}
}

// RunSharer takes its orders from stdin, and returns when it has been idle for a while.
func RunSharer(orders io.Reader) error {
	closeInherited()
	s := &sharer{spare: make(chan *spare, 1), turn: make(chan struct{}, 1)}
	if err := gob.NewDecoder(orders).Decode(&s.shareable); err != nil {
		return err
	}
	lock := flock.New(s.Socket + ".lock")
	if alone, err := lock.TryLock(); !alone {
		return err
	}
	ctx, end := context.WithCancel(context.Background())
	defer end()
	in, err := login(ctx, s.Deck, progress.Discard)
	if err != nil {
		return err
	}
	defer in.Close()
	_ = os.Remove(s.Socket) // left by one that was killed
	listener, err := net.Listen("unix", s.Socket)
	if err != nil {
		return err
	}
	s.machine, s.end = in.(remote), end
	s.retire = sync.OnceFunc(func() { _ = errors.Join(listener.Close(), os.Remove(lock.Path()), lock.Close()) })
	defer s.retire()
	mark(&s.heard)
	mark(&s.used)
	go s.openSpare()
	go s.beat()
	go s.accept(listener)
	s.watch(ctx)
	return nil
}

func mark(moment *atomic.Int64) { moment.Store(time.Now().UnixNano()) }

func since(moment *atomic.Int64) time.Duration { return time.Since(time.Unix(0, moment.Load())).Abs() }

func (s *sharer) beat() {
	defer s.end()
	for range time.Tick(heartbeat) {
		if !s.answers() {
			return
		}
		mark(&s.heard)
	}
}

func (s *sharer) answers() bool {
	_, _, err := s.machine.SendRequest("keepalive@openssh.com", true, nil)
	return err == nil
}

// watch leaves a command that is running to notice a silence for itself.
func (s *sharer) watch(ctx context.Context) {
	go func() {
		_ = s.machine.Wait()
		s.end()
	}()
	for ticks := time.Tick(heartbeat / 4); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		idle := len(s.turn) == 0
		if since(&s.heard) > 3*api.Silence || idle && (since(&s.heard) > staleAfter || since(&s.used) > sharerIdleLimit || !s.isWanted()) {
			return
		}
	}
}

// isWanted is false after an unpair, a new pairing or retiring.
func (s *sharer) isWanted() bool {
	if _, err := os.Lstat(s.Socket); err != nil || s.retired.Load() {
		return false
	}
	if s.Deck.FromEnvironment {
		return true
	}
	stored, err := decks.Find(s.Deck.Name)
	return err == nil && bytes.Equal(identityOf(stored), identityOf(s.Deck))
}

// openSpare also carries all that the agent says on it, so that its end is noticed at once.
func (s *sharer) openSpare() {
	conn, opened := (&connector{machine: s.machine}).bySocket(s.Greeting).(connection)
	if !opened {
		s.leave()
		return
	}
	next := &spare{connection: conn, ended: make(chan struct{})}
	defer close(next.ended)
	s.spare <- next
	buffer := make([]byte, 64<<10)
	n, err := conn.Read(buffer)
	if next.taken.CompareAndSwap(nil, new(net.Conn)) { // the agent has gone
		s.leave()
		return
	}
	command := *next.taken.Load()
	defer command.Close()
	if n == 0 && s.ranNothing() {
		_, _ = command.Write([]byte{unheard})
		return
	}
	for ; n > 0; n, err = conn.Read(buffer) {
		mark(&s.heard)
		if _, gone := command.Write(buffer[:n]); err != nil || gone != nil {
			return
		}
	}
}

// ranNothing judges a connection that has ended without a byte from the agent, which speaks before it begins a call.
// That byte may have been lost if the login has broken, or by an sshd that is not known to pass on all that an agent wrote.
func (s *sharer) ranNothing() bool {
	return bytes.Contains(s.machine.ServerVersion(), []byte("OpenSSH")) && s.answers()
}

// leave takes no more commands. One that is running carries on.
func (s *sharer) leave() {
	s.retired.Store(true)
	s.retire()
}

func (s *sharer) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			s.leave()
			return
		}
		go s.serve(conn)
	}
}

func (s *sharer) serve(command net.Conn) {
	defer command.Close()
	if len(s.turn) > 0 && since(&s.used) > longCommand { // such as `logs -f`; the newcomer starts another sharer
		s.leave()
		return
	}
	limit := time.After(handoverLimit)
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-time.After(handoverLimit / 10):
		_, _ = command.Write([]byte{busy})
		return
	}
	mark(&s.used)
	defer mark(&s.used)
	var agent *spare
	select {
	case agent = <-s.spare:
	case <-limit:
		_, _ = command.Write([]byte{busy})
		return
	}
	defer agent.Writer.(io.Closer).Close()
	if since(&s.heard) > staleAfter || s.retired.Load() || !agent.taken.CompareAndSwap(nil, &command) {
		s.leave()
		return
	}
	go s.openSpare()
	if _, err := command.Write([]byte{granted}); err != nil {
		return
	}
	if _, err := io.Copy(agent.Writer, command); errors.Is(err, io.EOF) { // the agent has gone, and the command is yet to be told
		<-agent.ended
	}
}

func stateFolder() string {
	folder, _ := store.Path() // a Deck has been read from there, or needs none
	return folder
}
