//go:build linux

package game

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"deckhand/internal/api"
	"deckhand/internal/device/kiosk"
	"deckhand/internal/device/prefix"
	"deckhand/internal/device/scratchhome"
	"deckhand/internal/device/steam"
	"deckhand/internal/fault"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/receiver"
	"deckhand/internal/transfer/saves"
)

// ReadSaves emits the player's saves as an archive, and returns where they lie.
func (l *Library) ReadSaves(ctx context.Context, request api.SavesRequest, emit func(api.SavesEvent)) ([]string, error) {
	report := progress.Func(func(event progress.Event) { emit(api.SavesEvent{Progress: event}) })
	g, err := l.game(request.ID)
	if err != nil {
		return nil, err
	}
	if len(g.processes()) > 0 {
		report.Warnf("%s is running, so the copy lacks whatever it has not saved yet.", g.id)
	}
	set, places, err := g.findSaves(ctx, request, report)
	if err != nil {
		return nil, err
	}
	return places, set.PackCompressed(savesWriter{ctx, emit})
}

type savesWriter struct {
	ctx  context.Context
	emit func(api.SavesEvent)
}

func (w savesWriter) Write(data []byte) (int, error) {
	w.emit(api.SavesEvent{Data: data})
	return len(data), w.ctx.Err()
}

// findSaves lists the player's saves, and the places that hold any of them.
func (g game) findSaves(
	ctx context.Context, request api.SavesRequest, report progress.Func,
) (set saves.Set, places []string, err error) {
	from := func(place string, add func() error) {
		before := len(set.Files)
		if err == nil {
			err = add()
		}
		if slices.ContainsFunc(set.Files[before:], func(file saves.File) bool { return !file.Mode.IsDir() }) {
			places = append(places, place)
		}
	}
	from(g.folder, func() error { return g.addSavesInFolder(ctx, &set, report) })
	switch {
	case request.Proton:
		prefixes := g.steam.Prefixes(g.appID())
		for _, folder := range prefixes[:min(1, len(prefixes))] {
			from(folder, func() error {
				outside, err := prefix.Prefix(folder).AddSaves(&set)
				if len(outside) > 0 {
					report.Warnf("Links that lead out of the Proton prefix, such as %s, are not copied.", outside[0])
				}
				return err
			})
		}
	case request.Page != nil:
		if profile, missing := kiosk.Profile(g.home, request.Page.Browser, g.id); missing == nil {
			from(profile, func() error { return set.Add(saves.Browser, profile, kiosk.IsCache) })
		}
	default:
		names, refused := g.savesInHome(request)
		err = errors.Join(err, refused)
		for _, name := range names {
			folder := filepath.Join(g.home, name)
			from(folder, func() error { return set.Add(path.Join(saves.Home, name), folder, nil) })
		}
	}
	return set, places, err
}

// folderSurvey compares a game's folder with the build that was sent there.
type folderSurvey struct {
	sent, now manifest.Manifest
	changed   []string // of what was sent, deleted ones too
}

func (g game) surveyFolder(ctx context.Context) (s folderSurvey, err error) {
	if s.sent, err = receiver.Sent(g.real); err != nil {
		return s, err
	}
	if s.now, err = manifest.Walk(ctx, g.real, "", nil); errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err == nil {
		_, err = s.now.Hash(ctx, g.real, s.sent, func(e *manifest.Entry) bool { return s.sent.Find(e.Path) != nil })
	}
	for i := range s.sent {
		if e := &s.sent[i]; !e.SameContent(s.now.Find(e.Path)) {
			s.changed = append(s.changed, e.Path)
		}
	}
	return s, err
}

// addSavesInFolder adds whatever in the game's folder is not as it was sent.
func (g game) addSavesInFolder(ctx context.Context, set *saves.Set, report progress.Func) error {
	folder, err := g.surveyFolder(ctx)
	if folder.sent == nil && len(folder.now) > 0 {
		report.Warnf("Another tool sent %s, so any saves in its folder cannot be told from the build, and are not copied.", g.id)
		return err
	}
	for i := 0; i < len(folder.now) && err == nil; i++ {
		e := &folder.now[i]
		parent := path.Dir(e.Path)
		above := folder.sent.Find(parent)
		cameWithParent := parent != "." && (above == nil || above.Kind != manifest.Folder)
		if !cameWithParent && !e.SameContent(folder.sent.Find(e.Path)) {
			err = set.Add(path.Join(saves.Game, e.Path), filepath.Join(g.real, e.Path), nil)
		}
	}
	return err
}

// savePatterns match the places under the home folder where Linux games keep a folder of their own name.
var savePatterns = []string{
	".*", ".renpy/*", ".local/share/*", ".local/share/*/*", ".local/share/godot/app_userdata/*", ".local/state/*",
	".config/*", ".config/*/*", "Documents/My Games/*",
}

// savesInHome lists a Linux game's folders under the home folder: those that its project names or else those that
// have its name, and those of its engine.
func (g game) savesInHome(request api.SavesRequest) (names []string, err error) {
	for _, name := range request.Folders {
		if !mayHoldSaves(name) {
			return nil, fault.New(fault.BadProject, `"saves" names ~/%s, which is not the game's alone`, name).
				Fix("Name only the folders that the game saves in.")
		}
	}
	folders := append(g.userFolders(), filepath.Join(g.home, request.UserFolder))
	if len(request.Folders) == 0 {
		folders = append(folders, g.namesakes(request)...)
	}
	names = slices.Clone(request.Folders)
	for _, folder := range folders {
		if name, err := filepath.Rel(g.home, folder); err == nil && mayHoldSaves(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	all := slices.Clone(names)
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(all, func(other string) bool { return strings.HasPrefix(name, other+"/") })
	}), nil
}

// mayHoldSaves keeps out of a copy what is ours, Steam's or the user's keys, and any folder around those.
func mayHoldSaves(name string) bool {
	others := append([]string{api.DataFolder, "devkit-game", ".ssh", ".gnupg"}, scratchhome.Shared...)
	return filepath.IsLocal(name) && name != "." && !slices.ContainsFunc(others, func(other string) bool {
		return strings.HasPrefix(name+"/", other+"/") || strings.HasPrefix(other, name+"/")
	})
}

// commonNames are those of many games' start files.
var commonNames = []string{"", "game", "run", "start", "main", "launch", "launcher", "play", "app", "apprun", "love", "godot"}

// namesakes lists the folders that are named after the game or its start file, as supertux2 is after SuperTux.
func (g game) namesakes(request api.SavesRequest) []string {
	start, _, _ := strings.Cut(path.Base(request.Argv[0]), ".")
	names := slices.DeleteFunc([]string{bareName(g.id), bareName(request.Name), bareName(start)},
		func(name string) bool { return slices.Contains(commonNames, name) })
	return slices.DeleteFunc(steam.Glob(g.home, savePatterns...), func(folder string) bool {
		return !slices.Contains(names, bareName(filepath.Base(folder)))
	})
}

// bareName is a name in small letters, without punctuation or a number at its end.
func bareName(name string) string {
	return strings.TrimRightFunc(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name), unicode.IsDigit)
}
