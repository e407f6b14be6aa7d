//go:build linux

package logs

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

const folder = ".local/share/Steam/logs/"

func text(t *testing.T, home string, request api.SteamLogsRequest) string {
	t.Helper()
	var all strings.Builder
	lab.Must(t, Read(t.Context(), home, request, api.Private{}, func(piece api.SteamLog) { all.WriteString(piece.Text) }))
	return all.String()
}

// The reader skips about in a log, and must give what going through all of it would.
func TestAnyChoiceOfLines(t *testing.T) {
	random, home := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	start := time.Date(2026, 3, 1, 1, 0, 0, 0, time.Local)
	type line struct {
		when time.Time
		text string
	}
	var lines []line
	var files [2]strings.Builder
	for i := range 6000 {
		next := line{start.Add(time.Duration(i) * time.Second), ""}
		if next.text = fmt.Sprintf("[%s] AppID %d, line %d", next.when.Format(time.DateTime), random.IntN(300), i); i%3000 > 0 && random.IntN(4) == 0 {
			next = line{lines[i-1].when, fmt.Sprint("  more on appid ", random.IntN(300), ",")}
		}
		lines = append(lines, next)
		files[i/3000].WriteString(next.text + "\r\n")
	}
	lab.WriteFiles(t, home, map[string]string{folder + "content_log.previous.txt": files[0].String(), folder + "content_log.txt": strings.TrimSpace(files[1].String())})
	for range 60 {
		request := api.SteamLogsRequest{Names: []string{"content"}, Lines: []int{0, 1, 12, 1500, 4000, 9000}[random.IntN(6)]}
		since, until := start, start.Add(time.Hour*2)
		if random.IntN(2) == 0 {
			since = lines[random.IntN(len(lines))].when
			request.Since = since.Format(time.DateTime)
		}
		if random.IntN(2) == 0 {
			until = since.Add(time.Duration(random.IntN(3000)) * time.Second)
			request.Until = until.Format(time.DateTime)
		}
		if random.IntN(2) == 0 {
			request.Pattern = fmt.Sprintf("APPID %d,", random.IntN(300))
		}
		var want []string
		for _, l := range lines {
			if !l.when.Before(since) && !l.when.After(until) && strings.Contains(strings.ToUpper(l.text), request.Pattern) {
				want = append(want, l.text+"\n")
			}
		}
		if request.Lines > 0 {
			want = want[max(0, len(want)-request.Lines):]
		}
		if got := text(t, home, request); got != strings.Join(want, "") {
			t.Fatalf("%+v gave %d lines, want %d", request, strings.Count(got, "\n"), len(want))
		}
	}
}

func TestNamesAndOddFiles(t *testing.T) {
	home := t.TempDir() + "/odd [home]"
	lab.WriteFiles(t, home, map[string]string{
		"steam-620.log": "err:module\n" + strings.Repeat("x", 1<<20) + "\nbad \xff byte\n", "steam-400.log": "old\n",
		"homebrew/logs/Power Tools/1.log": "first run\n", "homebrew/logs/Power Tools/2.log": "second run\n",
		".var/app/com.valvesoftware.Steam/.local/share/Steam/logs/cef_log.txt": "in a Flatpak\n",
	})
	read := func(name string) string {
		return text(t, home, api.SteamLogsRequest{Names: []string{name}, Since: "1h"})
	}
	if got := read("CEF_log.txt") + read("decky/power tools"); got != "in a Flatpak\nsecond run\n" {
		t.Errorf("got %q", got)
	}
	lab.Must(t, os.RemoveAll(home+"/.var"))
	lab.Must(t, os.Chtimes(home+"/steam-400.log", time.Time{}, time.Now().Add(-2*time.Hour)))
	if got, want := read("proton"), "err:module\n"+strings.Repeat("x", maxLine)+"…\nbad \uFFFD byte\n"; got != want {
		t.Errorf("got %d bytes: %.40q", len(got), got)
	}
	for code, requests := range map[fault.Code][]api.SteamLogsRequest{
		fault.NoLog: {{Names: []string{"../../.ssh/id_rsa"}}, {Names: []string{"content"}}},
		fault.Usage: {{Since: "10"}, {Pattern: "/(/"}, {Lines: -1}, {Since: "1h", Until: "2h"}, {Until: "1h", Follow: true}},
	} {
		for _, request := range requests {
			if err := Read(t.Context(), home, request, api.Private{}, nil); !fault.Is(err, code) {
				t.Errorf("%+v gave %v, want %s", request, err, code)
			}
		}
	}
}

func TestTextIsFoundInEitherCase(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	word := func(longest int) (text string) {
		for range 1 + random.IntN(longest) {
			text += []string{"z", "Z", "e", "E", "é", "É", "1"}[random.IntN(7)]
		}
		return text
	}
	for range 5000 {
		pattern, line := word(3), word(9)
		matches, _ := parsePattern(pattern)
		if want := strings.Contains(strings.ToLower(line), strings.ToLower(pattern)); matches([]byte(line)) != want {
			t.Fatalf("%q in %q: want %v", pattern, line, want)
		}
	}
}

func TestTimesAsTheyAreTyped(t *testing.T) {
	now := time.Date(2026, 3, 2, 10, 0, 0, 0, time.FixedZone("", 3600))
	for typed, want := range map[string]string{
		"90s": "03-02 09:58:30", "10 min ago": "03-02 09:50:00", "-1h30m": "03-02 08:30:00", "1d": "03-01 10:00:00", "9:15": "03-02 09:15:00", "23:00": "03-01 23:00:00",
		"2026-03-01": "03-01 00:00:00", "[2026-03-01 14:30:05]": "03-01 14:30:05", "2026-03-01T12:00:00Z": "03-01 13:00:00",
	} {
		if got, err := parseTime(typed, now); err != nil || got.In(now.Location()).Format("01-02 15:04:05") != want {
			t.Errorf("%q gave %v, %v", typed, got, err)
		}
	}
}

func TestFollowingARotationAndTheJournal(t *testing.T) {
	lab.Needs(t, "a shell")
	home := t.TempDir()
	path := home + "/" + folder + "content_log.txt"
	lab.WriteFiles(t, home, map[string]string{folder + "content_log.txt": "keep 1\nkeep ", "journalctl": `#!/bin/sh
case "$*" in
*gamescope-session*--follow\ --after-cursor=c2) echo "keep j3"; exec sleep 600 ;;
*gamescope-session*--show-cursor*) printf 'keep j1\ndrop\nkeep j2\n-- cursor: c2\n' ;;
esac`})
	lab.Must(t, os.Chmod(home+"/journalctl", 0o755))
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	pieces := make(chan string, 10)
	go func() {
		defer close(pieces)
		request := api.SteamLogsRequest{Names: []string{"content", "gamescope"}, Pattern: "/^keep/", Lines: 1, Follow: true}
		_ = Read(ctx, home, request, api.Private{}, func(piece api.SteamLog) { pieces <- piece.Text })
	}()
	expect := func(want ...string) {
		t.Helper()
		var got []string
		for range want {
			got = append(got, <-pieces)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	expect("keep 1\n", "keep j2\n", "keep j3\n")
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	lab.Must(t, err)
	defer log.Close()
	fmt.Fprint(log, "2\ndrop\n")
	lab.Must(t, os.Rename(path, path+".old"))
	lab.Must(t, os.WriteFile(path, []byte("keep 3\n"), 0o644))
	expect("keep 2\n", "keep 3\n")
	cancel()
	expect("")
}
