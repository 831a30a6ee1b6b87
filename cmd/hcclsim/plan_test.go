package main

import (
	"strconv"
	"strings"
	"testing"
)

type option struct {
	Time                     float64 `json:"time_us"`
	Executor, Level1, Level2 string
	Env                      map[string]string
}

type planJSON struct {
	Rows []struct {
		Op                      string
		Bytes                   int
		Default, Best, Deployed option
		Given                   *option
	}
	Env map[string]string
}

func envFlags(variables map[string]string) (flags []string) {
	for name, value := range variables {
		flags = append(flags, "--env", name+"="+value)
	}
	return flags
}

func TestPlanRowsReplay(t *testing.T) {
	for name, c := range map[string]struct{ spec, fixed string }{
		"superpods": {"product: a3\nsuperpods: 3\nservers_per_superpod: 3\nranks_per_server: 4\n", ""},
		"unequal":   {"product: a3\nsuperpods: 2\nservers_per_superpod: [2, 3]\nranks_per_server: 4\n", "--env HCCL_BUFFSIZE=64"},
		"a2":        {"product: a2\nservers: 5\n", "--env HCCL_ALGO=level0:NA;level1:ring --env HCCL_DETERMINISTIC=true"},
	} {
		t.Run(name, func(t *testing.T) {
			topo := writeFile(t, "cluster.yaml", c.spec)
			plan := decode[planJSON](t, append([]string{"plan", "--topo", topo, "--size", "4K,1000000,40M,1G"}, strings.Fields(c.fixed)...)...)
			if len(plan.Rows) != 8*4 || plan.Env == nil {
				t.Fatalf("%d rows, env %v", len(plan.Rows), plan.Env)
			}
			for _, row := range plan.Rows {
				row.Deployed.Env = plan.Env
				options := []option{row.Default, row.Best, row.Deployed}
				if row.Given != nil {
					options = append(options, *row.Given)
				}
				for _, want := range options {
					got := simulateOne(t, append(envFlags(want.Env), "--topo", topo, "--op", row.Op, "--size", strconv.Itoa(row.Bytes))...)
					if got.Time != want.Time || got.Executor != want.Executor || got.Level1 != want.Level1 || got.Level2 != want.Level2 {
						t.Errorf("%s of %d: planned %+v, simulated %+v", row.Op, row.Bytes, want, got)
					}
				}
				if row.Best.Time > row.Default.Time || (row.Given != nil) != strings.Contains(c.fixed, "HCCL_ALGO") {
					t.Errorf("%+v", row)
				}
			}
		})
	}
}

func TestPlanOnOneServerSetsNothing(t *testing.T) {
	args := []string{"plan", "--topo", "a3.yaml", "--group", "16"}
	table := succeed(t, args...)
	for _, want := range []string{"leave HCCL_ALGO unset", "HCCL ignores it here", "HCCL_OP_EXPANSION_MODE", "inference"} {
		if !strings.Contains(table, want) {
			t.Errorf("no %q in:\n%s", want, table)
		}
	}
	if env := decode[planJSON](t, args...).Env; env == nil || len(env) > 0 {
		t.Errorf("env is %#v, want {}", env)
	}
}
