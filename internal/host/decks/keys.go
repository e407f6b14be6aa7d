package decks

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"deckhand/internal/durable"
	"deckhand/internal/fault"
	"deckhand/internal/host/disk"
	"deckhand/internal/host/store"
)

// OwnKey is the Identity of the key that deckhand generates, the only one that it ever takes off a Deck.
const OwnKey = "keys/deckhand_rsa"

// KeyPath returns the file of an Identity.
// A relative one lies in the state folder, so that the folder can be moved whole.
func KeyPath(identity string) (string, error) {
	if filepath.IsAbs(identity) {
		return identity, nil
	}
	return store.Path(identity)
}

// UserKeyPath turns a path as the user typed it into an Identity.
func UserKeyPath(path string) (string, error) {
	return filepath.Abs(disk.Resolve(".", filepath.ToSlash(path)))
}

// CreateOwnKey stores our private key, unless a pairing running beside this one has just stored its own.
func CreateOwnKey(key []byte) error {
	path, err := KeyPath(OwnKey)
	if err != nil {
		return err
	}
	return file.Update(func(*pairings) error { // for its lock
		if disk.IsFile(path) {
			return nil
		}
		return durable.WriteFile(path, key, 0o600)
	})
}

// KeepKey copies another tool's key, so that the pairing outlives that tool, and returns the copy's Identity.
func KeepKey(path string) (string, error) {
	key, err := os.ReadFile(path)
	if err != nil {
		return "", fault.New(fault.BadState, "cannot take over a key: %w", err).
			Fix("Make the file readable, or move it away.")
	}
	sum := sha256.Sum256(key)
	identity := fmt.Sprintf("keys/%s-%x", filepath.Base(path), sum[:4])
	kept, err := KeyPath(identity)
	if err != nil {
		return "", err
	}
	return identity, durable.WriteFile(kept, key, 0o600)
}

// OtherToolsKeys lists where glitchless-deck, Deck Delivery and Valve's client keep their keys.
func OtherToolsKeys() []string {
	valve := disk.InHome(".config", "steamos-devkit", otherToolsKey)
	switch runtime.GOOS {
	case "windows":
		valve = filepath.Join(os.Getenv("LOCALAPPDATA"), "steamos-devkit", "steamos-devkit", otherToolsKey)
	case "darwin":
		valve = disk.InHome("Library", "Application Support", "steamos-devkit", otherToolsKey)
	}
	var paths []string
	keys := []string{store.GlitchlessDeck.Path(otherToolsKey), store.DeckDelivery.Path(otherToolsKey), valve}
	for _, key := range keys {
		if path, err := filepath.Abs(key); err == nil && key != "" {
			paths = append(paths, path)
		}
	}
	return paths
}
