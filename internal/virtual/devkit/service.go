//go:build linux

// Package devkit stands in for Valve's devkit service, with its quirks.
package devkit

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	maxKeyLine = 64 << 10
	clientWait = 10 * time.Second
)

// Service answers one request at a time, so a pending pairing holds up the rest.
type Service struct {
	Home, Login, Name string
	TempDir           string
	SSHPort           int
	Temporary         bool // the host key lasts only until the Deck stops

	mutex sync.Mutex
}

// Serve answers the one request of an HTTP/1.0 connection. The reply ends when the caller closes it.
func (s *Service) Serve(conn net.Conn) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_ = conn.SetReadDeadline(time.Now().Add(clientWait))
	request, err := http.ReadRequest(bufio.NewReader(io.LimitReader(conn, 1<<20)))
	if err != nil {
		return
	}
	body, err := io.ReadAll(request.Body)
	// Valve's service throws on a POST with no length, and the client sees the connection close.
	if err != nil || request.Method == http.MethodPost && request.Header.Get("Content-Length") == "" {
		return
	}
	status, reply := s.answer(request, string(body), conn.RemoteAddr().(*net.TCPAddr).IP)
	contentType := "text/plain"
	if status == http.StatusOK && request.URL.Path == "/properties.json" {
		contentType = "application/json"
	}
	_ = conn.SetWriteDeadline(time.Now().Add(clientWait))
	fmt.Fprintf(conn, "HTTP/1.0 %d %s\r\nContent-type: %s\r\n\r\n%s",
		status, http.StatusText(status), contentType, reply)
}

func (s *Service) answer(request *http.Request, body string, client net.IP) (status int, reply string) {
	// A web page reaches loopback as the same user, and nobody is there to decline it.
	if request.Header.Get("Origin") != "" {
		return http.StatusForbidden, ""
	}
	switch request.Method + " " + request.RequestURI {
	case "GET /properties.json":
		settings := encode(map[string]any{"ssh_port": s.SSHPort, "name": s.Name, "temporary": s.Temporary})
		return http.StatusOK, encode(map[string]any{
			"txtvers": 1, "login": s.Login, "settings": settings, "devkit1": []string{"devkit-1"},
		})
	case "GET /login-name":
		return http.StatusOK, s.Login
	case "GET /?command=ping":
		return http.StatusOK, "pong\n"
	case "POST /register":
		return s.register(body, client)
	}
	return http.StatusNotFound, ""
}

func encode(object map[string]any) string {
	text, _ := json.Marshal(object) // strings and numbers
	return string(text)
}
