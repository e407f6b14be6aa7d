//go:build linux

package game

import (
	"context"
	"errors"
	"io"
	"runtime/debug"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/kiosk"
	"deckhand/internal/device/loader"
	"deckhand/internal/fault"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/receiver"
	"deckhand/internal/transfer/wire"
)

// Receive replaces a game's build with the one arriving on link, and puts it in the library.
func (l *Library) Receive(
	ctx context.Context, request api.SendRequest, link io.ReadWriter, report progress.Func,
) (result api.SendResult, err error) {
	g, release, err := l.claim(ctx, request.Claim, report)
	if err != nil {
		return result, err
	}
	defer release()
	if result.Owner, err = g.checkOwner(request); err != nil {
		return result, err
	}
	if err := g.canRun(request.Title); err != nil {
		return result, err
	}

	to := g.destination()
	to.Verify, to.Clean = request.Verify, request.Clean
	to.Monitors = l.monitorsFor(g, request.Watching)
	to.Label = func(folder string, build wire.Opening) error { return writeLabel(folder, request.Sender, build) }
	to.Prepare = func(next string) error {
		if err := g.writeWrapper(next, request.Title); err != nil {
			return err
		}
		return g.closeRunningCopy(ctx, report)
	}
	if result.Transfer, err = to.Receive(ctx, link, report); err != nil {
		return result, err
	}
	defer func() {
		if len(result.Transfer.Aside) > 0 && (err != nil || ctx.Err() != nil) {
			to.ReportKeptLater()
		}
	}()
	if result.Transfer.Replaced {
		defer func() { go tidy(to) }()
	} else {
		go receiver.EmptyTrash(to.Trash)
	}

	if err := errors.Join(g.setOwner(request.Origin), g.rememberSender()); err != nil {
		return result, err
	}
	if result.Library, err = g.install(ctx, request.Title, request.Intake); err != nil {
		cause := fault.From(err)
		cause.Message = "the files are in place, but " + cause.Message
		return result, cause
	}
	if result.Library != api.NoSteam {
		result.MissingArt, err = g.missingArt(request.Art)
	}
	return result, err
}

// watchedGame is the one that `send --watch` last sent.
type watchedGame struct {
	folder   string
	monitors receiver.Monitors
}

// monitorsFor is nil for any other send, which looks at every file.
func (l *Library) monitorsFor(g game, watching bool) *receiver.Monitors {
	if !watching {
		l.watched.Store(nil)
		return nil
	}
	watched := l.watched.Load()
	if watched == nil || watched.folder != g.real {
		watched = &watchedGame{g.real, receiver.Monitors{Lasting: true}}
		l.watched.Store(watched)
	}
	return &watched.monitors
}

// tidy follows a send, and then gives its memory back for the game, also while a host stays connected.
func tidy(to receiver.Destination) {
	to.Tidy(context.Background())
	time.AfterFunc(time.Second, debug.FreeOSMemory)
}

// canRun refuses a title for which this machine lacks the browser, or Steam the tool.
func (g game) canRun(title api.Title) error {
	if title.Page != nil {
		_, err := kiosk.Find(g.home, title.Page.Browser)
		return err
	}
	if !g.steam.Installed() {
		return nil
	}
	return g.steam.CheckCompatTool(title.Settings["compat_tool"])
}

// Libraries looks for what a native game needs, wherever Steam will let it look.
func (l *Library) Libraries(request api.LibrariesRequest) api.Libraries {
	added, container := l.steam.LibraryFolders(request.Tool)
	found := loader.Find(request.Names, append(added, request.Folders...), container)
	found.MissingCommands = loader.MissingCommands(request.Commands)
	return found
}
