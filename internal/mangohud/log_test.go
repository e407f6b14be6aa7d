package mangohud_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"deckhand/internal/fault"
	"deckhand/internal/mangohud"
)

const banner = "os,cpu,gpu,ram,kernel,driver,cpuscheduler\nSteamOS,Custom APU,llvmpipe (LLVM 15.0.6, 256 bits),15175196,6.1.52,,\n"

var frames = slices.Repeat([]time.Duration{16_667 * time.Microsecond, 900 * time.Microsecond,
	140_777 * time.Microsecond, 5185 * time.Microsecond}, 10)

// logOf writes frames in a unit, with a clock that runs pace times as fast as they do.
func logOf(unit time.Duration, pace float64) string {
	var text strings.Builder
	text.WriteString(banner + "fps,frametime,cpu_load,gpu_power,elapsed\n")
	clock := 3e8
	for _, frame := range frames {
		clock += float64(frame) * pace
		fmt.Fprintf(&text, "%.6g,%.6g,48.4848,0,%.0f\n", 1/frame.Seconds(), float64(frame)/float64(unit), clock)
	}
	return text.String()
}

var clean, cleanOld = logOf(time.Millisecond, 1), logOf(time.Microsecond, 1)

func eachCell(text, separator string, change func(string) string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), ",")
		for i := range cells {
			cells[i] = change(cells[i])
		}
		out.WriteString(strings.Join(cells, separator) + "\n")
	}
	return out.String()
}

// formatted spells a number with a decimal mark and a thousands separator.
func formatted(decimal, group string) func(string) string {
	number := regexp.MustCompile(`^(\d+)(\.\d+)?$`)
	return func(cell string) string {
		parts := number.FindStringSubmatch(cell)
		if parts == nil {
			return cell
		}
		whole := parts[1]
		for at := len(whole) - 3; at > 0; at -= 3 {
			whole = whole[:at] + group + whole[at:]
		}
		return whole + strings.Replace(parts[2], ".", decimal, 1)
	}
}

func quoted(change func(string) string) func(string) string {
	return func(cell string) string { return `"` + change(cell) + `"` }
}

func TestEveryFormGivesTheSameFrames(t *testing.T) {
	same := func(cell string) string { return cell }
	forms := map[string]func(string) string{
		"as written":       same,
		"CRLF and a BOM":   func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"returns only":     func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"no last newline":  func(s string) string { return strings.TrimSuffix(s, "\n") },
		"blank rows":       func(s string) string { return "\n" + strings.ReplaceAll(s, "\n", "\n,,,,\n\n") },
		"padded rows":      func(s string) string { return strings.ReplaceAll(s, "\n", ",,\n") },
		"version banner":   func(s string) string { return "v1\n0.8.1\n------SYSTEM INFO------\n" + s },
		"capitals":         func(s string) string { return strings.Replace(s, "fps,frametime", "FPS, FrameTime", 1) },
		"quotes":           func(s string) string { return eachCell(s, ",", quoted(same)) },
		"decimal commas":   func(s string) string { return "sep=;\n" + eachCell(s, ";", formatted(",", "")) },
		"quoted commas":    func(s string) string { return eachCell(s, ",", quoted(formatted(",", ""))) },
		"German grouping":  func(s string) string { return eachCell(s, ";", formatted(",", ".")) },
		"French grouping":  func(s string) string { return eachCell(s, ";", formatted(",", "\u202f")) },
		"English grouping": func(s string) string { return eachCell(s, ",", quoted(formatted(".", ","))) },
		"UTF-16 with tabs": func(s string) string {
			text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(eachCell(s, "\t", same))
			return text
		},
		"reordered": func(s string) string {
			return banner + regexp.MustCompile(`(?m)^(.*?),(.*?),(.*)$`).ReplaceAllString(strings.TrimPrefix(s, banner),
				"$3,$1,$2")
		},
	}
	for name, form := range forms {
		for version, text := range map[string]string{"0.7": clean, "0.6": cleanOld,
			"elapsed in µs": logOf(time.Microsecond, 0.001)} {
			log, err := mangohud.Read(strings.NewReader(form(text)))
			if err != nil {
				t.Errorf("%s, %s: %v", name, version, err)
				continue
			}
			if !slices.Equal(log.Frames, frames) || log.CutAt != 0 ||
				log.Elapsed.Round(time.Millisecond) != 1635*time.Millisecond {
				t.Errorf("%s, %s: frames %v in %v, cut at %d", name, version, log.Frames, log.Elapsed, log.CutAt)
			}
			if want := (mangohud.System{OS: "SteamOS", CPU: "Custom APU",
				GPU: "llvmpipe (LLVM 15.0.6, 256 bits)"}); log.System != want {
				t.Errorf("%s, %s: system %+v", name, version, log.System)
			}
			if load := log.Readings[1].Values["cpu_load"]; load != 48.4848 {
				t.Errorf("%s, %s: cpu_load %v", name, version, load)
			}
		}
	}
}

