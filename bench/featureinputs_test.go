//go:build bench && linux

package bench

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	kept "deckhand/internal/host/runs/archive"
	"deckhand/internal/host/runs/runstest"
	"deckhand/internal/lab"
)

// manyFiles are of 2 kB each, a hundred to a folder.
func manyFiles(folder string, count int) map[string]string {
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("%s/%d/%d.dat", folder, i/100, i)] = strings.Repeat(fmt.Sprintf("%08d", i), 256)
	}
	return files
}

func (s *sweeper) desktop(screen image.Point) *lab.Desktop {
	return lab.StartXvfb(s.t, lab.Xvfb{Home: s.server.Home, Screen: dimensions(screen) + "x24"})
}

// sendLantern sends a game that takes a strip at the top of the screen, and next to no time.
func (s *sweeper) sendLantern() {
	lab.WriteFiles(s.t, s.Build, map[string]string{lab.GameProgram: "#!/bin/sh\nexec " + lab.LanternProgram(s.t) + " 16\n"})
	s.Run(nil, "send")
}

func sendFolder(s *sweeper, files int) ways {
	folder := filepath.Join(s.t.TempDir(), "Kite")
	lab.WriteFiles(s.t, folder, manyFiles("data", files))
	lab.Run(s.t, "", "cp", lab.LanternProgram(s.t), filepath.Join(folder, "kite"))
	lab.Must(s.t, os.Remove(filepath.Join(s.Project, "deckhand.json")))
	s.Run(nil, "send", folder)
	return ways{
		words: []string{"send", folder}, tool: "send", argument: fmt.Sprintf(`{"game":%q}`, folder), says: "(?i)kite",
		page:   func() { s.await(`$("[id^=send-]").click()`, `ended() && !$(".news .dot.fail")`) },
		before: func() { lab.WriteFiles(s.t, folder, map[string]string{"data/0/0.dat": time.Now().String()}) },
	}
}

// launchCrowd also gives the program 250 idle functions for each thread, as a large engine has.
func (s *sweeper) launchCrowd(threads int) {
	s.desktop(deckScreen)
	var engine strings.Builder
	for i := range 250 * threads {
		fmt.Fprintf(&engine, ".type part_%[1]d, @function\npart_%[1]d: ret\n.size part_%[1]d, 1\n", i*7919%1_000_003)
	}
	lab.WriteFiles(s.t, s.Project, map[string]string{"engine.s": engine.String()})
	compiled("gcc", "-O2", "-g", "-znoexecstack", "engine.s", "crowd.c", "window.o", "-lX11")(s.rig)
	s.Run(nil, "send")
	s.Run(nil, "launch", "--", fmt.Sprint(threads))
}

func backtraceCrowd(s *sweeper, threads int) ways {
	s.launchCrowd(threads)
	return ways{
		words: []string{"backtrace"}, tool: "backtrace", says: `crowd\.c:\d+`,
		page: func() { s.await(`$("#backtrace-Bench").click()`, `$(".threads .frame")`) },
	}
}

func profileCrowd(s *sweeper, threads int) ways {
	s.launchCrowd(threads)
	const request = `{"attach":true,"seconds":2,"warmup":0}`
	return ways{
		words: []string{"profile", "--attach", "--seconds=2", "--warmup=0"}, tool: "profile", argument: request, says: `step_\d+`, fixed: 2 * time.Second,
		view: "profile", page: func() {
			s.tab.Await(`window.old = document.querySelector("main canvas")`)
			s.await(startJob("profile", request), `ended() && $("main canvas") && $("main canvas") !== old`)
		},
	}
}

const lastLabel = "Leave the harbour"

// labelled gives a function that shows other labels each time, so that nothing is known from the look before.
func (s *sweeper) labelled(labels int) (change func()) {
	screen, height := deckScreen, 14
	if labels > 100 {
		screen, height = dockScreen, 24
	}
	desktop, random := s.desktop(screen), rand.New(rand.NewPCG(7, 8))
	face := lab.Face(s.t, "/usr/share/fonts/truetype/"+letteringFonts[5], float64(height))
	s.sendLantern()
	return func() {
		img, paper := image.NewRGBA(image.Rectangle{Max: screen}), color.RGBA{uint8(random.IntN(60)), uint8(random.IntN(60)), 70, 255}
		draw.Draw(img, img.Rect, image.NewUniform(paper), image.Point{}, draw.Src)
		columns := screen.X / (26 * height)
		for i := range labels {
			text := fmt.Sprint(letteringLabels[random.IntN(len(letteringLabels))], " ", random.IntN(1000))
			if i == labels-1 {
				text = lastLabel
			}
			lab.Write(img, face, color.White, image.Pt(20+random.IntN(40)+i%columns*26*height, 60+i/columns*height*13/6), text)
		}
		desktop.Show("*", img)
		awaitScreen(s.t, desktop, "the labels show", func(shown *image.RGBA) bool { return shown.RGBAAt(screen.X-1, screen.Y-1) == paper })
	}
}

