// Package sender is the computer's end of a transfer.
package sender

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"deckhand/internal/fault"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/wire"
)

// Source is a folder to send.
type Source struct {
	Folder      string
	Exclude     []string // patterns as in .gitignore, without negation
	FollowLinks bool     // send what a link out of the folder points at

	// Check, if set, may refuse an entry before any file is read. A link that is to be
	// followed comes with the place that it leads to, before what lies there is listed.
	Check func(entry *manifest.Entry, target string) error

	// Monitor, if set, spares listing the folders in which nothing has happened. If an earlier
	// Scan had it, previous must be what that found, and unchanged files are not checked again.
	Monitor *manifest.Monitor
	Again   bool
}

func (s Source) tree() manifest.Tree {
	return manifest.Tree{Root: s.Folder, Skip: s.Skips, Monitor: s.Monitor}
}

func (s Source) check(entry *manifest.Entry, target string) error {
	if s.Check == nil {
		return nil
	}
	return s.Check(entry, target)
}

// Build is a Source as it was at one moment.
type Build struct {
	Source
	Manifest manifest.Manifest
	Read     int           // how many files had to be read
	Revision wire.Revision // for the caller to set

	blocks wire.Shared
}

// Scan reads the files that have changed since previous was made.
func (s Source) Scan(ctx context.Context, previous manifest.Manifest) (*Build, error) {
	entries, err := s.list(ctx, previous)
	if err != nil {
		return nil, err
	}
	read, err := entries.Hash(ctx, s.Folder, previous, nil)
	if err != nil {
		return nil, unreadable(err)
	}
	for i := range entries {
		if e := &entries[i]; e.Kind == manifest.File && !e.Hashed {
			return nil, changed(e.Path)
		}
	}
	s.Check = nil // a later listing only looks for changes, and those of several Decks run side by side
	return &Build{Source: s, Manifest: entries, Read: read}, nil
}

// unchanged fails if anything was written since the scan: half of one build and half of the next is no build.
func (b *Build) unchanged(ctx context.Context) error {
	differing, unchanged, err := b.tree().Since(ctx, b.Manifest, (*manifest.Entry).SameStamp)
	if err == nil && len(differing) == 0 && !slices.Contains(unchanged, false) {
		return nil
	}
	unmonitored := b.Source
	unmonitored.Monitor = nil
	now, err := unmonitored.list(ctx, b.Manifest) // what differs may be a link that is sent as something else
	if err != nil {
		return err
	}
	for i := range now {
		e := &now[i]
		if old := b.Manifest.Find(e.Path); old == nil || !old.SameStamp(e) {
			return changed(e.Path)
		}
	}
	if i := slices.IndexFunc(b.Manifest, func(e manifest.Entry) bool { return now.Find(e.Path) == nil }); i >= 0 {
		return changed(b.Manifest[i].Path)
	}
	return nil
}

func (s Source) list(ctx context.Context, previous manifest.Manifest) (manifest.Manifest, error) {
	root, err := realPath(s.Folder)
	if err != nil {
		return nil, unreadable(err)
	}
	entries, err := s.tree().List(ctx, previous)
	if err != nil {
		return nil, unreadable(err)
	}
	listed := len(entries)
	for i := 0; i < len(entries); i++ { // a followed folder adds to the list
		if s.Again && entries[i].Hashed {
			continue
		}
		if err := s.check(&entries[i], ""); err != nil {
			return nil, err
		}
		if entries[i].Kind == manifest.Link {
			more, err := s.resolve(ctx, root, &entries[i])
			if err != nil {
				return nil, err
			}
			entries = append(entries, more...)
		}
		if entries[i].Kind == manifest.Special {
			return nil, fault.New(fault.BadBuild, "%s in the build is a pipe, socket or device, which cannot be sent",
				entries[i].Path).
				Fix(`Delete it, or add it to "exclude" in the project file.`)
		}
	}
	if len(entries) > listed {
		entries.Sort()
	}
	return entries, nil
}

// Excludes reports whether a file is left out, by its own name or a folder's.
func (s Source) Excludes(file string) bool { return manifest.Patterns(s.Exclude).Cover(file, false) }

// Skips is Excludes for a walk, which has already checked the folders above the name.
func (s Source) Skips(name string, folder bool) bool {
	return manifest.Patterns(s.Exclude).Match(name, folder)
}

// resolve makes a link mean on the Deck what it means here. One that stays in
// the build remains a link. One that leaves it becomes what it points at, and
// for a folder resolve returns the content.
func (s Source) resolve(ctx context.Context, root string, link *manifest.Entry) (manifest.Manifest, error) {
	full := filepath.Join(root, link.Path)
	written := link.Target
	if !filepath.IsAbs(written) {
		written = filepath.Join(filepath.Dir(full), written)
	}
	target, err := realPath(full)
	if err != nil {
		target = written // it dangles, perhaps until the game makes its target
	}
	if within(root, target) {
		named, _ := realPath(written)
		if filepath.IsAbs(link.Target) || !staysInside(link) || err == nil && named != target {
			link.Target, _ = filepath.Rel(filepath.Dir(full), target)
		}
		link.Target = filepath.ToSlash(link.Target)
		return nil, nil
	}
	if err != nil || !s.FollowLinks {
		return nil, fault.New(fault.BadBuild, "%s links to %s, outside the build, so it would lead nowhere on the Deck",
			link.Path, link.Target).
			Fix(`Set "follow_links": true in the project file to send what it points at, or add it to "exclude".`)
	}
	if err := s.check(link, target); err != nil {
		return nil, err
	}
	for above := filepath.Dir(full); within(root, above); above = filepath.Dir(above) {
		if passed, _ := realPath(above); within(target, passed) {
			return nil, fault.New(fault.BadBuild, "%s links to %s, a folder that holds the link itself", link.Path,
				link.Target).
				Fix(`Remove the link, or add it to "exclude" in the project file.`)
		}
	}
	info, err := os.Stat(target)
	if err == nil {
		*link, err = manifest.Describe(link.Path, target, info)
	}
	var content manifest.Manifest
	if err == nil && link.Kind == manifest.Folder {
		content, err = manifest.Walk(ctx, s.Folder, link.Path, s.Skips)
	}
	if err != nil {
		return nil, unreadable(err)
	}
	return content, nil
}

// staysInside reports whether a relative link can be followed without knowing the build folder's name.
func staysInside(link *manifest.Entry) bool {
	return filepath.IsLocal(filepath.Join(filepath.Dir(link.Path), link.Target))
}

func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func changed(path string) error {
	return fault.New(fault.BuildChanged, "%s changed while it was being sent, so the Deck keeps the build that it had",
		path).
		Fix("Let whatever is writing the build finish, then send again.")
}

func unreadable(err error) error {
	if os.IsPermission(err) {
		return fault.New(fault.BadBuild, "cannot read the build: %w", err).
			Fix(`Make it readable, or add it to "exclude" in the project file.`)
	}
	return fmt.Errorf("cannot read the build: %w", err)
}
