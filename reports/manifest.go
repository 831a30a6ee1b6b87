package reports

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hcclsim/internal/atomicfile"
	"hcclsim/internal/input"
)

const (
	manifestName   = ".hcclsim-report"
	manifestHeader = "# The files that hcclsim wrote here. It replaces or removes one only while its SHA-256 matches.\n"
)

// manifest is the set of files that hcclsim wrote in a folder.
type manifest map[fingerprint]bool

type fingerprint struct{ sum, name string }

func fingerprintOf(f file) fingerprint {
	return fingerprint{fmt.Sprintf("%x", sha256.Sum256(f.data)), f.name}
}

// CheckFolder reports what would stop WriteFolder, as far as is known before the work is done.
// It leaves nothing behind.
func CheckFolder(dir string) error {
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
	if err != nil {
		return err
	}
	return written.checkFree(dir, []file{{name: PageName}, {name: dataName(CSV)}, {name: dataName(JSON)}})
}

// replaceFiles puts files in the place of those that the folder's manifest lists.
func replaceFiles(dir string, files []file) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return unwritable(dir, err)
	}
	old, err := readManifest(dir)
	if err != nil {
		return err
	}
	if err := old.checkFree(dir, files); err != nil {
		return err
	}
	fresh, both := manifest{}, maps.Clone(old)
	for _, f := range files {
		fresh[fingerprintOf(f)] = true
	}
	// While both are listed, a run that is cut short leaves no file that the next would take for a user's.
	maps.Copy(both, fresh)
	var batch []atomicfile.File
	for _, f := range append([]file{both.file()}, files...) {
		batch = append(batch, atomicfile.File{Name: f.name, Data: f.data})
	}
	if err := atomicfile.WriteAll(dir, batch); errors.Is(err, fs.ErrPermission) {
		return unwritable(dir, fs.ErrPermission)
	} else if err != nil {
		return err
	}
	for entry := range old {
		stale := !slices.ContainsFunc(files, func(f file) bool { return f.name == entry.name })
		if stale && old.owns(dir, entry.name) {
			if err := os.Remove(filepath.Join(dir, entry.name)); err != nil {
				return unwritable(dir, err)
			}
		}
	}
	return atomicfile.Write(filepath.Join(dir, manifestName), fresh.file().data)
}

func readManifest(dir string) (manifest, error) {
	path, m := filepath.Join(dir, manifestName), manifest{}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	data, _ := readRegular(path)
	lines, ours := strings.CutPrefix(string(data), manifestHeader)
	if !ours {
		return nil, inTheWay(path)
	}
	for line := range strings.Lines(lines) {
		// A name with a folder in it is none that hcclsim wrote.
		if sum, name, ok := strings.Cut(strings.TrimSpace(line), "  "); ok && name == filepath.Base(name) {
			m[fingerprint{sum, name}] = true
		}
	}
	return m, nil
}

func (m manifest) file() file {
	var lines []string
	for entry := range m {
		lines = append(lines, entry.sum+"  "+entry.name+"\n")
	}
	slices.Sort(lines)
	return file{manifestName, []byte(manifestHeader + strings.Join(lines, ""))}
}

// owns reports whether a file is still as hcclsim wrote it.
func (m manifest) owns(dir, name string) bool {
	data, ok := readRegular(filepath.Join(dir, name))
	return ok && m[fingerprintOf(file{name, data})]
}

func (m manifest) checkFree(dir string, files []file) error {
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) && !m.owns(dir, f.name) {
			return inTheWay(path)
		}
	}
	return nil
}

// readRegular reads a plain file. A link is never one of hcclsim's, whatever it leads to.
func readRegular(path string) ([]byte, bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	data, err := input.ReadRaw(path)
	return data, err == nil
}

func inTheWay(path string) error {
	return &input.Error{
		File: path, Problem: "the report would replace this file, which hcclsim did not write or which has changed since",
		Fix: "move it, or give --report another folder",
	}
}

func unwritable(dir string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return &input.Error{File: dir, Problem: fmt.Sprintf("cannot write a report here: %v", err), Fix: "give --report a folder that you can write to"}
}
