package testenv

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"hcclsim/internal/input"
)

// Accepted reports whether a reader took its input. A refusal that is not an *input.Error fails the test.
func Accepted(t *testing.T, err error) bool {
	t.Helper()
	if _, blamesInput := errors.AsType[*input.Error](err); err != nil && !blamesInput {
		t.Fatalf("refused with a %T, not an *input.Error: %v", err, err)
	}
	return err == nil
}

// CheckEncodes fails the test for a result that holds NaN or an infinity.
func CheckEncodes[T any](t *testing.T, result T) {
	t.Helper()
	if _, err := json.Marshal(result); err != nil {
		t.Error(err)
	}
}

// Samples reads the files that match a pattern under the repository's root.
func Samples(t testing.TB, pattern string) (texts []string) {
	t.Helper()
	for _, path := range Must(filepath.Glob(filepath.Join(moduleRoot(t), pattern))) {
		texts = append(texts, string(Must(os.ReadFile(path))))
	}
	if len(texts) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	return texts
}

// Seed adds each text to a fuzz target's corpus.
func Seed(f *testing.F, texts ...string) {
	for _, text := range texts {
		f.Add(text)
	}
}

// WriteIn saves text in a folder and returns its path, for readers that take one.
func WriteIn(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
