package engine

import (
	"fmt"
	"testing"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// BenchmarkBare prepares and runs 256 MiB on leaves of 16 at 4:1, with nothing cached.
func BenchmarkBare(b *testing.B) {
	const ranks = 1024
	for _, name := range []string{"ring", "rhd", "pairwise", "direct"} {
		for _, mode := range []string{"plain", "healthy", "slow"} {
			b.Run(fmt.Sprintf("%s/%s", name, mode), func(b *testing.B) {
				network, s := newLeafSpine(ranks, 16, 4, 25*model.GBps), bare(name, ranks, 256<<20)
				if mode == "slow" {
					network.slow(3, 0.5)
				}
				for b.Loop() {
					run(b, New(network, Options{NoShortcuts: mode == "plain"}), s, &costModel{latency: 10})
				}
			})
		}
	}
}

// BenchmarkFitPass runs 600 small prepared replays, as one step of a fit does.
func BenchmarkFitPass(b *testing.B) {
	var replays []*Replay
	for ranks := 2; ranks <= 32; ranks *= 2 {
		network := newLeafSpine(ranks, ranks, 1, 25*model.GBps)
		network.server = 16
		e, stage := New(network, Options{}), schedule.Local{Last: int32(ranks - 1)}
		for size := range 30 {
			bytes := float64(int(1024) << (size * 3 / 4))
			for _, name := range []string{"ring", "rhd", "pairwise", "direct"} {
				loop := schedule.Sequence(step(stage, bytes), bare(name, ranks, bytes), step(stage, bytes))
				replays = append(replays, prepare(b, e, schedule.Repeat(1+int(bytes/2e8), loop)))
			}
		}
	}
	prices, ctx := &costModel{latency: 3}, b.Context()
	b.ReportAllocs()
	for b.Loop() {
		for _, r := range replays {
			if _, err := r.Run(ctx, prices); err != nil {
				b.Fatal(err)
			}
		}
	}
}
