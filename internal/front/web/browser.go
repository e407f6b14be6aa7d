package web

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"deckhand/internal/durable"
	"deckhand/internal/host/store"
)

// Open shows the page in the user's browser. Every account can read a command line,
// so that names a file which only the user can read, and the file has the link.
func (s *Server) Open() (tidy func(), err error) {
	file, err := store.Path("cache", fmt.Sprintf("page-%d.html", s.Port))
	if err == nil {
		err = durable.WriteFile(file, fmt.Appendf(nil,
			`<!doctype html><meta http-equiv="refresh" content="0;url=%s"><title>deckhand</title>`, s.URL()), 0o600)
	}
	if err != nil {
		return func() {}, err
	}
	opener := exec.Command("xdg-open", file)
	switch runtime.GOOS {
	case "darwin":
		opener = exec.Command("open", file)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", file)
	}
	detach(opener)
	if err = opener.Start(); err == nil {
		go func() { _ = opener.Wait() }()
	}
	return func() { _ = os.Remove(file) }, err
}
