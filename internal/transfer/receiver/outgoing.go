//go:build linux

package receiver

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"deckhand/internal/transfer/manifest"
)

// A write through a mapping need not change a file's stamp, so a file is read before it is deleted.
// What a transfer has no time to read gets a second name in a folder of "outgoing", beside the manifest
// that says what it should hold. Only CheckOutgoing deletes that name, so a crash loses nothing.
func outgoingIn(work string) string { return filepath.Join(work, "outgoing") }

// postpone makes a folder of outgoing files. Its name says where in kept they would go.
func (t *transfer) postpone(links *linker, files []*manifest.Entry) error {
	if len(files) == 0 {
		return nil
	}
	aside, err := filepath.Rel(keptIn(t.work()), t.Aside)
	if err != nil {
		return err
	}
	folder := filepath.Join(outgoingIn(t.work()), url.PathEscape(aside))
	err = links.link(t.Live, folder, &manifest.Entry{Path: manifest.OwnManifest, Kind: manifest.File})
	for i := 0; i < len(files) && err == nil; i++ {
		_, err = links.linkIfThere(t.Live, folder, files[i])
	}
	return err
}

// CheckOutgoing reads the files that transfers have replaced unread. Those that hold what we sent go to
// the trash, and the others are kept aside. Whatever fails waits for the next time.
func CheckOutgoing(ctx context.Context, work string) {
	if folders, _ := os.ReadDir(outgoingIn(work)); len(folders) == 0 {
		return
	}
	// The lock waits out a transfer that is filling a folder. It is not held while reading, which would delay the next.
	unlock, err := lockWork(ctx, work)
	if err != nil {
		return
	}
	folders, _ := os.ReadDir(outgoingIn(work))
	unlock()
	checkOutgoing(ctx, work, folders)
}

func checkOutgoing(ctx context.Context, work string, folders []fs.DirEntry) {
	unlock, err := lockFile(ctx, outgoingIn(work)+".lock")
	if err != nil {
		return
	}
	defer unlock()
	for _, folder := range folders {
		if aside, err := url.PathUnescape(folder.Name()); err == nil {
			path := filepath.Join(outgoingIn(work), folder.Name())
			_ = checkFolder(ctx, work, path, filepath.Join(keptIn(work), aside))
		}
	}
}

func checkFolder(ctx context.Context, work, folder, aside string) error {
	sent, err := Sent(folder)
	if err != nil {
		return err
	}
	files, err := manifest.Walk(ctx, folder, "", nil)
	if err != nil {
		return err
	}
	var links linker
	var changed []*manifest.Entry
	_, _ = files.Hash(ctx, folder, distrusted(sent), nil) // what cannot be read is kept
	for i := range files {
		if e := &files[i]; e.Kind == manifest.File && !e.SameContent(sent.Find(e.Path)) {
			changed = append(changed, e)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	var paths []string
	for _, e := range changed {
		// An interrupted check may have kept it already.
		if err := links.link(folder, aside, e); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		paths = append(paths, filepath.Join(aside, e.Path))
	}
	if err := errors.Join(links.sync(), noteUnreported(work, paths)); err != nil {
		return err
	}
	for _, e := range changed {
		_ = os.Remove(filepath.Join(folder, e.Path)) // MergeKept passes over a file that has a name elsewhere
	}
	if len(changed) > 0 {
		MergeKept(ctx, keptIn(work), aside)
	}
	return Discard(folder, filepath.Join(work, "trash"))
}
