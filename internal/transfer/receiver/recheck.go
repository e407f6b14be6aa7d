//go:build linux

package receiver

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"deckhand/internal/transfer/manifest"
)

// A transfer reads this much of what it replaces before it answers, which covers most saves.
// The rest is read afterwards; see CheckOutgoing.
const (
	readAtOnce  = 16 << 20
	costOfAFile = 64 << 10 // opening one takes as long as reading this
)

// leaving lists the live files that seem to be as we sent them, and that the new build does not link, smallest first.
func (t *transfer) leaving(p *plan) (files []*manifest.Entry) {
	if t.Clean {
		return nil
	}
	for i := range t.live {
		if e := &t.live[i]; e.Kind == manifest.File && !p.linked[i] && t.asSent(e) {
			files = append(files, e)
		}
	}
	slices.SortFunc(files, func(a, b *manifest.Entry) int { return cmp.Compare(a.Size, b.Size) })
	return files
}

// planRechecks chooses the files to read once the game has closed, and those that can wait.
// It must look while the game runs, as what that has open is what it may write as it closes.
func (t *transfer) planRechecks(p *plan) {
	var cost int64
	for _, e := range t.leaving(p) {
		cost += max(e.Size, costOfAFile)
		if cost <= readAtOnce || e.Size > costOfAFile && openForWriting(filepath.Join(t.Live, e.Path)) {
			p.readNow = append(p.readNow, e)
		} else {
			p.readLater = append(p.readLater, e)
		}
	}
	for _, l := range p.links {
		if l.from.root == t.Live && l.from.Path != l.to.Path { // a save must not become another file of the build
			p.readNow = append(p.readNow, l.from.Entry)
		}
	}
}

// recheck reads files whatever their stamps say, and forgets the content of those that differ.
func (t *transfer) recheck(ctx context.Context, files []*manifest.Entry) error {
	return manifest.Each(ctx, files, func(e *manifest.Entry) error {
		now, err := describe(t.Live, e.Path)
		if err == nil && now.Kind == manifest.File {
			_ = now.Read(ctx, filepath.Join(t.Live, e.Path), e) // what cannot be read is not known to be ours
		}
		e.Hashed = e.SameContent(&now)
		return nil
	})
}

// refuseWrongLinks fails if the new build links a file that has turned out to hold something else.
// The manifest then stops trusting the stamp of every such file, so that the next try reads them and succeeds.
func (t *transfer) refuseWrongLinks(p *plan) error {
	var refusal error
	for i := range t.live {
		if e := &t.live[i]; p.linked[i] && !e.Hashed {
			refusal = changedOnDeck(e.Path)
			if sent := t.sent.Find(e.Path); sent != nil {
				sent.Settled = false
			}
		}
	}
	if refusal == nil || t.inherited {
		return refusal
	}
	return errors.Join(refusal, t.sent.Save(manifestIn(t.Live)))
}

// distrusted is a copy whose stamps are not trusted, so every file is read. Its chunks still make the reading quicker.
func distrusted(m manifest.Manifest) manifest.Manifest {
	m = slices.Clone(m)
	for i := range m {
		m[i].Settled = false
	}
	return m
}

// openForWriting reports whether a process is known to have the file open or mapped for writing:
// the kernel then refuses a read lease.
func openForWriting(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close() // which ends the lease
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
