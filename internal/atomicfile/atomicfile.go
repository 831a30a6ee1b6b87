// Package atomicfile writes files so that a reader, or a crash, never finds half of one.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"hcclsim/internal/input"
)

// permissions of a new file, before the umask.
const permissions = 0o666

// Write creates or replaces a file. A replaced file keeps its permissions, and a symbolic link to it stays a link.
func Write(path string, data []byte) error {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	// A rename would put a plain file in the place of a device or a pipe.
	if info, err := os.Stat(target); err == nil && !info.Mode().IsRegular() {
		return &input.Error{File: path, Problem: "is not a regular file", Fix: "name a file to write"}
	}
	return explain(path, renameio.WriteFile(target, data, permissions, beside(target)))
}

// Create is Write, except that it returns an *input.Error if anything already has that name.
func Create(path string, data []byte) error { return explain(path, create(path, data, os.Link)) }

func create(path string, data []byte, link func(from, to string) error) error {
	pending, err := renameio.NewPendingFile(path, renameio.WithPermissions(permissions), beside(path))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }() // a leftover temporary name does not spoil the file
	if _, err := pending.Write(data); err != nil {
		return err
	}
	if err := pending.Sync(); err != nil {
		return err
	}
	// Unlike a rename, a link fails if the name is taken.
	if err := link(pending.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	return claimAndReplace(path, pending)
}

// claimAndReplace is for file systems without hard links, such as a USB stick's or an object store's.
func claimAndReplace(path string, pending *renameio.PendingFile) error {
	claim, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	if err = claim.Close(); err == nil {
		err = pending.CloseAtomicallyReplace()
	}
	if err != nil {
		_ = os.Remove(path) // the first error is the one to report
	}
	return err
}

// beside keeps the temporary file in the target's folder, whose group and default access rules it then inherits.
func beside(path string) renameio.Option { return renameio.WithTempDir(filepath.Dir(path)) }

// explain words an error in terms of the user's path, rather than the temporary one.
func explain(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrExist):
		return &input.Error{File: path, Problem: "already exists", Fix: "remove it, or choose another name"}
	case errors.Is(err, fs.ErrNotExist):
		return &input.Error{File: path, Problem: "its folder does not exist", Fix: "create " + filepath.Dir(path)}
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("writing %s: %w", path, err)
}
