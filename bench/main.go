// Command bench measures hcclsim's speed: beside SimGrid, on clusters too large for that, and beside another build.
// Run it from within the repository, as `go run ./bench`. It prints Markdown tables, and fails if the
// two simulators disagree. docs/accuracy.md has the method and the results.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
)

type settings struct {
	ranks    int
	runs     int
	only     *regexp.Regexp
	baseline string // another build of hcclsim, or ""
}

func main() {
	s := settings{only: regexp.MustCompile("")}
	flag.IntVar(&s.ranks, "ranks", 1024, "ranks in the comparison with SimGrid")
	flag.IntVar(&s.runs, "runs", 3, "runs of each command, of which the quickest counts")
	flag.TextVar(s.only, "only", regexp.MustCompile(""), "run only the cases whose names match this `regexp`")
	flag.StringVar(&s.baseline, "baseline", "", "also measure the hcclsim `binary` of another commit, side by side")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, s, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings, out io.Writer) error {
	if s.runs < 1 || s.ranks <= slowRank || s.ranks&(s.ranks-1) != 0 {
		return errors.New("-runs must be at least 1, and -ranks a power of two from 4")
	}
	dir, err := os.MkdirTemp("", "hcclsim-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{settings: s, dir: dir, out: out}
	if err := b.buildHcclsim(ctx); err != nil {
		return err
	}
	if err := b.compare(ctx); err != nil {
		return err
	}
	if err := b.scale(ctx); err != nil {
		return err
	}
	if err := b.irregular(ctx); err != nil {
		return err
	}
	return b.tenfold(ctx)
}
