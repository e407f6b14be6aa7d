package ship_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/git"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/host/session/sessiontest"
	"deckhand/internal/host/ship"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/manifest"
)

// checkout is a copy of the project, whose build is a copy of the file "source".
type checkout struct {
	*testing.T
	deck *session.Session
	game project.Game
}

func newCheckout(t *testing.T, deck *session.Session) checkout {
	lab.Tool(t, "git")
	c := checkout{t, deck, sessiontest.Project(t)}
	c.game.Build.Command = "cp source build/level"
	c.write(".gitignore", "/build/\n")
	c.git("init", "-q")
	c.git("remote", "add", "origin", "https://example.invalid/studio/sky")
	return c
}

// write and git first let the filesystem's clock move on.
func (c checkout) write(name, text string) {
	time.Sleep(manifest.ClockTick)
	lab.WriteFiles(c, c.game.Root, map[string]string{name: text})
}

func (c checkout) git(args ...string) {
	time.Sleep(manifest.ClockTick)
	lab.Run(c, c.game.Root, "git", append([]string{"-c", "user.name=a", "-c", "user.email=a@b"}, args...)...)
}

func (c checkout) commit(source string) string {
	c.write("source", source)
	return c.commitAll()
}

func (c checkout) commitAll() string {
	c.git("add", "-A", ":!.deckhand")
	c.git("commit", "-q", "--allow-empty", "-m", "change")
	return git.Head(c.Context(), c.game.Root)
}

func (c checkout) send(build bool) {
	c.Helper()
	_, err := send(c.T, c.deck, ship.SendRequest{Game: c.game, Build: build})
	lab.Must(c, err)
}

func (c checkout) check() (api.SentBuild, error) {
	return c.deck.CheckBuild(c.Context(), c.game, progress.Discard)
}

func (c checkout) want(commit string, dirty bool) {
	c.Helper()
	got, err := c.check()
	if err != nil || got.Commit != commit || got.Dirty != dirty || got.Hash == "" || got.By == "" || got.At.IsZero() {
		c.Errorf("got %+v, %v; want commit %q and dirty %v", got, err, commit, dirty)
	}
}

func TestABuildKeepsTheCommitThatItWasMadeFrom(t *testing.T) {
	deck, _ := realLibrary(t)
	c := newCheckout(t, deck)
	first := c.commit("one")
	c.send(true)
	c.want(first, false)

	c.write("source", "two")
	c.send(true)
	c.want(first, true)
	second := c.commitAll()
	c.want(first, true)
	c.send(true) // which changes no file
	c.want(second, false)

	c.git("checkout", "-q", first)
	c.send(false)
	c.want(second, false)
	c.send(true)
	c.want(first, false)
}

func TestTheCommitOfABuildMadeByHand(t *testing.T) {
	deck, _ := realLibrary(t)
	c := newCheckout(t, deck)
	c.game.Build.Command = ""
	c.commit("one")
	c.write("source", "two")
	c.write("build/level", "two")
	second := c.commitAll()
	c.send(true)
	c.want(second, false)

	c.commit("three, which is not built")
	c.send(true)
	c.want(second, false)

	c.write("build/level", "three")
	c.commit("four")
	c.send(true)
	c.want("", false)
}

func TestABuildInTheRepositoryFollowsTheCheckout(t *testing.T) {
	deck, _ := realLibrary(t)
	c := newCheckout(t, deck)
	c.write(".gitignore", "")
	c.commit("one")
	c.send(false)
	second := c.commit("two")
	c.send(false)
	c.want(second, false)
}

func TestAnUnchangedSendDoesNotHaveGitReadTheTree(t *testing.T) {
	deck, _ := realLibrary(t)
	c := newCheckout(t, deck)
	c.commit("one")
	program := lab.Tool(t, "git")
	tools := t.TempDir()
	log := filepath.Join(tools, "log")
	script := "#!/bin/sh\necho \"$4\" >>" + log + "\nexec " + program + " \"$@\"\n"
	lab.Must(t, os.WriteFile(filepath.Join(tools, "git"), []byte(script), 0o755))
	t.Setenv("PATH", tools+":"+os.Getenv("PATH"))
	for range 3 {
		c.send(true)
	}
	if asked, _ := os.ReadFile(log); strings.Count(string(asked), "status") != 1 {
		t.Errorf("git was asked for:\n%s", asked)
	}
}

func TestABuildThatReplacedOursIsRefused(t *testing.T) {
	deck, _ := realLibrary(t)
	mine, theirs := newCheckout(t, deck), newCheckout(t, deck)
	myCommit, theirCommit := mine.commit("mine"), theirs.commit("theirs")
	wantRefusal := func() {
		t.Helper()
		_, err := mine.check()
		if !fault.Is(err, fault.OtherBuild) {
			t.Fatalf("got %v", err)
		}
		sender := session.SenderOf(theirs.game).Name
		for _, part := range []string{sender, git.Short(theirCommit), theirs.game.Root, " at "} {
			if !strings.Contains(err.Error(), part) {
				t.Errorf("want %q in: %v", part, err)
			}
		}
	}
	mine.send(true)
	theirs.want(myCommit, false) // it has never sent
	theirs.send(true)
	wantRefusal()

	mine.send(true)
	_, err := ship.Remove(t.Context(), deck, mine.game.ID, progress.Discard)
	lab.Must(t, err)
	theirs.send(true)
	wantRefusal()

	theirs.write("source", "mine")
	theirs.send(true)
	mine.want(myCommit, false)

	theirCommit = theirs.commit("theirs again")
	theirs.send(true)
	wantRefusal()
	mine.git("clean", "-qfdx") // as a CI runner does between jobs
	mine.want(theirCommit, false)
}

func TestABuildFromAnEarlierDeckhandIsNotRefused(t *testing.T) {
	deck, onDeck := realLibrary(t)
	c := newCheckout(t, deck)
	c.commit("one")
	c.send(true)

	// An earlier deckhand writes neither a label nor the list of senders.
	senders := filepath.Join(onDeck, "../..", api.DataFolder, "senders", "Sky.json")
	before, err := os.ReadFile(senders)
	lab.Must(t, err)
	c.commit("two")
	c.send(true)
	lab.Must(t, os.WriteFile(senders, before, 0o644))
	lab.Must(t, os.Remove(filepath.Join(onDeck, ".deckhand", "sent.json")))

	var reports sessiontest.Reports
	build, err := deck.CheckBuild(t.Context(), c.game, reports.Add)
	if err != nil || build.Hash == "" || build.Commit != "" || reports.Warnings() == "" {
		t.Errorf("got %+v and %v, with the warnings %q", build, err, reports.Warnings())
	}
}
