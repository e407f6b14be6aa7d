package ship

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// CrashFile is an entry of `logs --crashes --json`.
type CrashFile struct {
	Path     string `json:"path"`
	From     string `json:"from"` // on the Deck
	Bytes    int64  `json:"bytes"`
	Modified int64  `json:"modified"` // seconds since the epoch
}

// Crashes copies the game's crash reports into a folder, and replaces no other file there.
func Crashes(
	ctx context.Context, deck *session.Session, game project.Game, folder string, report progress.Func,
) ([]CrashFile, error) {
	if folder == "" {
		return nil, fault.New(fault.Usage, "--crashes needs a folder").Fix("Write `--crashes crashes`.")
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	saver := crashSaver{folder: folder, saved: []CrashFile{}}
	defer saver.discard()
	_, err := session.Do(ctx, deck, api.Crashes, game.ID, func(piece api.CrashPiece) {
		if ctx.Err() != nil {
			return
		}
		if err := saver.add(piece); err != nil {
			fail(fault.New(fault.Failed, "cannot save a crash report: %w", err).
				Fix("Name a folder that you can write, on a disk with room."))
		}
	}, report)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return saver.saved, err
}

type crashSaver struct {
	folder  string
	partial *os.File
	size    int64
	saved   []CrashFile
}

func (s *crashSaver) add(piece api.CrashPiece) (err error) {
	name := filepath.FromSlash(strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`<>:"\|?*`, r) { // that Windows refuses
			return '_'
		}
		return r
	}, piece.Name))
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q is no name for a file", piece.Name)
	}
	path := filepath.Join(s.folder, name)
	if s.partial == nil {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if s.partial, err = os.CreateTemp(filepath.Dir(path), ".partial-*"); err != nil {
			return err
		}
	}
	if _, err := s.partial.Write(piece.Data); err != nil {
		return err
	}
	s.size += int64(len(piece.Data))
	if !piece.Last {
		return nil
	}
	defer s.discard()
	path = s.placeFor(path, piece.Modified)
	s.saved = append(s.saved, CrashFile{path, piece.Path, s.size, piece.Modified.Unix()})
	if err := errors.Join(s.partial.Close(), os.Chtimes(s.partial.Name(), time.Time{}, piece.Modified)); err != nil {
		return err
	}
	return os.Rename(s.partial.Name(), path)
}

// placeFor is a name that is free, or that has this very file from an earlier fetch.
func (s *crashSaver) placeFor(wanted string, modified time.Time) string {
	extension := filepath.Ext(wanted)
	for n, path := 2, wanted; ; n++ {
		info, err := os.Lstat(path)
		if err != nil || info.Size() == s.size && info.ModTime().Sub(modified).Abs() < time.Microsecond {
			return path
		}
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, extension), n, extension)
	}
}

func (s *crashSaver) discard() {
	if s.partial != nil {
		_, _ = s.partial.Close(), os.Remove(s.partial.Name())
	}
	s.partial, s.size = nil, 0
}
