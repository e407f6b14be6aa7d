package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// The page loads nothing from elsewhere, runs no script but its own files, and cannot be framed.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// A trace is one file, which narrows this further itself.
const tracePolicy = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " +
	"img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// guard wraps all routes. Only the page's own files, which are the same for everybody, need no secret.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
			"Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		// Any port will do, as ssh may forward another one here.
		local := slices.Contains([]string{"localhost", "127.0.0.1", "::1"},
			strings.ToLower((&url.URL{Host: r.Host}).Hostname()))
		origin, hasOrigin := r.Header["Origin"]
		isFile := r.Method == http.MethodGet && strings.LastIndexByte(r.URL.Path, '/') == 0
		switch {
		case !local || hasOrigin && origin[0] != "http://"+r.Host:
			http.Error(w, "deckhand answers only its own page, at localhost.", http.StatusForbidden)
		case !isFile && !same(secretOf(r), s.secret) && !s.isSigned(r):
			http.Error(w, "Open the link that `deckhand ui` printed.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func same(a, b string) bool { return hmac.Equal([]byte(a), []byte(b)) }

// signed lets a plain link, which can have no header, read one address and nothing else.
func (s *Server) signed(address string) string {
	mac := hmac.New(sha256.New, []byte(s.secret))
	mac.Write([]byte(address))
	return fmt.Sprintf("%s&pass=%x", address, mac.Sum(nil))
}

func (s *Server) isSigned(r *http.Request) bool {
	address, _, _ := strings.Cut(r.RequestURI, "&pass=")
	return r.Method == http.MethodGet && same(r.RequestURI, s.signed(address))
}

// secretOf reads no cookie, as browsers give those to every port of localhost. A socket's only header is its protocols.
func secretOf(r *http.Request) string {
	if secret, found := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); found {
		return secret
	}
	_, secret, _ := strings.Cut(r.Header.Get("Sec-WebSocket-Protocol"), ",")
	return strings.TrimSpace(secret)
}
