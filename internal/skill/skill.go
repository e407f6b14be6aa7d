// Package skill holds the two skills for coding agents, and installs them.
package skill

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"deckhand/internal/durable"
	"deckhand/internal/fault"
)

// Files has a folder for each skill, with its SKILL.md.
//
//go:embed deckhand steam-debugging
var Files embed.FS

// Names lists the skills.
var Names = []string{"deckhand", "steam-debugging"}

// each visits a skill's files, SKILL.md first.
func each(name string, visit func(path string, content []byte) error) error {
	return fs.WalkDir(Files, name, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, _ := Files.ReadFile(path)
		return visit(path, content)
	})
}

// Text is a skill followed by its references, for an agent that loads no files.
func Text(name string) string {
	var texts []string
	_ = each(name, func(_ string, content []byte) error {
		texts = append(texts, string(content))
		return nil
	})
	return strings.Join(texts, "\n")
}

// Result is the result of `skill --install --json`.
type Result struct {
	Installed []string `json:"installed"`
	Kept      []string `json:"kept"` // where the files that the user had changed are now
}

// Install copies skills, by default both, to each agent that this user has.
func Install(names ...string) (Result, error) {
	result := Result{Installed: []string{}, Kept: []string{}}
	home, err := os.UserHomeDir()
	if err != nil {
		return result, err
	}
	if len(names) == 0 {
		names = Names
	}
	for _, agent := range []string{
		cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")),
		cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")),
		filepath.Join(home, ".cursor"),
	} {
		if _, err := os.Stat(agent); err != nil {
			continue
		}
		for _, name := range names {
			if err := result.install(filepath.Join(agent, "skills"), name); err != nil {
				return result, err
			}
		}
	}
	if len(result.Installed) == 0 {
		return result, fault.New(fault.MissingTool, "none of ~/.claude, ~/.codex and ~/.cursor exists").
			Fix("Run that agent once, or give any other what `deckhand skill` prints.")
	}
	return result, nil
}

// receipt says what we wrote, so that an upgrade can tell our old text from the user's edits.
type receipt struct {
	Version int               `json:"version"`
	Hashes  map[string]string `json:"hashes"`
}

func (r *Result) install(skills, name string) error {
	hash := func(content []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(content)) }
	receiptFile := filepath.Join(skills, name, ".deckhand.json")
	var before receipt
	now := receipt{Version: 1, Hashes: map[string]string{}}
	if text, err := os.ReadFile(receiptFile); err == nil {
		_ = json.Unmarshal(text, &before) // without it, whatever differs is kept
	}
	err := each(name, func(path string, content []byte) error {
		target := filepath.Join(skills, path)
		now.Hashes[path] = hash(content)
		old, err := os.ReadFile(target)
		if err == nil && hash(old) != hash(content) && hash(old) != before.Hashes[path] {
			kept := target + time.Now().Format(".20060102-150405.000")
			if err := os.Rename(target, kept); err != nil {
				return err
			}
			r.Kept = append(r.Kept, kept)
		}
		return durable.WriteFile(target, content, 0o644)
	})
	text, _ := json.Marshal(now)
	r.Installed = append(r.Installed, filepath.Join(skills, name))
	return errors.Join(err, durable.WriteFile(receiptFile, text, 0o644))
}
