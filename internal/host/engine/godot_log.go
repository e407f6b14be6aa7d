package engine

import (
	"cmp"
	"strconv"
	"strings"

	"deckhand/internal/lazy"
	"deckhand/internal/progress"
)

var (
	scriptError = lazy.Regexp(`^SCRIPT ERROR: .*?((?:Parse|Compile) Error: .*)`)
	scriptPlace = lazy.Regexp(`^\s*[Aa]t: (?:.*?res://(.+?)(::\w+)?|.*):(\d+)`)
	sceneError  = lazy.Regexp(`^ERROR: .*?res://(.+?):(\d+) - (Parse Error: .*)`)
	notUTF8     = lazy.Regexp(`^ERROR: .*Script 'res://(.+)' contains invalid unicode`)
	exportError = lazy.Regexp(`^ERROR: .*?((?:Cannot export project|Project export .*failed|` +
		`Invalid export preset|Export \.NET Project:|Failed to copy shared object).*)`)
	compilerError = lazy.Regexp(`\S.*\(\d+,\d+\): error CS\d+: [^\[]*`)
	noLibrary     = lazy.Regexp(`^(?:WARNING|ERROR): .*?(No .*library found for GDExtension.*)`)

	// Godot 4.4 changed how it prints a task's progress. Earlier versions give the number of steps first.
	taskPercent = lazy.Regexp(`^\[ *(\d+)% \] (\w+)`)
	taskSteps   = lazy.Regexp(`^(\w+): begin: .* steps: (\d+)`)
	taskStep    = lazy.Regexp(`^\s*(\w+): step (\d+):`)
)

// godotLog picks out of an export's log the few lines that matter: a good export prints errors too.
type godotLog struct {
	report progress.Func

	imported    bool
	complained  bool // of anything, before it began to quit
	packing     bool // has begun
	packed      bool
	stored      map[string]bool // the sources that are in the pack
	noTemplate  bool
	exportError string
	compiler    string   // the first error in C#
	warnings    []string // that the user must see
	cause       likelyCause

	// What our script has printed. Errors count only from there on, as scripts fail to load before an import.
	checking string
	checked  bool
	problems []problem
	uids     map[string]bool

	steps    map[string]int
	previous string
}

func newGodotLog(report progress.Func) *godotLog {
	return &godotLog{report: report, stored: map[string]bool{}, uids: map[string]bool{}, steps: map[string]int{}}
}

// exported reports whether a source is in the pack. If the log has named none, any may be.
func (l *godotLog) exported(name string) bool {
	return len(l.stored) == 0 || l.stored[name] || name == "project.godot"
}

func (l *godotLog) read(line string) {
	if !l.readProgress(line) && !l.readCheck(line) {
		l.readComplaint(line)
	}
	l.previous = line
}

func (l *godotLog) readProgress(line string) bool {
	var task string
	var percent int
	if match := taskPercent().FindStringSubmatch(line); match != nil {
		task = match[2]
		percent, _ = strconv.Atoi(match[1])
	} else if match := taskSteps().FindStringSubmatch(line); match != nil {
		task = match[1]
		l.steps[task], _ = strconv.Atoi(match[2])
	} else if match := taskStep().FindStringSubmatch(line); match != nil {
		task = match[1]
		step, _ := strconv.Atoi(match[2])
		percent = 100 * step / max(1, l.steps[task])
	} else {
		return false
	}
	if _, name, found := strings.Cut(line, "Storing File: res://"); found {
		l.stored[strings.TrimSuffix(strings.TrimSuffix(name, ".remap"), ".import")] = true
	}
	l.imported = l.imported || task == "reimport"
	l.packing = l.packing || task == "savepack"
	title := cmp.Or(map[string]string{"reimport": "Importing", "savepack": "Packing"}[task], "Reading the project")
	l.report(progress.Event{Kind: progress.Percent, Text: title, Done: int64(min(max(percent, 0), 100)), Total: 100})
	return true
}

func (l *godotLog) readCheck(line string) bool {
	if name, found := strings.CutPrefix(line, "deckhand checks res://"); found {
		l.checking = name
	} else if uid, found := strings.CutPrefix(line, "deckhand found "); found {
		l.uids[uid] = true
	} else if name, found := strings.CutPrefix(line, "deckhand misses "); found {
		l.problems = append(l.problems, problem{l.checking, l.checking + ": " + name + " is missing"})
	} else if line == "deckhand has checked" {
		l.checked = true
	} else {
		return false
	}
	return true
}

func (l *godotLog) readComplaint(line string) {
	l.readProblem(line)
	failure := exportError().FindStringSubmatch(line)
	library := noLibrary().FindStringSubmatch(line)
	switch {
	case strings.HasPrefix(line, "savepack: end"), strings.HasPrefix(line, "[ DONE ] savepack"):
		l.packed = true
	case strings.Contains(line, "No export template found"),
		strings.Contains(line, "export template appears to be missing"):
		l.noTemplate = true
	case library != nil:
		l.warnings = append(l.warnings, library[1])
	case failure != nil && l.exportError == "":
		l.exportError = failure[1]
	case strings.HasSuffix(l.exportError, "errors:"): // the reason has a line of its own
		l.exportError += " " + line
	}
	l.compiler = cmp.Or(l.compiler, strings.TrimSpace(compilerError().FindString(line)))
	if quitting := l.checked || l.packed && l.checking == ""; !quitting {
		l.complained = l.complained || strings.HasPrefix(line, "ERROR:") || strings.HasPrefix(line, "SCRIPT ERROR:")
		l.cause.consider(line)
	}
}

// readProblem notes a file that does not parse.
func (l *godotLog) readProblem(line string) {
	cause, place := scriptError().FindStringSubmatch(l.previous), scriptPlace().FindStringSubmatch(line)
	if cause != nil && place != nil && l.checking != "" && !l.checked {
		file := cmp.Or(place[1], l.checking) // a built-in script may have no path
		l.problems = append(l.problems, problem{file, file + place[2] + ":" + place[3] + ": " + cause[1]})
	}
	if scene := sceneError().FindStringSubmatch(line); scene != nil && l.packing && !l.packed {
		l.problems = append(l.problems, problem{scene[1], scene[1] + ":" + scene[2] + ": " + scene[3]})
	}
	if script := notUTF8().FindStringSubmatch(line); script != nil {
		l.problems = append(l.problems, problem{script[1], script[1] + " is not saved as UTF-8"})
	}
}
