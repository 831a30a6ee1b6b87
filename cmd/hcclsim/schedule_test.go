package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

func TestAPrintedScheduleIsReplayedAndCompared(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "schedule", "NHR", "--op", "allreduce", "--ranks", "8", "--out", "a,b.yaml")
	alone := []string{"--topo", "a2.yaml", "--group", "8", "--size", "8MiB", "--schedule"}
	if own, builtIn := simulateOne(t, append(alone, "a,b.yaml")...), simulateOne(t, append(alone, "NHR")...); own.Time != builtIn.Time {
		t.Errorf("read back, NHR takes %v, not %v", own.Time, builtIn.Time)
	}

	text := strings.Replace(succeed(t, "schedule", "NHR", "--ranks", "4"), "my-NHR", `"<b>%s"`, 1)
	if err := os.WriteFile("mine.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	compare := strings.Fields("simulate --topo a3.yaml --size 1KiB,64MiB --schedule mine.yaml,nhr --schedule bruck4,mesh")
	if table := succeed(t, append(compare, "--report", "page")...); !strings.Contains(table, "For allreduce, <b>%s ties with NHR") {
		t.Errorf("no conclusion in\n%s", table)
	}
	if page := string(testenv.Must(os.ReadFile(filepath.Join("page", "index.html")))); strings.Contains(page, "<b>%s") || !strings.Contains(page, "&lt;b&gt;%s") {
		t.Error("the page does not keep the schedule's name as text")
	}
	var result struct {
		Rows []struct {
			Entries []struct {
				Schedule string
				NotRun   string `json:"not_run"`
			}
		}
	}
	if err := json.Unmarshal([]byte(succeed(t, append(compare, "--format", "json")...)), &result); err != nil {
		t.Fatal(err)
	}
	if small, large := result.Rows[0].Entries, result.Rows[1].Entries; len(small) != 5 || small[3].NotRun == "" || large[3].NotRun != "" {
		t.Errorf("rows: %+v", result.Rows)
	}
}

func TestScheduleUsage(t *testing.T) {
	const simulate = "simulate --topo a3.yaml --size 64MiB "
	for line, want := range map[string]string{
		"schedule NHR":                                        "--ranks",
		"schedule NHR --ranks 4 --op alltoall":                "NHR has no alltoall",
		"schedule AHC --ranks 7":                              "--servers",
		"schedule bruck --ranks 4":                            `did you mean "bruck4"`,
		simulate + "--as level1":                              "give --schedule too",
		simulate + "--schedule missing.yaml":                  "missing.yaml",
		simulate + "--schedule bruck4,ring --trace t.json":    "--trace",
		simulate + "--schedule bruck4 --as level1 --group 16": "no level1 to replace: the group lies in one server",
	} {
		if status, _, stderr := execute(strings.Fields(line)...); status != exitUsage || !strings.Contains(stderr, want) {
			t.Errorf("%s gives status %d and %q, without %q", line, status, stderr, want)
		}
	}
}
