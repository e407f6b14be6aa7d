// Package store keeps the computer's state: versioned JSON files in $DECKHAND_HOME.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/durable"
	"deckhand/internal/fault"
	"deckhand/internal/host/disk"
)

// Path joins names to the state folder.
func Path(names ...string) (string, error) {
	dir := os.Getenv("DECKHAND_HOME")
	if dir == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return "", fault.New(fault.BadState, "no folder for deckhand's state: %w", err).
				Fix("Set DECKHAND_HOME to a folder that you can write.")
		}
		dir = filepath.Join(config, "deckhand")
	}
	return filepath.Abs(filepath.Join(append([]string{dir}, names...)...))
}

// File is one state file, holding a T under a format version.
type File[T any] struct {
	Name    string
	Version int
}

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Read returns the stored value, or the zero T when there is no file yet.
func (f File[T]) Read() (T, error) {
	var stored envelope[T]
	path, err := Path(f.Name)
	if err != nil {
		return stored.Data, err
	}
	err = disk.ReadJSON(path, &stored)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	case stored.Version > f.Version:
		err = fault.New(fault.BadState, "%s was written by a newer deckhand", path).Fix("Update deckhand.")
	case err != nil:
		err = fault.New(fault.BadState, "cannot read %s: %w", path, err).
			Fix("Repair the file, or move it away to start afresh.")
	}
	return stored.Data, err
}

// Update changes the stored value under a lock, so that two commands lose nothing of each other's.
func (f File[T]) Update(change func(*T) error) error {
	path, err := Path(f.Name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fault.New(fault.Busy, "cannot lock %s: %w", path, err).Fix("Let the other deckhand command finish.")
	}
	defer lock.Close()

	value, err := f.Read()
	if err != nil {
		return err
	}
	if err := change(&value); err != nil {
		return err
	}
	text, err := json.MarshalIndent(envelope[T]{f.Version, value}, "", "  ")
	if err != nil {
		return err
	}
	return durable.WriteFile(path, append(text, '\n'), 0o600)
}
