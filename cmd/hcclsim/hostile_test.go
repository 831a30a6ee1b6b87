package main

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"hcclsim/internal/testenv"
	"hcclsim/model/env"

	"mvdan.cc/sh/v3/syntax"
)

// hostile is a formula, and tries to leave a shell's, Python's and HTML's quotes, its line, and the terminal's text mode.
const hostile = "=EVIL()'\"$(EVIL)`EVIL`;<script>EVIL<\\script>\x1b[2J\u009b\u202e\r\nEVIL {{.}}%s\\"

// hostileCommands have the text in every name and value that a user is free to choose.
func hostileCommands(t *testing.T) map[string][]string {
	quoted := strconv.QuoteToASCII(hostile)
	job := writeFile(t, hostile+".yaml", fmt.Sprintf("name: %[1]s\ngroups:\n  %[1]s: {size: 8}\nranks: 16\ncalls:\n"+
		"- {op: allreduce, size: 1MiB, group: %[1]s, name: %[1]s}\n- {op: allreduce, size: 100MiB}\n", quoted))
	topo := writeFile(t, hostile+".yaml", "product: a2\nservers: 2\n")
	points := writeFile(t, hostile+".csv", "op,ranks,bytes,time_us\nallreduce,8,1024,30\n")
	return map[string][]string{
		"workload": {"workload", job, "--topo", topo},
		"plan job": {"plan", "--workload", job, "--topo", topo},
		"plan":     {"plan", "--topo", topo, "--op", "allreduce", "--size", "1M"},
		"validate": {"validate", "--topo", topo, points},
	}
}

func checkInertOnATerminal(t *testing.T, out string) {
	t.Helper()
	for line := range strings.SplitSeq(out, "\n") {
		if strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Errorf("a control character in %q", line)
		}
	}
}

func checkNoFormula(t *testing.T, out string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Errorf("%d rows, %v", len(rows), err)
	}
	for _, row := range rows {
		for _, cell := range row {
			if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.IndexAny(cell, "=+-@\t\r") == 0 {
				t.Errorf("%q is a formula", cell)
			}
		}
	}
}

func checkPrintsText(t *testing.T, args ...string) {
	t.Helper()
	_, out, stderr := execute(args...)
	checkInertOnATerminal(t, out+stderr)
	_, out, _ = execute(append(args, "--format", "csv")...)
	checkNoFormula(t, out)
	if _, out, _ = execute(append(args, "--format", "json")...); !json.Valid([]byte(out)) {
		t.Errorf("not JSON: %s", out)
	}
}

func checkFolderIsText(t *testing.T, dir string) {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(dir, "index.html"))
	if err != nil || !strings.Contains(string(page), "&lt;script&gt;EVIL") || strings.Contains(string(page), "<script>EVIL") {
		t.Errorf("the page does not hold the name as text (%v)", err)
	}
	plots, _ := filepath.Glob(filepath.Join(dir, "*.svg"))
	for _, plot := range plots {
		svg, err := os.ReadFile(plot)
		for decoder := xml.NewDecoder(strings.NewReader(string(svg))); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) {
			t.Errorf("%s: %v", plot, err)
		}
	}
}

func TestHostileNamesStayTextInEveryFormat(t *testing.T) {
	for name, args := range hostileCommands(t) {
		t.Run(name, func(t *testing.T) {
			checkPrintsText(t, args...)
			if name != "plan job" { // it has no page
				dir := t.TempDir()
				succeed(t, append(args, "--report", dir)...)
				checkFolderIsText(t, dir)
			}
		})
	}
}

func TestHostileValuesStayTextInFindingsAndErrors(t *testing.T) {
	word, err := syntax.Quote(hostile, syntax.LangBash)
	if err != nil {
		t.Fatal(err)
	}
	checkPrintsText(t, "check", "--product", "a3", writeFile(t, hostile+".sh", "export HCCL_BUFSIZE="+word+" HCCL_ALGO="+word+"\n"))
	for _, args := range [][]string{{hostile}, {"plan", "--" + hostile}, {"plan", "--topo", hostile}, {"validate", "--topo", "a2", hostile}} {
		_, _, stderr := execute(args...)
		checkInertOnATerminal(t, stderr)
	}
}

// commandsOf lists the first word of every command that a shell could run from the text.
func commandsOf(t *testing.T, script string) (commands []string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%v in:\n%s", err, script)
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			commands = append(commands, call.Args[0].Lit())
		}
	}
	return commands
}

func TestHostileValuesAreNoShellCommands(t *testing.T) {
	script := succeed(t, "calibrate", "run", "--topo", writeFile(t, hostile, "product: a2"), "--dry-run", "--launcher", "mpich",
		"--out", hostile, "--bin", hostile, "--env", "HCCL_SOCKET_IFNAME=$(EVIL)")
	if commands := strings.Join(commandsOf(t, script), " "); strings.Contains(commands, "EVIL") || strings.Count(script, "$(EVIL)") < 3 {
		t.Errorf("the script runs %s:\n%s", commands, script)
	}
	if commands := commandsOf(t, "hcclsim "+env.Quote(hostile)); len(commands) != 1 {
		t.Errorf("a page's command line runs %q", commands)
	}
}

func TestHostileNamesAreStringsInPython(t *testing.T) {
	python := testenv.Program(t, "python3")
	out := succeed(t, hostileCommands(t)["plan job"]...)
	snippet := out[strings.Index(out, "HCCL_CONFIGS = {"):strings.Index(out, "    return options")]
	printed, err := exec.CommandContext(t.Context(), python, "-c", snippet+"import json; print(json.dumps(list(HCCL_CONFIGS)))").Output()
	var names []string
	if err != nil || json.Unmarshal(printed, &names) != nil || !strings.Contains(strings.Join(names, " "), hostile) {
		t.Errorf("Python read the names %s (%v) from:\n%s", printed, err, snippet)
	}
}
