package sshconn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/disk"
)

var defaultKeyFiles = []string{"id_ed25519", "id_ecdsa", "id_rsa"}

// keyring holds the keys to offer, in order.
type keyring struct {
	keys         []key
	lockedRemedy string // how to unlock a key that had to be left out

	agentKeys []ssh.Signer
	hangUp    func() // set once ssh-agent has been asked
}

type key struct {
	signer   ssh.Signer
	identity string // as decks.Deck.Identity
	source   string // for messages
}

// loadKeys returns at least one key, or says why there is none.
func loadKeys(ctx context.Context, deck decks.Deck) (*keyring, error) {
	ring := &keyring{}
	var err error
	switch {
	case deck.Key != nil:
		err = ring.addText(ctx, deck.Key, key{source: "DECKHAND_SSH_KEY"}, nil)
	case deck.Identity != "":
		err = ring.addFile(ctx, deck.Identity)
		if err != nil && deck.DevkitPort != 0 {
			err = fault.From(err).Fix("Restore the key, or delete what is left of it and run `%s`.", deck.PairCommand())
		}
	default:
		err = ring.addDefaults(ctx)
	}
	if err != nil {
		ring.close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return ring, nil
}

func (r *keyring) addDefaults(ctx context.Context) error {
	for _, signer := range r.askAgent(ctx) {
		r.add(key{signer: signer, source: "the keys of ssh-agent"})
	}
	for _, name := range defaultKeyFiles {
		_ = r.addFile(ctx, disk.InHome(".ssh", name)) // few users have them all
	}
	if len(r.keys) == 0 {
		return fault.New(fault.LoginRefused, "there is no usable key in ssh-agent or ~/.ssh").
			Fix("%s", cmp.Or(r.lockedRemedy,
				"Add one with ssh-add, or name one with `pair --identity FILE` or DECKHAND_SSH_KEY."))
	}
	return nil
}

func (r *keyring) addFile(ctx context.Context, identity string) error {
	path, err := decks.KeyPath(identity)
	if err != nil {
		return err
	}
	text, err := disk.ReadText(path)
	if err != nil {
		return fault.New(fault.LoginRefused, "cannot read the ssh key: %w", err).
			Fix("Check the path of the private key.")
	}
	public, _ := os.ReadFile(path + ".pub")
	return r.addText(ctx, text, key{identity: identity, source: path}, public)
}

// addText turns to ssh-agent for a key that we cannot use ourselves: one with a
// passphrase, one on a security key, or one given by its public half.
func (r *keyring) addText(ctx context.Context, text []byte, k key, publicText []byte) error {
	var err error
	if k.signer, err = ssh.ParsePrivateKey(text); err == nil {
		r.add(k)
		return nil
	}
	locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
	public, _, _, _, _ := ssh.ParseAuthorizedKey(slices.Concat(text, []byte("\n"), publicText))
	if isLocked && locked.PublicKey != nil {
		public = locked.PublicKey
	}
	if public != nil {
		for _, signer := range r.askAgent(ctx) {
			if sameKey(signer.PublicKey(), public) {
				k.signer = signer
				r.add(k)
				return nil
			}
		}
	}
	if !isLocked {
		return fault.New(fault.LoginRefused, "%s is not a private key that deckhand can read: %w", k.source, err).
			Fix("Give the private key in OpenSSH or PEM format, or load it into ssh-agent.")
	}
	r.lockedRemedy = fmt.Sprintf("Unlock the key with `ssh-add \"%s\"`, or use one without a passphrase.",
		cmp.Or(k.identity, "FILE"))
	return fault.New(fault.LoginRefused, "%s has a passphrase and is not in ssh-agent", k.source).
		Fix("%s", r.lockedRemedy)
}

// add skips a repeat, which would use up one of the few tries that sshd allows.
func (r *keyring) add(k key) {
	same := func(old key) bool { return sameKey(old.signer.PublicKey(), k.signer.PublicKey()) }
	if !slices.ContainsFunc(r.keys, same) {
		r.keys = append(r.keys, k)
	}
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

// askAgent returns no keys when no agent runs. Its signers work until the keyring is closed.
func (r *keyring) askAgent(ctx context.Context) []ssh.Signer {
	if r.hangUp != nil {
		return r.agentKeys
	}
	ctx, r.hangUp = context.WithTimeout(ctx, 2*loginTimeout)
	silent := time.AfterFunc(answerTimeout, r.hangUp)
	defer silent.Stop()
	if conn, err := dialAgent(ctx); err == nil {
		context.AfterFunc(ctx, func() { conn.Close() })
		r.agentKeys, _ = agent.NewClient(conn).Signers()
	}
	return r.agentKeys
}

func (r *keyring) close() {
	if r.hangUp != nil {
		r.hangUp()
	}
}

func (r *keyring) String() string {
	var sources []string
	for _, k := range r.keys {
		sources = append(sources, k.source)
	}
	return strings.Join(slices.Compact(sources), " or ")
}
