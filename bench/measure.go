package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// bench runs commands in a temporary folder.
type bench struct {
	settings
	dir string
	out io.Writer
}

// usage is what a whole process used and printed.
type usage struct {
	cpu      time.Duration // user and system, on all cores
	peakMiB  int64
	output   []byte
	baseline time.Duration // the CPU time of the baseline on the same command, if it was run
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) buildHcclsim(ctx context.Context) error {
	_, err := execute(ctx, "go", "build", "-o", b.path("hcclsim"), "hcclsim/cmd/hcclsim")
	return err
}

// onTopology completes a command with a topology, given as the text of its file.
func (b *bench) onTopology(topology, args string) ([]string, error) {
	file := b.path("topology.yaml")
	return append(strings.Fields(args), "--topo", file, "--format", "json"), os.WriteFile(file, []byte(topology), 0o600)
}

// hcclsim measures a command on a topology, beside the baseline.
func (b *bench) hcclsim(ctx context.Context, topology, command string) (usage, error) {
	args, err := b.onTopology(topology, command)
	if err != nil {
		return usage{}, err
	}
	return b.besideBaseline(ctx, args)
}

func (b *bench) besideBaseline(ctx context.Context, args []string) (usage, error) {
	used, err := b.quickest(ctx, b.path("hcclsim"), args...)
	if err != nil || b.baseline == "" {
		return used, err
	}
	theirs, err := b.quickest(ctx, b.baseline, args...)
	used.baseline = theirs.cpu
	return used, err
}

// speedup is how many times quicker than the baseline the command was.
func (u usage) speedup() float64 { return float64(u.baseline) / float64(u.cpu) }

// time is the CPU time, with the baseline's after it.
func (u usage) time() string {
	if u.baseline == 0 {
		return seconds(u.cpu)
	}
	return fmt.Sprintf("%s (baseline %s, %.1f×)", seconds(u.cpu), seconds(u.baseline), u.speedup())
}

// quickest runs a command several times. Other work on the machine can only slow it, so the least counts.
func (b *bench) quickest(ctx context.Context, name string, args ...string) (usage, error) {
	var best usage
	for i := range b.runs {
		used, err := execute(ctx, name, args...)
		if err != nil {
			return usage{}, err
		}
		if i == 0 || used.cpu < best.cpu {
			best = used
		}
	}
	return best, nil
}

func execute(ctx context.Context, name string, args ...string) (usage, error) {
	command := exec.CommandContext(ctx, name, args...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	state := command.ProcessState
	return usage{cpu: state.UserTime() + state.SystemTime(), peakMiB: peakMiB(state), output: output}, nil
}

func (b *bench) row(cells ...string) { fmt.Fprintf(b.out, "| %s |\n", strings.Join(cells, " | ")) }

func (b *bench) header(cells ...string) {
	fmt.Fprintln(b.out)
	b.row(cells...)
	fmt.Fprintln(b.out, strings.Repeat("|---", len(cells))+"|")
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3g s", d.Seconds()) }

func verdict(target string, met bool) string {
	if met {
		return target
	}
	return target + ", **missed**"
}
