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
	"golang.org/x/sync/errgroup"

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
	agent    binary
	report   progress.Func
	watchdog *time.Timer
}

// Connect logs in, and starts the agent if it does not run.
func Connect(ctx context.Context, deck decks.Deck, report progress.Func) (*api.Client, error) {
	c := connector{deck: deck, report: report}
	var hashing errgroup.Group
	hashing.Go(func() (err error) {
		c.agent, err = agentFor(deck)
		return err
	})
	var err error
	if c.machine, err = login(ctx, deck, report); err != nil {
		return nil, err
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	c.watchdog = time.AfterFunc(2*api.Silence, func() { giveUp(api.Lost()) })
	defer c.watchdog.Stop()

	var conn io.ReadWriter
	var greeting string
	if err = hashing.Wait(); err == nil {
		conn, greeting, err = c.reach()
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return api.NewClient(struct {
		io.ReadWriter
		io.Closer
	}{conn, c.machine}, func() error { return whyLost(c.machine, greeting) })
}

// reach tries the cheapest way first: the socket that worked last time needs no shell on the Deck.
func (c *connector) reach() (conn io.ReadWriter, greeting string, err error) {
	memo, err := store.Path("cache", "agents", fmt.Sprintf("%x", xxh3.HashString(c.deck.Login+"@"+c.deck.SSHAddress())))
	if err != nil {
		return nil, "", err
	}
	if known, _ := os.ReadFile(memo); bytes.Contains(known, []byte(c.agent.id)) {
		if conn := c.bySocket(string(known)); conn != nil {
			return conn, string(known), nil
		}
	}
	conn, greeting, err = c.byShell()
	if err != nil {
		if err := c.install(); err != nil {
			return nil, "", err
		}
		if conn, greeting, err = c.byShell(); err != nil {
			return nil, "", c.failure("start the agent", err)
		}
	}
	if os.MkdirAll(filepath.Dir(memo), 0o700) == nil {
		_ = os.WriteFile(memo, []byte(greeting), 0o600) // it only saves time
	}
	return conn, greeting, nil
}

// bySocket insists on the same greeting, whose token shows that nobody else has taken the socket's place.
func (c *connector) bySocket(greeting string) io.ReadWriter {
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
	return readWriter{reader, conn}
}

const prologue = `PATH="$PATH:/usr/bin:/bin"; dir="$HOME/` + api.AgentsFolder + `"; `

func (c *connector) byShell() (conn io.ReadWriter, greeting string, err error) {
	c.watchdog.Reset(startLimit)
	stdin, toAgent := io.Pipe()
	fromAgent, stdout := io.Pipe()
	go func() {
		var complaints bytes.Buffer
		err := c.run(prologue+`exec "$dir/`+c.agent.id+`" agent connect`, stdin, stdout, &complaints)
		stdout.CloseWithError(explained(err, complaints.String()))
		_ = stdin.Close()
	}()
	// The login shell's start-up files may print first.
	for reader := bufio.NewReader(fromAgent); ; {
		line, err := reader.ReadString('\n')
		if err != nil {
			return nil, "", err
		}
		if start := strings.Index(line, api.GreetingPrefix); start >= 0 {
			return readWriter{reader, toAgent}, line[start:], nil
		}
	}
}

// install copies the agent under a name of its own and then renames it, so that a cut copy never looks installed.
func (c *connector) install() error {
	c.report.Stepf("Copying deckhand's agent to %s", c.deck.Name)
	content, err := c.agent.open()
	if err != nil {
		return err
	}
	defer content.Close()
	script := prologue + fmt.Sprintf(`part="$dir/part-$$"; mkdir -p "$dir" && cat >"$part" && [ $(wc -c <"$part") -eq %d ] && `+
		`chmod 700 "$part" && mv -f "$part" "$dir/%s" || { rm -f "$part"; exit 1; }`, c.agent.size, c.agent.id)
	if !c.deck.Local() {
		script = `system=$(PATH="$PATH:/usr/bin:/bin" uname -sm); [ "$system" = "Linux x86_64" ] || ` +
			`{ echo "it runs $system, and deckhand needs Linux x86_64" >&2; exit 1; }; ` + script
	}
	var complaints bytes.Buffer
	if err := c.run(script, fed{content, c.watchdog}, io.Discard, &complaints); err != nil {
		return c.failure("copy the agent", explained(err, complaints.String()))
	}
	return nil
}

func (c *connector) failure(doing string, err error) error {
	switch {
	case errors.Is(err, errSilent):
		return api.Lost()
	case strings.Contains(err.Error(), "No space left"):
		return fault.New(fault.DiskFull, "cannot %s on %s: %w", doing, c.deck.Name, err).Fix("Free some space on it and try again.")
	}
	return fault.New(fault.NoAgent, "cannot %s on %s: %w", doing, c.deck.Name, err).
		Fix("The login needs Linux on x86-64, a shell, and a home folder that it can write and run programs from.")
}

var errSilent = errors.New("the connection broke")

// explained prefers what a command said to how it ended.
func explained(err error, complaints string) error {
	if _, missing := errors.AsType[*ssh.ExitMissingError](err); missing || errors.Is(err, io.EOF) {
		return errSilent
	}
	if words := strings.Fields(complaints); len(words) > 0 {
		return fmt.Errorf("%.500s", strings.Join(words, " "))
	}
	return cmp.Or(err, io.ErrUnexpectedEOF)
}

// fed keeps the watchdog quiet for as long as an upload moves.
type fed struct {
	io.Reader
	watchdog *time.Timer
}

func (f fed) Read(into []byte) (int, error) {
	f.watchdog.Reset(startLimit)
	return f.Reader.Read(into)
}

type readWriter struct {
	io.Reader
	io.Writer
}
