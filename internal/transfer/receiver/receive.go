//go:build linux

// Package receiver is the Deck's end of a transfer. It builds the new folder
// beside the old one and exchanges the two at once, so that a cut at any
// moment leaves one build or the other, whole.
package receiver

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"deckhand/internal/fault"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/wire"
)

// Destination is where a build goes. Its folders are all on one filesystem, and all but Live lie
// in one work folder: Trash at its top, and Aside in its "kept". The caller makes sure that only
// one transfer uses it at a time.
type Destination struct {
	Live      string // the game's folder
	Stage     string // for the build that is arriving, and what cut transfers left
	Aside     string // for files in the build's way that we did not write
	Trash     string // for what is known to be spare; see Tidy
	LinkCache string // for links to the files of a build that has many

	// Similar lists other folders that transfers made. Chunks are copied from them, but no file is shared with them.
	Similar []string

	// Monitors, if set, come from the last transfer and go to the next, which lists only the folders that have changed.
	Monitors *Monitors

	Verify bool // trust no stamp: read every file again
	Clean  bool // drop the files that we did not send

	// Inherited says which files of a folder without a manifest an earlier tool seems
	// to have sent. They make way for the build, but are kept aside, as their content proves nothing.
	Inherited func(*manifest.Entry) bool
	// Prepare is called with the finished folder before it goes live, and must stop whatever writes to Live.
	Prepare func(folder string) error
	// Label, if set, is called with the new folder before it goes live, or with Live if that has this very build.
	Label func(folder string, build wire.Opening) error
}

func (d Destination) work() string { return filepath.Dir(d.Trash) }

// Receive is the receiver's half of the conversation that package wire describes.
func (d Destination) Receive(ctx context.Context, link io.ReadWriter, report progress.Func) (wire.Summary, error) {
	counted := &countingReader{Reader: link}
	in := wire.NewDecompressor(counted)
	t := transfer{Destination: d, in: in, encoder: gob.NewEncoder(link), decoder: gob.NewDecoder(in), report: report}
	err := t.run(ctx)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		full := fault.New(fault.DiskFull, "the Deck's disk filled up during the send; it keeps the build that it had")
		err = errors.Join(full.Fix(freeSpaceRemedy), d.DropStage(ctx))
	}
	t.summary.Wire = counted.count
	return t.summary, err
}

// transfer is the state of one Receive.
type transfer struct {
	Destination
	in      io.Reader
	encoder *gob.Encoder
	decoder *gob.Decoder
	report  progress.Func

	sent      manifest.Manifest // what the last transfer put in Live
	live      manifest.Manifest // what is in Live now
	leftovers manifest.Manifest // what is in Stage from cut transfers
	wanted    manifest.Manifest // what is arriving
	opening   wire.Opening
	excluded  manifest.Patterns
	inherited bool                         // Live had no manifest, so another tool wrote it
	cached    func() (cacheContent, error) // of live
	carried   []*carried
	summary   wire.Summary
}

func (t *transfer) run(ctx context.Context) error {
	unlock, err := lockWork(ctx, t.work())
	if err != nil {
		return err
	}
	defer unlock()
	if t.Monitors == nil { // this spares only the second listing
		t.Monitors = new(Monitors)
		defer t.Monitors.Close()
	}
	if err := t.reclaim(ctx); err != nil {
		return err
	}
	if _, err := os.Lstat(t.unfinishedCache()); err == nil {
		t.buildLinkCache(ctx)
	}
	if err := t.unlinkLeftovers(); err != nil {
		return err
	}
	reread, err := t.survey(ctx)
	if err != nil {
		return err
	}
	if err := t.decoder.Decode(&t.opening); err != nil {
		return err
	}
	t.excluded = t.opening.Exclude
	t.ReportKeptEarlier(t.report)
	held := t.held()
	same := len(t.sent) > 0 && held.Digest() == t.opening.Digest && (!t.Clean || len(held) >= len(t.live))
	holding := wire.Holding{Same: same}
	if !same {
		holding = wire.Offer(held)
	}
	if err := t.encoder.Encode(holding); err != nil {
		return err
	}
	if same {
		t.summary.Total = held.Size()
		if reread > 0 || len(held) != len(t.sent) {
			err = held.Save(manifestIn(t.Live))
		}
		return errors.Join(err, t.label(t.Live), Discard(t.Stage, t.Trash))
	}

	defer t.readLinkCache(ctx)()
	if err := t.surveyLeftovers(ctx); err != nil {
		return err
	}
	plan, err := t.negotiate(ctx, held)
	if err != nil {
		return err
	}
	if err := t.markAside(); err != nil {
		return err
	}
	if err := t.write(ctx, plan); err != nil {
		return err
	}
	var unchanged bool
	if err := t.decoder.Decode(&unchanged); err != nil {
		return err
	}
	if err := t.repair(plan); err != nil {
		return err
	}
	return t.commit(ctx, plan)
}

func (t *transfer) label(folder string) error {
	if t.Label == nil {
		return nil
	}
	return t.Label(folder, t.opening)
}

// next is the folder being built.
func (d Destination) next() string { return filepath.Join(d.Stage, "next") }

// manifestIn names a folder's manifest. It lies inside, so that it is exchanged with the files.
func manifestIn(folder string) string { return filepath.Join(folder, manifest.OwnManifest) }

type countingReader struct {
	io.Reader
	count int64
}

func (r *countingReader) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	r.count += int64(n)
	return n, err
}
