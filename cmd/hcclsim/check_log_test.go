package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheckReadsLogs(t *testing.T) {
	const log = "testdata/manual/job.log"
	script, prose := writeFile(t, "run.sh", "export HCCL_CONNECT_TIMEOUT=60\ntorchrun t.py\n"), writeFile(t, "notes", "all is well\n")
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{log}, exitFailure, "job.log:3: ERROR HCCL_BUFFSIZE"},
		{[]string{log, log}, exitFailure, "2 files"},
		{[]string{log, "--product", "a3", "--format", "json"}, exitFailure, `"recommended_mb": 479`},
		{[]string{log, "--format", "csv"}, exitFailure, "error,HCCL_BUFFSIZE," + log + ",3,"},
		{[]string{log, script, "--product", "a3"}, exitFailure, "job.log:3: ERROR"},
		{[]string{log, script, "--product", "a3"}, exitFailure, "run.sh:1: ERROR"},
		{[]string{log, "--env", "HCCL_BUFFSIZE=200", "--product", "a3", "--format", "json"}, exitFailure, `"verdict": "failed"`},
		{[]string{log, script}, exitUsage, "--product"},
		{[]string{prose, "--read-as", "log"}, 0, "no known error"},
	} {
		if status, stdout, stderr := execute(append([]string{"check"}, c.args...)...); status != c.status || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("%v: exit %d, want %q in\n%s%s", c.args, status, c.want, stdout, stderr)
		}
	}
}

func TestALogsTextStaysText(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "report")
	log := writeFile(t, "job.log", "EI0777: <img src=x> \x1b]0;title\a\nEI0009: <img src=y> \x1b]0;title\a\n")
	_, stdout, _ := execute("check", log, "--report", folder)
	page, err := os.ReadFile(filepath.Join(folder, "index.html"))
	if err != nil || strings.ContainsAny(stdout, "\x1b\a") || strings.Contains(string(page), "<img src=") || !strings.Contains(string(page), "&lt;img src=y") {
		t.Errorf("%v: %q", err, stdout)
	}
}

func TestALogHasAVerdict(t *testing.T) {
	for text, want := range map[string]string{"[rank0]: EJ0003: Failed to bind the IP port\n": "failed", "[rank0]: INFO loading\n": "warnings"} {
		_, out, _ := execute("check", "--format", "json", "--read-as", "log", writeFile(t, "job.log", text))
		if !strings.Contains(out, `"verdict": "`+want+`"`) {
			t.Errorf("%q gives %s", text, out)
		}
	}
}
