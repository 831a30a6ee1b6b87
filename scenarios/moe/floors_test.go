package moe

import (
	"encoding/csv"
	"errors"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/model/env"
	"hcclsim/scenarios/workload"
)

var deepSeek = Shape{Tokens: 64, Hidden: 7168, Experts: 256, TopK: 8, EP: 32}

func floorOf(t *testing.T, name string, shape Shape, presentMB int) Floor {
	t.Helper()
	rule, err := RuleNamed(name)
	if err != nil {
		t.Fatal(err)
	}
	return rule.floor(shape, presentMB)
}

// The rows are error messages that users published. A rule counts as confirmed only if it has one.
func TestRealMessages(t *testing.T) {
	file, err := os.Open("testdata/moe-floors.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, row := range rows[1:] {
		cell := map[string]int{}
		for i, name := range rows[0] {
			cell[name], _ = strconv.Atoi(row[i])
		}
		shape := Shape{Tokens: cell["max_bs"], Hidden: cell["hidden"], Experts: cell["experts"], TopK: cell["top_k"], EP: cell["ep"], SharedExperts: cell["shared"]}
		got := floorOf(t, row[1], shape, cell["configured_mb"])
		if got.PrintedMB != cell["printed_needed_mb"] || got.PassingMB != cell["smallest_passing_mb"] || got.Fits {
			t.Errorf("%s: got %+v", row[0], got)
		}
		seen[row[1]] = true
	}
	for _, rule := range rules {
		if rule.Confirmed != seen[rule.Name] {
			t.Errorf("%s: confirmed is %v", rule.Name, rule.Confirmed)
		}
	}
}

func TestEveryRuleOnDeepSeek(t *testing.T) {
	want := map[string]int{
		"a3-v2": 479, "a3-fullmesh2": 495, "a3-hierarchy": 632, "a3-v1": 449, "950-v2": 479,
		"a2-fullmesh":  452, // exactly 452 MiB, and its warning rounds up
		"a2-hierarchy": 242, "a2-hierarchy-2025": 331, "ffn-combine": 21, "mega-moe": 26, "deepep-ll": 479,
		"deepep-normal": 241, "deepep-normal-2025": 445, "deepep-fused": 449, "deepep-a2-normal": 861, "deepep-a2-layered": 1031,
	}
	for _, rule := range rules {
		if got := floorOf(t, rule.Name, deepSeek, 200).PrintedMB; got != want[rule.Name] {
			t.Errorf("%s prints %d, want %d", rule.Name, got, want[rule.Name])
		}
	}
	if got := floorOf(t, "950-v2", deepSeek, 200).AdvisedMB; got != 240 {
		t.Errorf("950-v2 advises %d, want 240", got)
	}
}

func TestVariants(t *testing.T) {
	for _, c := range []struct {
		rule   string
		change func(*Shape)
		want   int
	}{
		{"deepep-ll", func(s *Shape) { s.Int8 = true }, 255},
		{"a3-v2", func(s *Shape) { s.Int8 = true }, 479},
		{"a3-v2", func(s *Shape) { s.EP = 256 }, 479},
		{"a3-v2", func(s *Shape) { s.SharedExperts = 1 }, 480}, // 2 x 64 x 14336 more
		{"deepep-normal", func(s *Shape) { s.Tokens = 4096 }, 2037},
		{"deepep-normal", func(s *Shape) { s.Rounds = true }, 255}, // 2 x 64 x 8 x 14336 more
		{"a2-fullmesh", func(s *Shape) { s.Tokens, s.EP = 4, 16 }, 18},
		{"a2-hierarchy-2025", func(s *Shape) { s.Tokens, s.EP = 4, 16 }, 119},
	} {
		shape := deepSeek
		c.change(&shape)
		if got := floorOf(t, c.rule, shape, 200).PrintedMB; got != c.want {
			t.Errorf("%s on %+v prints %d, want %d", c.rule, shape, got, c.want)
		}
	}
}

func TestLargestBatchIsTheLastThatFits(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range 500 {
		name, present, ep := rules[random.IntN(len(rules))].Name, 1+random.IntN(1500), 2<<random.IntN(5)
		shape := Shape{Tokens: 1 + random.IntN(256), Hidden: 1024 + 32*random.IntN(200), Experts: ep * (8 + random.IntN(8)), TopK: 1 + random.IntN(16), EP: ep}
		floor := floorOf(t, name, shape, present)
		if !floorOf(t, name, shape, floor.PassingMB).Fits || floorOf(t, name, shape, floor.PassingMB-1).Fits || floor.AdvisedMB < floor.PassingMB {
			t.Errorf("%s on %+v: %d is not the smallest that passes", name, shape, floor.PassingMB)
		}
		if shape.Tokens = floor.LargestTokens; shape.Tokens > 0 && !floorOf(t, name, shape, present).Fits {
			t.Errorf("%s: %+v does not fit %d", name, shape, present)
		}
		shape.Tokens++
		if next := floorOf(t, name, shape, present); next.Fits && len(next.Broken) == 0 {
			t.Errorf("%s: %+v also fits %d", name, shape, present)
		}
	}
}

func TestWhatNoSizeOrBatchCures(t *testing.T) {
	if got := floorOf(t, "a3-hierarchy", deepSeek, 256); got.FixedMB != 404 || got.LargestTokens != 0 {
		t.Errorf("got %+v", got)
	}
	shape := Shape{Tokens: 513, Hidden: 512, Experts: 256, TopK: 8, EP: 32}
	if got := strings.Join(floorOf(t, "a3-v2", shape, 200).Broken, "; "); got != "tokens per rank 513 is above 512; hidden size 512 is below 1024" {
		t.Errorf("got %q", got)
	}
}

func TestServingSettings(t *testing.T) {
	window := func(shape Shape, serving workload.Serving) *Window {
		w, err := Job{Shape: shape, Serving: &serving}.Window(nil, env.Settings{}, []string{"a3-v2"})
		if err != nil {
			t.Fatal(err)
		}
		return w
	}
	next := window(Shape{Hidden: 2048, Experts: 512, TopK: 10, EP: 4}, workload.Serving{TP: 4, MaxSeqs: 256})
	if next.PrintedMB != 294 || next.Lower == nil || *next.Lower != (Setting{"--max-num-seqs", 172}) || next.Older != nil {
		t.Errorf("got %+v", next)
	}
	upgraded := window(Shape{Hidden: 2048, Experts: 128, TopK: 8, EP: 2}, workload.Serving{TP: 2, MaxSeqs: 256, SpeculativeTokens: 3, Eager: true})
	if upgraded.PrintedMB != 609 || upgraded.Older == nil || *upgraded.Older != (Older{256, 305}) {
		t.Errorf("got %+v", upgraded)
	}
}

func TestBadShapes(t *testing.T) {
	for field, change := range map[string]func(*Shape){
		"tokens": func(s *Shape) { s.Tokens = 1 << 30 },
		"hidden": func(s *Shape) { s.Hidden = -1 },
		"top_k":  func(s *Shape) { s.TopK = 257 },
		"ep":     func(s *Shape) { s.EP = 0 },
	} {
		shape := deepSeek
		change(&shape)
		_, err := Job{Shape: shape}.Window(nil, env.Settings{}, nil)
		if bad, ok := errors.AsType[*input.Error](err); !ok || bad.Field != field {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
