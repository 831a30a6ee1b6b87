package main

import (
	"cmp"
	"flag"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/shell"
)

var update = flag.Bool("update", false, "rewrite the output that the README and the docs show")

var (
	fencedBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")
	ourCommand  = regexp.MustCompile(`^\s*(?:\$ )?(?:hcclsim|go run \./cmd/hcclsim) (.*)`)
	lineEnding  = regexp.MustCompile(` [#>].*`) // a comment or a redirection
	indentedUse = regexp.MustCompile(`(?m)^ {4,}hcclsim .*`)
	link        = regexp.MustCompile(`\]\(([^):]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// argsOf gives the arguments of a line of a manual, if it is a call of this program.
func argsOf(t *testing.T, line string) (args []string, ours bool) {
	t.Helper()
	match := ourCommand.FindStringSubmatch(line)
	if match == nil {
		return nil, false
	}
	args, err := shell.Fields(lineEnding.ReplaceAllString(match[1], ""), func(string) string { return "" })
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return args, true
}

// runLine runs a line of a manual, if it is a call of this program, and returns what it printed.
func runLine(t *testing.T, line string) (stdout string, ours bool) {
	t.Helper()
	args, ours := argsOf(t, line)
	if !ours {
		return "", false
	}
	return succeed(t, args...), true
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func manualPages(t *testing.T) (paths []string) {
	t.Helper()
	for _, pattern := range []string{"../../README*.md", "../../docs/*.md", "../../docs/reference/selection.md"} {
		found, err := filepath.Glob(pattern)
		if err != nil || len(found) == 0 {
			t.Fatalf("found no %s: %v", pattern, err)
		}
		for _, path := range found {
			paths = append(paths, absolute(t, path))
		}
	}
	return paths
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// TestManual runs each page's commands in order, in a folder with the files that they name.
func TestManual(t *testing.T) {
	examples := os.DirFS(absolute(t, "testdata/manual"))
	for _, path := range manualPages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := os.CopyFS(".", examples); err != nil {
				t.Fatal(err)
			}
			writeExampleMeasurements(t)
			writeExampleRankTable(t)
			if strings.Contains(readPage(t, path), "hcclsim diagnose") {
				writeExampleProfiles(t)
			}
			checkPage(t, path)
		})
	}
}

func checkPage(t *testing.T, path string) {
	page := readPage(t, path)
	if line := indentedUse.FindString(page); line != "" {
		t.Errorf("%q is never run; put it in an sh block", line)
	}
	fresh := fencedBlock.ReplaceAllStringFunc(page, func(block string) string { return runBlock(t, block) })
	if fresh == page {
		return
	}
	if !*update {
		t.Errorf("%s shows stale output; run `go test ./cmd/hcclsim -run TestManual -update`", path)
	} else if err := os.WriteFile(path, []byte(fresh), 0o600); err != nil {
		t.Error(err)
	}
}

// runBlock returns the block as it should be. A console block is one command and its standard output.
func runBlock(t *testing.T, block string) string {
	match := fencedBlock.FindStringSubmatch(block)
	for line := range strings.Lines(match[2]) {
		args, ours := argsOf(t, line)
		if !ours {
			continue
		}
		switch match[1] {
		case "console":
			status, out, errs := execute(args...)
			if foundFault := status == exitFailure && out != ""; status != 0 && !foundFault {
				t.Errorf("%s: status %d: %s", line, status, errs)
			}
			return "```console\n" + line + out + "```"
		case "sh":
			succeed(t, args...)
		case "sh needs-cluster":
			command, flags, err := newRootCommand().Find(args)
			if err == nil {
				err = command.ParseFlags(flags)
			}
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
		default:
			t.Errorf("%q is never run; put it in an sh block", line)
		}
	}
	return block
}

func TestReadmesNameEveryCommand(t *testing.T) {
	for _, name := range []string{"README.md", "README.zh-CN.md"} {
		page := readPage(t, "../../"+name)
		for _, command := range newRootCommand().Commands() {
			if command.IsAvailableCommand() && !strings.Contains(page, "`"+command.Name()) {
				t.Errorf("%s does not name %s", name, command.Name())
			}
		}
	}
}

func TestLinksOfTheManual(t *testing.T) {
	for _, path := range manualPages(t) {
		for _, match := range link.FindAllStringSubmatch(readPage(t, path), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := filepath.Join(filepath.Dir(path), cmp.Or(file, filepath.Base(path)))
			if _, err := os.Stat(target); err != nil || anchor != "" && !hasAnchor(readPage(t, target), anchor) {
				t.Errorf("%s: the link to %s leads nowhere", filepath.Base(path), match[1])
			}
		}
	}
}

func hasAnchor(page, anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(page, -1), func(title []string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor
	})
}

func TestHelpExamples(t *testing.T) {
	var visit func(command *cobra.Command)
	visit = func(command *cobra.Command) {
		t.Chdir(t.TempDir())
		writeExampleMeasurements(t)
		writeExampleRankTable(t)
		if command.Name() == "diagnose" {
			writeExampleProfiles(t)
		}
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

func TestTheManualsScheduleIsARing(t *testing.T) {
	manual, err := os.ReadFile("../../docs/files.md")
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(string(manual), "## Schedules\n\n```yaml\n")
	text, _, _ = strings.Cut(text, "```")
	timeOf := func(schedule string) float64 {
		return decode[struct{ Results []lateResult }](t, "simulate", "--topo", "a2.yaml", "--op", "allgather", "--size", "64MiB", "--schedule", schedule).Results[0].Time
	}
	if got, want := timeOf(writeFile(t, "ring.yaml", text)), timeOf("ring"); math.Abs(got/want-1) > 1e-9 {
		t.Errorf("it takes %v us, and a ring %v", got, want)
	}
}
