package main

import (
	"strings"
	"testing"
)

func TestAJobsPlanIsInItsUsersTerms(t *testing.T) {
	own := writeFile(t, "job.yaml", "framework: pytorch\nparameters: 1000000\nranks: 16\ntraining: {scheme: ddp}\n")
	for _, c := range []struct {
		args   []string
		want   string
		python bool
	}{
		{[]string{"llama3-70b-train"}, `--hccl-group-buffer "tp:128;pp:16;dp_cp:200;dp:10;mp:10" --hccl-group-buffer-adaptive`, false},
		{[]string{"deepseek-v3-decode"}, "export HCCL_BUFFSIZE=", false},
		{[]string{own, "--topo", "a2-2x8.yaml"}, "torch_npu 6.0.0 or later", true},
	} {
		out := succeed(t, append([]string{"plan", "--workload"}, c.args...)...)
		if !strings.Contains(out, c.want) || strings.Contains(out, "pg_options") != c.python {
			t.Errorf("%v: want %q, and Python: %v, in\n%s", c.args, c.want, c.python, out)
		}
	}
}
