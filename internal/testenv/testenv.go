// Package testenv finds and reads the data that tests use, and holds the helpers that they share.
package testenv

import (
	"compress/gzip"
	"encoding/csv"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Shared returns the path of a file in the folder "shared" beside the repository, which holds other
// people's data. If the file is missing, it skips the test.
func Shared(t testing.TB, relpath string) string {
	t.Helper()
	path := filepath.Join(moduleRoot(t), "..", "shared", relpath)
	switch _, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		Missing(t, path+" is missing: it is data that the repository does not ship")
	case err != nil:
		t.Fatal(err)
	}
	return path
}

// everything is the variable that CI sets once it has provided all the programs and data.
const everything = "HCCLSIM_TEST_ALL"

// Missing skips a test for want of a program or of data, saying why. Under CI it fails the test instead.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv(everything) != "" {
		t.Fatalf("%s, and %s forbids skipping", why, everything)
	}
	t.Skip(why) //nolint:forbidigo // the one place that may
}

// Program is the path of the first of the programs that is installed. Without one, the test is Missing it.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, names[0]+" is not installed")
	return ""
}

func moduleRoot(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above the working directory")
	return ""
}

// Row is a line of a CSV file, by column name.
type Row = map[string]string

// ReadCSV reads a file with a header line, unpacking a .gz. A file without rows fails the test, which would otherwise check nothing.
func ReadCSV(t testing.TB, path string) []Row {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var text io.Reader = file
	if filepath.Ext(path) == ".gz" {
		text = Must(gzip.NewReader(file))
	}
	records, err := csv.NewReader(text).ReadAll()
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	if len(records) < 2 {
		t.Fatalf("%s has no rows", path)
	}
	rows := make([]Row, len(records)-1)
	for i, record := range records[1:] {
		rows[i] = Row{}
		for column, name := range records[0] {
			rows[i][name] = record[column]
		}
	}
	return rows
}

// Must is for a step of a test's set-up that is not expected to fail.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
