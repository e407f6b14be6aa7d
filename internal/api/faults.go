package api

import "deckhand/internal/fault"

var (
	// FaultLog gives the log of the agent's own faults.
	FaultLog = Call[None, None, string]{"faults.read"}
	// LogFault adds to it one that only the host has seen.
	LogFault = Call[string, None, None]{"faults.add"}
)

const reportIt = "This is a bug in deckhand: please report it, with what `deckhand doctor --bundle report.zip` writes."

// callFault is the error for a call that failed through a bug of ours.
func callFault(what string) *fault.Error {
	return fault.New(fault.AgentFault, "%s", what).Fix(reportIt)
}

// Crashed is the error for the calls of an agent that has crashed.
func Crashed(reason string) error {
	return fault.New(fault.AgentFault, "deckhand's agent on the Deck crashed: %s", reason).
		Fix("Run the command again, which starts another. " + reportIt)
}

// Lost is the error for a Deck that has stopped answering.
func Lost() error {
	return fault.New(fault.Unreachable, "lost the connection to the Deck: it may have gone to sleep or left the network").
		Fix("Wake the Deck and run the command again. A send carries on from where it stopped.")
}
