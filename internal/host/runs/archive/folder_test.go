package archive_test

import (
	"crypto/ed25519"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/ops"
	"deckhand/internal/host/playtest"
	"deckhand/internal/host/playtest/flow"
	"deckhand/internal/host/project"
	"deckhand/internal/host/report"
	"deckhand/internal/host/runs/archive"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
)

// newGame is a project on a computer that has no pairing.
func newGame(t *testing.T) project.Game {
	lab.EmptyHome(t)
	root := t.TempDir()
	lab.WriteFiles(t, root, map[string]string{
		"deckhand.json":    `{"games": [{"id": "Game", "folder": "build", "run": "./game"}]}`,
		"flows/start.flow": "launch\nmeasure start level\nwait 600\nmeasure stop\n",
	})
	game, err := project.Find(root, "")
	must(t, err)
	return game
}

func hostKey(t *testing.T) ssh.PublicKey {
	public, _, err := ed25519.GenerateKey(nil)
	must(t, err)
	key, err := ssh.NewPublicKey(public)
	must(t, err)
	return key
}

func newDeck(t *testing.T, port int) decks.Deck {
	return decks.Deck{Address: "127.0.0.1", SSHPort: port, Login: "deck", HostKeys: []string{decks.Pin(hostKey(t))}}
}

func pair(t *testing.T, deck decks.Deck, name string) {
	t.Helper()
	added, _, err := decks.Add(deck, name)
	if err != nil || added.Name != name {
		t.Fatalf("paired as %q: %v", added.Name, err)
	}
}

func saveBaseline(t *testing.T, game project.Game, deck string, ms float64) {
	conclude(t, archive.For(game, deck), archive.Choice{Save: archive.Baseline}, costing(ms))
}

// wantBaseline takes 0 for none.
func wantBaseline(t *testing.T, game project.Game, deck string, ms float64) {
	t.Helper()
	run, err := archive.For(game, deck).BaselineFor("")
	must(t, err)
	got := 0.0
	if run != nil {
		got = run.Measure.Figures["process_ms.p50"]
	}
	if got != ms {
		t.Errorf("the baseline of %s is at %v, want %v", deck, got, ms)
	}
}

func TestABaselineStaysWithItsDeck(t *testing.T) {
	game, first, second := newGame(t), newDeck(t, 1), newDeck(t, 2)
	pair(t, first, "steamdeck")
	saveBaseline(t, game, "steamdeck", 2)
	first.SSHPort = 3
	pair(t, first, "oled")
	wantBaseline(t, game, "oled", 2)

	pair(t, second, "steamdeck")
	wantBaseline(t, game, "steamdeck", 0)
	saveBaseline(t, game, "steamdeck", 5)
	wantBaseline(t, game, "oled", 2)

	lab.EmptyHome(t) // another computer, on which the names are the other way round
	pair(t, first, "steamdeck")
	pair(t, second, "oled")
	wantBaseline(t, game, "steamdeck", 2)
	wantBaseline(t, game, "oled", 5)
}

func TestWhichNewHostKeyTakesOverABaseline(t *testing.T) {
	for name, c := range map[string]struct {
		temporary, renamed bool // the old Deck is paired under another name, rather than unpaired
		port               int
		name               string
		want               float64
	}{
		"a re-imaged Deck":                   {port: 1, name: "one", want: 2},
		"another name at that address":       {port: 1, name: "two"},
		"that name at another address":       {port: 2, name: "one"},
		"the place of a Deck that has moved": {renamed: true, port: 1, name: "one"},
		"a temporary Deck, started again":    {temporary: true, port: 2, name: "one", want: 2},
		"a second temporary Deck":            {temporary: true, renamed: true, port: 2, name: "one"},
	} {
		t.Run(name, func(t *testing.T) {
			game, old, next := newGame(t), newDeck(t, 1), newDeck(t, c.port)
			old.Temporary, next.Temporary = c.temporary, c.temporary
			pair(t, old, "one")
			saveBaseline(t, game, "one", 2)
			must(t, decks.Forget("one"))
			if c.renamed {
				old.SSHPort = 9
				pair(t, old, "moved")
			}
			pair(t, next, c.name)
			wantBaseline(t, game, c.name, c.want)
		})
	}
}

