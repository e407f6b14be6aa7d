//go:build linux

package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"deckhand/internal/lab"
)

func TestThePageExplainsHitchesHangsAndCrashes(t *testing.T) {
	u := onVirtualDeck(t)
	u.script(`exec ./"$@"`)
	for name, program := range map[string]string{"hitcher": lab.HitcherProgram(t), "faulty": lab.FaultyProgram(t)} {
		lab.Must(t, os.WriteFile(filepath.Join(u.Build, name), []byte(read(t, program)), 0o755))
	}
	u.game(map[string]any{"build": "true"})
	v := visitor{u, lab.StartChromium(t, lab.Chromium{URL: "about:blank"}).Drive(), u.StartUI(nil)}
	v.Go(v.ui.URL)

	v.Click("#options-Bench")
	v.Click("#debug")
	v.Fill("#arguments", "hitcher work,sleep 100 200")
	v.Fill("#seconds", "1.5")
	v.Fill("#warmup", "0.5")
	v.Click("#accept")
	v.See("#send-Bench", "Send debug build")
	v.Click("#send-Bench")
	v.See(".game", "On the Deck")
	v.Click("#output")
	v.See("#activity .lines", "no debug build to make of Bench")
	v.Click("#output")

	v.Click("#measure-Bench")
	v.Click(".last a")
	v.See(".hitches", "The main thread ")
	v.See(".hitches", "planted ")

	v.Click("#to-profile")
	v.See("main", "No profile yet")
	v.Click("#profile-baseline")
	v.See("#hitches", "planted_")
	v.See("#graph", "planted_work")
	v.holds(`!document.getElementById("comparison")`) // with itself

	// A game that runs is profiled as it is, and goes on.
	u.says("launch", "--", "hitcher", "work,sleep", "100", "200")
	v.See("#status", "Bench")
	v.Click("#profile-Bench")
	v.See("#comparison", "Since baseline")
	if !u.running() {
		t.Error("the profile has closed the game")
	}

	saved := t.TempDir()
	u.says("profile", "--open", "baseline", "--html", filepath.Join(saved, "written.html"))
	v.Call("Browser.setDownloadBehavior", lab.Params{"behavior": "allow", "downloadPath": saved}, nil)
	v.Click("#save-profile")

	v.launchFaulty("hang after 500")
	v.See("#activity .news", "Bench is running")
	v.Click("#backtrace-Bench")
	v.See("dialog .frames", "Main thread")
	v.Await(`document.querySelector("dialog .frames").innerText.includes("pause") || document.getElementById("backtrace-again").click()`)
	v.Click("#accept")

	v.launchFaulty("crash after 1000")
	v.See(".game .notice", "SIGSEGV")
	v.See(".game .frames", "_start")
	v.Click("#measure-Bench")
	v.Click("#job-stacks")
	v.See("dialog .frames", "_start")

	// The stacks of thousands of threads come a part at a time.
	v.Eval(`import("/stacks.js").then(({showStacks}) => void showStacks("Many", {headline: "", text: "  #0 work\n".repeat(200000)}))`, nil)
	v.See("#more-stacks", "198,001 lines are left")
	v.Eval(`document.getElementById("more-stacks").click()`, nil)
	v.See("#more-stacks", "196,001 lines are left")

	v.Go("file://" + filepath.Join(saved, "Bench-latest.html"))
	v.See("#comparison", "Since baseline")
	v.Go("file://" + filepath.Join(saved, "written.html"))
	v.See("#graph", "planted_work")
}

func (v visitor) launchFaulty(fault string) {
	v.Click("#to-games")
	v.Click(".game #options-Bench")
	v.Fill("#arguments", "faulty "+fault)
	v.Click("#accept")
	v.Await(`!document.querySelector("dialog")`) // the options count from then on
	v.Click("#launch-Bench")
}
