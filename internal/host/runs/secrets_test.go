package runs_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deckhand/internal/host/report"
	"deckhand/internal/host/runs"
	"deckhand/internal/host/runs/verdict"
)

// The file was saved by a release that kept arguments in clear.
func TestARunWithSecretsInClearComparesAndDoesNotLeak(t *testing.T) {
	old, err := runs.Load("testdata/clear-secrets.json", 0)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"--level=3", "--token=<redacted>", "+rcon_password", "<redacted>"}; !slices.Equal(old.Args,
		want) {
		t.Errorf("its arguments are %q", old.Args)
	}
	for line, changed := range map[string]bool{
		"--level=3 --token=oldSECRET1 +rcon_password oldSECRET2": false,
		"--level=3 --token=oldSECRET1 +rcon_password newSECRET2": true,
		"--level=3": true,
	} {
		setup := old.Setup
		setup.Args = strings.Fields(line)
		text, err := runs.New(setup, runs.Summary{Measure: old.Measure}).Encode()
		path := filepath.Join(t.TempDir(), "new.json")
		if err != nil || os.WriteFile(path, text, 0o644) != nil {
			t.Fatal("cannot save the run", err)
		}
		run, err := runs.Load(path, 0)
		if err != nil {
			t.Fatal(err)
		}
		result := verdict.Judge(old, run, verdict.Rules{})
		all := string(text) + report.Text(result) + report.HTML(result) + report.Markdown(result) + report.JUnit(result)
		if strings.Contains(all, "SECRET") {
			t.Errorf("%s: a secret is in the run or a report", line)
		}
		if strings.Contains(all, "arguments changed") != changed || strings.Contains(all, "the same build") == changed {
			t.Errorf("%s: the notes are %q", line, result.Comparison.Notes)
		}
	}
}

func TestWhatTheSDKQuotesIsHidden(t *testing.T) {
	summary, err := summariseSDK(`{"glitchless_measure": {"frames": 9, "cmdline": ["aSECRET"],
		"errors": [{"message": "aSECRET was refused"}], "hitches": [{"ms": 80, "ctx": {"url": "?t=aSECRET"}, "causes": ["aSECRET"]}]}}`)
	if err != nil {
		t.Fatal(err)
	}
	text, err := runs.New(runs.Setup{Args: []string{"--token", "aSECRET"}}, summary).Encode()
	if err != nil || strings.Contains(string(text), "SECRET") || !strings.Contains(string(text), "was refused") {
		t.Errorf("got %s, %v", text, err)
	}
}
