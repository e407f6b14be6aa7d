//go:build linux

package claude

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"deckhand/internal/lab"
)

func TestSessionsHaveTitles(t *testing.T) {
	home := t.TempDir()
	user := func(content string) string {
		return fmt.Sprintf(`{"type":"user","message":{"role":"user","content":%s},"cwd":%q}`+"\n", content, home)
	}
	long := strings.Repeat("x", 3*bufferSize)
	answer := fmt.Sprintf(`{"type":"assistant","cwd":%q,"text":%q}`+"\n", home, long)
	const title = `{"type":"ai-title","aiTitle":"Made title"}` + "\n"
	cases := []struct{ transcript, title, problem string }{
		{user(`"Downloads\nare \u001b stuck"`), "Downloads are stuck", ""},
		{user(`"Caveat: local"`) + user(`"<command-name>"`) + user(`[{"type":"image"},{"type":"text","text":"In blocks"}]`), "In blocks", ""},
		{user(`"` + strings.Repeat("é", 99) + `"`), strings.Repeat("é", 69) + "…", ""},
		{user(`"x"`) + title + answer, "Made title", ""},
		{user(`"x"`) + answer + title + user(`"what is aiTitle?"`), "Made title", ""},
		{user(`"x"`) + `{"type":"custom-title","customTitle":"Renamed"}` + "\n" + title, "Renamed", ""},
		{strings.Replace(answer, "assistant", "attachment", 1) + user(`"After a long line"`), "After a long line", ""},
		{user(`[{"type":"image","data":"`+long+`"}]`) + answer, untitled, ""},
		{user(`"<command-name>/init"`) + answer, untitled, ""},
		{"\x00\x00{\n" + user(`"Partly damaged"`) + title[:35], "Partly damaged", ""},
		{`{"type":"user","message":{"con`, "(unreadable)", "its transcript is damaged"},
		{`{"type":"user","cwd":"/gone/for/good","message":{"content":"Moved"}}`, "Moved", "its folder is gone"},
		{user(`"In a terminal"`), "In a terminal", "it is open now"},
	}
	id := func(i int) string { return fmt.Sprintf("%08d-0000-4000-8000-000000000000", i) }
	for i, c := range cases {
		name := fmt.Sprintf("/.claude/projects/p%d/%s.jsonl", i%3, id(i))
		lab.WriteFiles(t, home, map[string]string{name: c.transcript})
		lab.Must(t, os.Chtimes(home+name, time.Time{}, time.Now().Add(-time.Duration(i+1)*time.Hour)))
	}
	lab.WriteFiles(t, home, map[string]string{
		".claude/projects/p0/" + id(90) + ".jsonl":           "",
		".claude/projects/p0/" + id(91) + ".jsonl":           user(`"<command-name>/exit"`),
		".claude/projects/p0/agent-a1b2c3.jsonl":             user(`"A subagent"`),
		fmt.Sprintf(".claude/sessions/%d.json", os.Getpid()): `{"sessionId":"` + id(len(cases)-1) + `"}`,
		".claude/sessions/99999999.json":                     `{"sessionId":"` + id(0) + `"}`,
	})

	code := For(home, []string{"CLAUDE_CONFIG_DIR="})
	sessions := code.Sessions(100)
	if len(sessions) != len(cases) || len(code.Sessions(3)) != 3 {
		t.Fatalf("got %+v", sessions)
	}
	for i, c := range cases {
		if got := sessions[i]; got.ID != id(i) || got.Title != c.title || got.Problem != c.problem || c.problem == "" && got.Folder != home {
			t.Errorf("got %+v, want %q and %q", got, c.title, c.problem)
		}
	}
}
