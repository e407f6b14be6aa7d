package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// errReaderGone is the cause of a cancellation by a closed pipe.
var errReaderGone = fmt.Errorf("nobody reads the output: %w", context.Canceled)

// untilEnded returns the context of a command. Ctrl-C, a closed terminal, a closed pipe and a result that
// cannot be written all cancel it, so that each of them cleans up in the same way.
func (a *app) untilEnded() context.Context {
	ctx, end := context.WithCancelCause(context.Background())
	a.end = end

	// Caught, so that a write fails instead of killing us. Ignoring it would pass on to what we start.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// Go reports the closing of a Windows console as SIGTERM.
	interrupts, hangups := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(hangups, syscall.SIGHUP)
	}
	go func() {
		select {
		case <-interrupts:
		case <-hangups:
		}
		// A second Ctrl-C ends us at once. A second hangup must not: both the shell and the kernel send one.
		signal.Stop(interrupts)
		end(nil)
	}()

	a.rawStdout.failed = func(error) { end(nil) }
	a.rawStderr.failed = func(err error) {
		if isClosedPipe(err) { // otherwise the result may still have a reader
			end(errReaderGone)
		}
	}
	return ctx
}

// endWithReader notices a closed pipe while there is nothing to print, as in `deckhand logs -f | head -1`.
func (a *app) endWithReader() {
	go func() {
		if awaitClosedPipe(a.rawStdout.file) {
			a.end(errReaderGone)
		}
	}()
}
