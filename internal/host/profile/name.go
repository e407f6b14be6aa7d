package profile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/host/runs"
	"deckhand/internal/host/symbols"
	"deckhand/internal/numbering"
)

// fewSamples are too few for shares to be right within some points.
const fewSamples = 200

// New names the stacks of a recording that has a profile, and explains the hitches of the run that was made of it.
// It uses up the recording's samples.
func New(ctx context.Context, recording api.Recording, run *runs.Run, places symbols.Places) *Profile {
	sampled := recording.Profile
	p := &Profile{
		Created: run.Created, Setup: run.Setup, Method: sampled.Method, Length: recording.Elapsed,
		FrameEnds: sampled.FrameEnds, Hitches: runs.WorstHitches(run.Measure.Hitches, maxHitches),
		ShortHitches: slices.Clone(run.Measure.ShortHitches), Notes: slices.Concat(run.Notes, sampled.Notes),
	}
	if len(p.FrameEnds) > 0 {
		p.Length = p.FrameEnds[len(p.FrameEnds)-1]
	}
	if len(run.Measure.Hitches) > maxHitches {
		p.Notes = append(p.Notes, fmt.Sprintf("Only the worst %d hitches are kept.", maxHitches))
	}
	incidents := p.incidentsOf(recording)
	named := p.resolve(ctx, places, sampled.Frames, incidents)
	times := sampled.Scripts
	p.addThreads(sampled.Threads, p.addCalls(sampled.Calls, named, times))

	x := newIndex(p, keyOf)
	native := explainer{index: x, incidents: incidents, habits: map[int]habit{}}
	script := scripts{index: x, times: times, interpreter: findInterpreter(sampled, named)}
	script.learnUsual(incidents)
	for _, hitch := range incidents {
		native.explain(hitch)
		script.explain(hitch)
		hitch.shorten()
	}
	if len(times) > 0 {
		script.graft()
	}
	return p
}

// resolve names the sampled frames and those of the hitches' waits together, so that each file is read once.
func (p *Profile) resolve(
	ctx context.Context, places symbols.Places, sampled []api.Frame, incidents []*incident,
) [][]api.Frame {
	var waits numbering.Table[api.Frame]
	for _, hitch := range incidents {
		for _, frame := range hitch.wait {
			waits.Of(frame)
		}
	}
	places.Hasty = true
	resolved := symbols.Resolve(ctx, places, slices.Concat(sampled, waits.Things))
	p.Notes = append(p.Notes, resolved.Notes...)
	for _, hitch := range incidents {
		var named []api.Frame
		for _, frame := range hitch.wait {
			named = append(named, withoutLibraryInlines(resolved.Frames[len(sampled)+int(waits.Of(frame))])...)
		}
		hitch.wait = named
	}
	return resolved.Frames[:len(sampled)]
}

// addCalls builds the tree anew from the named frames, and returns the new index of each call.
// It renumbers the frames of the scripts' times in place.
func (p *Profile) addCalls(sampled []api.CallNode, named [][]api.Frame, times []api.ScriptTime) []int32 {
	var frames numbering.Table[api.Frame]
	for i, t := range times {
		script := &named[t.Frame][0]
		script.Module = Script
		times[i].Frame = frames.Of(*script)
	}
	numbered := make([][]int32, len(named)) // the outermost first
	for i, inlined := range named {
		for _, frame := range slices.Backward(withoutLibraryInlines(inlined)) {
			// All instructions of a line become one frame, which keeps the tree small.
			frame.Address, frame.Interrupted = frame.Start, false
			numbered[i] = append(numbered[i], frames.Of(frame))
		}
	}
	var calls numbering.Table[api.CallNode]
	moved := make([]int32, len(sampled))
	for i, node := range sampled {
		call := node.Caller
		if call != api.NoCaller {
			call = moved[call]
		}
		for _, frame := range numbered[node.Frame] {
			call = calls.Of(api.CallNode{Caller: call, Frame: frame})
		}
		moved[i] = call
	}
	p.Frames, p.Calls = frames.Things, calls.Things
	return moved
}

// withoutLibraryInlines counts the likes of std::vector's operator[] as part of the line that uses them.
func withoutLibraryInlines(frames []api.Frame) []api.Frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f api.Frame) bool { return f.Inlined && isStandard(f) })
}

func (p *Profile) addThreads(sampled []api.SampledThread, moved []int32) {
	var count, whole int
	busy := map[int]time.Duration{}
	for number, from := range sampled {
		thread := Thread{
			Name: from.Name, ID: from.Thread, Main: from.Main, Kernel: from.Kernel,
			Renderer: !from.Main && strings.HasPrefix(from.Name, "llvmpipe-"),
			Samples:  make([]Sample, len(from.Samples)),
		}
		for i, sample := range from.Samples {
			thread.Samples[i] = Sample{At: sample.At, Weight: from.Weight, Call: moved[sample.Call]}
			if !thread.Renderer {
				count++
				if sample.Whole {
					whole++
				}
			}
		}
		sampled[number].Samples = nil // an hour's are large
		busy[thread.ID] = thread.Sampled() + thread.Kernel
		p.Threads = append(p.Threads, thread)
	}
	p.WholePct = percent(whole, count)
	if count < fewSamples {
		p.Notes = append(p.Notes, fmt.Sprintf("There are only %d samples, so the shares are rough. Profile for longer.", count))
	}
	if count > 0 && p.WholePct < 90 {
		p.Notes = append(p.Notes, fmt.Sprintf("Only %.0f%% of the stacks reach their thread's start, "+
			"so callers are credited with too little.", p.WholePct))
	}
	slices.SortStableFunc(p.Threads, func(a, b Thread) int {
		return cmp.Or(trueFirst(a.Main, b.Main), trueFirst(!a.Renderer, !b.Renderer), cmp.Compare(busy[b.ID], busy[a.ID]))
	})
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
