package atomicfile

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	manifestName   = ".hcclsim-report"
	manifestHeader = "# The files that hcclsim wrote here. It replaces or removes one only while its SHA-256 matches.\n"
)

// manifest is the set of files that hcclsim wrote in a report's folder. Plots and CSV have no room for a mark
// of their own, and a sum also tells a file that the user has edited.
type manifest map[fingerprint]bool

type fingerprint struct{ sum, name string }

func fingerprintOf(f File) fingerprint {
	return fingerprint{fmt.Sprintf("%x", sha256.Sum256(f.Data)), f.Name}
}

// readManifest is empty for a folder that has none.
func readManifest(dir string) (manifest, error) {
	m := manifest{}
	err := checkInReport(filepath.Join(dir, manifestName), func(content []byte) bool {
		lines, ours := bytes.CutPrefix(content, []byte(manifestHeader))
		for line := range strings.Lines(string(lines)) {
			// A name with a folder in it is none that hcclsim wrote.
			if sum, name, ok := strings.Cut(strings.TrimSpace(line), "  "); ok && name == filepath.Base(name) {
				m[fingerprint{sum, name}] = true
			}
		}
		return ours
	})
	return m, err
}

func (m manifest) file() File {
	var lines []string
	for entry := range m {
		lines = append(lines, entry.sum+"  "+entry.name+"\n")
	}
	slices.Sort(lines)
	return File{manifestName, []byte(manifestHeader + strings.Join(lines, ""))}
}

// check passes a name that is free, or whose file is still as hcclsim wrote it.
func (m manifest) check(dir, name string) error {
	return checkInReport(filepath.Join(dir, name), func(content []byte) bool { return m[fingerprintOf(File{name, content})] })
}

func checkInReport(path string, recognises func([]byte) bool) error {
	guard := Guard{
		Problem: "the report would replace this file, which hcclsim did not write or which has changed since",
		Fix:     "move it, or give --report another folder",
	}
	// A link is never one of hcclsim's, whatever it leads to.
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		guard.Recognises = recognises
	}
	return guard.Check(path)
}