func TestARunnerWithoutAPairingKeepsItsBaseline(t *testing.T) {
	game, key := newGame(t), hostKey(t)
	t.Setenv("DECKHAND_SSH", "deck@127.0.0.1")
	t.Setenv("DECKHAND_SSH_HOST_KEY", decks.Pin(key))
	saveBaseline(t, game, "deck@127.0.0.1", 2)

	t.Setenv("DECKHAND_SSH", "deck@localhost")
	t.Setenv("DECKHAND_SSH_HOST_KEY", ssh.FingerprintSHA256(key))
	wantBaseline(t, game, "deck@localhost", 2)

	t.Setenv("DECKHAND_SSH", "deck@127.0.0.1:2222")
	t.Setenv("DECKHAND_SSH_HOST_KEY", decks.Pin(hostKey(t)))
	wantBaseline(t, game, "deck@127.0.0.1", 0)
}

func TestARunSavedWhileUnpairedStaysWithItsDeck(t *testing.T) {
	game, deck := newGame(t), newDeck(t, 1)
	saveBaseline(t, game, "steamdeck", 2)
	pair(t, deck, "steamdeck")
	wantBaseline(t, game, "steamdeck", 2)
	saveBaseline(t, game, "steamdeck", 3)

	must(t, decks.Forget("steamdeck"))
	saveBaseline(t, game, "steamdeck", 4)
	pair(t, deck, "oled")
	wantBaseline(t, game, "oled", 4)
}

func TestRunsAreReviewedWithNothingPaired(t *testing.T) {
	game, deck := newGame(t), newDeck(t, 1)
	pair(t, deck, "steamdeck")
	saveBaseline(t, game, "steamdeck", 2)
	pair(t, deck, "oled")
	conclude(t, archive.For(game, "oled"), archive.Choice{}, costing(9))
	lab.EmptyHome(t)
	for _, name := range []string{"", "oled"} {
		request := archive.Request{Dir: game.Root, Deck: name, Run: archive.Latest, Baseline: archive.Baseline}
		if result, err := archive.Review(request, progress.Discard); err != nil || !result.Unmet() {
			t.Errorf("--deck %q gave %s, %v", name, result.Verdict, err)
		}
	}
}

// The files are from a deckhand that knew a Deck, "virtual", by its name alone.
func TestResultsStoredByNameStayWithTheirDeck(t *testing.T) {
	game := newGame(t)
	must(t, os.CopyFS(filepath.Join(game.Root, project.RunsFolder), os.DirFS("testdata/by-name/results")))
	want := func(deck string, found bool) {
		t.Helper()
		section := playtest.Store(game, deck, flow.List(game)[0], "level")
		for _, store := range []archive.Store{archive.For(game, deck), section} {
			if _, err := store.Open(archive.Baseline); found && err != nil || !found && !fault.Is(err, fault.NoRun) {
				t.Errorf("%s, in %s: %v", deck, store.Dir, err)
			}
		}
		if last := playtest.Flows(game, deck)[0].Last; (last != nil) != found {
			t.Errorf("the last result on %s is %+v", deck, last)
		}
	}
	want("virtual", true) // with nothing paired

	must(t, os.CopyFS(os.Getenv("DECKHAND_HOME"), os.DirFS("testdata/by-name/state")))
	want("virtual", true)
	deck, err := decks.Find("virtual")
	must(t, err)
	pair(t, deck, "oled")
	pair(t, newDeck(t, 2), "virtual")
	want("oled", true)
	want("virtual", false)

	must(t, decks.Forget("oled"))
	want("virtual", false)
}

func TestEveryFormSaysThatNothingWasCompared(t *testing.T) {
	game := newGame(t)
	pair(t, newDeck(t, 1), "oled")
	pair(t, newDeck(t, 2), "lcd")
	saveBaseline(t, game, "oled", 2)
	budgeted := game
	budgeted.Measure.Rules.Budgets = []verdict.Budget{{ID: "process_ms.p50", Max: new(99.0)}}
	for _, game := range []project.Game{game, budgeted} {
		result := conclude(t, archive.For(game, "lcd"), archive.Choice{}, costing(9))
		encoded, err := json.Marshal(result)
		must(t, err)
		for _, text := range []string{
			report.Text(result), report.Markdown(result), report.HTML(result), report.JUnit(result),
			ops.SummariseRun(result).Headline, string(encoded),
		} {
			if !strings.Contains(text, "nothing was compared, as lcd has no baseline (another Deck has one: oled)") {
				t.Errorf("it is not said in:\n%.2000s", text)
			}
		}
	}
	if result := conclude(t, archive.For(game, "oled"), archive.Choice{}, costing(2)); result.NotCompared != nil {
		t.Errorf("a comparison has %+v", result.NotCompared)
	}
}
