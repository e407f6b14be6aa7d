//go:build linux

package steam

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/shlex"

	"deckhand/internal/durable"
	"deckhand/internal/fault"
)

const (
	titlesFile    = "config/devkit-titles.json"
	titlesVersion = 1
	saveLag       = 200 * time.Millisecond
)

var (
	validID      = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.]+$`)
	errArguments = errors.New("missing/invalid arguments")
)

// title is what create-shortcut found in a game's files. Later edits to them count for nothing until the next one.
type title struct {
	AppID    uint32            `json:"appid"`
	Program  string            `json:"program"` // relative to the game's folder
	Args     []string          `json:"args"`
	Settings map[string]string `json:"settings"`
}

func (f folders) program(id string, t title) string { return filepath.Join(f.games(id), t.Program) }

type savedTitles struct {
	Version int              `json:"version"`
	Titles  map[string]title `json:"titles"`
}

func loadTitles(f folders) (map[string]title, error) {
	saved := savedTitles{Version: titlesVersion}
	err := readJSON(f.steam(titlesFile), &saved)
	if err == nil && saved.Version != titlesVersion {
		err = fmt.Errorf("it is of version %d", saved.Version)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.BadState, "cannot read the virtual Deck's library: %w", err).
			Fix("Delete %s and send your games again.", f.steam(titlesFile))
	}
	titles := map[string]title{}
	maps.Copy(titles, saved.Titles)
	return titles, nil
}

func (c *client) listShortcuts() (string, error) {
	ids := append([]string{}, slices.Sorted(maps.Keys(c.titles))...) // never null
	reply, err := json.Marshal(map[string]any{"version": 2, "gameids": ids})
	return string(reply), err
}

func (c *client) createShortcut(id string) error {
	if !validID.MatchString(id) {
		return errArguments
	}
	t, err := c.readTitle(id)
	if err != nil {
		return err
	}
	t.AppID = c.titles[id].AppID
	if t.AppID == 0 {
		t.AppID = rand.Uint32() | 1<<31
		c.logf(`sanitize shortcut app id "%s": replacing 0 with %d`, c.program(id, t), t.AppID)
	}
	c.titles[id] = t
	return c.save()
}

// readTitle joins the argv elements and splits them as a command line. What Steam does is not
// known, and this is the strictest rule under which both forms seen in use work.
func (c *client) readTitle(id string) (t title, err error) {
	var argv []string
	if err := readJSON(c.games(id+"-argv.json"), &argv); err != nil {
		return t, err
	}
	if err := readJSON(c.games(id+"-settings.json"), &t.Settings); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return t, err
	}
	words, err := shlex.Split(strings.Join(argv, " "))
	if err != nil || len(words) == 0 || !filepath.IsLocal(words[0]) {
		return t, fmt.Errorf("%s-argv.json does not name a program inside the game's folder", id)
	}
	t.Program, t.Args = words[0], words[1:]
	return t, nil
}

func (c *client) deleteShortcut(id string) error {
	if !validID.MatchString(id) {
		return errArguments
	}
	t, found := c.titles[id]
	if !found {
		return nil
	}
	delete(c.titles, id)
	return errors.Join(os.RemoveAll(c.compatData(t.AppID)), c.save())
}

// save lets shortcuts.vdf lag behind the reply.
func (c *client) save() error {
	time.AfterFunc(saveLag, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		shortcuts := encodeShortcuts(libraryEntries(c.folders, c.titles))
		if err := durable.WriteFile(c.steam(shortcutsFile(signedInAccount)), shortcuts, 0o644); err != nil {
			c.logf("cannot save shortcuts: %v", err)
		}
	})
	data, err := json.Marshal(savedTitles{Version: titlesVersion, Titles: c.titles})
	if err != nil {
		return err
	}
	return durable.WriteFile(c.steam(titlesFile), data, 0o644)
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
