package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/devkit"
)

func (f *facts) link() Finding {
	trip := f.RoundTrip.Round(100 * time.Microsecond)
	if f.RoundTrip < 500*time.Millisecond {
		return found("link", OK, "The Deck answers, in %v", trip)
	}
	return found("link", Warning, "The Deck answers slowly").
		because(fmt.Sprint("a round trip took ", trip), "Wi-Fi power saving: "+f.WiFiPowerSave).
		fix("If that is so each time, move nearer the router or use a cable. " + noPowerSaving)
}

func (f *facts) clock() Finding {
	skew := f.Skew.Abs()
	if skew < 5*time.Minute {
		return Finding{}
	}
	return found("clock", Warning, "The Deck's clock and this computer's differ by %v", skew.Round(time.Second)).
		because("the Deck says " + f.Now.Format(time.RFC3339)).
		fix("Set whichever is wrong. Steam cannot sign in or download with a clock that is far out.")
}

func (f *facts) agent() Finding {
	if strings.HasPrefix(f.AgentUnit, "deckhand-") {
		return found("agent", OK, "The agent runs as a service of its own").because(f.AgentUnit)
	}
	return found("agent", Note, "The agent does not run as a service of its own").
		because("it was not started by the user's systemd").
		fix("Nothing, unless this machine ends a login's processes at logout: held input and our pad then end with each command.")
}

func unpaired() []Finding {
	return inArea(AreaLink, found("link", Problem, "No Deck is paired").
		because("this computer has no pairing, and DECKHAND_SSH is not set").
		fix("Run `deckhand pair`, or `deckhand virtual` to try deckhand without a Deck. `--deck local` checks this computer."),
		compareNetworks(ownNetworks(), ""))
}

// unreached finds out from this side what it can about a Deck that gave no facts.
func unreached(ctx context.Context, deck decks.Deck, failure *fault.Error) []Finding {
	summary := map[fault.Code]string{
		fault.Unreachable:    "The Deck cannot be reached",
		fault.HostKeyChanged: "A machine answers, but is not the Deck that was paired",
		fault.LoginRefused:   "The Deck answers, but does not let us in",
		fault.NoAgent:        "We can log in, but the agent does not start",
		fault.DiskFull:       "We can log in, but there is no room for the agent",
	}[failure.Code]
	summary = cmp.Or(summary, "The Deck could not be examined")
	findings := []Finding{found("link", Problem, "%s", summary).from(failure)}
	switch failure.Code {
	case fault.Unreachable:
		findings = append(findings, devkitService(ctx, deck), network(deck))
	case fault.NoAgent, fault.DiskFull:
		findings = append(findings, found("shell", Note, "A shell needs no agent").because("the login itself worked").
			fix("Look with `deckhand shell`. Shader caches, in ~/.steam/steam/steamapps/shadercache, are safe to delete for room."))
	}
	return inArea(AreaLink, append(findings, key(deck))...)
}

// devkitService tells a Deck whose sshd is off from one that is asleep.
func devkitService(ctx context.Context, deck decks.Deck) Finding {
	if deck.DevkitPort == 0 {
		return Finding{}
	}
	service := devkit.Service{Address: deck.Address, Port: deck.DevkitPort}
	if _, err := service.Properties(ctx); err != nil {
		return found("devkit_service", Note, "Its devkit service does not answer either").because(err.Error()).
			fix("It is probably asleep, off or on another network. If it has a new address, `deckhand pair` finds it.")
	}
	return found("devkit_service", Warning, "The Deck is awake, so it is ssh alone that does not answer").
		because("the devkit service answers at " + service.String()).
		fix("Run `" + deck.PairCommand() + "`, which switches sshd on again.")
}

// network compares addresses, and sends nothing.
func network(deck decks.Deck) Finding {
	if decks.Loopback(deck.Address) {
		return found("network", Note, "The Deck's address is this computer's own").because(deck.SSHAddress()).
			fix("If it is a virtual Deck or a tunnel, start that again.")
	}
	return compareNetworks(ownNetworks(), deck.Address)
}

func ownNetworks() (own []netip.Prefix) {
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().IsGlobalUnicast() {
			own = append(own, prefix)
		}
	}
	return own
}

func compareNetworks(own []netip.Prefix, address string) Finding {
	ip, err := netip.ParseAddr(address)
	switch {
	case len(own) == 0:
		return found("network", Warning, "This computer is on no network").
			because("no interface has an address").
			fix("Connect it to the Deck's network.")
	case err != nil:
		return Finding{}
	case slices.ContainsFunc(own, func(prefix netip.Prefix) bool { return prefix.Contains(ip) }):
		return found("network", OK, "This computer is on the network where the Deck last was")
	}
	return found("network", Warning, "This computer is not on the network where the Deck last was").
		because("the Deck was at "+address, fmt.Sprint("this computer is at ", own)).
		fix("Join the same network as the Deck, and no guest network or VPN that keeps devices apart.")
}

func key(deck decks.Deck) Finding {
	if deck.Identity == "" {
		return Finding{}
	}
	path, err := decks.KeyPath(deck.Identity)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return found("key", Problem, "The key that was paired is gone").
			because(err.Error()).
			fix("Run `" + deck.PairCommand() + "`.")
	}
	return found("key", OK, "The key that was paired is in place")
}
