package jobs_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/jobs"
	"deckhand/internal/progress"
)

func untilCancelled(ctx context.Context, _ progress.Func) (string, error) {
	<-ctx.Done()
	time.Sleep(time.Second)
	return "tidied up", ctx.Err()
}

func atOnce(context.Context, progress.Func) (string, error) { return "done", nil }

func TestProgressIsSeenWhileAJobRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var changes atomic.Int32
		runner := jobs.Runner[string]{Changed: func() { changes.Add(1) }}
		job := runner.Start(t.Context(), "pending", func(_ context.Context, report progress.Func) (string, error) {
			report.Stepf("Sending")
			report.Warnf("slow")
			report(progress.Event{Kind: progress.Bytes, Done: 3, Total: 9})
			time.Sleep(time.Second)
			report.Stepf("Launching")
			return "done", nil
		})
		synctest.Wait()
		state := job.State()
		if state.Step != "Sending" || state.Done != 3 || state.Total != 9 || state.Result != "pending" ||
			!state.Ended.IsZero() {
			t.Errorf("while it runs: %+v", state)
		}
		if !slices.Equal(state.Warnings, []string{"Warning: slow"}) || changes.Load() != 3 {
			t.Errorf("%d changes, with the warnings %q", changes.Load(), state.Warnings)
		}

		<-job.Done
		state = job.State()
		if state.Result != "done" || state.Error != nil || state.Total != 0 ||
			state.Ended.Sub(state.Started) != time.Second {
			t.Errorf("at its end: %+v", state)
		}
		if want := []string{"Sending", "Warning: slow", "Launching"}; !slices.Equal(state.Lines, want) {
			t.Errorf("its lines are %q", state.Lines)
		}
	})
}

func TestACancelledJobEndsOnceItHasTidiedUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runner jobs.Runner[string]
		job := runner.Start(t.Context(), "", untilCancelled)
		wasRunning := job.Cancel()
		synctest.Wait()
		if state := job.State(); !wasRunning || state.Step != "Cancelling" || !state.Ended.IsZero() {
			t.Errorf("as it tidies up: %v, %+v", wasRunning, state)
		}
		runner.Wait()
		if state := job.State(); state.Result != "tidied up" || state.Error.Code != fault.Cancelled || job.Cancel() {
			t.Errorf("at its end: %+v", state)
		}
	})
}

func TestAPanicFailsItsJobAlone(t *testing.T) {
	var runner jobs.Runner[string]
	crashing := runner.Start(
		t.Context(),
		"pending",
		func(context.Context, progress.Func) (string, error) { panic("oops") },
	)
	other := runner.Start(t.Context(), "", atOnce)
	runner.Wait()
	if state := crashing.State(); state.Error == nil || !strings.Contains(state.Error.Message, "oops") ||
		state.Result != "pending" {
		t.Errorf("the one that crashed: %+v", state)
	}
	if state := other.State(); state.Error != nil || state.Result != "done" {
		t.Errorf("the other: %+v", state)
	}
}

func TestOnlyOldJobsThatHaveEndedAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runner jobs.Runner[string]
		running := runner.Start(t.Context(), "", untilCancelled)
		running.Keep(0)
		running.Keep(0)
		for range 100 {
			job := runner.Start(t.Context(), "", atOnce)
			<-job.Done
			job.Keep(0)
		}
		if runner.Find(1) != running || runner.Find(2) != nil || runner.Find(101) == nil || runner.Find(102) != nil {
			t.Errorf("kept: %+v", runner.List())
		}
		if kept := len(runner.List()); kept > 40 {
			t.Errorf("%d jobs are kept", kept)
		}
		running.Cancel()
		runner.Wait()
	})
}

func TestAJobThatPrintsWithoutEndKeepsItsLastLines(t *testing.T) {
	const printed = 30_000
	var runner jobs.Runner[string]
	job := runner.Start(t.Context(), "", func(_ context.Context, report progress.Func) (string, error) {
		for i := range printed {
			report.Warnf("%d", i+1)
		}
		return "", nil
	})
	<-job.Done
	state := job.State()
	if state.Printed != printed || len(state.Lines) >= printed || state.Lines[len(state.Lines)-1] != "Warning: 30000" {
		t.Errorf("%d of %d lines are kept", len(state.Lines), state.Printed)
	}
	if state.Warned != printed || len(state.Warnings) > 100 || state.Warnings[0] != "Warning: 1" {
		t.Errorf("%d of %d warnings are kept", len(state.Warnings), state.Warned)
	}
}
