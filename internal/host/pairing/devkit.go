package pairing

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/devkit"
	"deckhand/internal/host/discovery"
	"deckhand/internal/host/sshconn"
	"deckhand/internal/pause"
	"deckhand/internal/progress"
)

const (
	pairingModeTimeout = time.Minute      // for the user to open the pairing screen
	sshdTimeout        = 20 * time.Second // for sshd, which the first pairing switches on
	retryInterval      = time.Second
)

// throughDevkit pairs as Valve's client does, but asks the Deck only if no key of this computer logs in yet.
func throughDevkit(ctx context.Context, target string, paired []decks.Deck, report progress.Func) (decks.Deck, error) {
	found, err := locate(ctx, target, paired, report)
	if err != nil {
		return decks.Deck{}, err
	}
	deck, err := contact(ctx, found)
	if err != nil {
		return deck, err
	}
	if deck.Name == "" && !decks.Loopback(deck.Address) {
		named, _ := browseFor(ctx, func(d discovery.Deck) bool {
			return d.Port == deck.DevkitPort && slices.Contains(d.Addresses, deck.Address)
		})
		deck.Name, deck.Host = named.Name, named.Host
	}
	deck.Name = cmp.Or(deck.Name, deck.Address)
	deck.Identity = decks.OwnKey

	key, err := ensureOwnKey()
	if err != nil {
		return deck, err
	}
	if accepted, err := sshconn.TryLogin(ctx, deck, spareKeys(paired)...); err == nil {
		report.Stepf("%s already accepts a key of this computer", deck.Name)
		if filepath.IsAbs(accepted.Identity) {
			accepted.Identity, err = decks.KeepKey(accepted.Identity)
		}
		return accepted, err
	}

	report.Stepf("Asking %s to pair: approve the request on its screen", deck.Name)
	if err := register(ctx, deck, key, pairingModeTimeout, report); err != nil {
		return deck, err
	}
	return awaitLogin(ctx, deck)
}

// spareKeys are the other tools' keys, and our copies of those whose tool may be gone.
func spareKeys(paired []decks.Deck) []string {
	var copies []string
	for _, deck := range paired {
		if deck.DevkitPort != 0 {
			copies = append(copies, deck.Identity)
		}
	}
	return append(copies, decks.OtherToolsKeys()...)
}

// register asks again for as long as the only obstacle is that the pairing screen is closed.
func register(ctx context.Context, deck decks.Deck, key ssh.PublicKey, wait time.Duration, report progress.Func) error {
	service := devkit.Service{Address: deck.Address, Port: deck.DevkitPort}
	deadline := time.Now().Add(wait)
	for first := true; ; first = false {
		err := service.Register(ctx, key, computerName())
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		refusal, refused := errors.AsType[*devkit.Refusal](err)
		if !refused {
			return fault.New(fault.Unreachable, "%s did not answer the pairing request: %w", deck.Name, err).
				Fix("Keep the Deck awake and pair again.")
		}
		if !refusal.NotInPairingMode() || time.Now().After(deadline) {
			return explainRefusal(deck, refusal)
		}
		if first {
			report.Stepf("On the Deck, open Settings > Developer > Pair new host, then approve the request")
		}
		if err := pause.For(ctx, retryInterval); err != nil {
			return err
		}
	}
}

func explainRefusal(deck decks.Deck, refusal *devkit.Refusal) error {
	refused := fault.New(fault.PairingRefused, "%s did not pair: %w", deck.Name, refusal)
	sshLogin := "an ssh login that you have: `deckhand pair --ssh " + deck.Login + "@" + deck.Address + "`"
	switch {
	case refusal.NotInPairingMode():
		return refused.Fix("Open Settings > Developer > Pair new host and pair again. If it was open, "+
			"the Steam build may be at fault: update Steam, or use %s.", sshLogin)
	case strings.Contains(refusal.Reason, "Steam is not running"):
		return refused.Fix("Switch the Deck to Gaming Mode and pair again.")
	default:
		return refused.Fix("Pair again, and approve the request on the Deck within 30 seconds. "+
			"Or use %s.", sshLogin)
	}
}

func awaitLogin(ctx context.Context, deck decks.Deck) (decks.Deck, error) {
	deadline := time.Now().Add(sshdTimeout)
	for {
		accepted, err := sshconn.TryLogin(ctx, deck)
		if err == nil || ctx.Err() != nil {
			return accepted, err
		}
		if !fault.Is(err, fault.Unreachable) || time.Now().After(deadline) {
			return deck, fault.New(fault.From(err).Code, "the pairing was approved, but %w", err).
				Fix("Restart the Deck and pair again. " +
					"If that fails too, check sshd and ~/.ssh/authorized_keys in Desktop Mode.")
		}
		if err := pause.For(ctx, retryInterval/4); err != nil {
			return deck, err
		}
	}
}

// computerName is how the Deck's prompt and authorized_keys name this computer.
func computerName() string {
	name := "deckhand"
	if me, err := user.Current(); err == nil {
		name = filepath.Base(me.Username) // without a Windows domain
	}
	host, _ := os.Hostname()
	return name + "@" + host
}
