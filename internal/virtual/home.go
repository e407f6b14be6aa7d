//go:build linux

package virtual

import (
	"os"
	"os/user"
	"path/filepath"

	"github.com/gofrs/flock"

	"deckhand/internal/fault"
)

// stateFolder marks a home as a virtual Deck's, and holds what a real Deck keeps in /etc.
const stateFolder = ".virtual-deck"

// realFiles are signs of a real Steam, or of somebody's real home.
var realFiles = []string{".steam", ".local/share/Steam", ".var/app/com.valvesoftware.Steam", "steamapps", ".Xauthority"}

// claimHome makes the folder a virtual Deck's home and locks it. It returns the path with links resolved,
// as /proc shows it.
func claimHome(folder string) (home string, unlock func() error, err error) {
	if err := checkNotReal(folder); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(folder, stateFolder, "lock"))
	var locked bool
	if err = os.MkdirAll(filepath.Join(folder, stateFolder), 0o700); err == nil {
		if home, err = filepath.EvalSymlinks(folder); err == nil {
			locked, err = lock.TryLock()
		}
	}
	if err != nil {
		return "", nil, fault.New(fault.Usage, "cannot use %s as the virtual Deck's home: %w", folder, err).
			Fix("Name a folder that you can write to.")
	}
	if !locked {
		return "", nil, fault.New(fault.Busy, "a virtual Deck is already running in %s", folder).
			Fix("Stop that one, or give this one another home folder.")
	}
	return home, lock.Unlock, nil
}

func checkNotReal(folder string) error {
	const remedy = "Give the virtual Deck a new or empty folder."
	homes := []string{os.Getenv("HOME")}
	if account, err := user.Current(); err == nil {
		homes = append(homes, account.HomeDir)
	}
	for _, home := range homes {
		if sameFolder(folder, home) {
			return fault.New(fault.Usage, "%s is your own home folder", folder).Fix(remedy)
		}
	}
	if _, err := os.Stat(filepath.Join(folder, stateFolder)); err == nil {
		return nil
	}
	for _, name := range realFiles {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
			return fault.New(fault.Usage, "%s holds %s, which is not a virtual Deck's", folder, name).Fix(remedy)
		}
	}
	return nil
}

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
