// Package link reaches the agent on a Deck, putting it there first if need be.
package link

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/crypto/ssh"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/store"
	"deckhand/internal/progress"
)

// How long a Deck may take over one step of starting the agent.
const startLimit = 45 * time.Second

// connector is one attempt to reach an agent.
type connector struct {
	machine
	deck     decks.Deck
	report   progress.Func
	watchdog *time.Timer
	forwards bool // its sshd has forwarded to the agent's socket
}

// Connect logs in, or takes a shared login, and starts the agent if it does not run.
func Connect(ctx context.Context, deck decks.Deck, report progress.Func) (*api.Client, error) {
	shared := shareableFor(ctx, deck)
	if shared != nil {
		shared.Greeting = lastGreeting(deck)
		conn, running := shared.join()
		if conn != nil {
			j := &joined{way: route{conn, shared.whyLost}}
			j.afresh = func() (route, error) { return connectAlone(ctx, deck, shared, report) }
			return api.NewClient(j, j.whyLost)
		} else if running {
			shared = nil
		}
	}
	own, err := connectAlone(ctx, deck, shared, report)
	if err != nil {
		return nil, err
	}
	return api.NewClient(own.conn, own.whyLost)
}

// route is a connection on which an agent has greeted us, and the way to learn why it broke.
type route struct {
	conn    io.ReadWriteCloser
	whyLost func() error
}

// connectAlone logs in, and leaves a sharer for later commands unless shared is nil.
func connectAlone(ctx context.Context, deck decks.Deck, shared *shareable, report progress.Func) (route, error) {
	c := connector{deck: deck, report: report}
	var err error
	if c.machine, err = login(ctx, deck, report); err != nil {
		return route{}, err
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	c.watchdog = time.AfterFunc(2*api.Silence, func() { giveUp(api.Lost()) })
	defer c.watchdog.Stop()

	conn, greeting, err := c.reach()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = c.Close()
		return route{}, err
	}
	if shared != nil && c.forwards {
		shared.Greeting = greeting
		shared.start()
	}
	return route{conn, func() error { return whyLost(c.machine, greeting) }}, nil
}

// reach tries the cheapest way first: the socket that worked last time needs no shell on the Deck.
func (c *connector) reach() (conn io.ReadWriteCloser, greeting string, err error) {
	agent, err := openAgent(c.deck)
	if err != nil {
		return nil, "", err
	}
	defer agent.Close()
	build, size, err := api.BuildID(agent)
	if err != nil {
		return nil, "", err
	}
	if known := lastGreeting(c.deck); strings.Contains(known, build) {
		if conn := c.bySocket(known); conn != nil {
			c.forwards = true
			return conn, known, nil
		}
	}
	conn, greeting, err = c.byShell(build)
	if err != nil {
		if err := c.install(agent, build, size); err != nil {
			return nil, "", err
		}
		if conn, greeting, err = c.byShell(build); err != nil {
			return nil, "", c.failure("start the agent", err)
		}
	}
	if file := greetingFile(c.deck); os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, []byte(greeting), 0o600) // it only saves time
	}
	return conn, greeting, nil
}

func greetingFile(deck decks.Deck) string {
	file, _ := store.Path("cache", "agents", fmt.Sprintf("%x", xxh3.HashString(deck.Login+"@"+deck.SSHAddress())))
	return file
}

// lastGreeting is that of the agent which this computer last reached on the Deck, or "".
func lastGreeting(deck decks.Deck) string {
	known, _ := os.ReadFile(greetingFile(deck))
	return string(known)
}

// bySocket insists on the same greeting, whose token shows that nobody else has taken the socket's place.
func (c *connector) bySocket(greeting string) io.ReadWriteCloser {
	_, socket, _ := strings.Cut(strings.TrimPrefix(greeting, api.GreetingPrefix), " ")
	conn, err := c.dial(strings.TrimSuffix(socket, "\n"))
	if err != nil {
		return nil
	}
	reader := bufio.NewReader(conn)
	if heard, _ := reader.ReadString('\n'); heard != greeting {
		_ = conn.Close()
		return nil
	}
	return connection{reader, conn, c.machine}
}

