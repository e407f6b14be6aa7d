package discovery

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"runtime"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/ipv4"

	"deckhand/internal/fault"
)

var group = &net.UDPAddr{IP: net.IPv4(224, 0, 0, 251), Port: 5353}

// sockets are each tied to one interface, since Windows ignores a choice made packet by packet.
type sockets []*net.UDPConn

// openSockets opens two on each interface and goes without any that fails. From
// a port of our own the answer is unicast, which works whoever holds 5353; from
// 5353 it is multicast, which passes firewalls that drop the other.
func openSockets() (opened sockets) {
	interfaces, _ := net.Interfaces() // with none, ask reports that there is no network
	for _, iface := range interfaces {
		ip := addressOf(iface)
		if ip == nil || iface.Flags&(net.FlagUp|net.FlagMulticast|net.FlagLoopback) != net.FlagUp|net.FlagMulticast {
			continue
		}
		keep := func(socket *net.UDPConn, err error) {
			if err != nil {
				return
			}
			options := ipv4.NewPacketConn(socket)
			if errors.Join(options.SetMulticastInterface(&iface), options.SetMulticastTTL(255)) != nil {
				socket.Close()
				return
			}
			opened = append(opened, socket)
		}
		keep(net.ListenUDP("udp4", &net.UDPAddr{IP: ip}))
		keep(net.ListenMulticastUDP("udp4", &iface, group))
	}
	return opened
}

func addressOf(iface net.Interface) net.IP {
	addresses, _ := iface.Addrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil {
			return network.IP
		}
	}
	return nil
}

// ask fails only when the questions left on no interface at all.
func (s sockets) ask(questions []dnsmessage.Question) error {
	failure := errors.New("this computer is on no network")
	sent := false
	for _, question := range questions { // one a packet: some responders ignore the rest
		query, err := (&dnsmessage.Message{Questions: []dnsmessage.Question{question}}).Pack()
		if err != nil {
			continue
		}
		for _, socket := range s {
			if _, err := socket.WriteToUDP(query, group); err != nil {
				failure = err
			} else {
				sent = true
			}
		}
	}
	if sent {
		return nil
	}
	return fault.New(fault.NoDeck, "cannot look for Decks: %w", failure).
		Fix("Join the Deck's network, or give its address: `deckhand pair ADDRESS`.%s",
			PrivacyAdvice(runtime.GOOS, failure))
}

func (s sockets) close() {
	for _, socket := range s {
		socket.Close()
	}
}

type packet struct {
	sender netip.Addr
	dnsmessage.Message
}

// receive passes on the socket's answers until it is closed.
func receive(ctx context.Context, socket *net.UDPConn, packets chan<- packet) {
	buffer := make([]byte, 9000) // the largest that mDNS allows
	for ctx.Err() == nil {
		n, from, err := socket.ReadFromUDPAddrPort(buffer)
		p := packet{sender: from.Addr().Unmap()}
		if err != nil || p.Unpack(buffer[:n]) != nil || !p.Response {
			continue
		}
		select {
		case packets <- p:
		case <-ctx.Done():
		}
	}
}
