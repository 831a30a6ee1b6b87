package testenv

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// outcome records how a test would have ended.
type outcome struct {
	testing.TB
	failed bool
}

func (o *outcome) Fatalf(string, ...any) { o.failed = true }
func (o *outcome) Skip(...any)           {}

func TestWhatIsMissingFailsOnlyUnderCI(t *testing.T) {
	for value, want := range map[string]bool{"": false, "1": true} {
		t.Setenv(everything, value)
		test := &outcome{TB: t}
		if Program(test, "no-such-program"); test.failed != want {
			t.Errorf("with %s=%q, failed is %v", everything, value, test.failed)
		}
	}
}

func TestSharedIsFoundBesideTheModule(t *testing.T) {
	t.Setenv(everything, "")
	root := t.TempDir()
	for name, content := range map[string]string{
		"repo/go.mod": "", "repo/a/b/c.go": "", "shared/set/points.csv": "op,env\nreduce,\"a, b\"\n",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(filepath.Join(root, "repo/a/b"))

	var rows []Row
	t.Run("present", func(t *testing.T) { rows = ReadCSV(t, Shared(t, "set/points.csv")) })
	if want := []Row{{"op": "reduce", "env": "a, b"}}; !reflect.DeepEqual(rows, want) {
		t.Errorf("got %v, want %v", rows, want)
	}
	t.Run("missing", func(t *testing.T) { t.Errorf("%s was not skipped", Shared(t, "other.csv")) })
}
