package ship

import (
	"context"
	"path"
	"path/filepath"
	"reflect"

	"deckhand/internal/fault"
	"deckhand/internal/host/preflight"
	"deckhand/internal/host/project"
	"deckhand/internal/host/watch"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/sender"
)

// scanMemory lets a round of `send --watch` look only at the folders in which something has happened since the last.
type scanMemory struct {
	game    project.Game
	found   manifest.Manifest // nil unless the last scan succeeded
	monitor *manifest.Monitor
}

// doubt makes sure that the next scan sees what began its round. Only a build that is
// watched itself has every file looked at now and then, so any other is listed whole.
func (m *scanMemory) doubt(files *watch.Files) {
	if !files.WatchesBuild() {
		m.monitor.Reset()
	}
	for _, name := range files.Changed() {
		m.monitor.Doubt(manifest.Parent(filepath.ToSlash(name)))
	}
}

// scan reads what has changed since this computer last looked at the folder.
func (p *PreparedBuild) scan(ctx context.Context) (*sender.Build, error) {
	game := p.Game
	source := sender.Source{
		Folder: game.Folder, Exclude: excludes(game), FollowLinks: game.FollowLinks,
		Check: preflight.NewCredentials(game).Check,
	}
	previous := p.recall(&source)
	known := len(previous)
	build, err := source.Scan(ctx, previous)
	if err != nil {
		return nil, err
	}
	if build.Excludes(path.Clean(game.Argv[0])) {
		return nil, fault.New(fault.BadBuild, `"exclude" leaves out %s, which starts the game`, game.Argv[0]).
			Fix("Narrow the pattern in %s.", game.File)
	}
	if p.memory != nil {
		p.memory.game, p.memory.found = game, build.Manifest
	}
	if build.Read > 0 || known != len(build.Manifest) {
		p.background.Go(func() { _ = build.Manifest.Save(p.cache) })
	}
	return build, nil
}

// recall returns what the last scan found, and gives the source a monitor if one is worth having.
func (p *PreparedBuild) recall(source *sender.Source) (previous manifest.Manifest) {
	m := p.memory
	if m != nil {
		previous, m.found = m.found, nil
		source.Again = previous != nil && !p.Verify && reflect.DeepEqual(m.game, p.Game)
	}
	switch {
	case p.Verify:
		previous = nil
	case !source.Again:
		previous, _ = manifest.Load(p.cache) // without it, everything is read
	}
	switch {
	case m != nil:
		if !source.Again {
			m.monitor.Close()
			m.monitor = manifest.NewMonitor()
		}
		source.Monitor = m.monitor
	case len(previous) >= manifest.ManyEntries:
		p.monitor = manifest.NewMonitor()
		source.Monitor = p.monitor
	}
	return previous
}
