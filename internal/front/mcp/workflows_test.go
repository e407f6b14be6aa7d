package mcp

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/host/session/sessiontest"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

// client calls the tools of a server that has one Deck and one project.
type client struct {
	*testing.T
	server *server
	deck   *sessiontest.Deck
}

func withClient(t *testing.T, test func(client)) {
	lab.EmptyHome(t)
	sessiontest.Run(t, func(t *testing.T, far *sessiontest.Deck) {
		s := &server{
			Options: Options{Deck: decks.LocalName, Patience: DefaultPatience},
			life:    t.Context(), project: sessiontest.Project(t).Root, decks: map[string]*deck{},
		}
		far.Join(&s.sessions)
		t.Cleanup(s.jobs.Wait)
		test(client{t, s, far})
	})
}

func (c client) call(ctx context.Context, name, arguments string) (text string, failed bool) {
	tools := offered(c.server.Options)
	named := tools[slices.IndexFunc(tools, func(t *tool) bool { return t.Name == name })]
	result := c.server.handle(
		ctx,
		named,
		&sdk.CallToolRequest{Params: &sdk.CallToolParamsRaw{Arguments: json.RawMessage(arguments)}},
	)
	for _, content := range result.Content {
		if words, isText := content.(*sdk.TextContent); isText {
			text += words.Text + "\n"
		}
	}
	return text, result.IsError
}

func (c client) succeeds(name, arguments, phrase string) {
	c.Helper()
	if text, failed := c.call(c.Context(), name, arguments); failed || !strings.Contains(text, phrase) {
		c.Fatalf("%s %s should answer with %q:\n%s", name, arguments, phrase, text)
	}
}

func (c client) fails(name, arguments, phrase string) {
	c.Helper()
	if text, failed := c.call(c.Context(), name, arguments); !failed || !strings.Contains(text, phrase) {
		c.Fatalf("%s %s should fail with %q:\n%s", name, arguments, phrase, text)
	}
}

func (c client) wantFlow(want ...string) {
	c.Helper()
	c.succeeds("save_flow", `{"name": "saved"}`, "Saved")
	text, err := os.ReadFile(filepath.Join(c.server.project, "flows", "saved.flow"))
	if got := strings.Split(strings.TrimSpace(string(text)), "\n"); !slices.Equal(got, want) {
		c.Errorf("the flow is %q, want %q: %v", got, want, err)
	}
}

func TestAFailedLaunchLeavesWhatWasPlayed(t *testing.T) {
	withClient(t, func(c client) {
		c.succeeds("launch", `{"args": ["--hard"]}`, "")
		c.succeeds("input", `{"steps": ["key tap a 200"]}`, "")
		c.deck.OnLaunch = func() error { return fault.New(fault.SteamNotRunning, "Steam is not running") }
		c.fails("launch", `{}`, "steam_not_running")
		c.wantFlow("launch --hard", "key tap a 200", "expect running")
	})
}

func TestEveryRelaunchStartsTheRecordingAfresh(t *testing.T) {
	for _, tool := range []string{"launch", "measure", "play"} {
		t.Run(tool, func(t *testing.T) {
			withClient(t, func(c client) {
				lab.WriteFiles(c, c.server.project, map[string]string{"flows/one.flow": "launch\nkey tap b\n"})
				c.succeeds("launch", `{}`, "")
				c.succeeds("input", `{"steps": ["key tap a"]}`, "")
				c.succeeds(tool, `{}`, "")
				c.fails("save_flow", `{"name": "stale"}`, "nothing has been played")
			})
		})
	}
}

func TestOnlyTheStepsThatWereDoneAreRecorded(t *testing.T) {
	withClient(t, func(c client) {
		c.deck.OnStep = func(step steps.Step) error {
			if step.Is(steps.UsesPad) {
				return fault.New(fault.InputFailed, "there is no pad")
			}
			return nil
		}
		c.succeeds("launch", `{}`, "")
		c.fails(
			"input",
			`{"steps": ["key tap a 200", "screenshot shot.jpg", "pad press a", "key tap b"]}`,
			"there is no pad",
		)
		time.Sleep(time.Hour) // which is thinking, and no part of the play
		c.succeeds("input", `{"steps": ["key tap c 200"]}`, "")
		c.wantFlow("launch", "key tap a 200", "wait 10000", "key tap c 200", "expect running")
	})
}

