//go:build linux

// Package sshd is the virtual Deck's ssh server. Its sessions inherit the environment of the process.
package sshd

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/durable"
	"deckhand/internal/fault"
)

const (
	loginGrace = 2 * time.Minute
	flushLimit = 30 * time.Second // for what a client sent just before it went
)

// version names OpenSSH, as a Deck's does, since clients choose by it what to rely on. What follows the space is a comment.
const version = "SSH-2.0-OpenSSH_9.2 imitated by deckhand's virtual Deck"

// Server lets in one user, by the keys in their ~/.ssh/authorized_keys.
type Server struct {
	login, home string
	config      ssh.ServerConfig
}

// New makes the host key on first use.
func New(login, home, hostKeyPath string) (*Server, error) {
	key, err := hostKey(hostKeyPath)
	if err != nil {
		return nil, fault.New(fault.BadState, "the virtual Deck's host key cannot be used: %w", err).
			Fix("Delete %s, start the virtual Deck and pair with it again.", hostKeyPath)
	}
	server := &Server{login: login, home: home}
	server.config.ServerVersion = version
	server.config.PublicKeyCallback = server.checkKey
	server.config.AddHostKey(key)
	return server, nil
}

func hostKey(path string) (ssh.Signer, error) {
	if stored, err := os.ReadFile(path); err == nil {
		return ssh.ParsePrivateKey(stored)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return nil, err
	}
	if err := durable.WriteFile(path, pem.EncodeToMemory(block), 0o600); err != nil {
		return nil, err
	}
	return ssh.NewSignerFromKey(key)
}

func (s *Server) checkKey(client ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
	keys, _ := os.ReadFile(filepath.Join(s.home, ".ssh", "authorized_keys"))
	for line := range bytes.Lines(keys) {
		// Options restrict a key in ways that are not enforced here, so such a key is left out.
		key, _, options, _, err := ssh.ParseAuthorizedKey(line)
		if err != nil || len(options) > 0 {
			continue
		}
		if client.User() == s.login && bytes.Equal(key.Marshal(), offered.Marshal()) {
			return &ssh.Permissions{}, nil
		}
	}
	return nil, errors.New("not an authorized key")
}

// Serve returns when the connection ends.
func (s *Server) Serve(conn net.Conn) {
	_ = conn.SetDeadline(time.Now().Add(loginGrace))
	_, channels, requests, err := ssh.NewServerConn(conn, &s.config)
	if err != nil {
		return
	}
	_ = conn.SetDeadline(time.Time{})
	go ssh.DiscardRequests(requests) // a refusal is how OpenSSH, too, answers a keepalive
	for opening := range channels {
		switch opening.ChannelType() {
		case "session":
			go serveSession(opening, s.home)
		case "direct-streamlocal@openssh.com":
			go forwardSocket(opening)
		default:
			_ = opening.Reject(ssh.Prohibited, "open failed")
		}
	}
}

// forwardSocket joins a channel to a Unix socket, passing on the end of each direction by itself.
func forwardSocket(opening ssh.NewChannel) {
	var target struct {
		Path string
		Rest []byte `ssh:"rest"`
	}
	var socket *net.UnixConn
	err := ssh.Unmarshal(opening.ExtraData(), &target)
	if err == nil {
		socket, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: target.Path})
	}
	if err != nil {
		_ = opening.Reject(ssh.ConnectionFailed, "open failed")
		return
	}
	defer socket.Close()
	channel, requests, err := opening.Accept()
	if err != nil {
		return
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		_, _ = io.Copy(socket, channel)
		_ = socket.CloseWrite()
	}()
	go func() {
		_, _ = io.Copy(channel, socket)
		_ = channel.CloseWrite()
		<-sent
		_ = channel.Close()
	}()
	ssh.DiscardRequests(requests) // until either side closes the channel
	_ = socket.SetWriteDeadline(time.Now().Add(flushLimit))
	<-sent
}
