//go:build linux

package trials

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"deckhand/internal/lab"
)

// Rig is a virtual Deck behind a link, with the computer that is on trial and a colleague's.
type Rig struct {
	t            *testing.T
	deck         lab.VirtualDeck
	link         *lab.Link
	ours, theirs *lab.Computer
	mcp          *lab.MCP
	ui           lab.UI
}

// The script reads its plan from the Deck, so that every trial has the same build and the same arguments.
const script = `#!/bin/sh
# %s
read -r launcher plan <~/plan
if [ "$launcher" = false ]; then exec ./faulty $plan; fi
./faulty $plan
echo Goodbye
`

// NewRig sends the game, and saves a baseline of it.
func NewRig(t *testing.T) *Rig {
	r := &Rig{t: t, ours: lab.NewComputer(t), theirs: lab.NewComputer(t)}
	r.deck = r.theirs.PairWithVirtual()
	r.link = r.ours.PairThroughLink(r.deck)
	for whose, computer := range map[string]*lab.Computer{"ours": r.ours, "theirs": r.theirs} {
		lab.WriteFiles(t, computer.Build, map[string]string{lab.GameProgram: fmt.Sprintf(script, whose)})
		lab.Run(t, "", "cp", lab.FaultyProgram(t), computer.Build)
	}
	r.ours.Run(nil, "send")
	lab.WriteFiles(t, r.deck.Home, map[string]string{"plan": "false none after 0\n"})
	r.ours.Run(nil, append(measureArgs, "--save=baseline")...)
	r.mcp, r.ui = r.ours.StartMCP("--patience=5m"), r.ours.StartUI(nil)
	return r
}

// Outcome is what a front end said of a trial.
type Outcome struct {
	Passed bool
	Text   string
}

var lostLink = regexp.MustCompile(`lost the connection|does not answer|cannot reach`)

// LostLink reports whether there was no verdict, because the Deck could not be reached.
func (o Outcome) LostLink() bool { return !o.Passed && lostLink.MatchString(o.Text) }

// Run carries a trial out. The error says what is wrong with its outcome.
func (r *Rig) Run(p Plan) (Outcome, error) {
	lab.WriteFiles(r.t, r.deck.Home, map[string]string{"plan": fmt.Sprintln(p.launcher, p.Fault, p.moment)})
	lab.WriteFiles(r.t, r.ours.Project, map[string]string{"flows/trial.flow": p.flow})
	if p.Fault == otherBuild {
		r.theirs.Run(nil, "send")
		defer r.ours.Run(nil, "send")
	}
	r.link.Reshape(p.shape)
	r.reconnect()
	over := make(chan struct{})
	mishap := time.AfterFunc(p.mishapAt, func() {
		defer close(over)
		r.spoilLink(p.mishap)
	})
	outcome := map[string]func(string) Outcome{"cli": r.byCommand, "mcp": r.byTool, "page": r.byPage}[p.Front](p.Job)
	if !mishap.Stop() {
		<-over
	}
	r.link.Reshape(lab.Shape{})
	return outcome, p.judge(outcome)
}

// reconnect makes the servers' connections take the link's new shape.
func (r *Rig) reconnect() {
	r.link.Cut()
	time.Sleep(200 * time.Millisecond)
}

func (r *Rig) spoilLink(mishap string) {
	switch mishap {
	case "cut":
		r.link.Cut()
	case "silence":
		r.link.Silence()
		time.Sleep(time.Second)
		r.link.Resume()
	}
}

func (p Plan) judge(outcome Outcome) error {
	var wrong string
	switch {
	case p.mishap == "cut" && outcome.LostLink():
		return nil
	case p.Fault == Sound && !outcome.Passed:
		wrong = "a sound game failed"
	case p.Fault != Sound && outcome.Passed:
		wrong = "a fault passed"
	case p.Fault != Sound && !signs[p.Fault].MatchString(outcome.Text):
		wrong = "the failure does not name the fault"
	default:
		return nil
	}
	return fmt.Errorf("%s\n%s\n%.3000s", wrong, p, outcome.Text)
}
