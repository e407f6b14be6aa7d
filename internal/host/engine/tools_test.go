package engine

import "testing"

func FuzzConfig(f *testing.F) {
	f.Add("a=1\r\n[preset.0]\nname=\"x=\\\"y\"\n[")
	f.Fuzz(func(t *testing.T, text string) {
		if got := parseConfig(text + "\n[last]\n key = \"a=b\"")["last"]["key"]; got != "a=b" {
			t.Errorf("what came before made it %q", got)
		}
	})
}
