// Package atomicfile writes files so that a reader, or a crash, never finds half of one,
// and so that only what hcclsim wrote is ever replaced.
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

// Guard keeps one kind of output from replacing a file of any other kind.
type Guard struct {
	// Recognises reports whether a file's content is earlier output of this kind. If nil, no file is replaced.
	Recognises func(content []byte) bool
	// Problem and Fix word the refusal.
	Problem, Fix string
}

// Check returns an *input.Error unless the name is free, or that of a file which the guard recognises.
// A name that cannot be written passes, as writing says best what is wrong with it.
func (g Guard) Check(path string) error {
	if _, err := os.Lstat(path); err != nil {
		return nil //nolint:nilerr // there is nothing to lose
	}
	if g.Recognises != nil {
		// Reading a pipe could wait for ever, and a rename would put a plain file in its place.
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return &input.Error{File: path, Problem: "is not a regular file", Fix: g.Fix}
		}
		if content, err := input.ReadRaw(path); err == nil && g.Recognises(content) {
			return nil
		}
	}
	return &input.Error{File: path, Problem: g.Problem, Fix: g.Fix}
}

// Write creates the file, or replaces one that passes Check.
func (g Guard) Write(path string, data []byte) error {
	if err := g.Check(path); err != nil {
		return err
	}
	return Write(path, data)
}

// Create writes a file, unless anything has that name.
func Create(path string, data []byte) error {
	return Guard{Problem: "already exists", Fix: "remove it, or choose another name"}.Write(path, data)
}

// Write creates or replaces a file that the caller knows to be hcclsim's. A path from the user goes through a Guard.
// A replaced file keeps its permissions, and a symbolic link to it stays a link.
func Write(path string, data []byte) error {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	return explain(path, renameio.WriteFile(target, data, permissions, beside(target)))
}

// beside keeps the temporary file in the target's folder, whose group and default access rules it then inherits.
func beside(path string) renameio.Option { return renameio.WithTempDir(filepath.Dir(path)) }

// explain words an error in terms of the user's path, rather than the temporary one.
func explain(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return &input.Error{File: path, Problem: "its folder does not exist", Fix: "create " + filepath.Dir(path)}
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("writing %s: %w", path, err)
}
