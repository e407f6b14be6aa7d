//go:build linux

package cli_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deckhand/internal/lab"
)

// The game prints its secrets with no name beside them.
const talkativeGame = `echo "given $1 and $API_TOKEN, $# in all; the last is $4"
[ "$2" != dies ] || exit 7
exec "$PAINTER"`

func TestSecretsReachTheGameAndNothingElse(t *testing.T) {
	u := onVirtualDeck(t)
	u.script(talkativeGame)
	u.game(map[string]any{"env": map[string]string{"API_TOKEN": "envSECRET", "PAINTER": standIn(t, "painter")}})
	lab.WriteFiles(t, u.Project+"/flows", map[string]string{
		"passes.flow": "launch --level=3 lives -password flowSECRET\nexpect log \"is flowSECRET\"\n" +
			"measure start a\nwait 1000\nmeasure stop\n",
		"fails.flow": "launch --token=failSECRET\nexpect no log \"given\" for 5000\n",
		"dies.flow":  "launch --token=deadSECRET dies\n",
	})
	u.send()

	var said strings.Builder
	run := func(status int, line string) {
		t.Helper()
		command := u.Command(t.Context(), strings.Fields(line)...)
		command.Stdout, command.Stderr = &said, &said
		lab.Must(t, command.Start())
		wantExit(t, command, status)
	}
	const measure = "measure --seconds 1 --warmup 0 "
	run(0, measure+"--save first --json -- --level=3 lives +rcon_password oneSECRET")
	wantText(t, u.says("logs"), "envSECRET", "oneSECRET")
	run(0, measure+"-- --level=3 lives +rcon_password twoSECRET")
	_ = u.Command(t.Context(), "compare", "first", "latest", "--html=r.html", "--markdown=r.md", "--junit=r.xml").Run() // any verdict
	run(2, measure+"--junit dead.xml -- --token=argSECRET dies")
	run(2, "launch -- --token=argSECRET dies")
	run(2, "launch -password=argSECRET")
	run(1, "play --html trace.html --junit flows.xml")
	run(1, "play --json dies fails")

	wantText(t, read(t, u.Project+"/r.md"), "arguments changed")
	wantText(t, said.String(), "given --token=<redacted> and <redacted>", "--level=3", "PASS  passes")
	if strings.Contains(said.String(), "SECRET") {
		t.Errorf("a secret was printed:\n%s", &said)
	}
	lab.Must(t, fs.WalkDir(os.DirFS(u.Project), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == "deckhand.json" || filepath.Ext(name) == ".flow" {
			return err
		}
		if strings.Contains(read(t, filepath.Join(u.Project, name)), "SECRET") {
			t.Errorf("%s holds a secret", name)
		}
		return nil
	}))
}

func TestTheListOfGamesHasNoSecret(t *testing.T) {
	u := newUser(t)
	u.game(map[string]any{"run": "./game --token 'two words' --level=3"})
	var games []struct{ Run string }
	u.Run(&games, "games")
	wantText(t, games[0].Run, "./game --token <redacted> --level=3")
}
