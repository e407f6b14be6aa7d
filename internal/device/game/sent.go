//go:build linux

package game

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/durable"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/wire"
)

// delivery is a build, and the checkout that sent it.
type delivery struct {
	Checkout string        `json:"checkout"`
	Build    api.SentBuild `json:"build"`
}

// deliveries is the format of a build's label, which has one, and of a game's senders, which has the last of each.
type deliveries struct {
	Version int        `json:"version"`
	List    []delivery `json:"deliveries"` // the newest first
}

const (
	deliveriesVersion = 1
	maxSenders        = 200 // each CI job may be a new one
)

// labelIn lies inside a build's folder, so that it is exchanged with the files.
func labelIn(folder string) string { return filepath.Join(folder, manifest.OwnLabel) }

// sendersFile outlives the game, as somebody may remove it and then send their own.
func (g game) sendersFile() string { return filepath.Join(g.dataFolder(), "senders", g.entry+".json") }

// readDeliveries takes a file that is damaged or newer for none.
func readDeliveries(path string) []delivery {
	var stored deliveries
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &stored) != nil || stored.Version != deliveriesVersion {
		return nil
	}
	return stored.List
}

func writeDeliveries(path string, list ...delivery) error {
	text, _ := json.Marshal(deliveries{deliveriesVersion, list}) // strings and times only
	return durable.WriteFile(path, text, 0o644)
}

func buildHash(digest manifest.Hash) string { return fmt.Sprintf("%016x", digest.Lo) }

// writeLabel says what is in a folder. A send that repeats the last keeps its time, and so waits for no disk.
func writeLabel(folder string, sender api.Sender, opening wire.Opening) error {
	label := delivery{sender.Checkout, api.SentBuild{
		Hash: buildHash(opening.Digest), Commit: opening.Commit, Dirty: opening.Dirty, Debug: opening.Debug,
		By: sender.Name,
	}}
	if old := readDeliveries(labelIn(folder)); len(old) > 0 {
		old[0].Build.At = time.Time{}
		if old[0] == label {
			return nil
		}
	}
	label.Build.At = time.Now().UTC().Truncate(time.Second)
	return writeDeliveries(labelIn(folder), label)
}

// delivered is the build that the Deck has now. One from an earlier deckhand has no label.
func (g game) delivered() delivery {
	if g.app != nil {
		return delivery{Build: g.appBuild()}
	}
	if label := readDeliveries(labelIn(g.real)); len(label) > 0 {
		return label[0]
	}
	return delivery{Build: api.SentBuild{Hash: Run{g}.Build()}}
}

// rememberSender keeps the label of the present build for when another has replaced it.
func (g game) rememberSender() error {
	latest := g.delivered()
	others := slices.DeleteFunc(readDeliveries(g.sendersFile()), func(d delivery) bool {
		return d.Checkout == latest.Checkout
	})
	return writeDeliveries(g.sendersFile(), append([]delivery{latest}, others[:min(len(others), maxSenders)]...)...)
}

// Builds tells which build of a game the Deck has, and which one a checkout last sent.
func (l *Library) Builds(request api.BuildsRequest) api.SentBuilds {
	g, err := l.gameOrApp(request.Game)
	if err != nil || g.mustBeSent() != nil {
		return api.SentBuilds{}
	}
	present := g.delivered()
	builds := api.SentBuilds{Present: present.Build, Owner: l.Owner(g.id)}
	for _, d := range append([]delivery{present}, readDeliveries(g.sendersFile())...) {
		if d.Checkout != "" && d.Checkout == request.Checkout {
			builds.Yours = d.Build
			break
		}
	}
	return builds
}
