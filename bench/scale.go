package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

type scaleCase struct {
	name, topology, args string
	cpu                  time.Duration // the target, or 0
	peakMiB              int64         // likewise
}

const twoToOne = "fabric: {servers_per_leaf: 4, oversubscription: 2}\n"

func a3(superpods, servers int) string {
	return fmt.Sprintf("product: a3\nsuperpods: %d\nservers_per_superpod: %d\n", superpods, servers)
}

func scaleCases() []scaleCase {
	const (
		tenth     = time.Second / 10
		allreduce = "simulate --op allreduce --size 256MiB"
		pairwise  = "simulate --op alltoall --size 256MiB --schedule pairwise"
		loops     = "simulate --op allreduce --size 8GiB --env HCCL_BUFFSIZE="
	)
	return []scaleCase{
		{"ring allreduce, 16,384 ranks", generic(16384, false), allreduce + " --schedule ring", tenth, 0},
		{"NHR allreduce, 16,384 ranks", generic(16384, false), allreduce + " --schedule NHR", tenth, 0},
		{"H-D_R allreduce, 16,384 ranks", generic(16384, false), allreduce + " --schedule H-D_R", tenth, 0},
		{"A3 allreduce, 16,384 ranks", a3(32, 32), allreduce, tenth, 0},
		{"A3 allreduce, 98,304 ranks", a3(128, 48), allreduce, time.Second, 500},
		{"NHR allreduce, 16,384 ranks, one slow NIC", generic(16384, true), allreduce + " --schedule NHR", 5 * time.Second, 0},
		{"pairwise alltoall, 4,096 ranks", generic(4096, false), pairwise, time.Second, 0},
		{"pairwise alltoall, 4,096 ranks, one slow NIC", generic(4096, true), pairwise, 15 * time.Second, 0},
		{"A3 allreduce of 8 GiB, 6,144 ranks, HCCL_BUFFSIZE=200", a3(8, 48), loops + "200", 0, 0},
		{"A3 allreduce of 8 GiB, 6,144 ranks, HCCL_BUFFSIZE=1", a3(8, 48), loops + "1", 0, 0},
		{"plan, A3, 128 ranks", a3(2, 4), "plan", 5 * tenth, 0},
		{"plan, A3, 6,144 ranks", a3(8, 48), "plan", 10 * time.Second, 1024},
		{"plan, A3, 6,144 ranks, 2:1", a3(8, 48) + twoToOne, "plan", 45 * time.Second, 1024},
	}
}

func (b *bench) scale(ctx context.Context) error {
	cases := slices.DeleteFunc(scaleCases(), func(c scaleCase) bool { return !b.only.MatchString("scale " + c.name) })
	if len(cases) > 0 {
		b.header("Case", "CPU time", "Peak memory", "Target")
	}
	for _, c := range cases {
		used, err := b.hcclsim(ctx, c.topology, c.args)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		b.row(c.name, used.time(), fmt.Sprintf("%d MiB", used.peakMiB), c.verdict(used))
	}
	return nil
}

func (c scaleCase) verdict(used usage) string {
	switch {
	case c.cpu == 0:
		return ""
	case c.peakMiB == 0:
		return verdict(seconds(c.cpu), used.cpu <= c.cpu)
	default:
		return verdict(fmt.Sprintf("%s, %d MiB", seconds(c.cpu), c.peakMiB), used.cpu <= c.cpu && used.peakMiB <= c.peakMiB)
	}
}
