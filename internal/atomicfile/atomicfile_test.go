package atomicfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"hcclsim/internal/input"
)

var marked = Guard{Recognises: func(content []byte) bool { return bytes.HasPrefix(content, []byte("ours")) }, Problem: "is not ours"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect checks a file's content, and that its folder holds nothing temporary.
func expect(t *testing.T, path, content string, files int) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != content {
		t.Errorf("got %q, %v; want %q", got, err, content)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != files {
		t.Errorf("the folder holds %v", entries)
	}
}

func isBadInput(err error) bool {
	_, ok := errors.AsType[*input.Error](err)
	return ok
}

func TestWriteReplacesThroughALinkAndKeepsPermissions(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "costs.yaml"), filepath.Join(dir, "latest")
	must(t, Write(path, []byte("the old content")))
	must(t, os.Chmod(path, 0o600))
	must(t, os.Symlink(path, link))
	must(t, Write(link, []byte("new")))
	expect(t, path, "new", 2)
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the mode became %v", info.Mode())
	}
}

func TestCreateNeverReplaces(t *testing.T) {
	path := filepath.Join(t.TempDir(), "topo.yaml")
	must(t, Create(path, []byte("first")))
	if err := Create(path, []byte("second")); !isBadInput(err) {
		t.Errorf("got %v", err)
	}
	expect(t, path, "first", 1)
}

func TestBadPathsAreBadInput(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "folder")
	must(t, os.Mkdir(dir, 0o700))
	for _, path := range []string{dir, filepath.Join(dir, "missing", "file")} {
		if err := marked.Write(path, nil); !isBadInput(err) {
			t.Errorf("Write(%s): %v", path, err)
		}
		if err := Create(path, nil); !isBadInput(err) {
			t.Errorf("Create(%s): %v", path, err)
		}
	}
}

func TestAGuardReplacesOnlyWhatItRecognises(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, marked.Write(path, []byte("ours 1")))
	must(t, marked.Write(path, []byte("ours 2")))
	expect(t, path, "ours 2", 1)
	must(t, os.WriteFile(path, []byte("the user's"), 0o600))
	if err := marked.Write(path, []byte("ours 3")); !isBadInput(err) {
		t.Errorf("got %v", err)
	}
	expect(t, path, "the user's", 1)
}

func TestAReportKeepsEditedFilesAndDropsItsOwn(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	must(t, WriteReport(dir, []File{{"page", []byte("1")}, {"stale", []byte("1")}, {"edited", []byte("1")}, {"deleted", []byte("1")}}))
	must(t, os.WriteFile(in("edited"), []byte("mine"), 0o600))
	must(t, os.Remove(in("deleted")))
	if err := WriteReport(dir, []File{{"page", []byte("2")}, {"edited", []byte("2")}}); !isBadInput(err) {
		t.Errorf("got %v", err)
	}
	expect(t, in("page"), "1", 4)
	must(t, WriteReport(dir, []File{{"page", []byte("3")}}))
	expect(t, in("page"), "3", 3)
	expect(t, in("edited"), "mine", 3)
}
