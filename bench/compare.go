package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

//go:embed simgrid/replay.cpp
var driverSource []byte

// The network and the call that both simulators get.
const (
	leafRanks        = 16
	oversubscription = 4
	nicGBps          = 25
	latencyMicros    = 10
	callBytes        = 256 << 20
	slowRank         = 3
	slowFactor       = 0.5
)

// agreement is the relative difference allowed between simulated times.
const agreement = 1e-8

type comparison struct {
	schedule, op string
	slow, plain  bool
	target       float64 // times quicker than SimGrid, on 1,024 ranks
}

func comparisons() []comparison {
	var all []comparison
	for _, call := range [][2]string{{"ring", "allreduce"}, {"pairwise", "alltoall"}, {"direct", "alltoall"}} {
		besideSlow := 20.0
		if call[0] == "pairwise" {
			besideSlow = 50
		}
		all = append(all,
			comparison{schedule: call[0], op: call[1], plain: true, target: 15},
			comparison{schedule: call[0], op: call[1], target: 150},
			comparison{schedule: call[0], op: call[1], slow: true, target: besideSlow})
	}
	return all
}

func (c comparison) name() string {
	switch {
	case c.plain:
		return c.schedule + ", no shortcuts"
	case c.slow:
		return c.schedule + ", one slow NIC"
	default:
		return c.schedule + ", healthy"
	}
}

func generic(ranks int, slow bool) string {
	text := fmt.Sprintf("product: generic\nservers: %d\nlinks: {roce: {bandwidth: %d GB/s, latency: %d us}}\n"+
		"fabric: {servers_per_leaf: %d, oversubscription: %d}\n", ranks, nicGBps, latencyMicros, leafRanks, oversubscription)
	if slow {
		text += fmt.Sprintf("degraded: [{rank: %d, link: roce, factor: %v}]\n", slowRank, slowFactor)
	}
	return text
}

func (b *bench) compare(ctx context.Context) error {
	cases := slices.DeleteFunc(comparisons(), func(c comparison) bool { return !b.only.MatchString("simgrid " + c.name()) })
	if len(cases) == 0 {
		return nil
	}
	if err := b.buildDriver(ctx); err != nil {
		return err
	}
	b.header(fmt.Sprintf("%d ranks", b.ranks), "Simulated time", "SimGrid", "hcclsim", "Ratio", "Target")
	var theirs usage
	for i, c := range cases {
		if i == 0 || c.schedule != cases[i-1].schedule || c.slow != cases[i-1].slow {
			var err error
			if theirs, err = b.simgrid(ctx, c); err != nil {
				return err
			}
		}
		if err := b.compareWith(ctx, c, theirs); err != nil {
			return fmt.Errorf("%s: %w", c.name(), err)
		}
	}
	return nil
}

func (b *bench) compareWith(ctx context.Context, c comparison, theirs usage) error {
	args := fmt.Sprintf("simulate --schedule %s --op %s --size %d --no-shortcuts=%t", c.schedule, c.op, callBytes, c.plain)
	ours, err := b.hcclsim(ctx, generic(b.ranks, c.slow), args)
	if err != nil {
		return err
	}
	simulated, err := agreedTime(ours.output, theirs.output)
	if err != nil {
		return err
	}
	ratio, target := float64(theirs.cpu)/float64(ours.cpu), ""
	if b.ranks == 1024 {
		target = verdict(fmt.Sprintf("%.0f×", c.target), ratio >= c.target)
	}
	b.row(c.name(), fmt.Sprintf("%.3f us", simulated), seconds(theirs.cpu), ours.time(), fmt.Sprintf("%.0f×", ratio), target)
	return nil
}

// agreedTime reads the simulated time from both outputs, and fails if they differ.
func agreedTime(ours, theirs []byte) (float64, error) {
	var report struct {
		Results []struct {
			Time float64 `json:"time_us"`
		} `json:"results"`
	}
	if err := json.Unmarshal(ours, &report); err != nil || len(report.Results) != 1 {
		return 0, fmt.Errorf("hcclsim printed no single result: %s", ours)
	}
	want, err := strconv.ParseFloat(strings.TrimSpace(string(theirs)), 64)
	if err != nil {
		return 0, fmt.Errorf("SimGrid printed no time: %w", err)
	}
	if got := report.Results[0].Time; math.Abs(got-want) > agreement*want {
		return 0, fmt.Errorf("hcclsim gives %.6f us, but SimGrid %.6f", got, want)
	}
	return want, nil
}

func (b *bench) buildDriver(ctx context.Context) error {
	source := b.path("replay.cpp")
	if err := os.WriteFile(source, driverSource, 0o600); err != nil {
		return err
	}
	if _, err := execute(ctx, "g++", "-O2", "-std=c++17", "-o", b.path("replay"), source, "-lsimgrid"); err != nil {
		return fmt.Errorf("the SimGrid driver needs g++ and libsimgrid-dev: %w", err)
	}
	return nil
}

// simgrid measures the case with both of SimGrid's update modes, and returns the quicker.
func (b *bench) simgrid(ctx context.Context, c comparison) (usage, error) {
	rank := -1
	if c.slow {
		rank = slowRank
	}
	args := fmt.Sprintf("%s %d %d %d %de9 %d %d %d %v --cfg=network/optim:",
		c.schedule, b.ranks, leafRanks, oversubscription, nicGBps, latencyMicros, callBytes, rank, slowFactor)
	lazy, err := b.quickest(ctx, b.path("replay"), strings.Fields(args+"Lazy")...)
	if err != nil {
		return usage{}, err
	}
	full, err := b.quickest(ctx, b.path("replay"), strings.Fields(args+"Full")...)
	if err != nil || full.cpu < lazy.cpu {
		return full, err
	}
	return lazy, nil
}
