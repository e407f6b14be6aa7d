package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"deckhand/internal/host/runs"
)

// A file of the history is named TIME_NUMBER. The number gives the order, as a clock may be wrong or set back.
// Files that have only a time come before the rest.
const historyTime = "20060102-150405.000"

type historyFile struct {
	path   string
	number uint64
}

func (s Store) historyFolder() string { return filepath.Join(s.Dir, "history") }

func (s Store) historyFiles() (files []historyFile) {
	for _, name := range runsIn(s.historyFolder()) {
		if number, ours := historyNumber(name); ours { // anything else is the user's
			files = append(files, historyFile{filepath.Join(s.historyFolder(), name+".json"), number})
		}
	}
	slices.SortStableFunc(files, func(a, b historyFile) int { return cmp.Compare(a.number, b.number) })
	return files
}

func historyNumber(name string) (number uint64, ours bool) {
	when, digits, numbered := strings.Cut(name, "_")
	_, err := time.Parse(historyTime, when)
	if err == nil && numbered {
		number, err = strconv.ParseUint(digits, 10, 63)
	}
	return number, err == nil
}

// History returns the files of the last runs, in the order in which they were made.
func (s Store) History() (paths []string) {
	for _, file := range s.historyFiles() {
		paths = append(paths, file.path)
	}
	return paths
}

// remember adds a run to the history, and then prunes those before it.
func (s Store) remember(run *runs.Run) error {
	earlier, number := s.historyFiles(), uint64(1)
	if len(earlier) > 0 {
		number = earlier[len(earlier)-1].number + 1
	}
	name := fmt.Sprintf("%s_%d.json", run.Created.UTC().Format(historyTime), number)
	if err := write(filepath.Join(s.historyFolder(), name), run); err != nil {
		return err
	}
	for _, file := range earlier[:max(0, len(earlier)+1-HistoryLength)] {
		if err := os.Remove(file.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
