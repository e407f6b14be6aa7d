//go:build linux

package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jezek/xgb/xproto"
	"github.com/zeebo/xxh3"

	"deckhand/internal/lab"
)

func TestTheOfficialClientTakesTheExampleToAVerdict(t *testing.T) {
	u := onVirtualDeck(t)
	lab.Must(t, os.RemoveAll(u.Project))
	lab.Must(t, os.CopyFS(u.Project, os.DirFS("../../examples/hopper")))
	lab.Must(t, os.Remove(filepath.Join(u.Project, "deckhand.json")))
	files := map[string]string{}
	for _, name := range []string{"package.json", "package-lock.json", "agent.mjs"} {
		files[name] = read(t, "testdata/agent/"+name)
	}
	client := lab.Cached(t, fmt.Sprintf("mcp-client-%x", xxh3.HashString(fmt.Sprint(files))), func(dir string) {
		lab.WriteFiles(t, dir, files)
		lab.Run(t, dir, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	})
	agent := exec.CommandContext(t.Context(), lab.Tool(t, "node"), client+"/agent.mjs", lab.Deckhand(t), u.Project)
	agent.Env = u.Command(t.Context()).Env
	if out, err := agent.CombinedOutput(); err != nil || !bytes.HasSuffix(out, []byte("done\n")) {
		t.Fatalf("%v\n%s", err, out)
	}
}

func wantToolError(t *testing.T, answer lab.Answer, parts ...string) {
	t.Helper()
	if !answer.IsError {
		t.Errorf("no error, but: %s", answer.Text)
	}
	wantText(t, answer.Text, parts...)
}

func TestMCPLivesThroughBadRequests(t *testing.T) {
	m := newUser(t).StartMCP()
	for line, code := range map[string]int{
		`{"jsonrpc":"2.0","id":1,`: -32700,
		"\xff\xfe\x00":             -32700,
		`[]`:                       -32600,
		`42`:                       -32600,
		`{"id":7,"method":"ping"}`: -32600,
		`{"jsonrpc":"2.0","id":{},"method":"ping"}`:                                            -32600,
		`{"jsonrpc":"2.0","id":8,"method":"ping","x":"` + strings.Repeat("x", 3<<20) + `"}`:    -32600,
		`{"jsonrpc":"2.0","id":9,"method":"nothing"}`:                                          -32601,
		`{"jsonrpc":"2.0","id":10,"method":"tools/call","params":{"name":"nothing"}}`:          -32602,
		`{"jsonrpc":"2.0","id":11,"method":"tools/call","params":{"name":5,"arguments":"no"}}`: -32602,
	} {
		fmt.Fprintf(m.Stdin, "\r\n%s\r\n", line)
		if got := m.Next(); got.Error == nil || got.Error.Code != code {
			t.Errorf("%.60q gave %+v, want %d", line, got.Error, code)
		}
	}
	for arguments, want := range map[string]string{
		`{"steps":"key tap a"}`:            "array",
		`{"steps":[1]}`:                    "string",
		`{}`:                               "steps",
		`[1]`:                              "must be an object",
		`{"step":["wait 1"]}`:              `the nearest is "steps"`,
		`{"steps":[],"project":"/no"}`:     "no such file",
		`{"steps":["wait 1"],"look":null}`: "deckhand pair",
	} {
		wantToolError(t, m.Call("input", arguments), want)
	}

	// A script that pipes its request in and closes still gets the answer.
	id := m.Ask("ping", nil)
	lab.Must(t, m.Stdin.Close())
	m.Await(id)
	lab.Must(t, m.Wait())
}

func pictureSize(t *testing.T, data []byte) image.Point {
	t.Helper()
	header, _, err := image.DecodeConfig(bytes.NewReader(data))
	lab.Must(t, err)
	return image.Pt(header.Width, header.Height)
}

func TestMCPStepsSucceedWhereTheirPictureFails(t *testing.T) {
	answer := overSSH(t).StartMCP().Must("input", `{"steps":["wait 1"]}`)
	wantText(t, answer.Text, "could not be captured afterwards", "no graphical session", "Done in")
}

func TestMCPOnANoisy4KScreen(t *testing.T) {
	d := atDeskOf(t, "3840x2160x24")
	gc, _ := xproto.NewGcontextId(d.x.Conn)
	xproto.CreateGC(d.x.Conn, gc, xproto.Drawable(d.root), 0, nil)
	row := []byte(noise(1, 4*3840*2))
	for y := range 2160 { // in bands, so that scaling down does not smooth it away
		shifted := row[4*(y/3*977%3840):]
		xproto.PutImage(d.x.Conn, xproto.ImageFormatZPixmap, xproto.Drawable(d.root), gc, 3840, 1, 0, int16(y), 0, 24, shifted[:4*3840])
	}
	d.pointer()
	m := d.StartMCP("--tools", "classic")
	wantPointer := func(x, y int) {
		t.Helper()
		if at, _ := d.pointer(); at != image.Pt(x, y) {
			t.Errorf("the pointer is at %v, want %d,%d", at, x, y)
		}
	}

	if size := pictureSize(t, m.Must("input", `{"steps":["mouse moveto 3000 2000"]}`).Images[0]); size != image.Pt(1280, 720) {
		t.Errorf("the screen came as %v", size)
	}
	wantPointer(3000, 2000)
	m.Must("mouse_click_at", `{"x":100,"y":719,"hold_ms":1}`)
	wantPointer(301, 2158)
	wantToolError(t, m.Call("input", `{"steps":["mouse click at 1280 0"]}`), "outside the last image, which is 1280x720")

	for range 2 { // a second region is of the whole screenshot too
		if size := pictureSize(t, m.Must("screenshot", `{"region":[1000,500,100,50]}`).Images[0]); size != image.Pt(300, 150) {
			t.Errorf("the region came as %v", size)
		}
	}
	m.Must("input", `{"steps":["mouse moveto 10 20"],"look":false}`)
	wantPointer(3010, 1520)

	large := m.Must("screenshot", `{"max_size":1999}`)
	many := m.Must("input", `{"steps":[`+strings.Repeat(`"screenshot",`, 8)+`"wait 0"]}`)
	if large.Size > 1e6 || many.Size > 1e6 || len(many.Images) != 9 || pictureSize(t, large.Images[0]).X >= 2000 {
		t.Errorf("answers of %d and %d bytes, with %d images", large.Size, many.Size, len(many.Images))
	}
	if failed := m.Call("input", `{"steps":["wait change within 0"]}`); !failed.IsError || len(failed.Images) != 1 {
		t.Errorf("a failed wait came without the screen: %s", failed.Text)
	}
}

func TestMCPJobsCancellationAndReconnection(t *testing.T) {
	d := atDesk(t)
	d.launchScript(`head -c 3000000 /dev/zero | tr '\0' '\1' | fold -w 99; echo; echo the end; exec sleep 600`)
	m := d.StartMCP("--patience", "1s", "--tools", "classic", "--hold-limit", "1h")
	finish := func(tool, arguments string) lab.Answer {
		answer := m.Call(tool, arguments)
		var promise struct{ Job int }
		for json.NewDecoder(strings.NewReader(answer.Text)).Decode(&promise) == nil && promise.Job > 0 {
			answer, promise.Job = m.Call("job", fmt.Sprintf(`{"job":%d}`, promise.Job)), 0
		}
		return answer
	}

	wantText(t, m.Must("input", `{"steps":["key down w","wait 600000"]}`).Text, `{"job":1,"running":true}`)
	wantText(t, m.Must("job", `{"job":1}`).Text, "still running")
	d.awaitKeys(keyW)
	wantText(t, finish("stop", `{"job":1}`).Text, "cancelled")
	d.awaitKeys()
	wantToolError(t, m.Call("job", `{"job":1}`), "cancelled")
	wantToolError(t, m.Call("job", `{"job":99}`), "no job 99")
	wantText(t, finish("wait", `{"ms":1100}`).Text, "Done in 1.")
	if log := finish("logs", `{"lines":100000}`); log.Size > 100_000 || !strings.Contains(log.Text, "the end") {
		t.Errorf("a long log came as %d bytes", log.Size)
	}
	lab.Must(t, m.Stdin.Close())

	m = d.StartMCP("--tools", "classic", "--hold-limit", "1h")
	id := m.Begin("input", `{"steps":["key down a","wait 600000"]}`)
	d.awaitKeys(keyA)
	fmt.Fprintf(m.Stdin, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", id)
	d.awaitKeys()

	for _, sever := range []func(){d.link.Cut, func() { lab.Must(t, syscall.Kill(d.AgentPID(), syscall.SIGTERM)) }} {
		m.Must("key_down", `{"key":"x"}`)
		d.awaitKeys(keyX)
		sever()
		d.awaitKeys()
		d.says("status") // time enough for the break to be noticed
		wantText(t, m.Must("status", `{}`).Text, `"reachable":true`)
	}

	m.Must("type_text", `{"text":"\"quoted\" # \\ \n"}`)
	wantToolError(t, m.Call("key_tap", `{"key":"a 5000"}`), "is not a key")
	wantToolError(t, m.Call("key_tap", `{"key":"a","hold_ms":true}`), "integer")
	m.Must("key_down", `{"key":"w"}`)
	d.awaitKeys(keyW)
	lab.Must(t, m.Process.Kill())
	d.awaitKeys()
}

func TestMCPReachesSteamsDebugger(t *testing.T) {
	u := onVirtualDeck(t)
	m := u.StartMCP()
	wantToolError(t, m.Call("steam_ui_targets", `{}`), "debugger_off", "steam debugger on")
	u.says("steam", "debugger", "on")
	lab.StartSteamUI(t, u.deckHome)
	wantText(t, m.Must("steam_ui_targets", `{}`).Text, "SharedJSContext")
	wantText(t, m.Must("steam_state", `{"name":"library"}`).Text, "free_gb")
	wantToolError(t, m.Call("steam_state", `{"name":"check_updates"}`), "enum")
	wantToolError(t, m.Call("steam_ui_eval", `{"expression":"throw new Error('boom')"}`), "boom")
	answer := m.Must("steam_ui_eval", `{"expression":"({access_token: 'hunter2hunter2', n: await 6 * 7})"}`)
	wantText(t, answer.Text, `"n":42`)
	wantNone(t, answer.Text, "hunter2")
}

func TestSkillsAreInstalledWithoutLosingEdits(t *testing.T) {
	u := newUser(t)
	home := filepath.Dir(u.Project)
	u.fails("missing_tool", "skill", "--install")
	lab.WriteFiles(t, home, map[string]string{".codex/config.toml": "", ".claude/skills/deckhand/SKILL.md": "mine"})
	var result struct{ Installed, Kept []string }
	if u.Run(&result, "skill", "--install"); len(result.Installed) != 4 || len(result.Kept) != 1 || read(t, result.Kept[0]) != "mine" {
		t.Errorf("got %+v", result)
	}
	if read(t, home+"/.codex/skills/deckhand/SKILL.md") != u.says("skill") {
		t.Error("the installed skill is not the printed one")
	}
	wantText(t, u.says("skill", "steam-debugging"), read(t, home+"/.claude/skills/steam-debugging/references/network.md"))
	if u.Run(&result, "skill", "--install"); len(result.Kept) != 0 {
		t.Errorf("a second time kept %v", result.Kept)
	}
	wantText(t, u.says("guide", "all"), u.says("guide", "input"))
}
