package playtest_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/playtest"
	"deckhand/internal/host/playtest/flow"
	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/host/session"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

func (r *rig) parseLive(line string) steps.Step {
	r.Helper()
	step, err := session.ParseLive(line)
	lab.Must(r, err)
	return step
}

// liveView opens one. Its play takes steps and pauses, as in "key down a; 500ms; key up a".
func (r *rig) liveView() (play func(script string), closeView func()) {
	ctx, cancel := context.WithCancel(r.Context())
	input, closed := make(chan steps.Step), make(chan struct{})
	go func() {
		defer close(closed)
		_ = r.session.Control(ctx, api.ControlRequest{}, input, func(problem *fault.Error) {
			progress.Func(r.reports.Add).Warnf("%v", problem)
		})
	}()
	play = func(script string) { r.perform(input, script) }
	return play, func() {
		cancel()
		<-closed
	}
}

func (r *rig) perform(hands chan<- steps.Step, script string) {
	for line := range strings.SplitSeq(script, "; ") {
		if length, err := time.ParseDuration(line); err == nil {
			time.Sleep(length)
		} else {
			hands <- r.parseLive(line)
		}
		synctest.Wait()
	}
}

func (r *rig) startRecording() *session.Recording {
	r.Helper()
	recording, err := r.session.StartRecording(r.Context(), r.game, session.RecordRequest{}, r.reports.Add)
	lab.Must(r, err)
	r.Cleanup(recording.Close)
	return recording
}

func (r *rig) launch(args ...string) error {
	_, err := r.session.Launch(r.Context(), r.game, session.LaunchRequest{Args: args}, r.reports.Add)
	return err
}

func (r *rig) save(name string) (playtest.Saved, error) {
	request := playtest.SaveRequest{Game: r.game, Dir: r.game.Root, Name: name}
	return playtest.SaveFlow(r.Context(), r.session, request, r.reports.Add)
}

func (r *rig) wantSaved(want string) {
	r.Helper()
	saved, err := r.save("saved")
	lab.Must(r, err)
	r.wantFile(saved.Path, want)
}

func (r *rig) wantFile(path, want string) {
	r.Helper()
	text, err := os.ReadFile(path)
	lab.Must(r, err)
	if got := strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "; "); got != want {
		r.Errorf("the flow is\n%s\nwant\n%s", got, want)
	}
}

func (r *rig) wantWarning(phrase string) {
	r.Helper()
	if warnings := r.reports.Warnings(); !strings.Contains(warnings, phrase) {
		r.Errorf("no warning has %q: %q", phrase, warnings)
	}
}

const tapA = "1s; key down a; 200ms; key up a"

func TestARestartIsRecordedAndReplayed(t *testing.T) {
	withRig(t, func(r *rig) {
		play, _ := r.liveView()
		recording := r.startRecording()
		play(tapA)
		lab.Must(r, r.launch("--hard"))
		play("2s; key down b; 300ms; key up b")
		r.wantSaved("launch; wait 1000; key tap a 200; launch --hard; wait 2000; key tap b 300; expect running")

		recording.Close()
		synctest.Wait()
		if result := r.playAll(); result.Verdict != trace.Pass {
			r.Errorf("the replay failed: %+v", result.Flows[0].Failure)
		}
	})
}

func TestARecordingEndsAsTheGameDid(t *testing.T) {
	for name, c := range map[string]struct {
		end           func(*rig)
		want, warning string
	}{
		"it quits":   {func(r *rig) { r.deck.Exit(0) }, "expect exit 0", ""},
		"it crashes": {func(r *rig) { r.deck.Exit(139) }, "wait 2000; expect running", "SIGSEGV"},
		"it is closed": {func(r *rig) {
			_, err := r.session.Stop(r.Context(), r.game.ID, r.reports.Add)
			lab.Must(r, err)
		}, "expect running", ""},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				play, _ := r.liveView()
				r.startRecording()
				play(tapA)
				c.end(r)
				synctest.Wait()
				play("1s; key down b") // which reaches whatever was behind the game
				r.wantSaved("launch; wait 1000; key tap a 200; " + c.want)
				r.wantWarning(c.warning)
			})
		})
	}
}

