package api

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"
)

// DataFolder holds all that deckhand keeps on a Deck, under its home folder.
const DataFolder = ".local/share/deckhand"

// AgentsFolder holds the agents, each named by its BuildID.
const AgentsFolder = DataFolder + "/agents"

// GreetingPrefix starts the line with which an agent opens every connection.
// The rest is a token that only this run of the agent knows, a space, and the path of its socket.
const GreetingPrefix = "deckhand agent "

// BuildID names a binary by its content.
// The linker notes a hash of all of it in the first page, which spares reading the rest.
func BuildID(binary io.ReadSeeker) (id string, size int64, err error) {
	page, err := io.ReadAll(io.LimitReader(binary, 4096))
	if err != nil {
		return "", 0, err
	}
	hash := xxh3.New()
	_, _ = hash.Write(page)
	if !bytes.Contains(page, []byte("Go\x00\x00")) { // a packager has taken the note out
		if _, err := io.Copy(hash, binary); err != nil {
			return "", 0, err
		}
	}
	size, err = binary.Seek(0, io.SeekEnd)
	fmt.Fprint(hash, size)
	return fmt.Sprintf("%016x", hash.Sum64()), size, err
}

// OpenSelf opens the running binary on Linux, even if its file has been replaced since.
func OpenSelf() (io.ReadSeekCloser, error) { return os.Open("/proc/self/exe") }
