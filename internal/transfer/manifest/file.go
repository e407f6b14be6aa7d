package manifest

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"deckhand/internal/durable"
)

// A stored manifest is this line, the entries, and a hash of both.
const (
	header  = "deckhand manifest %d\n"
	version = 1
)

// Why a stored manifest cannot be used.
var (
	ErrDamaged = errors.New("the manifest is damaged")
	ErrNewer   = errors.New("the manifest was written by a newer deckhand")
)

// Save stores the manifest durably.
func (m Manifest) Save(path string) error {
	var data bytes.Buffer
	fmt.Fprintf(&data, header, version)
	encoder := gob.NewEncoder(&data)
	err := encoder.Encode(len(m))
	for batch := range slices.Chunk(m, 1024) { // batches bound the memory that gob needs
		err = errors.Join(err, encoder.Encode(batch))
	}
	if err != nil {
		return err
	}
	return durable.WriteFile(path, appendHash(data.Bytes(), xxh3.Hash128(data.Bytes())), 0o644)
}

// Load reads a stored manifest.
func Load(path string) (Manifest, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	body := data[:max(0, len(data)-16)]
	reader := bytes.NewReader(body)
	var stored int
	_, err = fmt.Fscanf(reader, header, &stored)
	switch {
	case stored > version:
		return nil, ErrNewer
	case err != nil || !bytes.Equal(data[len(body):], appendHash(nil, xxh3.Hash128(body))):
		return nil, ErrDamaged
	}
	decoder := gob.NewDecoder(reader)
	var count int
	err = decoder.Decode(&count)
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
