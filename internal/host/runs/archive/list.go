package archive

import (
	"path/filepath"
	"slices"

	"deckhand/internal/host/runs"
	"deckhand/internal/progress"
)

// Kept is a run, with the names under which it is saved.
type Kept struct {
	*runs.Run
	SavedAs []string
}

// List is the workflow of `runs`. It gives a game's runs on one Deck, the oldest first, and needs no Deck.
func List(request Request, report progress.Func) (kept []Kept, err error) {
	request.Run = Latest
	store, err := storeFor(request, report)
	if err != nil {
		return nil, err
	}
	for _, run := range store.Past(report) {
		kept = append(kept, Kept{Run: run})
	}
	var older []Kept // than the history
	for _, run := range skimAll(store.namedFiles(), report) {
		if i := slices.IndexFunc(kept, func(k Kept) bool { return k.Same(run) }); i >= 0 {
			kept[i].SavedAs = append(kept[i].SavedAs, run.Name)
		} else {
			older = append(older, Kept{run, []string{run.Name}})
		}
	}
	slices.SortStableFunc(older, func(a, b Kept) int { return a.Created.Compare(b.Created) })
	return append(older, kept...), nil
}

// namedFiles has the file of each of Names.
func (s Store) namedFiles() (paths []string) {
	own := slices.Sorted(slices.Values(runsIn(s.Dir)))
	for _, name := range s.Names() {
		folder := s.Dir
		if _, found := slices.BinarySearch(own, name); !found {
			folder = s.inherited
		}
		paths = append(paths, filepath.Join(folder, name+".json"))
	}
	return paths
}
