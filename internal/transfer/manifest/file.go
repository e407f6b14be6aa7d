package manifest

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"

	"github.com/zeebo/xxh3"

	"deckhand/internal/durable"
)

// A stored manifest is this line, the entries, and a hash of both.
const (
	header  = "deckhand manifest %d\n"
	version = 2
)

// Why a stored manifest cannot be used.
var (
	ErrDamaged = errors.New("the manifest is damaged")
	ErrNewer   = errors.New("the manifest was written by a newer deckhand")
)

// Save stores the manifest durably.
func (m Manifest) Save(path string) error {
	data := m.appendRecords(fmt.Appendf(nil, header, version))
	return durable.WriteFile(path, appendHash(data, xxh3.Hash128(data)), 0o644)
}

// Load reads a stored manifest.
func Load(path string) (Manifest, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	body := data[:max(0, len(data)-16)]
	reader := bytes.NewBuffer(body)
	var stored int
	_, err = fmt.Fscanf(reader, header, &stored)
	switch {
	case stored > version:
		return nil, ErrNewer
	case err != nil || !bytes.Equal(data[len(body):], appendHash(nil, xxh3.Hash128(body))):
		return nil, ErrDamaged
	case stored == 1:
		return decodeVersion1(gob.NewDecoder(reader))
	}
	return decodeRecords(reader.Bytes())
}

// decodeVersion1 reads a count, and then batches of entries.
func decodeVersion1(decoder *gob.Decoder) (Manifest, error) {
	var count int
	err := decoder.Decode(&count)
	m := make(Manifest, 0, count)
	for err == nil && len(m) < count {
		var batch Manifest
		err = decoder.Decode(&batch)
		m = append(m, batch...)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}
