package decks

import (
	"os"
	"regexp"
	"strings"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/fault"
)

const hostKeyRemedy = "Set DECKHAND_SSH_HOST_KEY to the Deck's /etc/ssh/ssh_host_ed25519_key.pub, " +
	"its SHA256 fingerprint, or the output of ssh-keyscan."

func environmentTarget() string { return strings.TrimSpace(os.Getenv("DECKHAND_SSH")) }

func fromEnvironment(target string) (Deck, error) {
	deck, err := ParseSSH(target)
	if err != nil {
		return Deck{}, fault.New(fault.Usage, "DECKHAND_SSH: %w", err).Fix("%s", fault.From(err).Remedy)
	}
	deck.Name = deck.Login + "@" + deck.Address
	deck.FromEnvironment = true

	if deck.HostKeys, err = EnvironmentHostKeys(deck.SSHAddress()); err != nil {
		return Deck{}, err
	}
	if len(deck.HostKeys) == 0 {
		return Deck{}, fault.New(fault.Usage, "DECKHAND_SSH is set without DECKHAND_SSH_HOST_KEY").Fix(hostKeyRemedy)
	}

	switch key := strings.TrimSpace(os.Getenv("DECKHAND_SSH_KEY")); {
	case strings.Contains(key, "-----BEGIN"):
		deck.Key = []byte(restoreLines(key))
	case key != "":
		if deck.Identity, err = UserKeyPath(key); err == nil {
			_, err = os.Stat(deck.Identity)
		}
		if err != nil { // not shown: it would quote the value, which may be a mangled secret
			return Deck{}, fault.New(fault.Usage, "DECKHAND_SSH_KEY is neither a private key nor the path of a file").
				Fix("Set it to the whole key, from its BEGIN line to its END line, or to the key's path.")
		}
	}
	return deck, nil
}

// EnvironmentHostKeys returns the pins that DECKHAND_SSH_HOST_KEY gives for HOST:PORT, none if it is unset.
func EnvironmentHostKeys(address string) ([]string, error) {
	text := restoreLines(os.Getenv("DECKHAND_SSH_HOST_KEY"))
	if text == "" {
		return nil, nil
	}
	if pins, _ := KnownHostKeys(text, address); len(pins) > 0 {
		return pins, nil
	}
	// The keys may have been scanned under another of the Deck's names, or have none.
	pins := regexp.MustCompile(`SHA256:[A-Za-z0-9+/]{43}`).FindAllString(text, -1)
	for line := range strings.Lines(text) {
		if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)); err == nil {
			pins = append(pins, Pin(key))
		}
	}
	if len(pins) == 0 {
		return nil, fault.New(fault.Usage, "DECKHAND_SSH_HOST_KEY holds no public key or fingerprint").
			Fix(hostKeyRemedy)
	}
	return pins, nil
}

// restoreLines undoes what CI secret stores do to text: quotes, CRLF, a literal \n, indents, a lost final newline.
func restoreLines(secret string) string {
	secret = strings.NewReplacer(`\r`, "", `\n`, "\n").Replace(strings.Trim(secret, "\ufeff\"' \t\r\n"))
	var text strings.Builder
	for line := range strings.Lines(secret) {
		text.WriteString(strings.TrimSpace(line) + "\n")
	}
	return text.String()
}
