package sshconn

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/discovery"
)

// Refused reports whether a machine answered a connection by saying that nothing listens on the port.
func Refused(err error) bool { return errors.Is(err, errRefused) }

func describe(deck decks.Deck) string {
	if deck.Name == "" || strings.HasSuffix(deck.Name, deck.Address) {
		return deck.SSHAddress()
	}
	return fmt.Sprintf("%s (%s)", deck.Name, deck.SSHAddress())
}

func unreachable(goos string, deck decks.Deck, err error) error {
	failure := func(reason string) *fault.Error {
		return fault.New(fault.Unreachable, "cannot reach %s: %s", describe(deck), reason)
	}
	wake := "Wake the Deck and check that it is on this network." + discovery.PrivacyAdvice(goos, err)
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return failure("no machine has that name").Fix("Check the spelling. %s", wake)
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return failure("it does not answer, and is probably asleep").Fix("%s", wake)
	}
	if Refused(err) {
		return failure("nothing listens for ssh there").
			Fix("Check that the Deck is on and runs sshd; on SteamOS, `deckhand pair` switches sshd on.")
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return failure(network.Err.Error()).Fix("%s", wake)
	}
	return failure(err.Error()).Fix("Check that this is the port of an ssh server, and try again.")
}

func hostKeyChanged(deck decks.Deck, shown ssh.PublicKey) error {
	action := fmt.Sprintf("run `%s`", deck.PairCommand())
	if deck.FromEnvironment {
		action = "update DECKHAND_SSH_HOST_KEY"
	}
	return fault.New(fault.HostKeyChanged, "%s shows the host key %s, which is not the pinned one",
		describe(deck), ssh.FingerprintSHA256(shown)).
		Fix("If the Deck was re-imaged, %s. If not, another machine has its address: wake the Deck and try again.",
			action)
}

func loginRefused(deck decks.Deck, keys *keyring, err error) error {
	refusal := fault.New(fault.LoginRefused, "%s does not let %s log in with %s", describe(deck), deck.Login, keys)
	switch {
	case strings.Contains(err.Error(), "Too many authentication failures"):
		return refusal.Fix("It stopped before every key was tried. " +
			"Name the right one: `deckhand pair --ssh USER@HOST --identity FILE`.")
	case deck.DevkitPort != 0:
		return refusal.Fix("Pair again: `%s`.", deck.PairCommand())
	default:
		return refusal.Fix("%s", cmp.Or(keys.lockedRemedy,
			"Check the user name, and add the public key "+
				"to that user's ~/.ssh/authorized_keys there (ssh-copy-id does)."))
	}
}
