package runs

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"deckhand/internal/fault"
	"deckhand/internal/redact"
)

const maxRun = 256 << 20

// Load reads a file: a run that deckhand or glitchless-deck saved, the output of `measure --json` or of the SDK,
// or a MangoHud log. Only a log needs targetFPS, which is as for Summarise.
// A file may hold secret arguments in clear; the run does not.
func Load(path string, targetFPS float64) (*Run, error) {
	run, err := read(path, targetFPS, false)
	if err == nil {
		run.hideArgs()
	}
	return run, err
}

// Skim is Load for a list of runs. It leaves out the traces, and the arguments, whose digest is slow to make.
func Skim(path string) (*Run, error) {
	run, err := read(path, 0, true)
	if err == nil {
		run.Hide(redact.Secrets{}.WithArgs(run.Args...))
		run.Traces, run.Args = nil, nil
	}
	return run, err
}

func read(path string, targetFPS float64, skim bool) (*Run, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NoRun, "there is no file %s", path).
			Fix("Give a saved run's name, its .json file or a MangoHud .csv.")
	} else if err != nil {
		return nil, err
	}
	defer file.Close()

	var run *Run
	text := bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	head, _ := text.Peek(512) // the reader reports its error again
	extension := filepath.Ext(path)
	if bytes.HasPrefix(head, []byte("deckhand profile ")) {
		return nil, fault.New(fault.BadRun, "%s is a profile, not a run", path).
			Fix("Show it with `deckhand profile --open FILE`, and add --compare for another.")
	}
	if strings.EqualFold(extension, ".json") || bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		run, err = decode(text, skim)
	} else {
		run, err = fromLog(text, targetFPS)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	run.Name, run.Path = strings.TrimSuffix(filepath.Base(path), extension), path
	return run, nil
}

func decode(r io.Reader, skim bool) (*Run, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxRun+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxRun {
		return nil, damaged("it is over %d MB", maxRun>>20)
	}
	if skim {
		text = withoutTraces(text)
	}
	var outline struct {
		Version int             `json:"version"`
		Measure json.RawMessage `json:"measure"`
		Run     json.RawMessage `json:"run"`
		SDK     json.RawMessage `json:"glitchless_measure"`
	}
	switch err := json.Unmarshal(text, &outline); {
	case err != nil:
		return nil, explain(err, text)
	case outline.Version > Version:
		return nil, fault.New(fault.BadRun, "a newer deckhand saved this run").Fix("Update deckhand.")
	case outline.Measure != nil:
		return decodeRun(text)
	case outline.Run != nil:
		return decodeRun(outline.Run)
	case outline.SDK != nil:
		measure, err := fromSDK(text)
		run := &Run{Measure: measure}
		run.fillDefaults()
		run.Version = Version
		return run, err
	}
	return nil, damaged(`it has no "measure"`)
}

// tracesStart begins the line on which Encode puts them, at the end.
const tracesStart = ",\n  \"traces\": "

// withoutTraces spares the parsing of most of a file. One that is not laid out as by Encode stays whole.
func withoutTraces(text []byte) []byte {
	summary, rest, _ := bytes.Cut(text, []byte(tracesStart))
	if traces, end, _ := bytes.Cut(rest, []byte("\n")); !bytes.HasSuffix(traces, []byte("]")) || string(end) != "}\n" {
		return text
	}
	return append(summary, '}')
}

func decodeRun(text []byte) (*Run, error) {
	var saved struct {
		Run
		Traces []Trace `json:"traces"`
	}
	if err := json.Unmarshal(text, &saved); err != nil {
		return nil, explain(err, text)
	}
	run := &saved.Run
	for _, m := range append([]Measure{run.Measure}, run.Repeats...) {
		if err := m.usable(); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(saved.Traces, func(t Trace) bool { return sum(t.Frames) == 0 }) {
		return nil, damaged("a trace has no frames")
	}
	run.fillDefaults()
	run.restoreStalls()
	run.Version, run.Traces = Version, saved.Traces
	return run, nil
}

func explain(err error, text []byte) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		switch {
		case len(bytes.TrimSpace(text)) == 0:
			return damaged("it is empty")
		case bytes.HasPrefix(text, []byte("version https://git-lfs")):
			return damaged("it is a Git LFS pointer").Fix("Run `git lfs pull`.")
		case errors.Is(json.NewDecoder(bytes.NewReader(text)).Decode(new(any)), io.ErrUnexpectedEOF):
			return damaged("it is cut short after %d bytes", len(text))
		}
		return damaged("line %d: %v", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return damaged("%s cannot be a JSON %s", cmp.Or(field, "it"), wrong.Value)
	}
	return damaged("%v", err)
}

func damaged(format string, args ...any) *fault.Error {
	return fault.New(fault.BadRun, "the saved run is damaged: "+format, args...).
		Fix("Restore the file, or measure again and save over it.")
}

// Encode returns a run's file: the summary indented for people and diffs, then the traces on one line.
func (r *Run) Encode() ([]byte, error) {
	summary, err := json.MarshalIndent(r, "", "  ")
	if err != nil || len(r.Traces) == 0 {
		return append(summary, '\n'), err
	}
	traces, err := json.Marshal(r.Traces)
	return fmt.Appendf(bytes.TrimSuffix(summary, []byte("\n}")), "%s%s\n}\n", tracesStart, traces), err
}
