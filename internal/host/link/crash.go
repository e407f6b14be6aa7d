package link

import (
	"bytes"
	"io"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/api/faultlog"
	"deckhand/internal/fault"
)

// whyLost asks the Deck what became of the agent that gave this greeting. The ssh login outlives
// an agent, so the Deck counts as asleep only if the login is silent too.
func whyLost(login machine, greeting string) error {
	limit := time.AfterFunc(api.Silence, func() { _ = login.Close() })
	defer limit.Stop()
	var output bytes.Buffer
	if login.run(faultlog.CrashScript(greeting), strings.NewReader(""), &output, io.Discard) != nil {
		return api.Lost()
	}
	if reason := faultlog.CrashReason(output.String()); reason != "" {
		return api.Crashed(reason)
	}
	return fault.New(fault.Unreachable, "lost the connection to deckhand's agent, although the Deck still answers: "+
		"the agent was stopped or killed, or this computer was suspended").
		Fix("Run the command again, which starts another. A send carries on from where it stopped.")
}
