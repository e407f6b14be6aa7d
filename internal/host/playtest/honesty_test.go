package playtest_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/playtest/flow"
	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/host/project"
	"deckhand/internal/lab"
)

func TestAllowedErrorsAreStillCounted(t *testing.T) {
	withRig(t, func(r *rig) {
		r.writeFlow("one", "allow errors; launch; key tap a; launch; key tap a")
		r.onKeyA(func() { r.deck.Print("SCRIPT ERROR: no node") })
		result := r.playAll()
		for _, text := range []string{trace.Text(result), trace.HTML(result)} {
			if result.Verdict != trace.Pass || !strings.Contains(text, "2 script errors") {
				r.Errorf("%s with %+v", result.Verdict, result.Flows[0].Errors)
			}
		}
	})
}

func TestABudgetThatCannotBeMeasuredIsAnError(t *testing.T) {
	withRig(t, func(r *rig) {
		r.writeFlow("one", "measure start all; wait 3000; measure stop; expect watts <= 10")
		if result := r.playAll(); result.Verdict != trace.Error || result.Error.Code != fault.Unmeasured {
			r.Errorf("%s: %+v", result.Verdict, result.Error)
		}
	})
}

func TestARecordingOfAHungGameWaitsForTheHangAndAllowsNoStall(t *testing.T) {
	withRig(t, func(r *rig) {
		play, _ := r.liveView()
		r.startRecording()
		play(tapA)
		time.Sleep(20 * time.Second)
		r.deck.Hang()
		time.Sleep(2 * time.Second)
		saved, err := r.save("hung")
		lab.Must(r, err)
		r.wantWarning("has hung")
		r.session.Recording().Close()
		r.onKeyA(func() { time.AfterFunc(20*time.Second, r.deck.Hang) })
		r.writeFlow("hung", strings.Replace(saved.Text, "launch\n", "launch\nkey tap a\n", 1))
		if result := r.playAll(); result.Verdict != trace.Fail {
			r.Errorf("%s of\n%s", result.Verdict, saved.Text)
		}
	})
}

func TestNoFlowIsLeftOut(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need privileges")
	}
	root := t.TempDir()
	lab.WriteFiles(t, root, map[string]string{
		"deckhand.json":  `{"games": [{"id": "Sky", "folder": "a", "run": "./a"}, {"id": "Sea", "folder": "b", "run": "./b"}]}`,
		"flows/top.flow": "launch", "flows/Sea/dive.flow": "launch", "elsewhere/linked.flow": "launch",
	})
	link := func(target, name string) { lab.Must(t, os.Symlink(target, filepath.Join(root, name))) }
	want := func(id, flows string, left int) {
		t.Helper()
		game, err := project.Find(root, id)
		lab.Must(t, err)
		files, err := flow.Find(game, root, nil)
		var names []string
		for _, file := range files {
			names = append(names, file.Name)
		}
		if strings.Join(names, " ") != flows || (err != nil) != (flows == "") || len(flow.LeftToOthers(game)) != left {
			t.Errorf("%s has %q and leaves %v: %v", id, names, flow.LeftToOthers(game), err)
		}
	}
	link("../elsewhere", "flows/more")
	link("../flows", "elsewhere/loop")
	want("Sky", "more/linked top", 0)
	want("Sea", "dive", 2)
	lab.WriteFiles(t, root, map[string]string{"flows/Sky/fly.flow": "launch"})
	want("Sky", "fly more/linked top", 0)
	link("../nowhere", "flows/broken")
	want("Sky", "", 0)
}
