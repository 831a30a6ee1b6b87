package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"hcclsim/internal/input"

	"github.com/google/renameio/v2"
)

// File is a file to write in a folder.
type File struct {
	Name string
	Data []byte
}

// CheckReport reports what would stop WriteReport from writing files of these names. It leaves nothing behind.
func CheckReport(dir string, names ...string) error {
	existing := filepath.Clean(dir)
	for {
		if _, err := os.Lstat(existing); !errors.Is(err, fs.ErrNotExist) || existing == filepath.Dir(existing) {
			break
		}
		existing = filepath.Dir(existing)
	}
	probe, err := os.MkdirTemp(existing, manifestName)
	if err == nil {
		err = os.Remove(probe)
	}
	if err != nil {
		return unwritable(dir, err)
	}
	written, err := readManifest(dir)
	for _, name := range names {
		err = cmp.Or(err, written.check(dir, name))
	}
	return err
}

// WriteReport puts files in the place of the folder's earlier report. It writes nothing if any other file is in the way.
func WriteReport(dir string, files []File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return unwritable(dir, err)
	}
	old, err := readManifest(dir)
	fresh := manifest{}
	for _, f := range files {
		fresh[fingerprintOf(f)], err = true, cmp.Or(err, old.check(dir, f.Name))
	}
	if err != nil {
		return err
	}
	// While both are listed, a run that is cut short leaves no file that the next would take for a user's.
	both := maps.Clone(old)
	maps.Copy(both, fresh)
	if err := writeAll(dir, append([]File{both.file()}, files...)); errors.Is(err, fs.ErrPermission) {
		return unwritable(dir, fs.ErrPermission)
	} else if err != nil {
		return err
	}
	for entry := range old {
		stale := !slices.ContainsFunc(files, func(f File) bool { return f.Name == entry.name })
		if stale && old.check(dir, entry.name) == nil {
			if err := os.Remove(filepath.Join(dir, entry.name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return unwritable(dir, err)
			}
		}
	}
	return Write(filepath.Join(dir, manifestName), fresh.file().Data)
}

func unwritable(dir string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return &input.Error{
		File: dir, Problem: fmt.Sprintf("cannot write a report here: %v", err), Fix: "give --report a folder that you can write to",
	}
}

// writeAll puts the files in place, in order, once all of them are on the disk. A full disk thus changes none.
func writeAll(dir string, files []File) error {
	staged := make([]*renameio.PendingFile, len(files))
	for i, f := range files {
		path := filepath.Join(dir, f.Name)
		pending, err := renameio.NewPendingFile(path, renameio.WithPermissions(permissions), renameio.WithExistingPermissions(), beside(path))
		if err != nil {
			return explain(path, err)
		}
		defer func() { _ = pending.Cleanup() }() // a leftover temporary name spoils no file
		if _, err = pending.Write(f.Data); err == nil {
			err = pending.Sync() // a network file system reports a full disk only now
		}
		if err != nil {
			return explain(path, err)
		}
		staged[i] = pending
	}
	for i, pending := range staged {
		if err := pending.CloseAtomicallyReplace(); err != nil {
			return explain(filepath.Join(dir, files[i].Name), err)
		}
	}
	return nil
}
