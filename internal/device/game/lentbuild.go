//go:build linux

package game

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/receiver"
	"deckhand/internal/transfer/saves"
	"deckhand/internal/transfer/wire"
)

// lentBuild is one build of a loan. It shares no file with another or with the player's, as a game may write to its own.
type lentBuild struct {
	shelf  string // where it lies while another is in use
	title  api.Title
	files  manifest.Manifest // with the stamps that they have until the game writes to them
	copied bool              // from the player's folder
}

// lentBuilds holds the shelves, on the filesystem of the stand-in's folder.
func (g game) lentBuilds() string { return filepath.Join(g.workFolder(), "lent", g.id) }

func (n *loan) shelf(name string) string {
	return filepath.Join(n.standIn.lentBuilds(), fmt.Sprintf("%x", xxh3.HashString128(name).Bytes()))
}

// claimLoan is claim for a call that changes the builds of a loan.
func (l *Library) claimLoan(claim api.Claim) (n *loan, release func(), err error) {
	if n = l.lent(claim.ID); n == nil || n.Job.Token != claim.Job.Token {
		return nil, nil, errLoanEnded()
	}
	if n.calls.Lock(); n.ended {
		n.calls.Unlock()
		return nil, nil, errLoanEnded()
	}
	return n, n.calls.Unlock, nil
}

// PutBuild adds the build that arrives on link to the loan. What the Deck has in any build of the game does not travel.
func (l *Library) PutBuild(
	ctx context.Context, request api.PutRequest, link io.ReadWriter, report progress.Func,
) (result api.SendResult, err error) {
	n, release, err := l.claimLoan(request.Claim)
	if err != nil {
		return result, err
	}
	defer release()
	if err := errors.Join(n.standIn.canRun(request.Title), n.checkIsolation(request.Title)); err != nil {
		return result, err
	}
	if err := n.shelve(ctx, report); err != nil {
		return result, err
	}
	build := &lentBuild{shelf: n.shelf(request.Name), title: request.Title}
	delete(n.builds, request.Name)
	to := receiver.Destination{
		Live: build.shelf, Stage: build.shelf + "-stage", Aside: build.shelf + "-aside", LinkCache: build.shelf + "-links",
		Trash: n.standIn.destination().Trash, Clean: true, Similar: []string{n.player.real},
		Prepare: func(string) error { return nil },
		Label:   func(folder string, opening wire.Opening) error { return writeLabel(folder, request.Sender, opening) },
	}
	for _, other := range n.builds {
		to.Similar = append(to.Similar, other.shelf)
	}
	defer receiver.EmptyTrash(to.Trash) // now, and not during a measurement
	if result.Transfer, err = to.Receive(ctx, link, report); err != nil {
		return result, err
	}
	if build.files, err = receiver.Sent(build.shelf); err == nil {
		err = n.checkCloud(build.shelf, build, report)
	}
	if err == nil {
		n.builds[request.Name] = build
	}
	return result, err
}

// DropBuild frees the space of a build.
func (l *Library) DropBuild(ctx context.Context, request api.LentBuild, report progress.Func) (none api.None, err error) {
	n, release, err := l.claimLoan(request.Claim)
	if err != nil {
		return none, err
	}
	defer release()
	if n.builds[request.Name] == n.inUse {
		if err := n.shelve(ctx, report); err != nil {
			return none, err
		}
	}
	delete(n.builds, request.Name)
	return none, receiver.RemoveAll(n.shelf(request.Name))
}

// shelve closes the build that is in use, and takes it out of the stand-in's folder.
func (n *loan) shelve(ctx context.Context, report progress.Func) error {
	if n.inUse == nil {
		return nil
	}
	if err := n.standIn.closeForGood(ctx, report); err != nil {
		return err
	}
	if err := os.Rename(n.standIn.real, n.inUse.shelf); err != nil {
		return err
	}
	n.inUse = nil
	return nil
}

// UseBuild makes a build the one that launches, as it was before it first ran, and with the starting saves.
func (l *Library) UseBuild(ctx context.Context, request api.LentBuild, report progress.Func) (result api.UseResult, err error) {
	n, release, err := l.claimLoan(request.Claim)
	if err != nil {
		return result, err
	}
	defer release()
	if err := n.shelve(ctx, report); err != nil {
		return result, err
	}
	build, err := n.build(ctx, request.Name, report)
	if err != nil {
		return result, err
	}
	inFolder := n.savesInFolder(build)
	changed, err := build.clean(ctx, inFolder)
	if err == nil && build.copied {
		err = build.copyFrom(ctx, n.player.real, changed)
	} else if len(changed) > 0 {
		return api.UseResult{Damaged: true}, err
	}
	if err == nil {
		err = errors.Join(saves.Copy(ctx, inFolder, build.shelf), os.MkdirAll(l.gamesFolder(), 0o755))
	}
	if err == nil {
		err = os.Rename(build.shelf, n.standIn.real)
	}
	if err != nil {
		return result, err
	}
	n.inUse = build
	if err = n.resetSaves(ctx, report); err != nil { // so that nothing starts from the last run's
		err = errors.Join(err, n.shelve(ctx, report))
	}
	return result, err
}

