package link

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/host/decks"
	"deckhand/internal/progress"
)

// SharerArgs make deckhand the process that keeps a login for commands to share.
var SharerArgs = []string{"agent", "share"}

// The sharer's answers to a command. After granted, the connection leads to the agent.
const granted, busy byte = 'y', 'b'

// unheard comes in place of the agent's first byte, if the agent ended before it began any call. No frame starts with it.
const unheard byte = 'u'

// answerLimit is for a sharer that has been stopped, or gets no CPU. The command then logs in by itself.
const answerLimit = 500 * time.Millisecond

type sharingKey struct{}

// Sharing lets the connections of a short-lived command go through a login that outlives it, unless DECKHAND_SHARE forbids that.
func Sharing(ctx context.Context) context.Context {
	off := slices.Contains([]string{"0", "off", "no", "false"}, strings.ToLower(strings.TrimSpace(os.Getenv("DECKHAND_SHARE"))))
	return context.WithValue(ctx, sharingKey{}, !off)
}

// shareable is a login that may be shared.
type shareable struct {
	Deck     decks.Deck
	Socket   string
	Greeting string // of the agent that it leads to
}

// shareableFor names the socket after this build and all of the pairing, so that a change to either finds no sharer.
func shareableFor(ctx context.Context, deck decks.Deck) *shareable {
	if on, _ := ctx.Value(sharingKey{}).(bool); !on || deck.Local() || len(deck.HostKeys) == 0 {
		return nil
	}
	agent, err := openAgent(deck)
	if err != nil {
		return nil
	}
	defer agent.Close()
	build, _, err := api.BuildID(agent)
	folder := sharersFolder()
	if err != nil || folder == "" {
		return nil
	}
	name := sha256.Sum256(slices.Concat([]byte(build), identityOf(deck)))
	return &shareable{Deck: deck, Socket: filepath.Join(folder, fmt.Sprintf("%x", name[:8]))}
}

func identityOf(deck decks.Deck) []byte {
	pairing, _ := json.Marshal(deck) // it has only strings, numbers and a time
	return append(pairing, deck.Key...)
}

// join gives nil if the command has to log in by itself, and then says whether a sharer is running.
func (s *shareable) join() (conn net.Conn, running bool) {
	conn, err := net.DialTimeout("unix", s.Socket, answerLimit)
	if err != nil {
		return nil, false
	}
	_ = conn.SetDeadline(time.Now().Add(answerLimit))
	answer := make([]byte, 1)
	if _, err := io.ReadFull(conn, answer); err == nil && answer[0] == granted && conn.SetDeadline(time.Time{}) == nil {
		return conn, true
	}
	_ = conn.Close()
	return nil, answer[0] == busy
}

// whyLost logs in to ask, as the shared login may be what has gone.
func (s *shareable) whyLost() error {
	ctx, cancel := context.WithTimeout(context.Background(), api.Silence)
	defer cancel()
	machine, err := login(ctx, s.Deck, progress.Discard)
	if err != nil {
		return api.Lost()
	}
	defer machine.Close()
	defer context.AfterFunc(ctx, func() { _ = machine.Close() })()
	if (&connector{machine: machine}).bySocket(s.Greeting) != nil {
		return api.Lost() // the agent is well
	}
	return whyLost(machine, s.Greeting)
}

// start leaves a sharer running. It has none of this command's files open, so nothing that waits for the command waits for it.
// It only saves time, so a failure is of no concern.
func (s *shareable) start() {
	self, err := os.Executable()
	if err != nil {
		return
	}
	var orders bytes.Buffer // and not arguments, which other users can read
	command := exec.Command(self, SharerArgs...)
	command.Dir, command.SysProcAttr = filepath.VolumeName(s.Socket)+string(filepath.Separator), detached()
	command.Env = append(command.Environ(), "DECKHAND_HOME="+stateFolder())
	stdin, err := command.StdinPipe()
	if err != nil || gob.NewEncoder(&orders).Encode(s) != nil || command.Start() != nil {
		return
	}
	_, _ = orders.WriteTo(stdin)
	_ = stdin.Close()
	go func() { _ = command.Wait() }()
}
