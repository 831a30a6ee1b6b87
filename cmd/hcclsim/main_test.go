package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func execute(args ...string) (status int, stdout, stderr string) {
	var out, errOut bytes.Buffer
	status = run(args, &out, &errOut)
	return status, out.String(), errOut.String()
}

func succeed(t *testing.T, args ...string) string {
	t.Helper()
	status, stdout, stderr := execute(args...)
	if status != 0 {
		t.Fatalf("%q exits %d: %s", args, status, stderr)
	}
	return stdout
}

func decode[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	if err := json.Unmarshal([]byte(succeed(t, append(args, "--format", "json")...)), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBadInput(t *testing.T) {
	generic := writeFile(t, "generic.yaml", "product: generic\nservers: 4\n")
	typo := writeFile(t, "typo.yaml", "product: a3\nserverz: 4\n")
	ragged := writeFile(t, "ragged.csv", "1K,1K\n1K\n")
	const simulate = "simulate --topo a3.yaml "
	for line, want := range map[string]string{
		"plann":                                  "plan",
		"plan":                                   "--topo: is required",
		"plan a3.yaml":                           "--topo a3.yaml",
		"plan --topo missing.yaml":               "missing.yaml",
		"plan --topo " + typo:                    "typo.yaml:2",
		"plan --topo " + generic:                 "--schedule",
		"plan --topo a3.yaml --sise 1M":          "did you mean --size?",
		"plan --topo a3.yaml --min-gain NaN":     "--min-gain",
		"plan --topo a3.yaml --min-gain 0.05":    "write 5% or 0.05%",
		"plan --topo a3.yaml --format xml":       "--format",
		"plan --topo a3.yaml --group 999":        "--group",
		"plan --topo a3.yaml --root 128":         "0 to 127",
		"plan --topo a3.yaml --env HCCL_ALGO":    "NAME=VALUE",
		"plan --topo a3.yaml --env HCCL_ALGO=up": "HCCL_ALGO",
		"topo shwo":                              `did you mean "show"?`,
		"topo init --product a4":                 "--product",
		"simulate --size 1M --topo " + generic:   "--schedule",
		simulate:                                 "--size: is required",
		simulate + "--size 0":                    "size",
		simulate + "--size 1XB":                  "--size",
		simulate + "--size 1M --op allredcue":    `did you mean "allreduce"?`,
		simulate + "--size 1M --timing soon":     "--timing",
		simulate + "--size 1M --schedule rnig":   "ring",
		simulate + "--size 1M --imbalance 2":     "alltoallv",
		simulate + "--size 1M --pairs 0:1":       "batchsendrecv",

		simulate + "--size 1M --schedule ring --explain":                   "--explain",
		simulate + "--size 1M --op alltoallv --imbalance 0.5":              "--imbalance",
		simulate + "--size 1M --op batchsendrecv --pairs 0-1":              "SENDER:RECEIVER",
		simulate + "--size 1M --op batchsendrecv --pairs 0:128":            "no rank 128",
		simulate + "--op alltoallv --counts missing.csv":                   "missing.csv",
		simulate + "--op alltoallv --group 2 --counts " + ragged:           "ragged.csv:2",
		simulate + "--op alltoallv --group 2 --size 1M --counts " + ragged: "leave out --size",
	} {
		status, stdout, stderr := execute(strings.Fields(line)...)
		if status != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, stdout %q, stderr %q; want exit 2 and %q", line, status, stdout, stderr, want)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("disk full") }

func TestFailureToWriteExitsOne(t *testing.T) {
	var stderr bytes.Buffer
	if status := run(strings.Fields("simulate --topo a2.yaml --size 1M"), fullDisk{}, &stderr); status != exitFailure {
		t.Errorf("exit %d: %s", status, &stderr)
	}
}

func TestInterruptPrintsNoResult(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stdout, stderr bytes.Buffer
	status := runUntil(ctx, strings.Fields("plan --topo a3.yaml"), &stdout, &stderr)
	if status != exitInterrupted || stdout.Len() > 0 || !strings.HasSuffix(stderr.String(), "interrupted\n") {
		t.Errorf("exit %d, stdout %q, stderr %q", status, &stdout, &stderr)
	}
}

// screen tells a test when the text that it waits for has been drawn.
type screen struct {
	awaited string
	drawn   chan struct{}
	last    string
}

func (s *screen) Write(text []byte) (int, error) {
	if s.last = string(text); s.awaited != "" && strings.Contains(s.last, s.awaited) {
		s.awaited = ""
		close(s.drawn)
	}
	return len(text), nil
}

func TestProgressBar(t *testing.T) {
	var quiet bytes.Buffer
	if progress, _ := showProgress(&quiet); progress != nil {
		t.Error("a bar is drawn off a terminal")
	}
	_, stop := startBar(&quiet, time.Hour)
	if stop(); quiet.Len() > 0 {
		t.Errorf("quick work drew %q", &quiet)
	}

	terminal := &screen{awaited: "3/10", drawn: make(chan struct{})}
	progress, stop := startBar(terminal, 0)
	progress(3, 10)
	<-terminal.drawn
	if stop(); strings.TrimSpace(strings.ReplaceAll(terminal.last, "\033[2K", "")) != "" {
		t.Errorf("the bar is left on the screen: %q", terminal.last)
	}
}

func TestFormats(t *testing.T) {
	for _, line := range []string{
		"plan --topo a3.yaml",
		"plan --topo a2.yaml --op all --group 16 --env HCCL_DETERMINISTIC=true --env HCCL_ALGO=level0:NA;level1:ring",
		"simulate --topo a2.yaml --op all --group 16 --size 1K,1M,1G",
		"simulate --topo a3.yaml --op all --group 32 --size 3M --explain",
	} {
		args := strings.Fields(line)
		table := succeed(t, args...)
		for text := range strings.SplitSeq(table, "\n") {
			if utf8.RuneCountInString(text) > 100 && !strings.HasPrefix(text, "export ") {
				t.Errorf("%s: over 100 columns: %s", line, text)
			}
		}
		if again := succeed(t, args...); again != table {
			t.Errorf("%s: two runs differ", line)
		}
		records, err := csv.NewReader(strings.NewReader(succeed(t, append(args, "--format", "csv")...))).ReadAll()
		result := decode[struct{ Rows, Results []struct{} }](t, args...)
		if want := 1 + len(result.Rows) + len(result.Results); err != nil || len(records) != want {
			t.Errorf("%s: %d CSV records, want %d (%v)", line, len(records), want, err)
		}
	}
}