// build finds a build by its name. That of the player is listed when it is first asked for.
func (n *loan) build(ctx context.Context, name string, report progress.Func) (*lentBuild, error) {
	if build := n.builds[name]; build != nil {
		return build, nil
	} else if name != api.SentBuildName {
		return nil, fault.New(fault.NotSent, "the build %s is not on the Deck", name).Fix("Run the command again.")
	}
	folder, err := n.player.surveyFolder(ctx)
	if err != nil {
		return nil, err
	} else if folder.sent == nil {
		return nil, fault.New(fault.NotSent, "the Deck has no build of %s that deckhand sent", n.ID).
			Fix("Add --send, or run `deckhand send` first.")
	}
	build := &lentBuild{shelf: n.shelf(name), title: n.Title, files: folder.sent, copied: true}
	given := namesOf(n.savesInFolder(build))
	if i := slices.IndexFunc(folder.changed, func(name string) bool { return !given[name] }); i >= 0 &&
		n.Saves != api.PlayersSaves {
		return nil, fault.New(fault.DeckChanged, "%s has changed its own file %s on the Deck, which may hold a save",
			n.ID, folder.changed[i]).
			Fix("Add --send, which keeps that file aside and puts the build's back.")
	}
	build.files = slices.DeleteFunc(build.files, func(e manifest.Entry) bool { return folder.now.Find(e.Path) == nil })
	if err := n.checkCloud(n.player.real, build, report); err != nil {
		return nil, err
	}
	if err := receiver.CheckRoom(n.standIn.workFolder(), build.files.Size()); err != nil {
		return nil, err
	}
	for _, path := range []string{manifest.OwnLabel, manifest.OwnManifest} {
		// An earlier deckhand wrote no label.
		if err := saves.CopyFile(ctx, n.player.real, path, build.shelf); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	n.builds[name] = build
	return build, nil
}

// savesInFolder are the starting saves that go into a build's folder. Of the player's, those in the build's way
// stay out, as they would after a send: they could hide the very change that is being measured.
func (n *loan) savesInFolder(build *lentBuild) []saves.File {
	return slices.DeleteFunc(n.starting.Part(saves.Game), func(file saves.File) bool {
		for name := file.Name; name != "." && n.Saves == api.PlayersSaves; name = filepath.Dir(name) {
			if own := build.files.Find(name); own != nil {
				return name == file.Name || own.Kind != manifest.Folder
			}
		}
		return false
	})
}

func namesOf(files []saves.File) map[string]bool {
	names := map[string]bool{}
	for _, file := range files {
		names[file.Name] = true
	}
	return names
}

// clean deletes what the game has made in the build's folder, and lists the build's own entries that it has changed
// or deleted, but for those that saves will replace.
func (b *lentBuild) clean(ctx context.Context, replaced []saves.File) (changed []*manifest.Entry, err error) {
	differing, unchanged, err := manifest.Tree{Root: b.shelf}.Since(ctx, b.files, (*manifest.Entry).SameStamp)
	if err != nil {
		return nil, err
	}
	for _, e := range slices.Backward(differing) {
		if own := b.files.Find(e.Path); own == nil || own.Kind != e.Kind || b.copied {
			err = errors.Join(err, receiver.RemoveAll(filepath.Join(b.shelf, e.Path)))
		}
	}
	saved := namesOf(replaced)
	for i := range b.files {
		if e := &b.files[i]; !unchanged[i] && (e.Kind == manifest.Folder || !saved[e.Path]) {
			changed = append(changed, e)
		}
	}
	return changed, err
}

// copyFrom copies entries of the build from the player's folder, and notes their stamps.
func (b *lentBuild) copyFrom(ctx context.Context, source string, entries []*manifest.Entry) (err error) {
	var files []*manifest.Entry
	for _, e := range entries {
		switch target := filepath.Join(b.shelf, e.Path); e.Kind {
		case manifest.Folder:
			err = errors.Join(err, os.Mkdir(target, 0o755))
		case manifest.Link:
			err = errors.Join(err, os.Symlink(e.Target, target))
		default:
			files = append(files, e)
		}
	}
	if err != nil || len(files) == 0 {
		return err
	}
	err = manifest.Each(ctx, files, func(e *manifest.Entry) error {
		target := filepath.Join(b.shelf, e.Path)
		if err := saves.CopyFile(ctx, source, e.Path, b.shelf); err != nil {
			return err
		}
		info, err := os.Lstat(target)
		if err == nil {
			*e, err = manifest.Describe(e.Path, target, info)
		}
		return err
	})
	return errors.Join(err, receiver.SyncAll(b.shelf)) // or the disk would still be busy during a measurement
}