const prologue = `PATH="$PATH:/usr/bin:/bin"; dir="$HOME/` + api.AgentsFolder + `"; `

func (c *connector) byShell(build string) (conn io.ReadWriteCloser, greeting string, err error) {
	c.watchdog.Reset(startLimit)
	stdin, toAgent := io.Pipe()
	fromAgent, stdout := io.Pipe()
	go func() {
		var stderr bytes.Buffer
		err := c.run(prologue+`exec "$dir/`+build+`" agent connect`, stdin, stdout, &stderr)
		stdout.CloseWithError(explained(err, stderr.String()))
		_ = stdin.Close()
	}()
	// The login shell's start-up files may print first.
	for reader := bufio.NewReader(fromAgent); ; {
		line, err := reader.ReadString('\n')
		if err != nil {
			return nil, "", err
		}
		if start := strings.Index(line, api.GreetingPrefix); start >= 0 {
			return connection{reader, toAgent, c.machine}, line[start:], nil
		}
	}
}

// install copies the agent under a name of its own and then renames it, so that a cut copy never looks installed.
func (c *connector) install(agent io.ReadSeeker, build string, size int64) error {
	c.report.Stepf("Copying deckhand's agent to %s", c.deck.Name)
	if _, err := agent.Seek(0, io.SeekStart); err != nil {
		return err
	}
	script := prologue + fmt.Sprintf(`part="$dir/part-$$"; mkdir -p "$dir" && cat >"$part" && `+
		`[ $(wc -c <"$part") -eq %d ] && chmod 700 "$part" && mv -f "$part" "$dir/%s" || { rm -f "$part"; exit 1; }`,
		size, build)
	if !c.deck.Local() {
		script = `system=$(PATH="$PATH:/usr/bin:/bin" uname -sm); [ "$system" = "Linux x86_64" ] || ` +
			`{ echo "it runs $system, and deckhand needs Linux x86_64" >&2; exit 1; }; ` + script
	}
	var stderr bytes.Buffer
	if err := c.run(script, upload{agent, c.watchdog}, io.Discard, &stderr); err != nil {
		return c.failure("copy the agent", explained(err, stderr.String()))
	}
	return nil
}

func (c *connector) failure(doing string, err error) error {
	switch {
	case errors.Is(err, errSilent):
		return api.Lost()
	case strings.Contains(err.Error(), "No space left"): // a shell has no other way to say so
		return fault.New(fault.DiskFull, "cannot %s on %s: %w", doing, c.deck.Name, err).
			Fix("Free some space on it and try again.")
	}
	return fault.New(fault.NoAgent, "cannot %s on %s: %w", doing, c.deck.Name, err).
		Fix("The login needs Linux on x86-64, a shell, and a home folder that it can write and run programs from.")
}

var errSilent = errors.New("the connection broke")

// explained prefers what a command said to how it ended.
func explained(err error, stderr string) error {
	if _, missing := errors.AsType[*ssh.ExitMissingError](err); missing || errors.Is(err, io.EOF) {
		return errSilent
	}
	if words := strings.Fields(stderr); len(words) > 0 {
		return fmt.Errorf("%.500s", strings.Join(words, " "))
	}
	return cmp.Or(err, io.ErrUnexpectedEOF)
}

// upload resets the watchdog for as long as it is being read.
type upload struct {
	io.Reader
	watchdog *time.Timer
}

func (u upload) Read(into []byte) (int, error) {
	u.watchdog.Reset(startLimit)
	return u.Reader.Read(into)
}

// connection leads to the agent. Closing it ends the whole login.
type connection struct {
	io.Reader
	io.Writer
	io.Closer
}
