package ship

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/zeebo/xxh3"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/engine"
	"deckhand/internal/host/git"
	"deckhand/internal/host/preflight"
	"deckhand/internal/host/session"
	"deckhand/internal/host/store"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/sender"
)

// PreparedBuild is a build on its way to any number of Decks.
type PreparedBuild struct {
	SendRequest
	start    time.Time
	kind     string
	pictures map[string][]byte
	launched map[*session.Session]bool // the Decks that need no launch unless their build changes

	cache      string
	monitor    *manifest.Monitor // of this send alone
	scanned    func() (*sender.Build, error)
	labelled   func() (*sender.Build, error) // scanned, and with its revision
	sender     api.Sender
	inspected  func() (preflight.Needs, error)
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Prepare builds the game and checks the build. It goes on reading the build while the Decks are being reached.
func Prepare(ctx context.Context, request SendRequest, report progress.Func) (p *PreparedBuild, err error) {
	p = &PreparedBuild{SendRequest: request, start: time.Now()}
	if err := p.Game.RefuseApp(); err != nil {
		return nil, err
	}
	if err := p.CheckIntake(ctx); err != nil {
		return nil, err
	}
	_ = p.Game.MakeOwnFolder() // a read-only project does without, and a build says what it cannot write
	if p.Debug && !p.Build {
		return nil, fault.New(fault.Usage, "--debug makes a build, which --no-build forbids").Fix("Leave out one of them.")
	}
	p.Game.Debug, p.Game.Rebuild = p.Debug, p.Verify
	head := make(chan string, 1) // before the build, during which the user may check out another
	go func(ctx context.Context) { head <- git.Head(ctx, request.Game.Root) }(ctx)
	if p.Build {
		if err := preflight.CheckFolder(p.Game); err != nil {
			return nil, err
		}
		if err := engine.Build(ctx, p.Game, report); err != nil {
			return nil, err
		}
	}
	p.Game = p.Game.AsBuilt()
	if p.kind, err = preflight.Check(p.Game); err != nil {
		return nil, err
	}
	if p.pictures, err = preflight.ReadArtwork(p.Game, report); err != nil {
		return nil, err
	}
	if p.cache, err = store.Path("cache", "builds", fmt.Sprintf("%x", xxh3.HashString(p.Game.Folder))); err != nil {
		return nil, err
	}
	_ = p.Game.KeepID()      // a read-only project does without
	if p.Game.Aside != nil { // so that it goes when the build does
		p.cache = p.Game.Aside.Cache
	}
	ctx, p.stop = context.WithCancel(ctx)
	p.scanned = sync.OnceValues(func() (*sender.Build, error) { return p.scan(ctx) })
	p.inspected = sync.OnceValues(func() (preflight.Needs, error) { return p.inspect(ctx, report) })
	p.labelled = sync.OnceValues(func() (*sender.Build, error) {
		build, err := p.scanned()
		if err == nil {
			build.Revision = p.revisionOf(ctx, build.Manifest, <-head, report)
			build.Revision.Debug = build.Revision.Debug || p.Game.Aside == nil && engine.IsDebugBuild(p.Game)
		}
		return build, err
	})
	p.sender = session.SenderOf(p.Game)
	p.background.Go(func() { _, _ = p.inspected() })
	p.background.Go(func() { _, _ = p.labelled() })
	return p, nil
}

// Close waits for what was read of the build to be remembered.
func (p *PreparedBuild) Close() {
	p.stop()
	_, _ = p.inspected() // whoever is running these may yet start a save
	_, _ = p.labelled()
	p.background.Wait()
	p.monitor.Close()
	time.AfterFunc(time.Second, debug.FreeOSMemory) // or a server that now idles would keep the compressor's 100 MB
}

// inspect makes the checks that need the whole build but no Deck.
func (p *PreparedBuild) inspect(ctx context.Context, report progress.Func) (none preflight.Needs, err error) {
	build, err := p.scanned()
	if err != nil {
		return none, err
	}
	inspection, err := preflight.Inspect(ctx, p.Game, build.Manifest, p.cache+".checks")
	if err != nil {
		return none, err
	}
	p.background.Go(func() { inspection.Remember(p.cache + ".checks") })
	if err := inspection.Content().Enforce(p.Force, report); err != nil {
		return none, err
	}
	report.Stepf("Sending %s (%s)", p.Game.ID, humanize.Bytes(uint64(build.Manifest.Size())))
	return inspection.Needs(), nil
}
