package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

const rankTables = "../../topology/ranktable/testdata/"

// writeExampleRankTable writes the ranktable.json that the help's examples name.
func writeExampleRankTable(t *testing.T) {
	t.Helper()
	const table = `{"status": "completed", "version": "1.0", "server_list": [
  {"server_id": "a", "device": [{"device_id": "0", "rank_id": "0"}, {"device_id": "1", "rank_id": "1"}]}]}`
	if err := os.WriteFile("ranktable.json", []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRankTablePredictsAsItsImport(t *testing.T) {
	table, imported := rankTables+"v1.2-a3-2pods.json", filepath.Join(t.TempDir(), "t.yaml")
	succeed(t, "topo", "import", table, "--product", "a3", "--out", imported)
	simulate := func(topo string) string {
		return succeed(t, "simulate", "--topo", topo, "--product", "a3", "--op", "allreduce", "--size", "8MiB", "--format", "csv")
	}
	byHand := simulate(writeFile(t, "hand.yaml", "{product: a3, superpods: 2, servers_per_superpod: 2, ranks_per_server: 2}"))
	if simulate(table) != byHand || simulate(imported) != byHand {
		t.Errorf("the table, its import and the same shape by hand disagree:\n%s%s%s", simulate(table), simulate(imported), byHand)
	}
}

func TestRankTableServesEveryQuestion(t *testing.T) {
	for _, args := range []string{"plan --op allreduce --size 1MiB", "buffsize --op allreduce --size 64MiB", "overlap --group 2", "retry", "topo show"} {
		if out := succeed(t, append(strings.Fields(args), "--topo", rankTables+"v1.2-a3-2pods.json", "--product", "a3")...); !strings.Contains(out, "2 superpods") {
			t.Errorf("%s did not see the table's superpods:\n%s", args, out)
		}
	}
}

func TestRankTableRefusals(t *testing.T) {
	for want, args := range map[string][]string{
		"--product a3": {"topo", "show", rankTables + "v1.0-a2-2x8.json"},
		"rank_id":      {"topo", "import", rankTables + "bad-v1.0-rank-gap.json", "--product", "a2"},
		"describes a3": {"topo", "show", "a3.yaml", "--product", "a2"},
	} {
		if status, _, stderr := execute(args...); status != exitUsage || !strings.Contains(stderr, want) {
			t.Errorf("%v: status %d, %s", args, status, stderr)
		}
	}
}

func TestEveryTopoFlagHasAProductFlag(t *testing.T) {
	for commands := []*cobra.Command{newRootCommand()}; len(commands) > 0; commands = append(commands[1:], commands[0].Commands()...) {
		if flags := commands[0].Flags(); flags.Lookup("topo") != nil && flags.Lookup(productFlag) == nil {
			t.Errorf("%s lacks --product", commands[0].CommandPath())
		}
	}
}
