package main

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

const argumentsVariable = "HCCLSIM_TEST_ARGUMENTS"

// TestAsAProcess is the program itself, for the tests below: signals and resource limits belong to a process.
func TestAsAProcess(*testing.T) {
	line := os.Getenv(argumentsVariable)
	if line == "" {
		return // other tests start it
	}
	os.Exit(run(strings.Fields(line), os.Stdout, os.Stderr))
}

// wantFailedWrite runs a command line in dir, after a shell's command, and expects one line of error.
func wantFailedWrite(t *testing.T, dir, before, line string, stdout *os.File, want string) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	process := exec.CommandContext(t.Context(), "sh", "-c", before+`; exec "$0" -test.run=TestAsAProcess`, self)
	process.Dir, process.Env, process.Stderr = dir, append(os.Environ(), argumentsVariable+"="+line), &stderr
	if stdout != nil {
		process.Stdout = stdout
	}
	_ = process.Run() // its status is checked
	if status := process.ProcessState.ExitCode(); status != exitFailure || !strings.HasSuffix(stderr.String(), want+"\n") {
		t.Errorf("%s: status %d, %q; want %d and %q", line, status, &stderr, exitFailure, want)
	}
}

func TestAClosedPipeIsACleanError(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil || reader.Close() != nil {
		t.Fatal("no closed pipe", err)
	}
	defer func() { _ = writer.Close() }()
	for _, line := range []string{"--help", "topo init --product a3", "topo show --topo a3", "simulate --topo a2 --op reduce --size 1K --format csv"} {
		wantFailedWrite(t, "", ":", line, writer, "hcclsim: writing to standard output: broken pipe")
	}
}

func TestAFullOutputIsACleanError(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		testenv.Missing(t, "there is no /dev/full")
	}
	for _, line := range []string{"--version", "completion bash", "topo show --topo a3 --format json"} {
		wantFailedWrite(t, "", "exec >/dev/full", line, nil, "hcclsim: writing to standard output: no space left on device")
	}
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// A limit on a file's size fails a write midway, as a full disk does.
func TestAFailedWriteChangesNoFile(t *testing.T) {
	const simulate = "simulate --topo a2 --op allreduce --size "
	dir := t.TempDir()
	succeed(t, append(strings.Fields(simulate+"1K"), "--report", filepath.Join(dir, "old"), "--trace", filepath.Join(dir, "old.json"))...)
	before := contents(t, dir)
	for line, blocks := range map[string]string{
		simulate + "1M --report old": "20", simulate + "1M --report new": "20",
		simulate + "1M --trace old.json": "1", "topo init --product a3 --out new.yaml": "1",
	} {
		wantFailedWrite(t, dir, "ulimit -f "+blocks, line, nil, "file too large")
		if !maps.Equal(contents(t, dir), before) {
			t.Errorf("%s changed the folder", line)
		}
	}
}
