package disk

import (
	"crypto/sha256"
	"fmt"
	"os"
)

// Revision is a short text that changes whenever one of some files or folders is made, written to or deleted.
func Revision(paths ...string) string {
	hash := sha256.New()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(hash, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
