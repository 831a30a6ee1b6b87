package main

import (
	"html"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
)

func smallPlanReport(dir string, more ...string) []string {
	return append([]string{"plan", "--topo", "a3-unequal.yaml", "--size", "16MiB,1GiB", "--report", dir}, more...)
}

// folderContents maps the names of a folder's files to their text.
func folderContents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(data)
	}
	return files
}

func TestThePagesCommandRemakesEveryByte(t *testing.T) {
	t.Chdir(t.TempDir())
	stdout := succeed(t, smallPlanReport("first", "--op", "allreduce", "--format", "json", "--zero-copy=false",
		"--env", "HCCL_ALGO=level0:NA;level1:ring", "--env", "HCCL_BUFFSIZE=400")...)
	first := folderContents(t, "first")
	if first["data.json"] != stdout {
		t.Error("data.json is not what --format json prints")
	}
	line := regexp.MustCompile(`<code>hcclsim (.*)</code>`).FindStringSubmatch(first["index.html"])[1]
	args, err := shell.Fields(html.UnescapeString(line), nil)
	if err != nil {
		t.Fatal(err)
	}
	succeed(t, args...)
	if !maps.Equal(first, folderContents(t, "DIR")) {
		t.Errorf("%q makes other files", line)
	}
}

func TestARerunRemovesOnlyItsOwnStalePlots(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, smallPlanReport(".", "--op", "reduce")...)
	for _, name := range []string{"notes.txt", "reduce-latency.svg"} {
		if err := os.WriteFile(name, []byte("mine"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	succeed(t, smallPlanReport(".", "--op", "alltoall")...)
	files := folderContents(t, ".")
	if files["notes.txt"] != "mine" || files["reduce-latency.svg"] != "mine" {
		t.Error("a user's file is gone")
	}
	if files["reduce-latency.png"] != "" || files["alltoall-latency.png"] == "" {
		t.Errorf("the folder has %v", slices.Sorted(maps.Keys(files)))
	}
}

func TestAReportReplacesNoOtherFile(t *testing.T) {
	for _, name := range []string{"index.html", "data.csv", "winners.png", ".hcclsim-report"} {
		for _, earlier := range []bool{false, true} {
			dir := t.TempDir()
			if earlier {
				succeed(t, smallPlanReport(dir, "--op", "alltoall")...)
			}
			if err := os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o600); err != nil {
				t.Fatal(err)
			}
			before := folderContents(t, dir)
			status, _, stderr := execute(smallPlanReport(dir, "--op", "reduce")...)
			if status != exitUsage || !strings.Contains(stderr, name) || !maps.Equal(before, folderContents(t, dir)) {
				t.Errorf("%s, after an earlier report %v: status %d, %q; want a refusal that changes nothing", name, earlier, status, stderr)
			}
		}
	}
}

func TestAnUnwritableFolderIsFoundBeforeTheWork(t *testing.T) {
	file := writeFile(t, "file", "mine")
	for _, dir := range []string{file, filepath.Join(file, "under")} {
		status, stdout, stderr := execute(smallPlanReport(dir)...)
		if status != exitUsage || stdout != "" || !strings.Contains(stderr, dir+": ") || !strings.Contains(stderr, "cannot write a report here") {
			t.Errorf("%s: status %d, output %q, %q", dir, status, stdout, stderr)
		}
	}
}

func TestExamplePlots(t *testing.T) {
	const examples = "../../reports/examples"
	dir := t.TempDir()
	succeed(t, "plan", "--topo", "a3-unequal.yaml", "--report", dir)
	fresh, kept := folderContents(t, dir), folderContents(t, examples)
	// Only the words are compared, since the last digit of a coordinate may differ between processors.
	tags := regexp.MustCompile(`<[^>]*>\s*`)
	for _, name := range []string{"winners.svg", "allreduce-gain.svg", "allreduce-latency.svg", "cluster.svg"} {
		if *update {
			if err := os.WriteFile(filepath.Join(examples, name), []byte(fresh[name]), 0o600); err != nil {
				t.Error(err)
			}
		} else if fresh[name] == "" || tags.ReplaceAllString(fresh[name], "") != tags.ReplaceAllString(kept[name], "") {
			t.Errorf("%s is stale; run `go test ./cmd/hcclsim -run TestExamplePlots -update`", name)
		}
	}
}

func TestWarningsOfTheTextAreInTheJSON(t *testing.T) {
	args := []string{"retry", "--topo", "a3.yaml", "--env", "HCCL_OP_RETRY_ENABLE=L1:1"} // failover needs L2
	text, warnings := succeed(t, args...), decode[struct{ Warnings []string }](t, args...).Warnings
	if len(warnings) != 1 || strings.Count(text, "Warning:") != 1 || !strings.Contains(text, "Warning: "+warnings[0]) {
		t.Errorf("the JSON warns %q, and the text is:\n%s", warnings, text)
	}
}
