package project

import (
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/lazy"
)

// readOptions reads an engine's own object.
func readOptions(v value, known map[string]Option) map[string]string {
	options, readers := map[string]string{}, fields{}
	for key, option := range known {
		readers[key] = func(v value) {
			switch {
			case option.Path:
				options[key] = v.filename()
			case option.Choices != nil:
				options[key] = v.oneOf(option.Choices...)
			default:
				options[key] = v.line()
			}
		}
	}
	v.read(readers)
	return options
}

func (o *WebOptions) read(v value) {
	v.read(fields{
		"mode":    func(v value) { o.Mode = v.oneOf("kiosk", "electron") },
		"query":   func(v value) { o.Query = v.line() },
		"browser": func(v value) { o.Browser = v.oneOf("chrome", "chromium", "edge", "brave", "firefox") },
		"flags": func(v value) {
			for _, flag := range v.list() {
				o.Flags = append(o.Flags, flag.line())
			}
		},
		"port": func(v value) {
			port, err := strconv.ParseUint(v.bare(), 10, 16)
			if err != nil || port == 0 {
				v.mustBe("a number from 1 to 65535")
			}
			o.Port = int(port)
		},
	})
}

func readID(v value) string {
	id := strings.TrimSpace(v.line())
	if err := ValidID(id); err != nil {
		v.fail(fault.From(err).Remedy, "%v", err)
	}
	return id
}

func readSwitch(v value) bool {
	yes, ok := v.truth()
	if !ok {
		v.mustBe("true or false")
	}
	return yes
}

func readSeconds(v value) time.Duration {
	seconds, err := strconv.ParseUint(v.bare(), 10, 32)
	if err != nil || seconds == 0 {
		v.mustBe("a whole number of seconds, above 0")
	}
	return time.Duration(seconds) * time.Second
}

func readQuitTime(v value) time.Duration {
	seconds := readSeconds(v)
	if seconds > api.MaxQuitTime {
		v.mustBe(fmt.Sprintf("%.0f seconds at most", api.MaxQuitTime.Seconds()))
	}
	return seconds
}

func readRun(v value) (argv []string, line string) {
	switch v.kind() {
	case '[':
		for _, word := range v.list() {
			argv = append(argv, word.line())
		}
	case '"':
		var err error
		line = v.unquoted("")
		if argv, err = splitWords(line); err != nil {
			v.fail(`Close the quote, or write a list, as in ["./Bob's Game", "--fast"].`,
				`"run" has a quote that is not closed`)
		}
	default:
		v.mustBe(`a command line or a list of words, as in "./game.x86_64 --fast"`)
	}
	if len(argv) > 0 {
		argv[0] = path.Clean(slashes(argv[0]))
		if filepath.IsLocal(argv[0]) {
			argv[0] = "./" + argv[0]
		}
	}
	return argv, line
}

func readBuild(v value) Build {
	switch {
	case v.kind() == 'f' || v.literal() == `"false"`:
		return Build{Skip: true}
	case v.kind() == 't':
		return Build{}
	case v.kind() != '"':
		v.mustBe("a shell command in double quotes, or false")
		return Build{}
	case runtime.GOOS == "windows": // cmd.exe runs one line, so `tools\new.bat` is a path
		return Build{Command: strings.TrimSpace(v.unquoted(""))}
	}
	return Build{Command: strings.TrimSpace(v.unquoted("nt"))}
}

const protonStable = "proton-stable"

// readProton returns Steam's name for the compatibility tool, or "" for none.
func readProton(v value) string {
	if yes, ok := v.truth(); ok && yes {
		return protonStable
	} else if ok {
		return ""
	}
	switch strings.TrimPrefix(strings.ToLower(strings.TrimSpace(v.line())), "proton-") {
	case "experimental":
		return "proton-experimental"
	case "stable":
	default:
		v.warn(`"proton": %s is taken as true, for Proton Stable; the other choice is "experimental"`, v.literal())
	}
	return protonStable
}

var envName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

func readEnv(v value, env map[string]string) {
	for _, child := range v.members() {
		if !envName().MatchString(child.name) {
			child.fail("Use letters, digits and _, and do not start with a digit.",
				"%q cannot name an environment variable", child.name)
		}
		if child.kind() == '"' {
			env[child.name] = child.unquoted("nt")
		} else {
			env[child.name] = child.line()
		}
	}
}

func readSettings(v value, settings map[string]string) {
	for _, child := range v.members() {
		switch child.kind() { // Steam spells its switches "1" and "0"
		case 't':
			settings[child.name] = "1"
		case 'f':
			settings[child.name] = "0"
		default:
			settings[child.name] = child.line()
		}
	}
}

func readArtwork(v value, artwork map[string]string) {
	picture := func(kind string) func(value) {
		return func(v value) {
			if _, twice := artwork[kind]; twice {
				v.fail("Keep one of the two.", "%s sets the %s picture a second time", v.key, kind)
			}
			if name := v.filename(); name != "" {
				artwork[kind] = name
			}
		}
	}
	v.read(fields{
		"capsule": picture("capsule"), "grid": picture("capsule"), "portrait": picture("capsule"),
		"wide": picture("wide"), "header": picture("wide"), "horizontal": picture("wide"),
		"hero": picture("hero"), "logo": picture("logo"), "icon": picture("icon"),
	})
}

func readFolders(v value) (folders []string) {
	for _, entry := range v.list() {
		if folder := entry.filename(); folder != "" {
			folders = append(folders, folder)
		}
	}
	return folders
}

// readSaves reads one or more paths under the Deck's home folder.
func readSaves(v value) (folders []string) {
	for _, entry := range v.list() {
		folder := path.Clean(strings.TrimPrefix(entry.filename(), "~/"))
		if !filepath.IsLocal(folder) || folder == "." || folder == "~" || strings.HasPrefix(folder, "$") {
			entry.mustBe(`a path under the Deck's home folder, as in ".local/share/mygame"`)
		}
		folders = append(folders, folder)
	}
	return folders
}

func readExclude(v value) []string {
	var patterns []string
	for _, entry := range v.list() {
		pattern := entry.filename()
		outside := slices.Contains(strings.Split(pattern, "/"), "..")
		switch {
		case strings.HasPrefix(pattern, "!"):
			entry.fail("List only what to leave out.", "the pattern %q cannot bring files back", pattern)
		case strings.Trim(pattern, "/.") == "" || !doublestar.ValidatePattern(pattern) || outside:
			entry.fail(`Write it as "*.pdb" or "logs/**", relative to the build folder, and close every [ and {.`,
				"%q is not a pattern of files in the build", pattern)
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}
