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

// bundledLogs are those that tell of Steam and the session, each with the pattern that it is read by. Whatever games,
// pages, plugins and chats print is left out, since it can hold what somebody typed, and no rule recognises that.
var bundledLogs = [][2]string{
	{"bootstrap"}, {"cloud"}, {"compat"}, {"connection"}, {"content"}, {"controller"}, {"gameprocess"}, {"shader"}, {"steamui_system"},
	{"console", "/GameAction|Game process|devkit|sanitize shortcut/"},
	{"gamescope", `/\[gamescope\]|systemd\[|: (wlserver|drm|vulkan|xwm|pipewire): /`},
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
		return fault.New(fault.Usage, "the bundle is a zip archive, and %s is not named as one", name).Fix("Name it like report.zip.")
	}
	old, err := zip.OpenReader(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		defer old.Close()
	}
	if err != nil || old.Comment != bundleMark {
		return fault.New(fault.Usage, "%s is in the way, and is not an earlier bundle", name).Fix("Choose another name.")
	}
	return nil
}

func writeBundle(ctx context.Context, deck *session.Session, request DoctorRequest, checkup Checkup, facts *chart, report progress.Func) error {
	redactor := redactorFor(deck, facts)
	if checkup.Deck != nil {
		checkup.Deck = &session.Name{Name: "<private>", Address: "<address>"}
	}
	document, err := json.MarshalIndent(struct {
		Version  int    `json:"version"`
		Deckhand string `json:"deckhand"`
		Host     string `json:"host"`
		Checkup
		Facts *chart `json:"facts"`
	}{bundleVersion, request.Version, runtime.GOOS + "/" + runtime.GOARCH, checkup, facts}, "", "  ")
	if err != nil {
		return err
	}
	files := [][2]string{{"README.txt", bundleReadMe}, {"doctor.json", string(redactor.JSON(document)) + "\n"}}
	// This one is wanted most when a fault of the agent's is why there are no facts.
	if deck != nil && deck.Reached() {
		faults, err := session.Do(ctx, deck, api.FaultLog, api.None{}, nil, report)
		if err != nil {
			report.Warnf("The bundle has no log of the agent's faults: %v", err)
		} else if faults != "" {
			files = append(files, [2]string{"logs/deckhand-agent.txt", redactor.Text(faults)})
		}
	}
	for _, wanted := range bundledLogs {
		if facts == nil {
			break
		}
		logs, err := Logs(ctx, deck, api.SteamLogsRequest{Names: wanted[:1], Pattern: wanted[1], Lines: bundleLines}, report)
		if err != nil && !fault.Is(err, fault.NoLog) {
			report.Warnf("The bundle has no logs from %s on: %v", wanted[0], err)
			break
		}
		for _, log := range logs {
			text := redactor.Text(log.Text)
			files = append(files, [2]string{"logs/" + log.Name + ".txt", text[max(0, len(text)-bundleLogSize):]})
		}
	}

	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, file := range files {
		entry, err := writer.CreateHeader(&zip.FileHeader{Name: file[0], Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return err
		}
		_, _ = entry.Write([]byte(file[1])) // to memory
	}
	if err := cmp.Or(ctx.Err(), writer.SetComment(bundleMark), writer.Close()); err != nil {
		return err
	}
	return durable.WriteFile(request.Bundle, archive.Bytes(), 0o644)
}

// redactorFor knows what is private on both machines.
func redactorFor(deck *session.Session, facts *chart) redact.Redactor {
	host, _ := os.Hostname()
	home, _ := os.UserHomeDir()
	redactor := redact.Everything().Hiding(host)
	if facts != nil {
		redactor = redactor.AtHome(facts.Private.Home).Hiding(facts.Private.Words...)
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
