package update

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"deckhand/internal/durable"
	"deckhand/internal/fault"
	"deckhand/internal/host/disk"
	"deckhand/internal/host/store"
	"deckhand/internal/progress"
)

const pluginAsset = "deckhand.zip"

// Plugin leaves a newer plugin in a file for Decky's installer. That removes the old plugin before it
// checks the new, so whatever can be wrong with it must be found here.
func Plugin(ctx context.Context, installed string, report progress.Func) (Result, error) {
	result, archive, err := fetchNewer(ctx, installed, pluginAsset, report)
	if archive == nil {
		return result, err
	}
	for _, name := range []string{"plugin.json", "package.json", "main.py", "index.js", "deckhand"} {
		if _, err := fromZip(archive, name); err != nil {
			return result, badRelease("%s is not a whole plugin: %s: %w", pluginAsset, name, err)
		}
	}
	if result.File, err = store.Path("cache", pluginAsset); err != nil {
		return result, err
	}
	return result, durable.WriteFile(result.File, archive, 0o600)
}

// Binary replaces the program at self with a newer one, once that has been seen to run.
func Binary(ctx context.Context, installed, self string, report progress.Func) (Result, error) {
	self, err := filepath.EvalSymlinks(self)
	if err != nil {
		return Result{}, err
	}
	if disk.Exists(self, "../../plugin.json") {
		return Result{}, fault.New(fault.Usage, "this deckhand is part of the Decky plugin").
			Fix("Update it from the plugin's panel.")
	}
	kind, suffix, unpack := ".tar.gz", "", fromTar
	if runtime.GOOS == "windows" {
		kind, suffix, unpack = ".zip", ".exe", fromZip
	}
	asset := fmt.Sprintf("deckhand-%s-%s%s", runtime.GOOS, runtime.GOARCH, kind)
	result, archive, err := fetchNewer(ctx, installed, asset, report)
	if archive == nil {
		return result, err
	}
	program, err := unpack(archive, "deckhand"+suffix)
	if err != nil {
		return result, badRelease("%s does not hold deckhand: %w", asset, err)
	}
	fresh := fmt.Sprintf("%s.%d.new%s", self, os.Getpid(), suffix)
	defer os.Remove(fresh)
	if err := durable.WriteFile(fresh, program, 0o755); err != nil {
		return result, fault.New(fault.Failed, "cannot replace %s: %w", self, err).
			Fix("Run this as the user who installed it, with some space free.")
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	says, err := exec.CommandContext(ctx, fresh, "--version").Output()
	if err != nil {
		return result, badRelease("deckhand %s does not run here: %w", result.Latest, err)
	}
	if version := strings.TrimPrefix(strings.TrimSpace(string(says)), "v"); version != result.Latest {
		return result, badRelease("release %s holds deckhand %.40q", result.Latest, version)
	}
	result.File = self
	return result, replace(self, fresh)
}

func replace(self, fresh string) error {
	if runtime.GOOS != "windows" {
		return os.Rename(fresh, self)
	}
	// Windows lets a running program be renamed, but not replaced.
	if err := os.Rename(self, self+".old"); err != nil {
		return err
	}
	if err := os.Rename(fresh, self); err != nil {
		return errors.Join(err, os.Rename(self+".old", self))
	}
	return nil
}

// fromZip and fromTar return the first file of that name, in whichever folder.
func fromZip(archive []byte, name string) ([]byte, error) {
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	for _, file := range files.File {
		if file.Mode().IsRegular() && path.Base(file.Name) == name {
			return fs.ReadFile(files, file.Name)
		}
	}
	return nil, fs.ErrNotExist
}

func fromTar(archive []byte, name string) ([]byte, error) {
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files := tar.NewReader(plain)
	for {
		file, err := files.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil, fs.ErrNotExist
		case err != nil:
			return nil, err
		case file.Typeflag == tar.TypeReg && path.Base(file.Name) == name:
			return io.ReadAll(files)
		}
	}
}