func readLabels(s *sweeper, labels int) ways {
	return ways{
		words: []string{"read"}, tool: "screenshot", argument: `{"read":true}`, says: "harbour", before: s.labelled(labels),
		view: "live", page: func() {
			s.tab.Await(`document.querySelector("#read")?.ariaDisabled === "false"`)
			s.await(`$("#read").click()`, `$("#screen-text")?.textContent.includes("harbour")`)
		},
	}
}

func awaitLabel(s *sweeper, labels int) ways {
	step := fmt.Sprintf("wait text %q within 60000", lastLabel)
	return ways{
		words: []string{"input", step, "--json"}, tool: "input", argument: fmt.Sprintf(`{"steps":[%q],"look":false}`, step),
		says: "harbour", before: s.labelled(labels),
	}
}

// listRuns names each run, as a CI job does that saves one for every commit. The history has the newest.
func listRuns(s *sweeper, count int) ways {
	s.desktop(deckScreen)
	s.sendLantern()
	var measured struct{ Files map[string]string }
	s.Run(&measured, "measure", "--seconds=0.5", "--warmup=0")
	files, run := map[string]string{}, runstest.Game{MainMS: 4, Noise: 0.03}.Run(rand.New(rand.NewPCG(1, 2)), 1)
	for i := range count {
		run.Created = run.Created.Add(time.Minute)
		text, err := run.Encode()
		lab.Must(s.t, err)
		files[fmt.Sprintf("build-%d.json", i)] = string(text)
		if count-i < kept.HistoryLength {
			files[fmt.Sprintf("history/%s_%d.json", run.Created.UTC().Format("20060102-150405.000"), i+2)] = string(text)
		}
	}
	lab.WriteFiles(s.t, filepath.Dir(measured.Files["latest"]), files)
	return ways{
		words: []string{"runs"}, tool: "compare", argument: `{"list":true}`, says: fmt.Sprint("build-", count-1),
		page: func() {
			s.await(`$("#to-runs").click()`, `$("#tab-history")`)
			s.await(`$("#tab-history").click()`, `$("a[id^=run-]")`)
		},
	}
}

func (s *sweeper) playerWithSaves(files int) {
	s.desktop(deckScreen)
	s.sendLantern()
	lab.WriteFiles(s.t, s.server.Home, manyFiles(".local/share/bench", files))
}

func copySaves(s *sweeper, files int) ways {
	s.playerWithSaves(files)
	return ways{
		words: []string{"saves", "copied", "--json"}, says: fmt.Sprint(`"files":`, files, ","),
		before: func() { lab.Must(s.t, os.RemoveAll(filepath.Join(s.Project, "copied"))) },
	}
}

func measureOnSaves(s *sweeper, files int) ways {
	s.playerWithSaves(files)
	return ways{
		words: []string{"measure", "--saves=copy", "--seconds=0.5", "--warmup=0"},
		tool:  "measure", argument: `{"saves":"copy","seconds":0.5,"warmup":0}`, says: "(?i)fps", fixed: time.Second / 2,
	}
}

// measureAgainst plants a slowdown so plain that it always takes the same number of pairs. No commit has been built before.
func measureAgainst(s *sweeper, assets int) ways {
	s.desktop(deckScreen)
	racer := s.StartRacer(false)
	files := manyFiles("assets", assets)
	files["deckhand.json"] = `{"games":[{"id":"Racer","folder":"build","run":"./racer",` +
		`"build":"mkdir -p build && cp -r assets build && gcc -O2 -g -o build/racer racer.c -lX11"}]}`
	lab.WriteFiles(s.t, s.Project, files)
	racer.Commit(lab.Rules{})
	racer.Edit(lab.Rules{Shadows: 200})
	const request = `{"against":"HEAD","seconds":0.5,"warmup":0}`
	return ways{
		words: []string{"measure", "--against=HEAD", "--seconds=0.5", "--warmup=0"}, tool: "measure", argument: request, says: "cast.*shadows",
		before: func() { lab.Must(s.t, os.RemoveAll(filepath.Join(s.State, "cache/commits"))) },
		view:   "runs", page: func() {
			s.await(startJob("measure", request), `ended() && $("main").textContent.includes("cast_shadows")`)
		},
	}
}

func reviewLabels(s *sweeper, labels int) ways {
	return ways{
		words: []string{"review", "--seconds=1"}, tool: "review", argument: `{"seconds":1}`, says: "1280x16", before: s.labelled(labels),
		view: "review", page: func() {
			s.await(startJob("review", `{"seconds":1}`), `ended() && $("main").textContent.includes("1280x16")`)
		},
	}
}

func watchLabels(s *sweeper, labels int) ways {
	const request = `{"attach":true,"seconds":2}`
	change := s.labelled(labels)
	s.Run(nil, "launch")
	return ways{
		words: []string{"review", "--attach", "--seconds=2"}, tool: "review", argument: request, says: "1280x16", before: change, fixed: 2 * time.Second,
		view: "review", page: func() {
			s.await(startJob("watch", request), `ended() && $("main").textContent.includes("1280x16")`)
		},
	}
}
