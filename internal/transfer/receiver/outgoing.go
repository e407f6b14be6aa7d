//go:build linux

package receiver

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"deckhand/internal/durable"
	"deckhand/internal/transfer/manifest"
)

// A write through a mapping need not change a file's stamp, so a file is read before it is deleted.
// What a transfer has no time to read gets a second name in a folder of "outgoing", beside the manifest
// that says what it should hold. Only CheckOutgoing deletes that name, so a crash loses nothing.
func outgoingIn(work string) string { return filepath.Join(work, "outgoing") }

// postpone makes a folder of outgoing files. Its name says where in kept they would go.
func (t *transfer) postpone(links *keeper, files []*manifest.Entry) error {
	if len(files) == 0 {
		return nil
	}
	aside, err := filepath.Rel(keptIn(t.work()), t.Aside)
	if err != nil {
		return err
	}
	folder := filepath.Join(outgoingIn(t.work()), url.PathEscape(aside))
	err = links.link(t.Live, folder, &manifest.Entry{Path: manifestIn(""), Kind: manifest.File})
	for i := 0; i < len(files) && err == nil; i++ {
		err = links.link(t.Live, folder, files[i])
	}
	return err
}

// CheckOutgoing reads the files that transfers have replaced unread. Those that hold what we sent go to
// the trash, and the others are kept aside. Whatever fails waits for the next time.
func CheckOutgoing(ctx context.Context, work string) {
	if folders, _ := os.ReadDir(outgoingIn(work)); len(folders) == 0 {
		return
	}
	// A transfer may be filling a folder. It is waited for, but the next one need not wait for the reading.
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
			_ = checkFolder(ctx, work, filepath.Join(outgoingIn(work), folder.Name()), filepath.Join(keptIn(work), aside))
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
	var links keeper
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
		if err := links.link(folder, aside, e); err != nil && !errors.Is(err, fs.ErrExist) { // or a cut check kept it
			return err
		}
		paths = append(paths, filepath.Join(aside, e.Path))
	}
	if err := errors.Join(links.sync(), noteUntold(work, paths)); err != nil {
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

// untoldIn lists the files that were kept after their send had been answered, for the next send to report.
func untoldIn(work string) string { return filepath.Join(work, "kept-untold") }

func noteUntold(work string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return durable.WriteFile(untoldIn(work), []byte(strings.Join(append(untold(work), paths...), "\x00")), 0o600)
}

func untold(work string) []string {
	text, _ := os.ReadFile(untoldIn(work))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}

func (t *transfer) tellUntold() {
	for _, path := range untold(t.work()) {
		t.report.Warnf("An earlier send replaced a file that had changed on the Deck. The Deck's copy is in %s", path)
		_ = os.Remove(untoldIn(t.work()))
	}
}
