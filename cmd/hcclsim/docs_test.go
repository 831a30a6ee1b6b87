package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/shell"
)

var update = flag.Bool("update", false, "rewrite the output that the README and the docs show")

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```$")
	ourCommand  = regexp.MustCompile(`^\s*(?:\$ )?(?:hcclsim|go run \./cmd/hcclsim) (.*)`)
)

// runLine runs a line of a manual, if it is a call of this program, and returns what it printed.
func runLine(t *testing.T, line string) (stdout string, ours bool) {
	t.Helper()
	match := ourCommand.FindStringSubmatch(line)
	if match == nil {
		return "", false
	}
	words, _, _ := strings.Cut(match[1], " #")
	args, err := shell.Fields(words, func(string) string { return "" })
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return succeed(t, args...), true
}

// TestManual runs the commands of every sh block. A console block is one command and its standard output.
func TestManual(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	ran := 0
	for _, name := range []string{"README.md", "docs/ascend-950.md", "docs/buffers.md", "docs/check.md", "docs/commands.md", "docs/install.md", "docs/jobs.md", "docs/model.md", "docs/overlap.md", "docs/reports.md", "docs/retry.md", "docs/topology.md"} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			ran += checkPage(t, filepath.Join(root, name))
		})
	}
	if ran == 0 {
		t.Error("found no command in the manual")
	}
}

func checkPage(t *testing.T, path string) (ran int) {
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	fresh := fencedBlock.ReplaceAllStringFunc(string(page), func(block string) string {
		match := fencedBlock.FindStringSubmatch(block)
		for line := range strings.Lines(match[2]) {
			stdout, ours := runLine(t, line)
			if !ours {
				continue
			}
			if ran++; match[1] == "console" {
				return "```console\n" + line + stdout + "```"
			}
		}
		return block
	})
	if fresh == string(page) {
		return ran
	}
	if !*update {
		t.Errorf("%s shows stale output; run `go test ./cmd/hcclsim -run TestManual -update`", path)
	} else if err := os.WriteFile(path, []byte(fresh), 0o600); err != nil {
		t.Error(err)
	}
	return ran
}

func TestHelpExamples(t *testing.T) {
	var visit func(command *cobra.Command)
	visit = func(command *cobra.Command) {
		t.Chdir(t.TempDir())
		writeExampleMeasurements(t)
		writeExampleRankTable(t)
		if command.Example == "" {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for line := range strings.Lines(command.Example) {
			if _, ours := runLine(t, line); !ours {
				t.Errorf("%q is no command", line)
			}
		}
		for _, sub := range command.Commands() {
			visit(sub)
		}
	}
	visit(newRootCommand())
}
