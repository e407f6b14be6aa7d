//go:build linux

package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Computer is a developer's machine as the real binary sees it: an empty home, and a project with one game.
type Computer struct {
	State   string // $DECKHAND_HOME
	Project string
	Build   string   // the game's folder, not yet made
	Exports []string // more variables for each run

	// Patient is for an emulated target, whose sshd may take longer to say its first word than deckhand waits.
	Patient bool

	tb     testing.TB
	binary string
	home   string
}

// The one game of a Computer's project: the program that starts it, and where a send puts it in the target's home.
const (
	GameProgram = "game.x86_64"
	GameFolder  = "devkit-game/Bench"
)

// NewComputer sets one up in a temporary folder.
func NewComputer(tb testing.TB) *Computer {
	tb.Helper()
	home := tb.TempDir()
	c := &Computer{
		State: filepath.Join(home, "state"), Project: filepath.Join(home, "project"), Build: filepath.Join(home, "project/build"),
		tb: tb, binary: Deckhand(tb), home: home, Exports: []string{"DECKHAND_OCR=" + Recogniser(tb)},
	}
	WriteFiles(tb, c.Project, map[string]string{
		"deckhand.json": `{"games":[{"id":"Bench","folder":"build","run":"./` + GameProgram + `"}]}`,
	})
	return c
}

// For gives the same computer to a subtest, with whose end its programs end.
func (c Computer) For(tb testing.TB) *Computer {
	c.tb = tb
	return &c
}

// Command prepares a run of deckhand in the project.
func (c *Computer) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, c.binary, args...)
	command.Dir = c.Project
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.home, "DECKHAND_HOME=" + c.State}, noRuntimes...)
	command.Env = append(command.Env, c.Exports...)
	return command
}

// Run runs deckhand with --json and decodes the result, unless that is nil. It must succeed.
func (c *Computer) Run(result any, args ...string) {
	c.tb.Helper()
	out, err := c.Try(args...)
	decode(c.tb, args, out, err, result)
}

// Try runs deckhand with --json, and returns what it printed.
func (c *Computer) Try(args ...string) (out []byte, err error) {
	return c.Output(c.tb.Context(), append(args, "--json")...)
}

// Output runs deckhand and returns what it printed. A Patient computer, given --json, tries again while sshd is silent.
func (c *Computer) Output(ctx context.Context, args ...string) (out []byte, err error) {
	for range 20 {
		out, err = c.Command(ctx, args...).Output()
		if !c.Patient || !bytes.Contains(out, []byte("it does not answer")) {
			break
		}
	}
	return out, err
}

func decode(tb testing.TB, args []string, out []byte, err error, result any) {
	tb.Helper()
	if err == nil && result != nil {
		err = json.Unmarshal(out, result)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		out = append(out, exit.Stderr...)
	}
	if err != nil {
		tb.Fatalf("deckhand %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

// AgentPID asks the paired machine which process its agent is.
func (c *Computer) AgentPID() int {
	c.tb.Helper()
	var status struct{ Agent struct{ PID int } }
	c.Run(&status, "status")
	if status.Agent.PID == 0 {
		c.tb.Fatal("deckhand status names no agent")
	}
	return status.Agent.PID
}

// CompareBuilds has diff say how a sent copy differs from a build, leaving out deckhand's own folder.
func CompareBuilds(tb testing.TB, build, sent string) error {
	tb.Helper()
	diff := exec.Command(Tool(tb, "diff"), "--recursive", "--brief", "--no-dereference", "--exclude=.deckhand", build, sent)
	if out, err := diff.CombinedOutput(); err != nil {
		return fmt.Errorf("diff: %w\n%.1000s", err, out)
	}
	return nil
}
