//go:build linux

package transfer_test

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/zeebo/xxh3"

	"deckhand/internal/lab"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/receiver"
	"deckhand/internal/transfer/sender"
	"deckhand/internal/transfer/wire"
)

// rig is both ends of a transfer, joined by a pipe.
type rig struct {
	t *testing.T
	sender.Source
	receiver.Destination
	cache     manifest.Manifest
	sends     int
	warnings  []string
	cutAfter  int    // bytes, if not 0
	untidy    bool   // as if the agent were killed after answering
	afterScan func() // on the computer
	onBytes   func() // on the Deck, as they arrive
}

func newRig(t *testing.T, files map[string]string) *rig {
	dir := t.TempDir()
	r := &rig{t: t, Source: sender.Source{Folder: dir + "/build"}}
	r.Destination = receiver.Destination{Live: dir + "/deck/games/G", Stage: dir + "/deck/stage/G",
		Trash: dir + "/deck/trash", LinkCache: dir + "/deck/twins/G",
		Aside: dir + "/deck/kept/0", Prepare: func(string) error { return nil }}
	lab.Must(t, os.Mkdir(r.Folder, 0o755))
	r.write(files)
	return r
}

func (r *rig) write(files map[string]string) { lab.WriteFiles(r.t, r.Folder, files) }

func (r *rig) here(name string) string { return filepath.Join(r.Folder, name) }

func (r *rig) there(name string) string { return filepath.Join(r.Live, name) }

func (r *rig) try() (wire.Summary, error) {
	build, err := r.Scan(r.t.Context(), r.cache)
	if err != nil {
		return wire.Summary{}, err
	}
	if r.cache = build.Manifest; r.afterScan != nil {
		r.afterScan()
	}
	r.sends++
	r.Aside = filepath.Join(filepath.Dir(r.Aside), fmt.Sprint(r.sends))
	near, far := net.Pipe()
	sending := make(chan error, 1)
	go func() {
		err := build.Send(r.t.Context(), near)
		if sending <- err; err != nil {
			near.Close()
		}
	}()
	link := struct {
		io.Reader
		io.Writer
	}{io.LimitReader(far, int64(cmp.Or(r.cutAfter, 1<<40))), far}
	summary, err := r.Receive(r.t.Context(), link, func(event progress.Event) {
		if event.Kind == progress.Warning {
			r.warnings = append(r.warnings, event.Text)
		} else if event.Kind == progress.Bytes && r.onBytes != nil {
			r.onBytes()
		}
	})
	select {
	case sent := <-sending:
		err = cmp.Or(sent, err)
	default:
	}
	far.Close()
	if summary.Replaced && !r.untidy {
		r.Tidy(r.t.Context())
	}
	return summary, err
}

func (r *rig) send() wire.Summary {
	r.t.Helper()
	summary, err := r.try()
	lab.Must(r.t, err)
	return summary
}

// mirror sends, and wants the Deck to hold the build and nothing but the extra files.
func (r *rig) mirror(extra map[string]string) wire.Summary {
	r.t.Helper()
	summary := r.send()
	want := snapshot(r.t, r.Folder)
	maps.Copy(want, extra)
	r.holds(r.Live, want)
	return summary
}

func (r *rig) holds(dir string, want map[string]string) {
	r.t.Helper()
	if diff := gocmp.Diff(want, snapshot(r.t, dir)); diff != "" {
		r.t.Fatalf("%s (-want +got):\n%s", dir, diff)
	}
}

const folder = "(folder)"

// snapshot reads a tree without the code under test.
func snapshot(t *testing.T, dir string) map[string]string {
	tree := map[string]string{}
	lab.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch name := strings.TrimPrefix(path, dir+"/"); {
		case err != nil || path == dir:
		case name == ".deckhand":
			return fs.SkipDir
		case entry.IsDir():
			tree[name] = folder
		case entry.Type() == fs.ModeSymlink:
			target, _ := os.Readlink(path)
			tree[name] = "-> " + target
		default:
			var data []byte
			if data, err = os.ReadFile(path); len(data) > 40 {
				data = fmt.Appendf(nil, "%d bytes, %x", len(data), xxh3.Hash(data))
			}
			tree[name] = string(data)
		}
		return err
	}))
	return tree
}

func noise(seed, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return string(data)
}
