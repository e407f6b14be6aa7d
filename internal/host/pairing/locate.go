package pairing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/devkit"
	"deckhand/internal/host/discovery"
	"deckhand/internal/host/sshconn"
	"deckhand/internal/progress"
)

const (
	lookupTimeout = 3 * time.Second
	probeTimeout  = time.Second

	findRemedy = "Wake the Deck, put it on this network and switch on Settings > System > Enable Developer Mode. " +
		"Or give its address, from Settings > Internet: `deckhand pair ADDRESS`."
)

// Candidates is in the chain of a fault.SeveralDecks from Pair: the Decks that answered.
type Candidates []discovery.Deck

func (c Candidates) Error() string {
	var each []string
	for _, deck := range c {
		each = append(each, fmt.Sprintf("%s (%s)", deck.Name, deck.Address))
	}
	return strings.Join(each, ", ")
}

// Target is the Request.Target that pairs with candidate i.
func (c Candidates) Target(i int) string {
	return net.JoinHostPort(c[i].Address, strconv.Itoa(c[i].Port))
}

// locate turns what the user typed into the addresses of one Deck.
func locate(ctx context.Context, target string, paired []decks.Deck, report progress.Func) (discovery.Deck, error) {
	if target == "" {
		return theOnlyDeck(ctx, report)
	}
	// The name of a paired Deck that mDNS cannot find stands for its address.
	known := slices.IndexFunc(paired, func(d decks.Deck) bool {
		return strings.EqualFold(d.Name, target) && d.DevkitPort != 0
	})
	host, port, isAddress := decks.SplitAddress(target)
	if known >= 0 && !isIP(target) {
		host, port, isAddress = paired[known].Address, paired[known].DevkitPort, true
	}
	if !isAddress && strings.ContainsAny(target, ":/@") {
		return discovery.Deck{}, fault.New(fault.Usage, "%q is neither a Deck's name nor HOST[:PORT]", target).
			Fix("Give an address such as 192.168.1.42, or for an ssh login `--ssh USER@HOST[:PORT]`.")
	}

	if !decks.Loopback(host) && !isIP(target) && !strings.Contains(target, ":") {
		report.Stepf("Looking for %s", target)
		if found, ok := browseFor(ctx, func(d discovery.Deck) bool { return d.Called(target) }); ok {
			return found, nil
		}
	}
	lookup, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupHost(lookup, host)
	if err != nil {
		return discovery.Deck{}, cmp.Or[error](ctx.Err(), fault.New(fault.NoDeck, "no Deck called %q answered", target).
			Fix(findRemedy))
	}
	found := discovery.Deck{Addresses: addresses, Port: cmp.Or(port, decks.DefaultDevkitPort)}
	if !isIP(host) {
		found.Name, found.Host = host, host
	}
	return found, nil
}

func isIP(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func theOnlyDeck(ctx context.Context, report progress.Func) (discovery.Deck, error) {
	report.Stepf("Looking for a Deck in Developer Mode")
	found, err := discovery.Browse(ctx)
	switch {
	case err != nil:
		return discovery.Deck{}, err
	case len(found) == 0:
		return discovery.Deck{}, fault.New(fault.NoDeck, "no Deck answered").Fix(findRemedy)
	case len(found) > 1:
		return discovery.Deck{}, fault.New(fault.SeveralDecks, "%d Decks answered: %w", len(found), Candidates(found)).
			Fix("Say which: `deckhand pair NAME` or `deckhand pair ADDRESS`.")
	}
	return found[0], nil
}

// browseFor finds one Deck by mDNS. It gives no error, as its callers can do without mDNS.
func browseFor(ctx context.Context, wanted func(discovery.Deck) bool) (discovery.Deck, bool) {
	found, _ := discovery.BrowseUntil(ctx, wanted)
	if i := slices.IndexFunc(found, wanted); i >= 0 {
		return found[i], true
	}
	return discovery.Deck{}, false
}

// contact asks the devkit service at each of the Deck's addresses until one answers.
func contact(ctx context.Context, found discovery.Deck) (decks.Deck, error) {
	var failure error
	for _, address := range found.Addresses {
		service := devkit.Service{Address: address, Port: found.Port}
		properties, err := service.Properties(ctx)
		if err == nil {
			return decks.Deck{
				Name: cmp.Or(found.Name, properties.Name), Host: found.Host, Address: address, DevkitPort: found.Port,
				Login: properties.Login, SSHPort: properties.SSHPort, Temporary: properties.Temporary,
			}, nil
		}
		if !fault.Is(failure, fault.NoDevkitService) {
			failure = explainNoAnswer(ctx, service, err)
		}
	}
	return decks.Deck{}, cmp.Or(ctx.Err(), failure)
}

// explainNoAnswer tells a machine without the service from no machine at all.
func explainNoAnswer(ctx context.Context, service devkit.Service, err error) error {
	network, ok := errors.AsType[*net.OpError](err)
	if ok && network.Op == "dial" && !sshconn.Refused(err) && !answersOnSSHPort(ctx, service.Address) {
		return fault.New(fault.Unreachable, "nothing answers at %s: %w", service.Address, network.Err).
			Fix("Wake the Deck, and check its address under Settings > Internet.%s",
				discovery.PrivacyAdvice(runtime.GOOS, err))
	}
	if ok {
		err = network.Err
	}
	return fault.New(fault.NoDevkitService, "a machine is at %s, but no devkit service answers on port %d: %w",
		service.Address, service.Port, err).
		Fix("On a Deck, switch on Settings > System > Enable Developer Mode, "+
			"and answer any pairing request that it shows. "+
			"Any other Linux machine pairs with `deckhand pair --ssh USER@%s`.", service.Address)
}

// answersOnSSHPort finds a machine whose firewall hides the devkit port.
func answersOnSSHPort(ctx context.Context, address string) bool {
	if decks.Loopback(address) {
		return true
	}
	dialer := net.Dialer{Timeout: probeTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address, strconv.Itoa(decks.DefaultSSHPort)))
	if err == nil {
		conn.Close()
	}
	return err == nil || sshconn.Refused(err)
}
