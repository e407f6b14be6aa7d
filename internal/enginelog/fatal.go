package enginelog

import (
	"cmp"
	"strings"

	"deckhand/internal/lazy"
)

// luaError is the latest line that begins as LÖVE's error does.
type luaError struct {
	message string
	at      int
}

// readLua knows LÖVE's error screen by the first frame of its traceback, which is LÖVE's own handler.
// One that the game prints begins in the game's code or, a level up, in LÖVE's loop in callbacks.lua.
func (s *Scanner) readLua(line string) {
	const longestMessage = 50                                     // in lines: a missing module lists every place that was searched
	if _, message, found := strings.Cut(line, "Error: "); found { // the game may have left a line unfinished
		s.lua = luaError{message, s.lines}
	}
	if s.previous != "stack traceback:" || s.lua.at == 0 || s.lines-s.lua.at > longestMessage {
		return
	}
	frame := strings.TrimSpace(line)
	isHandler := strings.HasPrefix(frame, `[love "callbacks.lua"]`) && strings.HasSuffix(frame, "'handler'")
	if isHandler || hasAnyPrefix(frame, `[love "boot.lua"]`, `[string "boot.lua"]`) {
		s.fatal(s.lua.message)
	}
}

// pythonError is a traceback that is being read.
type pythonError struct {
	kind     tracebackKind
	place    string // of its latest frame
	topLevel bool
	cause    string // the error that it was raised from
}

type tracebackKind int

const (
	noTraceback tracebackKind = iota
	plainTraceback
	threadTraceback // which ends one thread only
	renpyTraceback  // which comes with an error screen
)

var (
	pythonFrame = lazy.Regexp(`^\s+File "(?:.*[/\\])?([^"]+)", line (\d+)(?:, in (\S+))?`)
	renpySyntax = lazy.Regexp(`^File "[^"]+\.rpy", line \d+: `)
)

func (s *Scanner) readPython(line string) {
	switch {
	case line == "Full traceback:", line == "While running game code:":
		s.python = pythonError{kind: renpyTraceback}
	case line == "Traceback (most recent call last):":
		s.python = pythonError{kind: plainTraceback}
		if strings.HasPrefix(s.previous, "Exception in thread ") {
			s.python.kind = threadTraceback
		}
		if s.previous == "The above exception was the direct cause of the following exception:" {
			s.python.cause, _, _ = strings.Cut(s.traceback.Error, "\n")
		}
	case strings.HasPrefix(line, `File "`) && renpySyntax().MatchString(line):
		s.fatal(line)
	case s.python.kind == noTraceback:
	case isIndented(line):
		s.python.readFrame(line)
	default:
		s.endTraceback(line)
	}
}

func (p *pythonError) readFrame(line string) {
	frame := pythonFrame().FindStringSubmatch(line)
	if frame == nil {
		return
	}
	if p.place == "" {
		p.topLevel = frame[3] == "<module>" || frame[3] == "_run_module_as_main"
	}
	p.place = frame[1] + ":" + frame[2]
}

func (s *Scanner) endTraceback(line string) {
	read := s.python
	s.python = pythonError{}
	if read.place == "" {
		return
	}
	what := line + " (" + read.place + ")"
	switch read.kind {
	case renpyTraceback:
		s.fatal(what)
	case threadTraceback:
		s.survived(what)
	default:
		s.traceback, s.tracebackAt = Traceback{shorten(what), read.topLevel}, s.lines
		if read.cause != "" {
			s.traceback.Error = read.cause + "\n  " + s.traceback.Error
		}
	}
}

var (
	nodeVersion = lazy.Regexp(`^Node\.js v\d+\.\d+\.\d+$`)
	thrownError = lazy.Regexp(`^\w*Error( \[\w+\])?: `)
	unrealFatal = lazy.Regexp(
		`^(?:\[[^\]]*\]\[[ \d]*\])?(?:Log\w+: (?:Error: )?)?(?:appError called: )?` +
			`((?:LowLevelFatalError|Fatal error:|Assertion failed: .*) \[File:.*|Fatal error!)$`)
	unrealCrash = lazy.Regexp(`^(?:\[[^\]]*\]\[[ \d]*\])?Log\w+: (?:Error: )?=== Critical error: ===$`)
)

// RPGMakerScreen begins the line that our web server has RPG Maker log when it shows its error screen.
const RPGMakerScreen = "RPG Maker has stopped: "

// WineCrash begins the line that Wine prints for an exception that a program has no handler for.
const WineCrash = "wine: Unhandled "

// PageGone begins the line that is logged when a browser has lost the process that ran the game.
const PageGone = "The page's process has ended: "

// readUnhandled knows what runtimes print as an exception ends the program.
func (s *Scanner) readUnhandled(line string) {
	if strings.Contains(line, "Error") && thrownError().MatchString(line) {
		s.thrown = line
	}
	for _, prefix := range []string{
		"[ERROR] FATAL UNHANDLED EXCEPTION: ", // Mono
		`Exception in thread "main" `,         // Java
		RPGMakerScreen,
	} {
		if what, found := strings.CutPrefix(line, prefix); found {
			s.fatal(what)
		}
	}
	for _, prefix := range []string{"Unhandled exception. ", "Unhandled Exception: "} { // .NET
		if what, found := strings.CutPrefix(line, prefix); found && namesException(what) {
			s.fatal(what)
		}
	}
	switch {
	case strings.HasPrefix(line, PageGone):
		s.fatal(line)
	case s.previous == "Unhandled Exception:" && namesException(line): // Mono
		s.fatal(line)
	case strings.HasPrefix(line, WineCrash):
		s.fatal(strings.TrimSuffix(line, ", starting debugger..."))
	case strings.HasPrefix(line, "Node.js v") && nodeVersion().MatchString(line):
		s.fatal(cmp.Or(s.thrown, "an uncaught exception"))
	case line == "Uncaught Exception:" && s.previous == "A JavaScript error occurred in the main process": // Electron
		s.fatal(s.previous)
	case strings.Contains(line, "[File:"), strings.HasSuffix(line, "Fatal error!"):
		if match := unrealFatal().FindStringSubmatch(line); match != nil {
			s.fatal(match[1])
		}
	case strings.HasSuffix(line, "===") && unrealCrash().MatchString(line):
		s.fatal("Critical error")
	}
}

var exceptionName = lazy.Regexp(`^[\w.+]*(Exception|Error)( \(\w+\))?(:|$)`)

func namesException(text string) bool { return exceptionName().MatchString(text) }
