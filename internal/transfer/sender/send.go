package sender

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/wire"
)

// Send is the sender's half of the conversation that package wire describes.
// It may return before the last bytes have left.
func (b *Build) Send(ctx context.Context, link io.ReadWriter) error {
	out := wire.NewCompressor(link, &b.blocks)
	defer out.Close()
	encoder, decoder := gob.NewEncoder(out), gob.NewDecoder(link)
	// exchange flushes what was just encoded, unless that failed, and reads the reply.
	exchange := func(encodeErr error, into any) error {
		if err := errors.Join(encodeErr, out.Flush()); err != nil {
			return err
		}
		return decoder.Decode(into)
	}

	if b.Read > 0 { // something will probably travel
		go out.WarmUp()
	}
	var held wire.Holding
	opening := wire.Opening{Digest: b.Manifest.Digest(), Exclude: b.Exclude, Revision: b.Revision}
	if err := exchange(encoder.Encode(opening), &held); err != nil || held.Same {
		return err
	}
	var lacking []int
	if err := exchange(wire.WriteListing(encoder, b.Manifest, held), &lacking); err != nil {
		return err
	}
	var wanted []wire.Run
	if err := exchange(b.listChunks(encoder, lacking), &wanted); err != nil {
		return err
	}
	if err := b.sendChunks(ctx, out, wanted); err != nil {
		return err
	}
	if err := b.unchanged(ctx); err != nil {
		return err
	}
	var wrong []wire.Run
	if err := exchange(encoder.Encode(true), &wrong); err != nil || len(wrong) == 0 {
		return err
	}
	return b.sendChunks(ctx, out, wrong)
}

func (b *Build) listChunks(to *gob.Encoder, entries []int) error {
	if len(entries) == 0 {
		return nil
	}
	chunks := make([][]manifest.Chunk, len(entries))
	for i, entry := range entries {
		chunks[i] = b.Manifest[entry].Chunks
	}
	return to.Encode(chunks)
}

func (b *Build) sendChunks(ctx context.Context, out *wire.Compressor, runs []wire.Run) error {
	buffer := make([]byte, manifest.MaxChunk)
	for len(runs) > 0 {
		n := 1
		for n < len(runs) && runs[n].Entry == runs[0].Entry {
			n++
		}
		if err := b.sendRuns(ctx, out, runs[:n], buffer); err != nil {
			return err
		}
		runs = runs[n:]
	}
	return out.Flush()
}

// sendRuns writes some chunks of one file, which must still be what the scan saw.
func (b *Build) sendRuns(ctx context.Context, out io.Writer, runs []wire.Run, buffer []byte) error {
	entry := &b.Manifest[runs[0].Entry]
	file, err := os.Open(filepath.Join(b.Folder, entry.Path))
	if errors.Is(err, fs.ErrNotExist) {
		return changed(entry.Path)
	} else if err != nil {
		return unreadable(err)
	}
	defer file.Close()
	next, offset := 0, int64(0)
	for _, run := range runs {
		for ; next < run.First+run.Count; next, offset = next+1, offset+int64(entry.Chunks[next].Size) {
			if next < run.First {
				continue
			}
			data := buffer[:entry.Chunks[next].Size]
			if _, err := file.ReadAt(data, offset); err != nil && !errors.Is(err, io.EOF) {
				return unreadable(err)
			}
			if xxh3.Hash128(data) != entry.Chunks[next].Sum {
				return changed(entry.Path)
			}
			if _, err := out.Write(data); err != nil || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			}
		}
	}
	return nil
}
