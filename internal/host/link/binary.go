package link

import (
	"bytes"
	"io"
	"os"
	"runtime"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
)

// embedded is the linux/amd64 build, in builds for other systems that carry it.
var embedded []byte

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

// openAgent opens the agent that matches this build.
func openAgent(deck decks.Deck) (io.ReadSeekCloser, error) {
	switch override := os.Getenv("DECKHAND_AGENT"); {
	case runtime.GOOS == "linux" && (deck.Local() || runtime.GOARCH == "amd64"):
		return api.OpenSelf()
	case deck.Local():
		return nil, fault.New(fault.Unsupported, "only a Linux computer can be its own Deck").
			Fix("Pair a Deck with `deckhand pair`.")
	case embedded != nil:
		return inMemory{bytes.NewReader(embedded)}, nil
	case override != "":
		return os.Open(override)
	}
	return nil, fault.New(fault.NoAgent, "this deckhand was built without the agent that runs on the Deck").
		Fix("Build it with `make cross`, or set DECKHAND_AGENT to a linux/amd64 build of the same source.")
}
