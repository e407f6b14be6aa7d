//go:build linux

package steam

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"deckhand/internal/device/scratch"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
)

const (
	replyLimit = 20 * time.Second
	replyPoll  = time.Millisecond
)

// CreateShortcut adds the title in ~/devkit-game/<id> to the library, or updates its entry.
// Steam reads the title's argv and settings files now, so write them first.
func (c Client) CreateShortcut(ctx context.Context, id string) error {
	_, err := c.request(ctx, "add "+id+" to the library", "create-shortcut",
		url.Values{"gameid": {id}, "directory": {c.gamesDir()}})
	return err
}

// DeleteShortcut takes the title out of the library. Steam deletes its Proton prefix too, saves included.
func (c Client) DeleteShortcut(ctx context.Context, id string) error {
	_, err := c.request(ctx, "remove "+id+" from the library", "delete-shortcut", url.Values{"gameid": {id}})
	if err != nil {
		return err
	}
	// Until Steam saves its library, a send that follows would take the title for registered.
	_, err = pause.Until(ctx, savePoll, saveLag, func() bool {
		_, found, _ := c.Shortcut(id)
		return !found
	})
	return err
}

// RunGame asks Steam to start the title. Success means only that Steam took the request.
func (c Client) RunGame(ctx context.Context, id string) error {
	_, err := c.request(ctx, "start "+id, "run-game/", url.Values{"gameid": {id}})
	return err
}

// ListShortcuts gives the ids of the devkit titles in the library.
func (c Client) ListShortcuts(ctx context.Context) ([]string, error) {
	reply, err := c.request(ctx, "list its devkit games", "list-shortcuts", nil)
	if err != nil {
		return nil, err
	}
	var list struct {
		GameIDs []string `json:"gameids"`
	}
	if err := json.Unmarshal([]byte(reply), &list); err != nil {
		return nil, fault.New(fault.SteamRefused, "Steam's list of devkit games cannot be read: %w", err).
			Fix("Update Steam on the Deck and try again.")
	}
	return list.GameIDs, nil
}

// request writes one line to the pipe and waits for the file that Steam answers with.
func (c Client) request(ctx context.Context, action, command string, params url.Values) (string, error) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return "", ctx.Err()
	}
	pipe, err := c.openPipe()
	if err != nil {
		return "", notRunning(action)
	}
	defer pipe.Close()
	token := c.token()
	if token == "" {
		return "", silent(action)
	}
	dir, err := scratch.Folder(os.TempDir())
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	response := filepath.Join(dir, "response")

	query := "response=" + url.QueryEscape(response)
	if len(params) > 0 {
		query += "&" + params.Encode()
	}
	// A hung Steam lets the pipe fill up.
	_ = pipe.SetWriteDeadline(time.Now().Add(time.Second))
	if _, err := fmt.Fprintf(pipe, "devkit-1 steam://devkit-1/%s/%s?%s\n", token, command, query); err != nil {
		return "", c.unanswered(action)
	}

	// Steam locks first and unlocks last, so an answer that exists and then has no lock is whole.
	answered, err := pause.Until(ctx, replyPoll, replyLimit, func() bool {
		return (exists(response) || exists(response+".error")) && !exists(response+".lock")
	})
	switch {
	case errors.Is(ctx.Err(), context.Canceled) && !answered:
		return "", err
	case !answered:
		return "", c.unanswered(action)
	case exists(response + ".error"):
		reason := c.withoutToken(readText(response + ".error"))
		return "", fault.New(fault.SteamRefused, "Steam refused to %s: %s", action, reason).
			Fix("Check that Steam is signed in on the Deck, then send the game again.")
	}
	reply, err := os.ReadFile(response)
	return string(reply), err
}

func (c Client) token() string { return readText(c.sessionFile("steam.token")) }

// withoutToken makes Steam's messages safe to show, as they may quote a request.
func (c Client) withoutToken(text string) string {
	if token := c.token(); token != "" {
		return strings.ReplaceAll(text, token, "<token>")
	}
	return text
}

func (c Client) unanswered(action string) error {
	if !c.Running() {
		return notRunning(action)
	}
	return silent(action)
}

func notRunning(action string) error {
	return fault.New(fault.SteamNotRunning, "Steam is not running on the Deck, so it cannot %s", action).
		Fix("Switch the Deck to Gaming Mode, or start Steam on its desktop, and try again.")
}

func silent(action string) error {
	return fault.New(fault.SteamSilent, "Steam did not answer the request to %s", action).
		Fix("On the Deck, turn on Settings > System > Enable Developer Mode. If it is on, restart Steam.")
}
