package decks

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"deckhand/internal/lab"
)

const glitchlessDecks = `{"current":"oled","decks":[
	{"name":"oled","host":"oled.local","address":"192.0.2.1","login":"deck","paired":"2026-03-04T05:06:07.000Z"},
	{"name":"192.0.2.2","host":"","address":"192.0.2.2","login":"steamos","paired":"2026-03-05T00:00:00.000Z"}]}`

func TestGlitchlessPairingsAreTakenOver(t *testing.T) {
	old, pin := filepath.Join(lab.EmptyHome(t), ".config/glitchless-deck"), newPin(t)
	lab.WriteFiles(t, old, map[string]string{
		"decks.json": glitchlessDecks, "devkit_rsa": "their key", "known_hosts": "192.0.2.7 " + newPin(t) + "\n192.0.2.1 " + pin + "\n",
	})
	lab.Run(t, old, "ssh-keygen", "-H", "-f", "known_hosts")
	snapshot := func() string { return lab.Run(t, old, "ls", "-Ali", "--full-time") }
	before := snapshot()

	deck, err := Choose("")
	lab.Must(t, err)
	want := Deck{
		Name: "oled", Host: "oled.local", Address: "192.0.2.1", Login: "deck", Paired: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC),
		SSHPort: 22, DevkitPort: 32000, HostKeys: []string{pin}, Identity: deck.Identity,
	}
	if diff := cmp.Diff(want, deck); diff != "" {
		t.Error(diff)
	}
	expectList(t, "192.0.2.2 192.0.2.2", "oled 192.0.2.1")

	lab.Must(t, Forget("192.0.2.2"))
	expectList(t, "oled 192.0.2.1")
	if after := snapshot(); after != before {
		t.Errorf("their files changed from\n%s\nto\n%s", before, after)
	}

	lab.Must(t, os.RemoveAll(old))
	expectList(t, "oled 192.0.2.1")
	path, err := KeyPath(deck.Identity)
	lab.Must(t, err)
	if key, err := os.ReadFile(path); string(key) != "their key" {
		t.Errorf("after uninstalling, the key is %q: %v", key, err)
	}
}

func TestDeckDeliveryPairingIsTakenOverBehindOurOwn(t *testing.T) {
	lab.EmptyHome(t)
	add(t, "192.0.2.9", "ours", "")
	old := t.TempDir()
	t.Setenv("DECK_DELIVERY_HOME", old)
	lab.WriteFiles(t, old, map[string]string{"deck.json": `{"address":"192.0.2.3","login":"deck"}`})
	expectList(t, "steamdeck 192.0.2.9") // no key, so no pairing

	lab.WriteFiles(t, old, map[string]string{"devkit_rsa": "key"})
	if deck, err := Choose("192.0.2.3"); err != nil || deck.HostKeys != nil {
		t.Errorf("got %+v, %v", deck, err)
	}
	expectList(t, "192.0.2.3 192.0.2.3", "steamdeck 192.0.2.9")

	lab.Must(t, Forget("192.0.2.3"))
	lab.WriteFiles(t, old, map[string]string{"deck.json": `{"address":"192.0.2.4","login":"deck"}`})
	expectList(t, "steamdeck 192.0.2.9")
}

func TestDeckKnownToBothToolsIsListedOnce(t *testing.T) {
	pin := newPin(t)
	lab.WriteFiles(t, filepath.Join(lab.EmptyHome(t), ".config"), map[string]string{
		"glitchless-deck/decks.json": glitchlessDecks, "glitchless-deck/devkit_rsa": "new", "glitchless-deck/known_hosts": "192.0.2.1 " + pin,
		"deck-delivery/deck.json": `{"address":"192.0.2.8"}`, "deck-delivery/devkit_rsa": "old", "deck-delivery/known_hosts": "192.0.2.8 " + pin,
	})
	expectList(t, "192.0.2.2 192.0.2.2", "oled 192.0.2.1")
}

func TestAnotherToolsDamagedFileIsPassedOver(t *testing.T) {
	lab.WriteFiles(t, filepath.Join(lab.EmptyHome(t), ".config/glitchless-deck"), map[string]string{
		"decks.json": glitchlessDecks[:90], "devkit_rsa": "key",
	})
	expectList(t)
}
