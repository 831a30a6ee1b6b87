package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type chromeTrace struct {
	OtherData   struct{ Complete bool }
	TraceEvents []struct {
		Ph, Name string
		Tid      int
		Ts, Dur  float64
		Args     map[string]any
	}
}

func traceOf(t *testing.T, args ...string) (trace chromeTrace, size int, timeUS float64) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trace.json")
	var stdout, stderr bytes.Buffer
	if status := run(append([]string{"simulate", "--trace", path, "--format", "json"}, args...), &stdout, &stderr); status != 0 {
		t.Fatalf("status %d: %s", status, &stderr)
	}
	var answer struct {
		Results []struct {
			Time float64 `json:"time_us"`
		}
	}
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &trace) != nil || json.Unmarshal(stdout.Bytes(), &answer) != nil {
		t.Fatalf("unreadable output: %v", err)
	}
	return trace, len(data), answer.Results[0].Time
}

// A ring allreduce on 4 ranks is 6 steps, in which each NIC carries a quarter of the buffer at its full rate.
func TestTraceOfARing(t *testing.T) {
	topo := filepath.Join(t.TempDir(), "ring.yaml")
	if err := os.WriteFile(topo, []byte("{product: generic, servers: 4, links: {roce: {bandwidth: 1 GB/s, latency: 10 us}}}"), 0o644); err != nil {
		t.Fatal(err)
	}
	trace, _, total := traceOf(t, "--topo", topo, "--size", "400000", "--schedule", "ring")
	steps, busy, since := map[int]int{}, map[string]float64{}, map[string]float64{}
	for _, e := range trace.TraceEvents {
		switch {
		case e.Ph == "X" && strings.HasPrefix(e.Name, "step "):
			if e.Dur != 110 || e.Ts != 110*float64(steps[e.Tid]) {
				t.Errorf("%+v is not the next 110 us", e)
			}
			steps[e.Tid]++
		case e.Ph == "C" && e.Args["% in use"] == 100.0:
			since[e.Name] = e.Ts
		case e.Ph == "C" && e.Ts > 0:
			busy[e.Name] += e.Ts - since[e.Name]
		}
	}
	if len(steps) != 4 || steps[1] != 6 || len(busy) != 8 || math.Abs(total-660) > 1e-6 {
		t.Errorf("steps %v and links %v in %v us", steps, busy, total)
	}
	for link, time := range busy {
		if time != 600 {
			t.Errorf("%s is busy for %v us, want 600", link, time)
		}
	}
}

func TestTraceIsBounded(t *testing.T) {
	trace, size, _ := traceOf(t, "--topo", "a3-superpod.yaml", "--size", "8GiB", "--env", "HCCL_BUFFSIZE=1")
	if trace.OtherData.Complete || size > 20<<20 {
		t.Errorf("8,192 loops on 768 ranks give %d bytes, complete: %v", size, trace.OtherData.Complete)
	}
}

func TestTraceReplacesOnlyATrace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mine.json")
	simulate := func() int {
		return run([]string{"simulate", "--topo", "a2.yaml", "--size", "1M", "--trace", path}, &bytes.Buffer{}, &bytes.Buffer{})
	}
	if first, again := simulate(), simulate(); first != 0 || again != 0 {
		t.Errorf("writing a trace twice gives %d and %d", first, again)
	}
	if err := os.WriteFile(path, []byte("{}"), 0o644); err != nil {
		t.Fatal(err)
	}
	status := simulate()
	if data, _ := os.ReadFile(path); status != exitUsage || string(data) != "{}" {
		t.Errorf("status %d, and the user's file holds %.20s", status, data)
	}
}
