package saves

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
)

// writer makes files in a folder, and never outside it. It keeps the last subfolder
// open, as a root takes a system call for each name on the way to a file.
type writer struct {
	root, last *os.Root
	lastName   string
}

func newWriter(folder string) (*writer, error) {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(folder)
	return &writer{root: root}, err
}

func (w *writer) close() {
	w.leave()
	_ = w.root.Close()
}

func (w *writer) leave() {
	if w.last != nil {
		_ = w.last.Close()
		w.last = nil
	}
}

func (w *writer) enter(folder string) (err error) {
	if w.last != nil && w.lastName == folder {
		return nil
	}
	w.leave()
	if err := w.root.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	w.lastName = folder
	w.last, err = w.root.OpenRoot(folder)
	return err
}

// write keeps the file's time, by which many games choose the save to continue from.
func (w *writer) write(f File, content io.Reader) error {
	if f.Mode.IsDir() {
		return w.root.MkdirAll(f.Name, 0o755)
	}
	if err := w.enter(path.Dir(f.Name)); err != nil {
		return err
	}
	name := path.Base(f.Name)
	create := func() (*os.File, error) {
		return w.last.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.Mode.Perm()|0o600)
	}
	file, err := create()
	if errors.Is(err, fs.ErrExist) {
		if err = w.last.RemoveAll(name); err == nil {
			file, err = create()
		}
	}
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), w.last.Chtimes(name, f.Modified, f.Modified))
}
