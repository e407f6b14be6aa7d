package diagnose

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/durable"
	"deckhand/internal/fault"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
	"deckhand/internal/redact"
)

const (
	bundleVersion = 1
	bundleMark    = "deckhand doctor"
	bundleLines   = 2000
	bundleLogSize = 1 << 20
)

// bundledLogs are those that tell of Steam and the session. Whatever games, pages, plugins
// and chats print is left out, since it can hold what somebody typed, and no rule recognises that.
var bundledLogs = []string{
	"bootstrap", "cloud", "compat", "connection", "content", "controller", "gameprocess", "shader", "steamui_system",
	"console", "gamescope",
}

// safeLines picks the safe lines of the logs that also hold such output.
var safeLines = map[string]string{
	"console":   "/GameAction|Game process|devkit|sanitize shortcut/",
	"gamescope": `/\[gamescope\]|systemd\[|: (wlserver|drm|vulkan|xwm|pipewire): /`,
}

const bundleReadMe = `Written by "deckhand doctor --bundle".

doctor.json  The findings, and the facts behind them: hardware, system, session, installed games and Decky plugins.
logs/        The ends of Steam's and gamescope's own logs, and the faults of deckhand's agent if it has had any.

Names of accounts, users and machines, Steam ids, addresses, tokens and keys have been replaced. What games, pages,
plugins and chats print is left out. The names of games remain. Look through it before you share it.
`

// checkBundleName refuses, before any work, a name that would mislead or would replace something else.
func checkBundleName(name string) error {
	if name == "" {
		return nil
	}
	if !strings.EqualFold(filepath.Ext(name), ".zip") {
		return fault.New(fault.Usage, "the bundle is a zip archive, and %s is not named as one", name).
			Fix("Name it like report.zip.")
	}
	old, err := zip.OpenReader(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		defer old.Close()
	}
	if err != nil || old.Comment != bundleMark {
		return fault.New(fault.Usage, "%s is in the way, and is not an earlier bundle", name).
			Fix("Choose another name.")
	}
	return nil
}

func writeBundle(
	ctx context.Context, deck *session.Session, request DoctorRequest,
	checkup Checkup, known *facts, report progress.Func,
) error {
	redactor := redactorFor(deck, known)
	if checkup.Deck != nil {
		checkup.Deck = &session.Name{Name: "<private>", Address: "<address>"}
	}
	document, err := json.MarshalIndent(struct {
		Version  int    `json:"version"`
		Deckhand string `json:"deckhand"`
		Host     string `json:"host"`
		Checkup
		Facts *facts `json:"facts"`
	}{bundleVersion, request.Version, runtime.GOOS + "/" + runtime.GOARCH, checkup, known}, "", "  ")
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	add := func(name, text string) { // in memory, so it cannot fail
		entry, _ := writer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
		_, _ = entry.Write([]byte(text))
	}
	add("README.txt", bundleReadMe)
	add("doctor.json", string(redactor.JSON(document))+"\n")
	// This one is wanted most when a fault of the agent's is why there are no facts.
	if deck != nil && deck.Reached() {
		faults, err := session.Do(ctx, deck, api.FaultLog, api.None{}, nil, report)
		if err != nil {
			report.Warnf("The bundle has no log of the agent's faults: %v", err)
		} else if faults != "" {
			add("logs/deckhand-agent.txt", redactor.Text(faults))
		}
	}
	for _, name := range bundledLogs {
		if known == nil {
			break
		}
		wanted := api.SteamLogsRequest{Names: []string{name}, Pattern: safeLines[name], Lines: bundleLines}
		logs, err := Logs(ctx, deck, wanted, report)
		if err != nil && !fault.Is(err, fault.NoLog) {
			report.Warnf("The bundle has no logs from %s on: %v", name, err)
			break
		}
		for _, log := range logs {
			text := redactor.Text(log.Text)
			add("logs/"+log.Name+".txt", text[max(0, len(text)-bundleLogSize):])
		}
	}
	if err := cmp.Or(ctx.Err(), writer.SetComment(bundleMark), writer.Close()); err != nil {
		return err
	}
	return durable.WriteFile(request.Bundle, archive.Bytes(), 0o644)
}

// redactorFor knows what is private on both machines.
func redactorFor(deck *session.Session, known *facts) redact.Redactor {
	host, _ := os.Hostname()
	home, _ := os.UserHomeDir()
	redactor := redact.Everything().Hiding(host)
	if known != nil {
		redactor = redactor.AtHome(known.Private.Home).Hiding(known.Private.Words...)
	}
	if account, err := user.Current(); err == nil {
		_, name, _ := strings.Cut(account.Username, `\`) // Windows puts the domain first
		redactor = redactor.Hiding(account.Username, name, account.Name)
	}
	if deck != nil {
		redactor = redactor.Hiding(deck.Deck.Name, deck.Deck.Host, deck.Deck.Address, deck.Deck.Login)
	}
	return redactor.AtHome(home)
}
