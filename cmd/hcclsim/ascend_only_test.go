package main

import (
	"strings"
	"testing"
)

func TestNoAscendAdviceOnNVIDIA(t *testing.T) {
	topo := writeFile(t, "t.yaml", "product: h100\nservers: 2\n")
	for _, args := range []string{"buffsize --op allreduce --size 1MiB", "buffsize --workload ddp-2x8", "plan --workload ddp-2x8", "retry"} {
		if status, stdout, stderr := execute(append(strings.Fields(args), "--topo", topo)...); status != 2 || !strings.Contains(stderr, "runs NCCL") {
			t.Errorf("%s exits %d: %s%s", args, status, stdout, stderr)
		}
	}
	for _, args := range []string{"simulate --op allreduce --size 1MiB", "workload --workload ddp-2x8"} {
		if out := succeed(t, append(strings.Fields(args), "--topo", topo)...); strings.Contains(out, "HCCL") || strings.Contains(out, "buffer 200") {
			t.Errorf("%s speaks of HCCL:\n%s", args, out)
		}
	}
}
