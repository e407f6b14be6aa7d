//go:build linux

package steam

import (
	"fmt"
	"os"
	"strings"
	"testing"

	agent "deckhand/internal/device/steam"
)

func TestDeletingAManifestUninstallsATool(t *testing.T) {
	for _, appID := range []int{4628710, 4183110} {
		f := folders{t.TempDir()}
		if err := Install(f.home, ""); err != nil {
			t.Fatal(err)
		}
		checks := []func(string) error{f.missingTool, agent.Client{Home: f.home}.CheckCompatTool}
		for _, check := range checks {
			if err := check("proton-stable"); err != nil {
				t.Errorf("as installed: %v", err)
			}
		}
		if err := os.Remove(f.steam(fmt.Sprintf("steamapps/appmanifest_%d.acf", appID))); err != nil {
			t.Fatal(err)
		}
		for _, check := range checks {
			if err := check("proton-stable"); !strings.Contains(fmt.Sprint(err), fmt.Sprint(appID)) {
				t.Errorf("without %d: %v", appID, err)
			}
		}
	}
}
