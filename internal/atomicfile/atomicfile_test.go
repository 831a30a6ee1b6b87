package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"hcclsim/internal/input"
)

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
		if err := Write(path, nil); !isBadInput(err) {
			t.Errorf("Write(%s): %v", path, err)
		}
		if err := Create(path, nil); !isBadInput(err) {
			t.Errorf("Create(%s): %v", path, err)
		}
	}
}

func TestCreateWithoutHardLinks(t *testing.T) {
	dir := t.TempDir()
	path, noLinks := filepath.Join(dir, "new"), func(string, string) error { return errors.ErrUnsupported }
	if err := create(path, []byte("first"), noLinks); err != nil {
		t.Fatal(err)
	}
	if err := create(path, []byte("second"), noLinks); !errors.Is(err, os.ErrExist) {
		t.Errorf("got %v, want a refusal", err)
	}
	got, _ := os.ReadFile(path)
	if left, _ := os.ReadDir(dir); string(got) != "first" || len(left) != 1 {
		t.Errorf("the file holds %q, and the folder %v", got, left)
	}
}
