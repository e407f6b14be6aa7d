//go:build linux

package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/proc"
)

// Sessions lists the past sessions, the newest first. Only those that it returns are opened.
func (c Code) Sessions(limit int) []api.PastSession {
	var sessions []api.PastSession
	open := c.openSessions()
	for files := c.transcripts(""); len(files) > 0 && len(sessions) < limit; {
		batch := make([]api.PastSession, min(limit-len(sessions), len(files)))
		var readers errgroup.Group
		readers.SetLimit(runtime.NumCPU())
		for i, file := range files[:len(batch)] {
			readers.Go(func() error {
				batch[i] = file.summary()
				return nil
			})
		}
		_ = readers.Wait()
		files = files[len(batch):]
		for _, session := range batch {
			switch {
			case session.Title == "":
				continue
			case open[session.ID]:
				session.Problem = "it is open now"
			case session.Folder != "" && session.Folder != c.workspace() && !isFolder(session.Folder):
				session.Problem = "its folder is gone"
			}
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// findSession finds one session by the start of its id.
func (c Code) findSession(id string) (session api.PastSession, err error) {
	files := c.transcripts(strings.ToLower(id))
	if slices.ContainsFunc(files, func(file transcript) bool { return file.id != files[0].id }) {
		return session, fault.New(fault.Usage, "the ids of several sessions start with %q", id).
			Fix("Give more of the id.")
	}
	if len(files) > 0 {
		session = files[0].summary()
	}
	switch {
	case session.Title == "":
		return session, fault.New(fault.NoSession, "there is no past session %q", id).
			Fix("See `deckhand claude sessions`.")
	case session.Problem != "":
		return session, fault.New(fault.BadState, "cannot resume from %s: %s", files[0].path, session.Problem).
			Fix("Start a new session.")
	}
	return session, nil
}

// transcripts lists those whose id starts with prefix, the newest first.
func (c Code) transcripts(prefix string) (files []transcript) {
	const uuidLength = 36 // the others belong to subagents
	projects, _ := os.ReadDir(c.config("projects"))
	for _, project := range projects {
		dir := c.config("projects", project.Name())
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			id, isLog := strings.CutSuffix(entry.Name(), ".jsonl")
			if !isLog || len(id) != uuidLength || id[0] == '-' || !strings.HasPrefix(id, prefix) {
				continue
			}
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
				files = append(files, transcript{id, filepath.Join(dir, entry.Name()), info})
			}
		}
	}
	slices.SortFunc(files, func(a, b transcript) int { return b.info.ModTime().Compare(a.info.ModTime()) })
	return files
}

// processInfo is what Claude Code records about each of its processes.
type processInfo struct{ SessionID, BridgeSessionID string }

// readProcessInfo is empty unless the process lives, and is old enough to have written the record.
func readProcessInfo(config string, pid int) (info processInfo) {
	path := filepath.Join(config, "sessions", strconv.Itoa(pid)+".json")
	file, errFile := os.Stat(path)
	stat, errProcess := proc.Of(pid).Stat()
	if errFile != nil || errProcess != nil {
		return info
	}
	if started, err := stat.StartTime(); err == nil && file.ModTime().After(time.Unix(int64(started)-1, 0)) {
		text, _ := os.ReadFile(path)
		_ = json.Unmarshal(text, &info)
	}
	return info
}

func (c Code) openSessions() map[string]bool {
	open := map[string]bool{}
	files, _ := os.ReadDir(c.config("sessions"))
	for _, file := range files {
		if pid, err := strconv.Atoi(strings.TrimSuffix(file.Name(), ".json")); err == nil {
			open[readProcessInfo(c.config(), pid).SessionID] = true
		}
	}
	return open
}
