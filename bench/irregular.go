package main

import (
	"context"
	"fmt"
	"slices"
)

// irregularCase is a command on a cluster with a fault or with unequal parts.
type irregularCase struct {
	name, topology, args string
	speedup              float64 // the target against the baseline, or 0
	// With a regular cluster, the command is held against itself there instead.
	regular  string
	slowdown float64
	peakMiB  int64
}

func irregularCases() []irregularCase {
	const (
		alltoall = "simulate --op alltoall --size 256MiB"
		slowNIC  = "degraded: [{rank: 3, link: roce, factor: 0.5}]\n"
		missing  = "product: a3\nservers_per_superpod: [16, 16, 16, 16, 16, 16, 16, 15]\n"
	)
	return []irregularCase{
		{name: "A3 alltoall, 2,048 ranks, one slow NIC", topology: a3(8, 16) + slowNIC, args: alltoall, speedup: 10},
		{name: "A3 alltoall, 2,048 ranks, one server missing", topology: missing, args: alltoall, speedup: 10},
		{name: "A3 alltoall, 2,048 ranks, one server missing, 2:1", topology: missing + twoToOne, args: alltoall},
		{
			name: "plan, A3, 48+47+45 servers", topology: "product: a3\nservers_per_superpod: [48, 47, 45]\n", args: "plan",
			regular: a3(3, 48), slowdown: 5, peakMiB: 400,
		},
	}
}

func (b *bench) irregular(ctx context.Context) error {
	cases := slices.DeleteFunc(irregularCases(), func(c irregularCase) bool { return !b.only.MatchString("irregular " + c.name) })
	if len(cases) > 0 {
		b.header("Irregular cluster", "CPU time", "Peak memory", "Target")
	}
	for _, c := range cases {
		measure := b.againstBaseline
		if c.regular != "" {
			measure = b.againstRegular
		}
		if err := measure(ctx, c); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

func (b *bench) againstBaseline(ctx context.Context, c irregularCase) error {
	used, err := b.hcclsim(ctx, c.topology, c.args)
	if err != nil {
		return err
	}
	var target string
	if b.baseline != "" && c.speedup > 0 {
		target = verdict(fmt.Sprintf("%.0f×", c.speedup), used.speedup() >= c.speedup)
	}
	b.row(c.name, used.time(), fmt.Sprintf("%d MiB", used.peakMiB), target)
	return nil
}

func (b *bench) againstRegular(ctx context.Context, c irregularCase) error {
	var used [2]usage
	for i, topology := range []string{c.topology, c.regular} {
		args, err := b.onTopology(topology, c.args)
		if err != nil {
			return err
		}
		if used[i], err = b.quickest(ctx, b.path("hcclsim"), args...); err != nil {
			return err
		}
	}
	own, slowdown := used[0], float64(used[0].cpu)/float64(used[1].cpu)
	b.row(c.name, fmt.Sprintf("%s (%.1f times a regular cluster's)", seconds(own.cpu), slowdown), fmt.Sprintf("%d MiB", own.peakMiB),
		verdict(fmt.Sprintf("%.0f times, %d MiB", c.slowdown, c.peakMiB), slowdown <= c.slowdown && own.peakMiB <= c.peakMiB))
	return nil
}
