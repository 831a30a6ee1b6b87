package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type lateResult struct {
	Time float64 `json:"time_us"`
	Late struct {
		OnTime float64 `json:"on_time_us"`
		Added  float64 `json:"added_us"`
		HeldUp int     `json:"held_up"`
		Mean   float64 `json:"mean_added_us"`
	}
}

func simulateLate(t *testing.T, topo, line string) lateResult {
	t.Helper()
	return decode[struct{ Results []lateResult }](t, append([]string{"simulate", "--topo", topo}, strings.Fields(line)...)...).Results[0]
}

func TestADelayFollowsClosedForms(t *testing.T) {
	topo := writeFile(t, "topo.yaml", "product: generic\nservers: 8\n")
	ring := simulateLate(t, topo, "--size 8MiB --schedule ring --late 3:1ms")
	if math.Abs(ring.Late.Added-1000) > 1e-6 || ring.Late.HeldUp != 7 || math.Abs(ring.Late.Mean-1000) > 1e-6 {
		t.Errorf("a ring passes all of a delay on to every rank, but gave %+v", ring)
	}
	// The root serves its seven peers in turn, so the last may be late by six turns.
	const star = "--op broadcast --size 8MiB --schedule star "
	turn := simulateLate(t, topo, star).Time / 7
	for _, turns := range []float64{5, 8} {
		got := simulateLate(t, topo, star+fmt.Sprintf("--late 7:%fus", turns*turn))
		if want := max(0, turns-6) * turn; math.Abs(got.Late.Added-want) > 1e-3 || got.Late.HeldUp != int(min(1, want)) {
			t.Errorf("the last rank is late by %v turns of %v us: %+v, want %v us more", turns, turn, got, want)
		}
	}
}

func TestADelayIsTheSameOnThePlainEngine(t *testing.T) {
	random := rand.New(rand.NewPCG(20, 3))
	for _, topo := range []string{"a2-2x8.yaml", "a3-2x16.yaml", "h100.yaml"} {
		for _, op := range []string{"allreduce", "broadcast", "alltoall", "reduce"} {
			call := fmt.Sprintf("--op %s --size %dMiB ", op, 1<<random.IntN(11))
			late := call + fmt.Sprintf("--late %d:%dus", random.IntN(16), 1+random.IntN(3000))
			quick, plain, punctual := simulateLate(t, topo, late), simulateLate(t, topo, late+" --no-shortcuts"), simulateLate(t, topo, call)
			near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-3*quick.Time }
			if !near(quick.Time, plain.Time) || !near(quick.Late.Mean, plain.Late.Mean) || !near(quick.Time, punctual.Time+quick.Late.Added) {
				t.Errorf("%s %s: %+v, on the plain engine %+v, and on time %v", topo, late, quick, plain, punctual.Time)
			}
		}
	}
}

func TestADelayIsShownAndChecked(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "trace.json")
	out := succeed(t, "simulate", "--topo", "a2.yaml", "--size", "64MiB", "--late", "13:2ms", "--trace", trace)
	written, err := os.ReadFile(trace)
	if err != nil || !strings.Contains(string(written), "late arrival") || !strings.Contains(out, "(now)") || !strings.Contains(out, "NHR") {
		t.Errorf("the trace (%v) or the table lacks the delay:\n%s", err, out)
	}
	for _, late := range []string{"64:1ms", "-1:1ms", "3", "3:soon", "3:-1ms", "3:1ms,3:2ms", "x:1ms", "3:2h"} {
		if status, _, stderr := execute("simulate", "--topo", "a2.yaml", "--size", "1MiB", "--late", late); status != exitUsage || !strings.Contains(stderr, "--late") {
			t.Errorf("--late %s exits %d: %s", late, status, stderr)
		}
	}
}
