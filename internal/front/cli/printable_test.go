package cli

import (
	"bytes"
	"encoding/json"
	"testing"
)

func TestNothingThatWorksATerminalIsPrinted(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[2Jb\x1b]0;t\a":     `a\u001b[2Jb\u001b]0;t\u0007`,
		"\x00\b\x7f\u009b2J":      `\u0000\u0008\u007f\u009b2J`,
		"raw \x9b2J cut \xe6\x97": "raw \ufffd2J cut \ufffd\ufffd",
		"FAIL\rPASS\r":            `FAIL\u000dPASS\u000d`,
		"\u202egnp.exe\u2066":     `\u202egnp.exe\u2066`,
		"café\t日本 🎮\r\nשלום\n":    "café\t日本 🎮\r\nשלום\n",
	} {
		// Where a write ends must make no difference.
		for cut := range len(text) + 1 {
			var got bytes.Buffer
			w := &printableWriter{to: &got}
			_, _ = w.Write([]byte(text[:cut]))
			_, _ = w.Write([]byte(text[cut:]))
			w.flush()
			if got.String() != want {
				t.Errorf("%q, cut at %d, gave %q", text, cut, &got)
			}
		}
	}
}

func TestPrintableJSONMeansTheSame(t *testing.T) {
	const name = "a\x1b\r\x7f\\\u009b\u202e日本"
	document, _ := json.Marshal(name)
	var got string
	if err := json.Unmarshal(printable(document), &got); err != nil || got != name {
		t.Errorf("got %q, %v", got, err)
	}
}
