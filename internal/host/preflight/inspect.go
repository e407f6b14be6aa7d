package preflight

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"deckhand/internal/durable"
	"deckhand/internal/fault"
	"deckhand/internal/host/project"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/manifest"
)

// Inspection is a build whose programs have been read.
type Inspection struct {
	game     project.Game
	build    manifest.Manifest
	start    string
	programs []*manifest.Entry // and the files that may be Git LFS pointers
	memo     memo
	learned  bool
}

// memo keeps facts by content, so that a file is examined once.
type memo struct {
	Version int
	Facts   map[manifest.Hash]facts
}

const memoVersion = 1

// Inspect examines the files of a build that the cache does not know.
func Inspect(ctx context.Context, game project.Game, build manifest.Manifest, cache string) (*Inspection, error) {
	in := &Inspection{game: game, build: build, memo: memo{memoVersion, map[manifest.Hash]facts{}}}
	in.start = in.follow(path.Clean(game.Argv[0]))
	var last memo
	if data, err := os.ReadFile(cache); err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&last) != nil || last.Version != memoVersion {
		last = memo{}
	}
	type job struct {
		*manifest.Entry
		facts facts
	}
	var jobs []*job
	for i := range build {
		e := &build[i]
		if pointerSized := e.Size > 120 && e.Size < 160; e.Kind != manifest.File || !e.Program && !pointerSized {
			continue
		}
		in.programs = append(in.programs, e)
		if known, ok := last.Facts[e.Sum]; ok {
			in.memo.Facts[e.Sum] = known
		} else {
			jobs = append(jobs, &job{Entry: e})
		}
	}
	err := manifest.Each(ctx, jobs, func(j *job) error {
		file, err := os.Open(filepath.Join(game.Folder, j.Path))
		if err != nil {
			return fault.New(fault.BuildChanged, "the build changed while it was being checked: %w", err).Fix("Let whatever is writing the build finish, then send again.")
		}
		defer file.Close()
		j.facts = examine(file, j.Size)
		return nil
	})
	in.learned = len(jobs) > 0
	for _, j := range jobs {
		in.memo.Facts[j.Sum] = j.facts
		// What was read of a file that has been written since it was hashed must not be kept under that hash.
		full := filepath.Join(game.Folder, j.Path)
		if info, err := os.Stat(full); err != nil {
			in.learned = false
		} else if now, _ := manifest.Describe(j.Path, full, info); now.Stamp != j.Stamp {
			in.learned = false
		}
	}
	return in, err
}

// Remember saves what was learned. It only saves time, so it cannot fail.
func (in *Inspection) Remember(cache string) {
	var data bytes.Buffer
	if in.learned && gob.NewEncoder(&data).Encode(in.memo) == nil {
		_ = durable.WriteFile(cache, data.Bytes(), 0o600)
	}
}

// follow resolves a link to a file, as from libx.so.1 to libx.so.1.2.
func (in *Inspection) follow(name string) string {
	for range 8 {
		if e := in.build.Find(name); e != nil && e.Kind == manifest.Link {
			name = path.Join(path.Dir(name), e.Target)
		}
	}
	return name
}

func (in *Inspection) has(name string) bool { return in.build.Find(name) != nil }

func (in *Inspection) factsOf(name string) facts {
	if e := in.build.Find(name); e != nil {
		return in.memo.Facts[e.Sum]
	}
	return facts{}
}

// Finding is something wrong with a build.
type Finding struct {
	Fatal           bool // the game surely cannot start
	Problem, Remedy string
}

// Findings are what a check has found.
type Findings []Finding

func (f *Findings) addf(fatal bool, remedy, format string, args ...any) {
	*f = append(*f, Finding{fatal, fmt.Sprintf(format, args...), remedy})
}

// Enforce returns the first fatal finding as an error, or else warns of them all. Force makes none fatal.
func (f Findings) Enforce(force bool, report progress.Func) error {
	for _, finding := range f {
		if finding.Fatal && !force {
			return fault.New(fault.BadBuild, "%s", finding.Problem).Fix("%s --force sends it all the same.", finding.Remedy)
		}
	}
	for _, finding := range f {
		report.Warnf("%s. %s", finding.Problem, finding.Remedy)
	}
	return nil
}

// ListOf names the first few of many paths.
func ListOf(paths []string) string {
	const few = 3
	if len(paths) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:few], ", "), len(paths)-few)
	}
	return strings.Join(paths, ", ")
}
