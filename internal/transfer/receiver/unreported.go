//go:build linux

package receiver

import (
	"os"
	"path/filepath"
	"strings"

	"deckhand/internal/durable"
	"deckhand/internal/progress"
)

// unreportedIn lists what was kept with nobody there to be told, for the next send or removal to report.
func unreportedIn(work string) string { return filepath.Join(work, "kept-untold") }

func noteUnreported(work string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	list := strings.Join(append(unreported(work), paths...), "\x00")
	return durable.WriteFile(unreportedIn(work), []byte(list), 0o600)
}

func unreported(work string) []string {
	text, _ := os.ReadFile(unreportedIn(work))
	return splitNames(text)
}

func splitNames(list []byte) []string {
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == 0 })
}

// ReportKeptEarlier warns, once, of what was kept after its command had answered or been cut.
func (d Destination) ReportKeptEarlier(report progress.Func) {
	for _, path := range unreported(d.work()) {
		report.Warnf("An earlier build's folder on the Deck held something that deckhand may not have sent. It is kept in %s", path)
		_ = os.Remove(unreportedIn(d.work()))
	}
}

// ReportKeptLater is for a transfer whose summary will reach nobody.
func (d Destination) ReportKeptLater() { _ = noteUnreported(d.work(), []string{d.Aside}) }

// asideLink is a symbolic link to Aside. It goes with the stage, so it outlasts only a command that was cut.
func (d Destination) asideLink() string { return filepath.Join(d.Stage, "aside") }

func (d Destination) markAside() error {
	if err := os.MkdirAll(d.Stage, 0o700); err != nil {
		return err
	}
	return os.Symlink(d.Aside, d.asideLink())
}

// noteCutAside notes the folder in which a cut command kept something, if it did.
func (d Destination) noteCutAside() error {
	folder, _ := os.Readlink(d.asideLink())
	if _, err := os.Lstat(folder); err != nil {
		return nil
	}
	return noteUnreported(d.work(), []string{folder})
}