func TestAGameThatHasStoppedDrawingIsPointedOut(t *testing.T) {
	withRig(t, func(r *rig) {
		play, _ := r.liveView()
		r.startRecording()
		play(tapA)
		r.deck.Rest()
		time.Sleep(2 * time.Second)
		saved, err := r.save("still")
		if err != nil || !strings.HasPrefix(saved.Text, "allow stall 1h") {
			r.Errorf("%q, %v", saved.Text, err)
		}
		r.wantWarning("is not drawing")
	})
}

func TestAKeyHeldFromBeforeTheRecordingIsInIt(t *testing.T) {
	withRig(t, func(r *rig) {
		play, _ := r.liveView()
		play("key down a; key down b; 1s; key up b")
		r.startRecording()
		play("700ms; key up a")
		r.wantSaved("launch; key tap a 700; expect running")
	})
}

func TestClosingTheViewLetsGoInTheRecordingToo(t *testing.T) {
	withRig(t, func(r *rig) {
		play, closeView := r.liveView()
		r.startRecording()
		play("1s; key down a; 400ms")
		closeView()
		r.wantSaved("launch; wait 1000; key tap a 400; expect running")
	})
}

func TestAStepThatTheDeckRefusedIsNotRecorded(t *testing.T) {
	withRig(t, func(r *rig) {
		r.deck.OnStep = func(step steps.Step) error {
			if step.Is(steps.UsesPad) {
				return fault.New(fault.InputFailed, "there is no pad")
			}
			return nil
		}
		play, _ := r.liveView()
		r.startRecording()
		play("pad down a; " + tapA + "; pad up a")
		r.wantSaved("launch; wait 1000; key tap a 200; expect running")
		r.wantWarning("there is no pad")
	})
}

func TestWhatCannotBeSavedLeavesTheRecordingAsItIs(t *testing.T) {
	withRig(t, func(r *rig) {
		refused := func(name string) {
			if _, err := r.save(name); !fault.Is(err, fault.Usage) {
				r.Errorf("saving as %q gave %v", name, err)
			}
		}
		r.writeFlow("first-coin", "launch")
		refused("unrecorded")
		play, _ := r.liveView()
		r.startRecording()
		refused("empty")
		lab.Must(r, r.launch())
		play(tapA)
		for _, name := range []string{"", " ", ".hidden", "first-coin", "First-Coin"} {
			refused(name)
		}
		files := flow.List(r.game)
		if len(files) != 1 {
			r.Fatalf("the flows are %v", files)
		}
		r.wantFile(files[0].Path, "launch")
		r.wantSaved("launch; launch; wait 1000; key tap a 200; expect running")
	})
}

func TestARecordingHasTheDeckUntilItIsClosed(t *testing.T) {
	withRig(t, func(r *rig) {
		r.writeFlow("one", "launch")
		recording := r.startRecording()
		for _, s := range []*session.Session{r.session, r.deck.Session()} {
			_, err := r.prepare().Play(r.Context(), s, r.reports.Add)
			if !fault.Is(err, fault.Busy) || !strings.Contains(err.Error(), "a recording of Sky") {
				r.Errorf("a playtest gave %v", err)
			}
		}
		_, err := r.session.StartRecording(r.Context(), r.game, session.RecordRequest{}, r.reports.Add)
		if !fault.Is(err, fault.Busy) {
			r.Errorf("a second recording gave %v", err)
		}
		r.wantHistory("launch")

		recording.Close()
		synctest.Wait()
		if result := r.playAll(); result.Verdict != trace.Pass {
			r.Errorf("afterwards: %+v", result.Error)
		}
	})
}

