package decks

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

func newPin(t *testing.T) string { return Pin(lab.NewKey(t, filepath.Join(t.TempDir(), "key"))) }

func add(t *testing.T, address, pin, name string) {
	t.Helper()
	_, _, err := Add(Deck{
		Name: "steamdeck", Host: "steamdeck.local", Address: address, Login: "deck",
		SSHPort: 22, DevkitPort: 32000, HostKeys: []string{pin},
	}, name)
	lab.Must(t, err)
}

func expectList(t *testing.T, want ...string) {
	t.Helper()
	all, err := List()
	lab.Must(t, err)
	var got []string
	for _, deck := range all {
		got = append(got, deck.Name+" "+deck.Address)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("listed %q, want %q", got, want)
	}
}

func TestChoose(t *testing.T) {
	lab.EmptyHome(t)
	if _, err := Find(""); !fault.Is(err, fault.NotPaired) {
		t.Errorf("with nothing paired: %v", err)
	}
	add(t, "192.0.2.1", "one", "")
	add(t, "192.0.2.2", "two", "OLED")
	for name, want := range map[string]string{
		"": "OLED", "oled": "OLED", "SteamDeck": "steamdeck", "192.0.2.1": "steamdeck", "192.0.2.2:32000": "OLED", "Local": "local",
	} {
		if deck, err := Choose(name); err != nil || deck.Name != want || deck.Local() != (want == "local") {
			t.Errorf("Choose(%q) = %+v, %v", name, deck, err)
		}
	}
	if _, err := Choose("STEAMDECK.local"); !fault.Is(err, fault.SeveralDecks) {
		t.Errorf("a host that both have: %v", err)
	}
	if _, err := Choose("olde"); !fault.Is(err, fault.NotPaired) || !strings.Contains(fault.From(err).Remedy, `"OLED"`) {
		t.Errorf("a misspelling: %+v", fault.From(err))
	}
	lab.Must(t, Forget("OLED"))
	if deck, err := Choose("STEAMDECK.local"); err != nil || deck.Address != "192.0.2.1" {
		t.Errorf("by host: %+v, %v", deck, err)
	}
}

func TestOnlySteamOSIsItsOwnDefault(t *testing.T) {
	for release, want := range map[string]bool{
		"NAME=\"SteamOS\"\nID=steamos\nID_LIKE=arch\n": true, `ID="steamos"`: true,
		"ID=debian\n": false, "ID=other\nVARIANT_ID=steamos\n": false, "": false,
	} {
		if isSteamOS([]byte(release)) != want {
			t.Errorf("%q: want %v", release, want)
		}
	}
}

func TestADeckIsItsHostKey(t *testing.T) {
	lab.EmptyHome(t)
	add(t, "192.0.2.1", "one", "")
	add(t, "192.0.2.2", "two", "")
	expectList(t, "steamdeck 192.0.2.1", "steamdeck-2 192.0.2.2")

	add(t, "192.0.2.3", "one", "") // moved
	expectList(t, "steamdeck-2 192.0.2.2", "steamdeck 192.0.2.3")

	add(t, "192.0.2.2", "re-imaged", "")
	expectList(t, "steamdeck 192.0.2.3", "steamdeck-2 192.0.2.2")

	add(t, "192.0.2.2", "three", "borrowed") // was given a sleeping Deck's address
	add(t, "192.0.2.3", "one", "renamed")
	expectList(t, "steamdeck-2 192.0.2.2", "borrowed 192.0.2.2", "renamed 192.0.2.3")
}

func TestNamesThatDeckCouldNotTellApart(t *testing.T) {
	for name, stored := range map[string]string{"ALL": "ALL-2", "local": "local-2", "a,b": "ab", "../x": "..x", "..": "..-2", ",": "deck"} {
		if err := CheckName(name); !fault.Is(err, fault.Usage) {
			t.Errorf("CheckName(%q) = %v", name, err)
		}
		if got := new(pairings).freeName(name); got != stored {
			t.Errorf("a Deck that calls itself %q is stored as %q", name, got)
		}
	}
	lab.Must(t, CheckName("Sam's Deck"))
}

func TestParseSSH(t *testing.T) {
	for text, want := range map[string]string{
		"deck@host": "deck host:22", "ssh://deck@192.0.2.1:2222\r\n": "deck 192.0.2.1:2222", "a@corp@host": "a@corp host:22",
		"deck@::1": "deck [::1]:22", "deck@[::1]": "deck [::1]:22", "deck@[::1]:23": "deck [::1]:23",
		"host": "", "@host": "", "deck@": "", "deck@host:": "", "deck@host:0": "", "deck@host:65536": "", "deck@host:/path": "",
	} {
		deck, err := ParseSSH(text)
		if want == "" && !fault.Is(err, fault.Usage) || want != "" && deck.Login+" "+deck.SSHAddress() != want {
			t.Errorf("ParseSSH(%q) = %+v, %v", text, deck, err)
		}
	}
}

func TestWhichDecksAreLookedFor(t *testing.T) {
	pins := []string{"pin"}
	if !(Deck{Address: "192.0.2.1", DevkitPort: 1, HostKeys: pins}).Searchable() {
		t.Error("a Deck on the network is not looked for")
	}
	for _, deck := range []Deck{
		{Address: "127.0.1.1", DevkitPort: 1, HostKeys: pins},
		{Address: "::1", DevkitPort: 1, HostKeys: pins},
		{Address: "LocalHost", DevkitPort: 1, HostKeys: pins},
		{Address: "192.0.2.1", HostKeys: pins},
		{Address: "192.0.2.1", DevkitPort: 1},
	} {
		if deck.Searchable() {
			t.Errorf("%+v is looked for", deck)
		}
	}
}

func TestKnownHostKeys(t *testing.T) {
	a, b, c := newPin(t), newPin(t), newPin(t)
	text := "# comment\r\ndamaged line\r\nDeck,[deck]:2222 " + a + "\r\n*.lan,!bad.lan " + b + " note\n" +
		"@cert-authority * " + c + "\n@revoked deck " + c
	for address, want := range map[string][]string{
		"deck:22": {a}, "deck:2222": {a}, "deck:23": nil, "my.lan:22": {b}, "bad.lan:22": nil,
	} {
		trusted, revoked := KnownHostKeys(text, address)
		if !slices.Equal(trusted, want) || slices.Contains(revoked, c) != (address == "deck:22") {
			t.Errorf("%s: trusted %q, revoked %q", address, trusted, revoked)
		}
	}
}
