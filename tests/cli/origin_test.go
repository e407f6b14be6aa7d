//go:build linux

package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

// inProject is the same user in a new project, whose build has a file of that name.
func (u *user) inProject(name string) *user {
	computer, again := *u.Computer, *u
	computer.Project = filepath.Join(u.t.TempDir(), name)
	computer.Build, again.Computer = filepath.Join(computer.Project, "build"), &computer
	again.game(nil)
	again.script("exit 0")
	lab.WriteFiles(u.t, again.Build, map[string]string{name: name})
	return &again
}

func TestAnotherProjectsGameIsNotReplacedUnasked(t *testing.T) {
	u := overSSH(t)
	first, second := u.inProject("first"), u.inProject("second")
	first.send()
	lab.Must(t, os.WriteFile(u.onDeck("save"), []byte("progress"), 0o644))
	wantText(t, second.fails(fault.OtherProject, "send"), first.Project, "--replace")
	if read(t, u.onDeck("first")) != "first" {
		t.Error("the first project's build has changed")
	}
	second.send("--replace")
	second.send()
	if read(t, u.onDeck("second"))+read(t, u.onDeck("save")) != "secondprogress" {
		t.Error("--replace did not send the build and keep the save")
	}
	for _, command := range []string{"send", "launch", "measure", "remove"} {
		first.fails(fault.OtherProject, command)
	}
	first.says("remove", "--yes")
	first.send()
}

func TestAProjectMayBeRenamedMovedOrCloned(t *testing.T) {
	u := overSSH(t)
	first := u.inProject("first")
	first.send()
	first.game(map[string]any{"name": "A better name"})
	first.send()

	moved := u.inProject("moved")
	moved.game(map[string]any{"name": "A better name"})
	lab.Must(t, os.RemoveAll(first.Project))
	wantText(t, moved.says("send"), "Warning: Bench was last sent from")

	for name, remote := range map[string]string{"mine": "git@example.invalid:studio/Hopper.git", "fork": "https://example.invalid/me/hopper/"} {
		clone := u.inProject(name)
		lab.Run(t, clone.Project, "git", "init", "-q")
		lab.Run(t, clone.Project, "git", "remote", "add", "origin", remote)
		if moved != nil {
			clone.send("--replace")
			moved = nil
		}
		clone.send()
	}
	stranger := u.inProject("stranger")
	stranger.game(map[string]any{"name": "Another game"})
	lab.Run(t, stranger.Project, "git", "init", "-q")
	lab.Run(t, stranger.Project, "git", "remote", "add", "origin", "https://example.invalid/stranger/hopper")
	stranger.fails(fault.OtherProject, "send")
}