func TestARecordingWhoseLaunchFailsLetsGoOfTheDeck(t *testing.T) {
	withRig(t, func(r *rig) {
		r.deck.OnLaunch = func() error { return fault.New(fault.LaunchFailed, "it did not start") }
		_, err := r.session.StartRecording(r.Context(), r.game, session.RecordRequest{}, r.reports.Add)
		synctest.Wait()
		if !fault.Is(err, fault.LaunchFailed) || r.session.Recording() != nil || r.deck.Holder() != nil {
			r.Errorf("%v, and the Deck is held by %+v", err, r.deck.Holder())
		}
	})
}

func TestPlayOnTheDeckIsSavedWhateverEndsIt(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(r *rig, cancel func())
		want string
	}{
		"Ctrl-C":          {func(_ *rig, cancel func()) { cancel() }, "expect running"},
		"its time":        {func(*rig, func()) {}, "expect running"},
		"the game's exit": {func(r *rig, _ func()) { r.deck.Exit(0) }, "expect exit 0"},
		"a lost Deck":     {func(r *rig, _ func()) { r.deck.Disconnect() }, "expect running"},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				ctx, cancel := context.WithCancel(r.Context())
				defer cancel()
				go func() {
					r.perform(r.deck.Controls, "1s; pad down a; 200ms; pad up a")
					if !r.deck.Holder().OwnsInput {
						r.Error("live input could have joined in")
					}
					c.end(r, cancel)
				}()
				request := playtest.RecordRequest{
					SaveRequest: playtest.SaveRequest{Game: r.game, Name: "jump"},
					Length:      time.Minute,
				}
				recorded, err := playtest.Record(ctx, r.session, request, r.reports.Add)
				lab.Must(r, err)
				r.wantFile(recorded.Path, "launch; wait 1000; pad press a 200; "+c.want)
			})
		})
	}
}

func TestTheLastKeysBeforeControlIsReleasedAreRecorded(t *testing.T) {
	withRig(t, func(r *rig) {
		r.deck.OnStep = func(steps.Step) error { time.Sleep(300 * time.Millisecond); return nil }
		play, closeView := r.liveView()
		r.startRecording()
		play(tapA)
		closeView()
		r.wantSaved("launch; wait 1000; key tap a 200; expect running")
	})
}

func TestARecordingOutlivesABreakInTheLink(t *testing.T) {
	withRig(t, func(r *rig) {
		r.startRecording()
		r.deck.Disconnect()
		time.Sleep(time.Second)
		play, _ := r.liveView()
		play("key down a; 200ms; key up a")
		if r.deck.Holder() == nil {
			t.Error("the Deck was not taken again")
		}
		r.deck.Exit(0)
		time.Sleep(5 * time.Second)
		r.wantSaved("launch; wait 1000; key tap a 200; expect exit 0")
	})
}

func TestARecordingThatNobodyAttendsLetsOthersIn(t *testing.T) {
	withRig(t, func(r *rig) {
		play, closeView := r.liveView()
		r.startRecording()
		play(tapA)
		closeView()
		time.Sleep(20 * time.Second)
		_, err := r.deck.Session().Launch(r.Context(), r.game, session.LaunchRequest{}, r.reports.Add)
		lab.Must(t, err)

		play, _ = r.liveView()
		play("1s; key down b; 200ms; key up b")
		saved, err := r.save("saved")
		if r.wantWarning("Somebody else launched"); err != nil || strings.Contains(saved.Text, "key tap b") {
			t.Errorf("saved %q: %v", saved.Text, err)
		}
	})
}

func TestAPointerThatOnlyMovedIsNoPlay(t *testing.T) {
	withRig(t, func(r *rig) {
		play, _ := r.liveView()
		r.startRecording()
		play("mouse moveto 3 4")
		if _, err := r.save("saved"); !fault.Is(err, fault.Usage) {
			t.Errorf("got %v", err)
		}
	})
}
