package manifest

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/zeebo/xxh3"
)

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// plainChunks is the definition: one pass, one byte at a time.
func plainChunks(data []byte) (chunks []Chunk) {
	for len(data) > 0 {
		size, rolling := min(len(data), MaxChunk), uint64(0)
		for i := MinChunk; i < size; i++ {
			if rolling = rolling<<1 + gear[data[i]]; rolling&cutMask == 0 {
				size = i + 1
			}
		}
		chunks, data = append(chunks, Chunk{xxh3.Hash128(data[:size]), uint32(size)}), data[size:]
	}
	return chunks
}

func TestChunksAreTheSameHoweverTheyAreFound(t *testing.T) {
	base := noise(1, 70<<20)
	before := plainChunks(base)
	for name, data := range map[string][]byte{
		"unchanged": base,
		"insertions": slices.Concat(base[:1000], []byte("new"), base[1000:33<<20], noise(2, 99999),
			base[33<<20:]),
		"appended":               slices.Concat(base, []byte("tail")),
		"one byte past a seam":   base[:32<<20+1],
		"zeros across the seams": slices.Concat(base[:12345], make([]byte, 66<<20), base[:3<<20]),
		"small":                  base[:MinChunk],
		"empty":                  nil,
	} {
		want := plainChunks(data)
		for _, past := range []history{nil, newHistory(before)} {
			got, err := (&splitter{file: bytes.NewReader(data), size: int64(len(data)),
				history: past}).split(t.Context())
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%s, with %d chunks of history: %d chunks, %v; want the %d of a plain pass", name, len(past),
					len(got), err, len(want))
			}
		}
	}
}

func scan(t *testing.T, dir string, previous Manifest) (Manifest, int) {
	t.Helper()
	m, err := Walk(t.Context(), dir, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	read, err := m.Hash(t.Context(), dir, previous, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m, read
}

func TestOnlyChangedFilesAreRead(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "a")
	write := func(text string) {
		old := time.Unix(1e9, 0)
		if err := errors.Join(os.WriteFile(file, []byte(text), 0o644), os.Chtimes(file, old, old)); err != nil {
			t.Fatal(err)
		}
	}
	write("one")
	first, _ := scan(t, dir, nil)
	for !first[0].Settled {
		first, _ = scan(t, dir, first)
	}
	if _, read := scan(t, dir, first); read != 0 {
		t.Errorf("read %d files of an unchanged folder", read)
	}
	write("two") // the same size and modification time, as from a reproducible build
	if second, _ := scan(t, dir, first); second.Digest() == first.Digest() {
		t.Error("a rewritten file went unnoticed")
	}
}

func TestAFreshStampIsNotTrusted(t *testing.T) {
	now := time.Unix(1000, 5)
	for stamp, want := range map[time.Time]bool{
		now.Add(-time.Millisecond): false,
		now.Add(time.Hour):         false,
		now.Add(-time.Second):      true,
		time.Unix(999, 0):          false, // a filesystem that counts whole seconds
		time.Unix(990, 0):          true,
	} {
		if got := (Stamp{Changed: stamp.UnixNano()}).settledAt(now); got != want {
			t.Errorf("a stamp %s old: settled = %v", now.Sub(stamp), got)
		}
	}
}

// stored is what the files in testdata hold. Every later release must read them, and cut the same chunks.
func stored() Manifest {
	chunks := plainChunks(noise(3, 200<<10))
	return Manifest{
		{Path: "bin", Kind: Folder},
		{Path: "bin/game\xff", Kind: File, Size: 200 << 10, Sum: SumOf(chunks), Chunks: chunks, Stamp: Stamp{1, 2, 3},
			Program: true, Hashed: true, Settled: true},
		{Path: "link", Kind: Link, Target: "bin"},
	}
}

func TestEveryVersionStillOpens(t *testing.T) {
	for _, file := range []string{"testdata/version1", "testdata/version2"} {
		got, err := Load(file)
		if diff := cmp.Diff(stored(), got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", file, err, diff)
		}
	}
}

func TestADamagedManifestIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "manifest")
	if err := stored().Save(path); err != nil {
		t.Fatal(err)
	}
	whole, _ := os.ReadFile(path)
	flipped := bytes.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	for content, want := range map[string]error{
		string(whole): nil, "": ErrDamaged, string(whole[:len(whole)-1]): ErrDamaged, string(flipped): ErrDamaged,
		"deckhand manifest 3\nwhatever that will hold": ErrNewer,
	} {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); !errors.Is(err, want) {
			t.Errorf("%d bytes: %v, want %v", len(content), err, want)
		}
	}
}

func TestAManifestIsStoredWhole(t *testing.T) {
	path, small := filepath.Join(t.TempDir(), "manifest"), Chunk{Hash{Hi: 1, Lo: 2}, 7}
	want := append(stored(),
		Entry{Path: "small", Kind: File, Size: 7, Sum: small.Sum, Chunks: []Chunk{small}, Perm: 0o640, Hashed: true},
		Entry{Path: "unread", Kind: File, Size: 1 << 40, Stamp: Stamp{-1, -1 << 62, 1 << 63}})
	if err := want.Save(path); err != nil {
		t.Fatal(err)
	}
	got, err := Load(path)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	records := want.appendRecords(nil)
	for length := range len(records) {
		if _, err := decodeRecords(records[:length]); !errors.Is(err, ErrDamaged) {
			t.Fatalf("%d of %d bytes: %v", length, len(records), err)
		}
	}
}

func TestALinkThatGoesAsItIsListedHidesNothingElse(t *testing.T) {
	root := t.TempDir()
	lock := filepath.Join(root, "lock")
	if err := errors.Join(os.Symlink("nowhere", lock), os.WriteFile(filepath.Join(root, "save"), nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	listed, err := Walk(t.Context(), root, "", func(string, bool) bool {
		_ = os.Remove(lock)
		return false
	})
	if err != nil || len(listed) != 1 || listed[0].Path != "save" {
		t.Errorf("%v, %v", listed, err)
	}
}
