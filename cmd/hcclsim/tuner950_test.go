package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// pluginRule is a rule as HCCL's example plugin reads it. This file shares nothing with the writer.
type pluginRule struct {
	Match *struct {
		MinRanks   *uint64 `json:"min_ranks"`
		MaxRanks   *uint64 `json:"max_ranks"`
		MinBytes   *uint64 `json:"min_bytes"`
		MaxBytes   *uint64 `json:"max_bytes"`
		MinServers uint64  `json:"min_servers"`
		MaxServers uint64  `json:"max_servers"`
		DataType   string  `json:"data_type"`
	}
	Engine, Executor, Template string
	Cost                       *float64
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// fault is why the plugin would refuse the rule, or never match it.
func (r pluginRule) fault(revision string) string {
	const tenNames = "mesh mesh2die meshoneshot meshtwoshot meshconcur meshmultilink meshchunk meshchunktwoshot nhr nhrmultilink"
	switch m := r.Match; {
	case m == nil || r.Cost == nil || m.MinRanks == nil || m.MaxRanks == nil || m.MinBytes == nil || m.MaxBytes == nil:
		return "a required key is missing"
	case *m.MinRanks > *m.MaxRanks || *m.MinBytes > *m.MaxBytes || m.MinServers > m.MaxServers:
		return "a minimum is above its maximum"
	case !among(r.Engine, "aicpu aiv ccusched ccums dpu"):
		return "unknown engine"
	case r.Executor == "" || revision != "late" && !among(r.Executor, "sole sequence parallel pipeline concur"):
		return "unknown executor"
	case r.Template == "" || r.Template != strings.ToLower(r.Template) || revision == "aug" && !among(r.Template, tenNames):
		return "unknown template"
	case !among(m.DataType, "int8 int16 int32 int64 uint8 uint16 uint32 uint64 fp16 fp32 fp64 bfp16 bfloat16"):
		return "unknown data type"
	}
	return ""
}

// loadPluginRules fails on anything that would disable the file, on an unknown key, and on a gap or an overlap.
func loadPluginRules(t *testing.T, path, revision string) map[string][]pluginRule {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Version int
		Comment string
		Ops     map[string]struct{ Rules []pluginRule } `json:"op_types"`
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil || file.Version != 1 || len(text) > 4<<20 {
		t.Fatalf("version %d, %d bytes: %v", file.Version, len(text), err)
	}
	rules := map[string][]pluginRule{}
	for op, set := range file.Ops {
		if !among(op, "allreduce allgather reduce_scatter broadcast reduce scatter alltoall alltoallv") || len(set.Rules) == 0 || len(set.Rules) > 2000 {
			t.Fatalf("%s has %d rules", op, len(set.Rules))
		}
		var next uint64
		for i, rule := range set.Rules {
			if fault := rule.fault(revision); fault != "" {
				t.Fatalf("%s, rule %d: %s", op, i, fault)
			}
			if *rule.Match.MinBytes != next {
				t.Errorf("%s, rule %d starts at %d, want %d", op, i, *rule.Match.MinBytes, next)
			}
			next = *rule.Match.MaxBytes + 1
		}
		if next < 1<<50 {
			t.Errorf("%s has no rule from %d bytes", op, next)
		}
		rules[op] = set.Rules
	}
	return rules
}

// Looked up as the plugin would, by the input buffer, every planned size finds the algorithm that the plan timed.
func TestRulesFor950LoadAndMatch(t *testing.T) {
	for _, c := range []struct {
		flags string
		ranks uint64
	}{
		{"--topo 950dt.yaml --dtype bf16", 8},
		{"--topo 950dt.yaml --group 6 --env HCCL_OP_EXPANSION_MODE=AIV", 6},
		{"--topo 950dt.yaml --env HCCL_DETERMINISTIC=strict", 8},
		{"--topo 950pr.yaml --env HCCL_OP_EXPANSION_MODE=CCU_SCHED", 16},
		{"--topo 950-pod.yaml --group 24", 24},
		{"--topo 950-superpods.yaml --dtype int64", 128},
	} {
		for revision, ops := range map[string]int{"aug": 3, "mid": 3, "late": 6} {
			t.Run(revision+" "+c.flags, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "rules.json")
				args := strings.Fields("plan --format json --size 1KiB..8GiB --tuner-revision " + revision + " " + c.flags)
				stdout := succeed(t, append(args, "--tuner-rules", path)...)
				rules := loadPluginRules(t, path, revision)
				if len(rules) != ops {
					t.Errorf("rules for %d ops, want %d", len(rules), ops)
				}
				requireRulesMatchPlan(t, stdout, rules, c.ranks, revision)
			})
		}
	}
}

func requireRulesMatchPlan(t *testing.T, stdout string, rules map[string][]pluginRule, ranks uint64, revision string) {
	t.Helper()
	var plan struct {
		Rows []struct {
			Op    string
			Bytes uint64
			Ruled struct{ Executor string } `json:"ruled"`
		}
	}
	if err := json.Unmarshal([]byte(stdout), &plan); err != nil || len(plan.Rows) == 0 {
		t.Fatalf("%d rows: %v", len(plan.Rows), err)
	}
	for _, row := range plan.Rows {
		size, ran := row.Bytes, strings.ToLower(row.Ruled.Executor)
		if row.Op == "allgather" {
			size = (size + ranks - 1) / ranks
		}
		for _, rule := range rules[strings.Replace(row.Op, "reducescatter", "reduce_scatter", 1)] {
			if m := rule.Match; size < *m.MinBytes || size > *m.MaxBytes {
				continue
			}
			named := fmt.Sprint(rule.Engine, row.Op, rule.Executor, rule.Template)
			nameless := strings.Contains(ran, "strictordered") || revision == "aug" && (!strings.Contains(ran, "sole") || strings.HasSuffix(ran, "aicpureduce"))
			if *rule.Match.MinRanks != ranks || nameless != (*rule.Cost < 0) || (named == ran) == nameless {
				t.Errorf("%s of %d bytes runs %s, but its rule gives %s a cost of %g", row.Op, row.Bytes, ran, named, *rule.Cost)
			}
		}
	}
}
