package scenarios

import (
	"os"
	"strings"
	"testing"

	"hcclsim/topology"
)

func TestEveryScenarioBuilds(t *testing.T) {
	t.Chdir(t.TempDir()) // here the files themselves would win
	ranks := map[string]int{
		"a3.yaml": 128, "a3-superpod.yaml": 768, "a2.yaml": 64, "910.yaml": 32,
		"300t-pro.yaml": 16, "a2-box16.yaml": 32, "300i-duo.yaml": 8,
	}
	for _, name := range Names() {
		spec, embedded, err := OpenTopology(name)
		if err != nil || !embedded {
			t.Fatalf("%s: embedded %v, error %v", name, embedded, err)
		}
		cluster, err := topology.Build(spec)
		if err != nil {
			t.Fatal(err)
		}
		if want, listed := ranks[name]; listed && cluster.All().Ranks() != want {
			t.Errorf("%s has %d ranks, want %d", name, cluster.Ranks(), want)
		}
		delete(ranks, name)
	}
	if len(ranks) > 0 {
		t.Errorf("missing scenarios: %v", ranks)
	}
}

func TestARealFileWins(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("a3.yaml", []byte("product: a3\nservers: 3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if spec, embedded, err := OpenTopology("a3.yaml"); err != nil || embedded || spec.Servers != 3 {
		t.Errorf("got %d servers, embedded %v, error %v", spec.Servers, embedded, err)
	}
	if _, embedded, err := OpenTopology("a2"); err != nil || !embedded {
		t.Errorf("a2: embedded %v, error %v", embedded, err)
	}
}

func TestAnUnknownNameGetsASuggestion(t *testing.T) {
	_, _, err := OpenTopology("a3-superpd.yaml")
	if err == nil || !strings.Contains(err.Error(), `did you mean "a3-superpod.yaml"`) {
		t.Errorf("got %v", err)
	}
}
