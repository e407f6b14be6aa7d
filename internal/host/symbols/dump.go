package symbols

import (
	"context"
	"slices"

	"deckhand/internal/numbering"
	"deckhand/internal/stack"
)

// Name gives a copy of a dump in which every frame is resolved, with a note on each module that could not be.
func Name(ctx context.Context, places Places, dump stack.Dump) stack.Dump {
	var frames numbering.Table[stack.Frame] // threads have most of theirs in common
	for _, thread := range dump.Threads {
		for _, frame := range thread.Frames {
			frames.Of(frame)
		}
	}
	resolved := Resolve(ctx, places, frames.Things)
	dump.Threads, dump.Notes, dump.Named = slices.Clone(dump.Threads), slices.Concat(dump.Notes, resolved.Notes), true
	for i, thread := range dump.Threads {
		named := make([]stack.Frame, 0, len(thread.Frames))
		for _, frame := range thread.Frames {
			named = append(named, resolved.Frames[frames.Of(frame)]...)
		}
		dump.Threads[i].Frames = named
	}
	return dump
}
