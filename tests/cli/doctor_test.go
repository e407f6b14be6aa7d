//go:build linux

package cli_test

import (
	"archive/zip"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"deckhand/internal/fault"
	"deckhand/internal/host/diagnose"
	"deckhand/internal/lab"
)

// doctor gives each check's findings as text, with the level first.
func (u *user) doctor(flags ...string) map[string]string {
	u.t.Helper()
	command := u.Command(u.t.Context(), append([]string{"doctor", "--json"}, flags...)...)
	out, _ := command.Output()
	var checkup diagnose.Checkup
	if json.Unmarshal(out, &checkup) != nil || len(checkup.Findings) == 0 || command.ProcessState.ExitCode() != min(1, checkup.Problems) {
		u.t.Fatalf("doctor ended with %v and said %s", command.ProcessState, out)
	}
	findings := map[string]string{}
	for _, f := range checkup.Findings {
		if f.Level != diagnose.OK && (len(f.Evidence) == 0 || f.Remedy == "") {
			u.t.Errorf("%+v lacks evidence or a remedy", f)
		}
		findings[f.Check] += fmt.Sprintln(f.Level, f.Backend, f.Summary, f.Evidence, f.Remedy)
	}
	return findings
}

func (u *user) bundle() (text string) {
	u.t.Helper()
	u.doctor("--bundle", "report.zip")
	archive, err := zip.OpenReader(filepath.Join(u.Project, "report.zip"))
	lab.Must(u.t, err)
	defer archive.Close()
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		if lab.Must(u.t, err); file.Name == "doctor.json" && !json.Valid(content) {
			u.t.Errorf("doctor.json is not JSON:\n%s", content)
		}
		text += "== " + file.Name + "\n" + string(content)
	}
	return text
}

func stampsUnder(t *testing.T, folder string) map[string]string {
	stamps := map[string]string{}
	lab.Must(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Type() != fs.ModeNamedPipe {
			stamps[path] = fmt.Sprint(info.Size(), info.Mode(), info.ModTime())
		}
		return err
	}))
	return stamps
}

func logLines(lines ...string) (text string) {
	for _, line := range lines {
		text += time.Now().Format("[2006-01-02 15:04:05] ") + line + "\r\n"
	}
	return text
}

