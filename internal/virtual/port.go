//go:build linux

package virtual

import (
	"encoding/json"
	"net"
	"net/netip"
	"os"

	"deckhand/internal/durable"
	"deckhand/internal/fault"
)

// loopbackAddress accepts HOST:PORT, :PORT or PORT, and never asks a name server.
func loopbackAddress(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = "", text
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	address, err := netip.ParseAddrPort(net.JoinHostPort(host, port))
	if err != nil || !address.Addr().IsLoopback() {
		return "", fault.New(fault.Usage, "%q is not a loopback address with a port", text).
			Fix("The virtual Deck serves only this computer: give an address such as 127.0.0.1:32001.")
	}
	return address.String(), nil
}

type savedPort struct {
	Version int    `json:"version"`
	Address string `json:"address"`
}

// listen prefers the address of the last run when none is given, so that a pairing outlives a restart.
func listen(address, portFile string) (net.Listener, error) {
	candidates := []string{address}
	if address == "" {
		candidates = []string{"127.0.0.1:0"}
		var saved savedPort
		if data, err := os.ReadFile(portFile); err == nil && json.Unmarshal(data, &saved) == nil {
			if last, err := loopbackAddress(saved.Address); err == nil {
				candidates = []string{last, "127.0.0.1:0"}
			}
		}
	}
	var err error
	for _, candidate := range candidates {
		var listener net.Listener
		if listener, err = net.Listen("tcp", candidate); err == nil {
			data, _ := json.Marshal(savedPort{Version: 1, Address: listener.Addr().String()})
			return listener, durable.WriteFile(portFile, data, 0o600)
		}
	}
	return nil, fault.New(fault.Busy, "the virtual Deck cannot have its port: %w", err).
		Fix("Choose another port, or leave the address out to take any free one.")
}
