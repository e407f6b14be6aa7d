//go:build linux

package cli_test

import (
	"encoding/json"
	"fmt"
	"image"
	"regexp"
	"slices"
	"testing"

	"deckhand/internal/lab"
)

func TestMCPAnswersABatchWithOneArray(t *testing.T) {
	m := atDesk(t).StartMCPSession("2025-03-26")
	ask := func(line string) (got []string) {
		t.Helper()
		fmt.Fprintln(m.Stdin, line)
		var answers []lab.Message
		lab.Must(t, json.Unmarshal(m.Line(), &answers))
		for _, answer := range answers {
			got = append(got, fmt.Sprint(answer.ID, " ", answer.Error))
		}
		slices.Sort(got)
		return got
	}
	const (
		ping   = `{"jsonrpc":"2.0","id":"a","method":"ping"}`
		long   = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"input","arguments":{"steps":["wait 600000"]}}}`
		cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`
		wrong  = `{"jsonrpc":"2.0","id":8,"method":"nothing"}`
	)
	fmt.Fprintln(m.Stdin, "["+cancel+"]") // which has no answer
	if got := ask("[" + ping + "," + cancel + ",1," + wrong + "]"); !slices.Equal(got, []string{"8 &{-32601}", "<nil> &{-32600}", "a <nil>"}) {
		t.Errorf("got %q", got)
	}
	// Neither an id that is used twice nor a cancelled request may leave a batch waiting.
	if got := ask("[" + long + "," + long + "," + cancel + "]"); len(got) != 2 || got[1] != "<nil> &{-32600}" {
		t.Errorf("got %q", got)
	}
}

func TestMCPNeverSendsANullID(t *testing.T) {
	m := newUser(t).StartMCP()
	for line, want := range map[string]string{
		`{"jsonrpc":"2.0","id":1,`: "",
		`[]`:                       "",
		`{"jsonrpc":"2.0","id":null,"method":"ping"}`: "",
		`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`:  "",
		`{"jsonrpc":"2.0","id":[],"method":"ping"}`:   "",
		`{"id":9007199254740993,"method":"ping"}`:     "9007199254740993",
		`{"jsonrpc":"2.0","id":"x"}`:                  `"x"`,
	} {
		fmt.Fprintln(m.Stdin, line)
		var answer map[string]json.RawMessage
		lab.Must(t, json.Unmarshal(m.Line(), &answer))
		if string(answer["id"]) != want || answer["error"] == nil {
			t.Errorf("%s gave %s", line, answer)
		}
	}
}

func submatch(t *testing.T, pattern string, answer lab.Answer) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(answer.Text)
	if match == nil {
		t.Fatalf("no %s in: %s", pattern, answer.Text)
	}
	return match[1]
}

func TestOnlyAnMCPSessionRemembersTheProject(t *testing.T) {
	u := newUser(t)
	other := t.TempDir()
	lab.WriteFiles(t, other, map[string]string{"deckhand.json": `{"games":{"Other":{"folder":"out","run":"./game"}}}`})
	given := fmt.Sprintf(`{"project":%q}`, other)

	session, stateless := u.StartMCP(), u.StartStatelessMCP()
	before := stateless.Call("compare", `{}`).Text
	for m, want := range map[*lab.MCP]func(string) string{
		session:   func(there string) string { return there },
		stateless: func(string) string { return before },
	} {
		there := m.Call("compare", given).Text
		if next := m.Call("compare", `{}`).Text; there == before || next != want(there) {
			t.Errorf("before: %sin the other project: %snext: %s", before, there, next)
		}
	}
}

func TestAStatelessMCPCallNamesWhatItRestsOn(t *testing.T) {
	d := atDeskOf(t, "2560x1440x24")
	d.launchScript("exec sleep 600")
	d.pointer()
	m := d.StartStatelessMCP("--tools", "classic")
	wantPointer := func(x, y int) {
		t.Helper()
		if at, _ := d.pointer(); at != image.Pt(x, y) {
			t.Errorf("the pointer is at %v, want %d,%d", at, x, y)
		}
	}

	const imageID = `give image ("[^"]+")`
	whole := submatch(t, imageID, m.Must("screenshot", `{}`))
	part := submatch(t, imageID, m.Must("screenshot", `{"region":[100,200,50,50],"image":`+whole+`}`))
	m.Must("input", `{"steps":["mouse moveto 10 20"],"look":false}`)
	wantPointer(10, 20)
	m.Must("mouse_move_to", `{"x":10,"y":20,"image":`+whole+`}`)
	wantPointer(21, 41)
	wantToolError(t, m.Call("input", `{"steps":["mouse moveto 1 1"],"image":"h`+part[2:]+`}`), "not the id of an image")

	m = d.StartStatelessMCP()
	played := m.Must("input", `{"steps":["mouse moveto 10 20"],"look":false,"image":`+part+`}`)
	wantPointer(210, 420)

	recording := submatch(t, `recording ("\w+")`, played)
	wantToolError(t, m.Call("save_flow", `{"name":"a"}`), "which recording")
	wantText(t, m.Must("save_flow", `{"name":"a","recording":`+recording+`}`).Text, "mouse moveto 210 420")
	m.Must("launch", `{}`)
	m.Must("input", `{"steps":["key tap a"],"look":false}`)
	wantToolError(t, m.Call("save_flow", `{"name":"b","recording":`+recording+`}`), "until the next launch")

	const jobNumber, long = `"job":(\d+)`, `{"steps":["wait 600000"]}`
	old := submatch(t, jobNumber, d.StartStatelessMCP("--patience", "1s").Must("input", long))
	m = d.StartStatelessMCP("--patience", "1s")
	own := submatch(t, jobNumber, m.Must("input", long))
	wantToolError(t, m.Call("job", `{"job":`+old+`}`), "no job")
	wantText(t, m.Must("job", `{"job":`+own+`}`).Text, "still running")
}