func TestALongCallBecomesAJob(t *testing.T) {
	withClient(t, func(c client) {
		c.succeeds("measure", `{"seconds": 60, "save_as": "long"}`, `{"job":1,"running":true}`)
		c.succeeds("job", `{"job": 1}`, "Saved as long")

		c.succeeds("measure", `{"seconds": 60}`, `{"job":2,"running":true}`)
		c.succeeds("stop", `{"job": 2}`, "cancelled")
		c.fails("job", `{"job": 2}`, "Error (cancelled)")
		c.fails("job", `{"job": 3}`, "there is no job 3")
		if c.deck.Running() {
			c.Error("the game was left running")
		}
	})
}

func TestACancelledRequestAnswersOnceTheGameIsClosed(t *testing.T) {
	withClient(t, func(c client) {
		ctx, cancel := context.WithTimeout(c.Context(), 5*time.Second)
		defer cancel()
		text, failed := c.call(ctx, "measure", `{}`)
		if !failed || !slices.Equal(c.deck.History(), []string{"launch", "stop"}) {
			c.Errorf("after %q: %s", c.deck.History(), text)
		}
	})
}

func TestFlagsAreNamedAsTheToolHasThem(t *testing.T) {
	withClient(t, func(c client) {
		c.fails("measure", `{"seconds": 0.1}`, `"seconds" is 0.1`)
		c.fails("measure", `{"runs": 101}`, "`deckhand measure --help`")
		c.fails("play", `{"compare_to": "old.json"}`, `"compare_to" takes a name`)

		c.succeeds("measure", `{"save_as": "baseline"}`, "")
		c.deck.OnMeasure = func(m *api.Recording) { m.Conditions.RefreshHz = 90 }
		c.fails("measure", `{}`, "the command line's --force")

		c.deck.OnLaunch = func() error { return fault.New(fault.Failed, "no").Fix("Try --no-build.") }
		c.fails("launch", `{}`, "Try the command line's --no-build.")
	})
}

func TestWhatIsSavedIsWhatReachedTheGame(t *testing.T) {
	const tapA, tapB = `{"steps": ["key tap a 200"]}`, `{"steps": ["key tap b 200"]}`
	for name, test := range map[string]func(c client){
		"launched by another": func(c client) {
			c.succeeds("input", tapA, "")
			c.deck.Exit(0)
			time.Sleep(time.Second)
			game, _ := project.Find(c.server.project, "")
			_, err := c.deck.Session().Launch(c.Context(), game, session.LaunchRequest{}, progress.Discard)
			lab.Must(c, err)
			c.succeeds("input", tapB, "")
			c.wantFlow("launch", "key tap b 200", "expect running")
		},
		"a key after the stop": func(c client) {
			c.succeeds("input", tapA, "")
			c.succeeds("stop", `{}`, "")
			time.Sleep(time.Second)
			c.succeeds("input", tapB, "")
			c.wantFlow("launch", "key tap a 200", "expect running")
		},
		"a key after it quit": func(c client) {
			time.AfterFunc(500*time.Millisecond, func() { c.deck.Exit(0) })
			c.succeeds("input", `{"steps": ["key tap a 200", "wait 1000", "key tap b"]}`, "")
			c.wantFlow("launch", "key tap a 200", "wait 1000", "expect exit 0")
		},
		"it quits long after": func(c client) {
			c.succeeds("input", tapA, "")
			time.Sleep(12 * time.Second)
			c.deck.Exit(0)
			c.wantFlow("launch", "key tap a 200", "wait 12000", "expect exit 0")
		},
		"held over a launch": func(c client) {
			c.succeeds("input", `{"steps": ["key down d"]}`, "")
			c.succeeds("launch", `{"args": [""]}`, "")
			c.succeeds("input", tapA, "")
			c.wantFlow(`launch ""`, "key down d", "key tap a 200", "expect running")
		},
		"saved for another game": func(c client) {
			lab.WriteFiles(c, c.server.project, map[string]string{
				"other/deckhand.json": `{"games": [{"id": "Sea", "folder": "build", "run": "./sea"}]}`,
			})
			c.succeeds("input", tapA, "")
			other, _ := json.Marshal(filepath.Join(c.server.project, "other"))
			c.fails("save_flow", `{"name": "saved", "project": `+string(other)+`}`, "it is Sky that was played")
		},
	} {
		t.Run(name, func(t *testing.T) {
			withClient(t, func(c client) {
				c.succeeds("launch", `{}`, "")
				test(c)
			})
		})
	}
}
