//go:build linux

package agent

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/device/session"
)

// retireSignal asks an agent to give up its socket, and to go once its callers have.
const retireSignal = syscall.SIGUSR2

// soleListener is a socket that only one process of a build serves.
type soleListener struct {
	net.Listener
	close func() error
}

func (l soleListener) Close() error { return l.close() }

// listen returns nil if this build is serving already, unless told to take its place.
func listen(ctx context.Context, socket string, replace bool) (net.Listener, error) {
	lock := flock.New(socket + ".lock")
	for {
		alone, err := lock.TryLock()
		if alone {
			break
		}
		if err != nil || !replace || ctx.Err() != nil {
			return nil, err
		}
		if pid := session.Server(socket); pid > 0 {
			_ = syscall.Kill(pid, retireSignal)
		}
		time.Sleep(10 * time.Millisecond)
	}
	_ = os.Remove(socket) // left by one that was killed
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	sole := soleListener{listener, sync.OnceValue(func() error {
		return errors.Join(listener.Close(), lock.Close())
	})}
	if err := os.Chmod(socket, 0o600); err != nil {
		return nil, errors.Join(err, sole.Close())
	}
	return sole, nil
}