func TestDoctor(t *testing.T) {
	u := newUser(t)
	wantText(t, u.doctor()["link"], "problem", "No Deck is paired")
	address, stopDeck := u.startVirtual()
	u.Run(nil, "pair", address)
	steam := filepath.Join(u.deckHome, ".local/share/Steam")
	run := func(name string, test func(*testing.T, *user)) { t.Run(name, func(t *testing.T) { test(t, u.as(t)) }) }

	run("a healthy Deck is left as it was", func(t *testing.T, u *user) {
		u.AgentPID()
		lab.Eventually(t, "the agent has settled", func() bool {
			before := stampsUnder(t, u.deckHome)
			u.AgentPID()
			return cmp.Equal(before, stampsUnder(t, u.deckHome))
		})
		before := stampsUnder(t, u.deckHome)
		findings := u.doctor()
		wantText(t, u.bundle(), `"protocol": 6`, `"performance_query": true`)
		if diff := cmp.Diff(before, stampsUnder(t, u.deckHome)); diff != "" {
			t.Error(diff)
		}
		for check, want := range map[string]string{
			"session": "ok  Gaming Mode at 1280x800", "library": "ok steam", "capture": "ok gamescope", "keyboard": "ok xtest", "pointer": "ok gamescope",
			"frames": "ok gamescope", "debugger": "note", "steam": "ok", "downloads": "ok", "connection": "ok", "channel": "ok", "proton": "ok", "debugger_exposed": "ok",
		} {
			if !strings.HasPrefix(findings[check], want) {
				t.Errorf("%s is %q, want %q", check, findings[check], want)
			}
		}
	})

	run("context", func(t *testing.T, u *user) {
		var remote diagnose.Situation
		u.Run(&remote, "context")
		if remote.Display.Mode != diagnose.Gaming || !remote.Display.Available || remote.Focus == nil || remote.Origin.OnDeck || !remote.Machine.Steam.Running {
			t.Errorf("%+v", remote)
		}
		lab.WriteFiles(t, u.deckHome, map[string]string{"homebrew/plugins/p/plugin.json": `{"name":"Power\nTools"}`, "homebrew/plugins/p/package.json": `{"version":"2.0"}`})
		wantText(t, u.says("context"), "is in Gaming Mode", "not a Steam Deck", "Proton 10.0", "- Decky plugins: Power Tools 2.0\n")

		lab.Must(t, os.Symlink("/bin/sh", u.deckHome+"/PluginLoader"))
		const onDeck = `~/.local/share/deckhand/agents/* --deck local --json context; true`
		wantText(t, u.says("shell", "--", `~/PluginLoader -c '`+onDeck+`'`), `"inside_plugin":true`, `"restarting_plugin_loader_kills_this_session":true`)
		wantText(t, u.says("shell", "--", onDeck), `"on_deck":true,"inside_plugin":false`)
	})

	run("logs", func(t *testing.T, u *user) {
		wantText(t, u.says("steam", "logs"), "bootstrap", "connection", "dropped connections")
		wantText(t, u.says("steam", "logs", "--grep", "logon"), "==> connection <==", "LogOn() called")
		wantText(t, u.fails(fault.NoLog, "steam", "logs", "proton"), "PROTON_LOG=1")
		ctx, cancel := context.WithCancel(t.Context())
		follow := u.Command(ctx, "steam", "logs", "compat_log.txt", "-n", "1", "-f", "--json")
		lines := u.start(follow)
		defer func() { cancel(); _ = follow.Wait() }()
		lines.Scan()
		lab.WriteFiles(t, steam, map[string]string{"logs/compat_log.txt": "\x1b[31mafresh\x1b[0m\a\n"})
		lines.Scan()
		wantText(t, lines.Text(), `"name":"compat"`, `"text":"afresh\n"`)
	})

	run("a Steam that is down is judged by its files, and nothing private leaves", func(t *testing.T, u *user) {
		token := read(t, u.deckHome+"/.steam/steam.token")
		pid, err := strconv.Atoi(read(t, u.deckHome+"/.steam/steam.pid"))
		lab.Must(t, err)
		lab.Must(t, syscall.Kill(pid, syscall.SIGKILL))
		lab.Eventually(t, "Steam is down", func() bool { return u.debuggerState() == "steam_not_running" })
		u.fails(fault.SteamNotRunning, "steam", "snippet", "downloads")

		drop := "[Logged On, 4, 7] [U:1:43215678] ConnectionDisconnected('I/O Operation Failed') : 'No Connection' (203.0.113.9:443, WebSocket)"
		lab.WriteFiles(t, steam, map[string]string{
			"package/beta":          "steamdeck_publicbeta\n",
			"config/loginusers.vdf": `"users" { "76561198003481406" { "AccountName" "quiet_otter77" "PersonaName" "Zoë \"Z\" Otter" "MostRecent" "1" } }`,
			"config/config.vdf": `"InstallConfigStore" { "Software" { "valve" { "Steam" { "CompatToolMapping" {
				"620" { "name" "GE-Proton9-20" } "400" { "name" "proton_10" } "999" { "name" "proton_5" } } } } } }`,
			"steamapps/appmanifest_620.acf": `"AppState" { "appid" "620" "name" "Portal 2" "StateFlags" "1026" "BytesToDownload" "4000000000" "BytesDownloaded" "1000000000" }`,
			"steamapps/appmanifest_400.acf": `"AppState" { "appid" "400" "name" "Portal" "StateFlags" "6" "UpdateResult" "12" }`,
			"steamapps/appmanifest_70.acf":  "",
			"steamapps/libraryfolders.vdf":  `"libraryfolders" { "1" { "path" "/run/media/otterlogin/My Card" } }`,
			"logs/connection_log.txt":       logLines(drop, drop, drop, "LogOn as Quiet_Otter77 (76561198003481406) with "+lab.SteamToken),
			"logs/content_log.txt":          logLines("AppID 620 state changed : Update Required,Update Started,", "Current download rate: 0.000 Mbps"),
			"logs/cloud_log.txt":            logLines(`[AppID 620] Upload failed for Zoë "Z" Otter, in ` + steam + "/userdata/43215678/620"),
			"logs/console_log.txt":          logLines(`ExecuteSteamURL: "steam://devkit-1/`+token+`/run-game/"`, "search: typed in Steam"),
			"logs/console-linux.txt":        "typed in a game\n",
		})
		lab.Must(t, os.Chtimes(steam+"/steamapps/appmanifest_620.acf", time.Time{}, time.Now().Add(-time.Hour)))

		findings := u.doctor()
		wantText(t, findings["steam"], "warning", "not running")
		wantText(t, findings["downloads"], "Portal 2 (620) has not moved", "1.0 GB of 4.0 GB", "steamdeck_publicbeta", "Update Started", "Portal (400) failed: the disk is full")
		wantText(t, findings["connection"], "3 times", "I/O Operation Failed", "Upload failed")
		wantText(t, findings["channel"], "beta")
		wantText(t, findings["proton"], "GE-Proton9-20 is chosen for Portal 2")
		wantNone(t, findings["proton"], "proton_10", "proton_5")
		wantText(t, findings["files"], "appmanifest_70.acf")
		wantText(t, findings["library_folder"], "not mounted")

		private := []string{"tter77", "Zoë", "76561198003481406", "43215678", "account2002", token, lab.SteamToken[:20], u.deckHome, "otterlogin", "203.0.113.9", "PRIVATE KEY"}
		logs, bundle := u.says("steam", "logs", "-n", "0", "--json"), u.bundle()
		wantText(t, logs, "LogOn as <private>", "OnLoginStateChange <private>", "typed in a game")
		wantNone(t, logs, private...)
		wantText(t, bundle, `"version": 1`, "== logs/connection.txt", "I/O Operation Failed", "steam://devkit-1/<redacted>/run-game")
		wantNone(t, bundle, append(private, "typed in", filepath.Dir(u.State))...)
	})

	run("a bundle replaces nothing else", func(t *testing.T, u *user) {
		lab.WriteFiles(t, u.Project, map[string]string{"saves.zip": "mine"})
		u.fails(fault.Usage, "doctor", "--bundle", "saves.zip")
		u.fails(fault.Usage, "doctor", "--bundle", "deckhand.json")
		wantText(t, read(t, u.Project+"/saves.zip"), "mine")
	})

	stopDeck()
	findings := u.doctor()
	wantText(t, findings["link"], "problem", "cannot be reached")
	wantText(t, findings["devkit_service"], "does not answer either")
	wantText(t, findings["network"], "virtual Deck")
	wantText(t, findings["key"], "ok")
	wantText(t, u.bundle(), `"reachable": false`, "cannot be reached")
}
