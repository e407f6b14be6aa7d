//go:build linux

package lab

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
)

// VirtualDeck is a running `deckhand virtual`.
type VirtualDeck struct {
	Address, Home, Display string
	Stop                   func() `json:"-"`
}

// StartVirtual runs a virtual Deck until the test ends. Its Proton stands on a Wine that runs the script beside the exe.
// Its Steam starts games at once, unless the flags say otherwise.
func (c *Computer) StartVirtual(flags ...string) (deck VirtualDeck) {
	c.tb.Helper()
	Tool(c.tb, "Xvfb")
	tools := c.tb.TempDir()
	Must(c.tb, os.WriteFile(tools+"/wine", []byte("#!/bin/sh\nexe=$1; shift; exec sh \"$exe.sh\" \"$@\"\n"), 0o755))
	ctx, cancel := context.WithCancel(context.Background())
	command := c.Command(ctx, append([]string{"virtual", "--json", "--launch-lag", "0s"}, flags...)...)
	command.Env = append(command.Env, "PATH="+tools+":"+os.Getenv("PATH"))
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	deck.Stop = func() { cancel(); _ = command.Wait() }
	c.tb.Cleanup(deck.Stop)
	stdout, err := command.StdoutPipe()
	Must(c.tb, err)
	Must(c.tb, command.Start())
	var said json.RawMessage
	if json.NewDecoder(stdout).Decode(&said) != nil || json.Unmarshal(said, &deck) != nil || deck.Address == "" {
		c.tb.Fatalf("deckhand virtual said %q", said)
	}
	return deck
}

// PairWithVirtual starts a virtual Deck, and pairs with it.
func (c *Computer) PairWithVirtual(flags ...string) VirtualDeck {
	c.tb.Helper()
	deck := c.StartVirtual(flags...)
	c.Run(nil, "pair", deck.Address)
	return deck
}

// PairThroughLink pairs with a virtual Deck at the far end of a link that the test can shape and cut.
func (c *Computer) PairThroughLink(deck VirtualDeck) *Link {
	c.tb.Helper()
	link := StartLink(c.tb, deck.Address, Shape{})
	var paired struct{ Identity string }
	c.Run(&paired, "pair", deck.Address)
	c.Run(nil, "pair", "--ssh", "deck@"+link.Addr, "--identity", filepath.Join(c.State, paired.Identity))
	return link
}
