//go:build linux

package pairing

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
)

func mustUnpair(t *testing.T) UnpairResult {
	t.Helper()
	result, err := Unpair(t.Context(), "", progress.Discard)
	lab.Must(t, err)
	expectPaired(t)
	return result
}

func TestUnpairRemovesOnlyOurLine(t *testing.T) {
	lab.EmptyHome(t)
	d := startDeck(t)
	linked := filepath.Join(d.Home, "my keys")
	lab.Must(t, os.Rename(d.keysFile(), linked))
	lab.Must(t, os.Symlink(linked, d.keysFile()))
	lab.Must(t, os.Chmod(linked, 0o640))
	d.authorize("# caf\xe9\r\n\n")
	before := d.authorized()
	mustPair(t, Request{Target: d.service})
	sameComment := "ssh-rsa AAAA devkit-client:" + computerName() + "\n"
	d.authorize(sameComment)

	if result := mustUnpair(t); !result.KeyRemoved || result.Left != "" {
		t.Errorf("got %+v", result)
	}
	if after := d.authorized(); after != before+sameComment {
		t.Errorf("authorized_keys is now %q", after)
	}
	if state := lab.Run(t, d.Home, "stat", "-c", "%a %F", ".ssh/authorized_keys", linked); strings.TrimSpace(state) != "777 symbolic link\n640 regular file" {
		t.Errorf("the link and the file are now %q", state)
	}
	_, err := Unpair(t.Context(), "", progress.Discard)
	expectFault(t, err, fault.NotPaired)
}

func TestUnpairRemovesTheOnlyLine(t *testing.T) {
	lab.EmptyHome(t)
	d := startDeck(t)
	lab.Must(t, os.Truncate(d.keysFile(), 0))
	mustPair(t, Request{Target: d.service})
	if result := mustUnpair(t); !result.KeyRemoved || d.authorized() != "" {
		t.Errorf("got %+v, leaving %q", result, d.authorized())
	}
}

func TestUnpairOfflineSaysWhichLineIsLeft(t *testing.T) {
	lab.EmptyHome(t)
	d := startDeck(t)
	link := lab.StartLink(t, d.Addr, lab.Shape{})
	d.useSSHAt(link.Addr)
	mustPair(t, Request{Target: d.service})
	link.Silence()

	result := mustUnpair(t)
	_, fragment, _ := strings.Cut(strings.TrimSuffix(result.Left, "."), "that contains ")
	if result.KeyRemoved || strings.Count(d.authorized(), fragment) != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestUnpairLeavesTheUsersKey(t *testing.T) {
	lab.EmptyHome(t)
	d := startDeck(t)
	before := d.authorized()
	mustPair(t, Request{SSH: d.User + "@" + d.Addr, Identity: d.KeyFile})
	if result := mustUnpair(t); result.KeyRemoved || result.Left == "" || d.authorized() != before {
		t.Errorf("got %+v, leaving %q", result, d.authorized())
	}
}
