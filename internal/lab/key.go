package lab

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"os"
	"testing"

	"golang.org/x/crypto/ssh"
)

// NewKey writes a new private ed25519 key in OpenSSH's format and returns its public half.
func NewKey(tb testing.TB, path string) ssh.PublicKey {
	tb.Helper()
	_, key, err := ed25519.GenerateKey(rand.Reader)
	Must(tb, err)
	return writeKey(tb, path, key)
}

func writeKey(tb testing.TB, path string, key crypto.Signer) ssh.PublicKey {
	block, err := ssh.MarshalPrivateKey(key, "")
	Must(tb, err)
	Must(tb, os.WriteFile(path, pem.EncodeToMemory(block), 0o600))
	public, err := ssh.NewPublicKey(key.Public())
	Must(tb, err)
	return public
}