func TestALogCutAnywhereGivesItsWholeRows(t *testing.T) {
	for _, text := range []string{clean, cleanOld} {
		for length := range len(text) {
			part := text[:length]
			whole := max(0, strings.Count(text[:length+1], "\n")-3)
			log, err := mangohud.Read(strings.NewReader(part))
			if whole == 0 {
				// Only an earlier row can show that the last cell is cut, and the frame's time is right without it.
				if !fault.Is(err, fault.NoFrames) && (err != nil || !slices.Equal(log.Frames, frames[:1])) {
					t.Fatalf("%q: got %v and %v, want no frames", part, log, err)
				}
				continue
			}
			cut := text[length-1] != '\n' && text[length] != '\n'
			if err != nil || !slices.Equal(log.Frames, frames[:whole]) || cut != (log.CutAt == whole+4) {
				t.Fatalf("%q: got %+v and %v, want %d frames", part, log, err, whole)
			}
		}
	}
}

func TestAPowerCutLeavesZeros(t *testing.T) {
	log, err := mangohud.Read(strings.NewReader(clean + strings.Repeat("\x00", 4096)))
	if err != nil || !slices.Equal(log.Frames, frames) || log.CutAt != 44 {
		t.Errorf("got %+v and %v", log, err)
	}
}

func TestAPauseIsNotTakenForSampling(t *testing.T) {
	log, err := mangohud.Read(strings.NewReader(clean + "100,10,1,0,31945290000\n"))
	if err != nil || log.Elapsed.Round(time.Second) != 32*time.Second {
		t.Errorf("got %+v and %v", log, err)
	}
}

func TestBadLogsNameTheCause(t *testing.T) {
	lines := slices.Collect(strings.Lines(clean))
	with := func(line int, text string) string {
		return strings.Join(slices.Concat(lines[:line-1], []string{text}, lines[line:]), "")
	}
	for _, c := range []struct{ text, want string }{
		{logOf(time.Millisecond, 2.5), "sampled"},
		{logOf(time.Millisecond, 0.5), "sampled"},
		{"fps,frametime,elapsed\n100,10,5e9\n100,10,10e9\n100,10,15e9\n100,10,20e9\n", "sampled"},
		{banner + strings.Repeat("60,12,30,100000\n", 5), "sampled"},
		{"0.1% Min FPS,1% Min FPS,97% Percentile FPS,Average FPS\n1,2,3,4\n", "summary"},
		{strings.Join(lines[10:], ""), "start was cut off"},
		{"\x89PNG\r\n\x1a\n", "not a MangoHud log"},
		{with(9, "60,16.6\n"), "line 9 has 2 of the 5 columns"},
		{with(9, "60,03. Mai,1,0,1\n"), `line 9: frametime is "03. Mai"`},
		{with(9, "60,NaN,1,0,1\n"), "line 9: frametime"},
		{with(9, "60,-4,1,0,1\n"), "line 9: frametime"},
		{with(9, "60,1e12,1,0,1\n"), "over an hour"},
		{with(9, "60,16,1,0,1\n"), "line 9: the elapsed time goes back"},
		{clean + strings.Join(lines[2:], ""), "two logs were joined"},
		{clean + clean, "two logs were joined"},
		{eachCell(clean, ",", formatted(",", "")), "decimal commas"},
		{banner + "fps,frametime,cpu_load,gpu_power,elapsed\n" + strings.Repeat("321807,310746,1,0,5\n", 5),
			"disagree"},
		{"frametime\n16\n16\n", "milliseconds or in microseconds"},
	} {
		_, err := mangohud.Read(strings.NewReader(c.text))
		if !fault.Is(err, fault.BadRun) || !strings.Contains(err.Error(), c.want) || fault.From(err).Remedy == "" {
			t.Errorf("got %v, want %q, for:\n%.300s", err, c.want, c.text)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{clean[:400], cleanOld[:400], eachCell(clean, ";", formatted(",", "."))[:400],
		"frametime|elapsed\r1|1e6\r1|2e6\r"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		log, err := mangohud.Read(strings.NewReader(text))
		if err != nil {
			if !fault.Is(err, fault.BadRun) && !fault.Is(err, fault.NoFrames) {
				t.Fatalf("an error that names no cause: %v", err)
			}
			return
		}
		if slices.Min(log.Frames) <= 0 || slices.Max(log.Frames) > time.Hour || log.Elapsed < 0 {
			t.Fatalf("impossible times: %+v", log)
		}
	})
}
