// Package download fetches files that will be run, so only over HTTPS or from this machine, and only whole.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"deckhand/internal/fault"
)

// How long a server may send nothing.
const silence = 30 * time.Second

// To copies what is at address, which may be at most limit bytes. After an error, what it wrote is of no use.
func To(ctx context.Context, to io.Writer, address string, limit int64) error {
	watched, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	watchdog := time.AfterFunc(silence, func() { giveUp(errors.New("the server went silent")) })
	defer watchdog.Stop()
	err := fetch(watched, address, limit, io.MultiWriter(to, resetOnWrite{watchdog}))
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, wrapped := errors.AsType[*url.Error](err); wrapped {
		err = failure.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the download was cut short")
	}
	return fault.New(fault.DownloadFailed, "cannot download %s: %w", address, err).
		Fix("Nothing was changed. Check the internet connection and try again.")
}

func fetch(ctx context.Context, address string, limit int64, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Transport: httpsOnly{}}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	n, err := io.Copy(to, io.LimitReader(response.Body, limit+1))
	if n > limit {
		return fmt.Errorf("it is larger than the %d bytes expected", limit)
	}
	return err
}

// httpsOnly checks each request, and so each redirect.
type httpsOnly struct{}

func (httpsOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	host := request.URL.Hostname()
	if request.URL.Scheme != "https" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, errors.New("it is not an https address")
	}
	return http.DefaultTransport.RoundTrip(request)
}

type resetOnWrite struct{ watchdog *time.Timer }

func (f resetOnWrite) Write(data []byte) (int, error) {
	f.watchdog.Reset(silence)
	return len(data), nil
}
