//go:build linux

package claude

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"deckhand/internal/device/facts"
	"deckhand/internal/skill"
)

//go:embed briefing.md
var briefing string

// writeBriefing writes what a session needs to know into our own folder, and returns the flags that hand it over.
func (c Code) writeBriefing(allowedTools []string) (flags []string, err error) {
	type object = map[string]any
	dir := c.dir.path("briefing")
	plugin := filepath.Join(dir, "plugin")
	skills := filepath.Join(plugin, "skills")
	err = errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Join(plugin, ".claude-plugin"), 0o700),
		os.CopyFS(skills, skill.Files))
	write := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(path, content, 0o600))
		return path
	}
	writeJSON := func(name string, value object) string {
		text, _ := json.Marshal(value)
		return write(name, text)
	}
	writeJSON("plugin/.claude-plugin/plugin.json", object{
		"name": "deckhand", "description": "Using deckhand, and debugging Steam",
	})

	const tool = "mcp__deckhand__"
	server := object{"command": c.dir.binary(), "args": []string{"mcp", "--deck", "local"}, "alwaysLoad": true}
	// A rule's path is absolute if it starts with two slashes. An "ask" outranks any "allow" in the owner's settings.
	rules := object{"allow": []string{"Read(/" + skills + "/**)"}, "ask": []string{tool + "steam_ui_eval"}}
	flags = []string{
		"--mcp-config", writeJSON("mcp.json", object{"mcpServers": object{"deckhand": server}}),
		"--append-system-prompt-file", write("prompt.md", c.prompt(skills)),
		"--plugin-dir", plugin,
		"--settings", writeJSON("settings.json", object{"permissions": rules}),
		"--permission-mode", "default", // left out, it is "auto", in which a model approves
	}
	if len(allowedTools) > 0 {
		flags = append(flags, "--allowedTools", tool+strings.Join(allowedTools, ","+tool))
	}
	return flags, err
}

// prompt has the debugging skill in it, so that it is always loaded.
func (c Code) prompt(skills string) []byte {
	const debugging = "steam-debugging"
	text, _ := skill.Files.ReadFile(debugging + "/SKILL.md")
	_, text, _ = bytes.Cut(text, []byte("\n---\n")) // after the front matter
	return fmt.Appendf(nil, "%s\n%s\n%s\nThose references are in %s.\n",
		briefing, facts.Profile(c.home).Markdown(), text, filepath.Join(skills, debugging))
}
