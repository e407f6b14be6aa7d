package flow_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"deckhand/internal/host/playtest/flow"
)

func TestAMistakeQuotesNoSecret(t *testing.T) {
	for _, line := range []string{
		"lanch --token=SECRET", `launch --password="SECRET words"`, "launch —token=SECRET", `launch "--token=SECRET`,
		"measure start a\nlaunch --" + strings.Repeat("x", 55) + " --token=SECRET0123456789",
	} {
		if _, err := flow.Parse(flow.File{Path: "a.flow"}, []byte(line)); err == nil || strings.Contains(err.Error(), "SEC") {
			t.Errorf("%q gave %v", line, err)
		}
	}
}

func TestAFlowWithASecretIsSavedForItsOwner(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no modes")
	}
	for arg, want := range map[string]os.FileMode{"--token=x": 0o600, "--level=3": 0o644} {
		file := flow.File{Path: filepath.Join(t.TempDir(), "a.flow")}
		if err := file.Save(flow.LaunchLine([]string{arg})); err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat(file.Path); err != nil || info.Mode() != want {
			t.Errorf("with %s: %v, %v", arg, info, err)
		}
	}
}
