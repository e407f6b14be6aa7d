// Package symbols gives the frames of a stack their functions, files and lines, from files on this computer.
// It uses a file only if that is of the very build that ran.
package symbols

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"deckhand/internal/api"
	"deckhand/internal/objfile"
	"deckhand/internal/stack"
)

// Places are where a game's files may be.
type Places struct {
	Build string   // the folder that was sent, with what "exclude" left out of it
	More  []string // other folders, to be searched at any depth
	Root  string   // the project. Source files in it are given relative to it

	Advice string // on how to come by symbols, for an engine whose programs the user does not compile

	// Hasty takes only the names of functions from the distribution's debug files for its own libraries.
	// Their lines are compressed, and unpacking those of the C library is most of the work for a profile.
	Hasty bool
}

// Resolved is the answer for some frames.
type Resolved struct {
	// Frames has what each has become: the calls that were inlined there, the innermost first, and then itself.
	Frames [][]api.Frame
	// Notes are sentences on the game's own modules that could not be named, and on what to do.
	Notes []string
}

// Resolve never fails: a frame that it cannot name keeps what the Deck said of it.
func Resolve(ctx context.Context, places Places, frames []api.Frame) Resolved {
	result := Resolved{Frames: make([][]api.Frame, len(frames))}
	indices := map[build][]int{}
	for i, frame := range frames {
		if frame.BuildID != "" {
			key := build{frame.Module, frame.BuildID}
			indices[key] = append(indices[key], i)
		}
		frame.Function = Demangle(frame.Function)
		result.Frames[i] = []api.Frame{frame}
	}
	builds := slices.SortedFunc(maps.Keys(indices), func(a, b build) int { return cmp.Compare(a.path, b.path) })
	notes := make([]string, len(builds))
	finder := newFinder(ctx, places)
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, build := range builds {
		workers.Go(func() error {
			var wanted []*[]api.Frame
			for _, index := range indices[build] {
				wanted = append(wanted, &result.Frames[index])
			}
			notes[i] = finder.resolve(ctx, build, wanted)
			return nil
		})
	}
	_ = workers.Wait()
	result.Notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	return result
}

// build is one build of one module.
type build struct{ path, id string }

func (b build) name() string { return path.Base(b.path) }

func (b build) isGames() bool { return stack.IsGames(b.path) }

// resolve names one module's frames in place, and returns a note or "".
func (f *finder) resolve(ctx context.Context, b build, frames []*[]api.Frame) string {
	found := f.find(b)
	defer found.close()
	problem := found.problem
	for _, file := range found.files {
		err := objfile.Guard(func() {
			nameFromTable(file.File, frames)
			if f.Hasty && !b.isGames() && strings.HasPrefix(file.path, systemDebug) {
				return
			}
			if err := nameFromDWARF(ctx, file.File, frames); err != nil {
				problem = fmt.Sprintf("The debug information in %s cannot be read: %v.", file.path, err)
			}
			nameFromGo(file.File, frames)
		})
		if err != nil {
			problem = fmt.Sprintf("%s cannot be read: %v.", file.path, err)
		}
	}
	named, placed := 0, 0
	for _, calls := range frames {
		for i := range *calls {
			(*calls)[i].File = f.relative((*calls)[i].File)
		}
		own := (*calls)[len(*calls)-1]
		if own.Function != "" {
			named++
		}
		if own.Line > 0 {
			placed++
		}
	}
	switch {
	case !b.isGames() || placed > 0 && problem == "":
		return ""
	case placed > 0:
		return problem
	case found.rebuilt && len(found.files) == 0:
		return fmt.Sprintf("%s has changed on this computer since the build that ran, so it was not used to name "+
			"frames. Send it and try again, or keep each build's debug files in a folder that \"symbols\" names.", b.name())
	}
	return strings.TrimSpace(f.lacking(b, named > 0 && named*2 >= len(frames)) + " " + problem)
}

func (f *finder) lacking(b build, hasNames bool) string {
	what := "function names"
	if hasNames {
		what = "files and lines"
	}
	if ext := strings.ToLower(path.Ext(b.path)); ext == ".exe" || ext == ".dll" {
		return fmt.Sprintf("%s has no %s. deckhand reads those that MinGW writes, but no .pdb.", b.name(), what)
	}
	if f.Advice != "" && (!strings.Contains(b.name(), ".so") || b.name() == "UnityPlayer.so") {
		return fmt.Sprintf("%s has no %s. %s", b.name(), what, f.Advice)
	}
	return fmt.Sprintf("%s has no %s. Build it with debug information (-g, or debug = true for Cargo), and keep "+
		`the unstripped file or its .debug in the build folder, or in a folder that "symbols" names.`, b.name(), what)
}

func nameFromTable(file *objfile.File, frames []*[]api.Frame) {
	for _, calls := range frames {
		own := &(*calls)[len(*calls)-1]
		if own.Function != "" { // by the Deck, which spares us the sorting of a large table
			continue
		}
		if name, start, found := file.Symbol(own.Address); found {
			own.Function, own.Start = Demangle(name), start
		}
	}
}
