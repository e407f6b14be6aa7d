package pairing

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/sshconn"
	"deckhand/internal/progress"
)

const revokeTimeout = 30 * time.Second

// revokeScript drops the lines that hold $key. It swaps in a finished copy, so
// a cut or a full disk cannot cost the user a login, and it keeps a symlink and the mode.
const revokeScript = `
set -e
export LC_ALL=C
file=$(readlink -f "$HOME/.ssh/authorized_keys")
grep -qF "$key" "$file" || { echo "the key is not in $file" >&2; exit 1; }
copy=$(mktemp "$file.XXXXXX")
trap 'rm -f "$copy"' EXIT
grep -avF "$key" "$file" >"$copy" || [ $? = 1 ]
chmod "$(stat -c %a "$file")" "$copy"
sync "$copy"
mv -f "$copy" "$file"
`

// UnpairResult says what became of a pairing.
type UnpairResult struct {
	Deck       decks.Deck `json:"deck"`
	KeyRemoved bool       `json:"key_removed"`
	Left       string     `json:"left,omitempty"` // in sentences: the access that remains, and why
}

// Unpair forgets a Deck, the last one paired if name is empty, and takes our own key off it if it can be reached.
func Unpair(ctx context.Context, name string, report progress.Func) (UnpairResult, error) {
	name = strings.TrimSpace(name)
	if strings.EqualFold(name, decks.LocalName) {
		return UnpairResult{}, fault.New(fault.Usage, "this machine is not a pairing").Fix("Name a paired Deck.")
	}
	deck, err := decks.Find(name)
	if err != nil {
		return UnpairResult{}, err
	}
	result := UnpairResult{Deck: deck}
	if deck.Identity == decks.OwnKey {
		report.Stepf("Taking this computer's key off %s", deck.Name)
		result.Left = revokeOwnKey(ctx, deck, report)
		result.KeyRemoved = result.Left == ""
	} else {
		result.Left = "The key that logged in is not one that deckhand installed, " +
			"so it stays in ~/.ssh/authorized_keys on the Deck."
	}
	if !result.KeyRemoved && ctx.Err() != nil {
		return UnpairResult{}, ctx.Err()
	}
	return result, decks.Forget(deck.Name)
}

// revokeOwnKey returns what is left to do by hand, which is nothing when it succeeds.
func revokeOwnKey(ctx context.Context, deck decks.Deck, report progress.Func) (left string) {
	key, err := ownKey()
	if err != nil {
		return fmt.Sprintf("This computer's key may still be in ~/.ssh/authorized_keys on the Deck: %v.", err)
	}
	err = revoke(ctx, deck, key, report)
	switch {
	case err == nil:
		return ""
	case fault.Is(err, fault.LoginRefused):
		return "The Deck no longer accepts this computer's key, so nothing was changed there."
	default:
		pin := decks.Pin(key)
		return fmt.Sprintf("This computer's key was not taken off the Deck: %v. "+
			"To remove it, delete the line of ~/.ssh/authorized_keys there that contains %s.", err, pin[len(pin)-24:])
	}
}

func revoke(ctx context.Context, deck decks.Deck, key ssh.PublicKey, report progress.Func) error {
	ctx, cancel := context.WithTimeout(ctx, revokeTimeout)
	defer cancel()
	client, err := sshconn.Dial(ctx, deck, report)
	if err != nil {
		return err
	}
	defer client.Close()

	// The script goes to sh on stdin, as the login shell may be any. A pin is base64, which needs
	// no escaping, and the braces keep sh from running a script that arrives only in part.
	script := fmt.Sprintf("{\nkey='%s'%s}\n", decks.Pin(key), revokeScript)
	var complaint bytes.Buffer
	status, err := sshconn.Shell(ctx, client, []string{"sh"}, strings.NewReader(script), io.Discard, &complaint)
	if err == nil && status != 0 {
		err = fmt.Errorf("editing authorized_keys failed: %q", strings.TrimSpace(complaint.String()))
	}
	return err
}
