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
	cpu     time.Duration // user and system, on all cores
	peakMiB int64
	output  []byte
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) buildHcclsim(ctx context.Context) error {
	_, err := execute(ctx, "go", "build", "-o", b.path("hcclsim"), "hcclsim/cmd/hcclsim")
	return err
}

// hcclsim measures a command on a topology, given as the text of its file.
func (b *bench) hcclsim(ctx context.Context, topology, args string) (usage, error) {
	file := b.path("topology.yaml")
	if err := os.WriteFile(file, []byte(topology), 0o600); err != nil {
		return usage{}, err
	}
	return b.quickest(ctx, b.path("hcclsim"), append(strings.Fields(args), "--topo", file, "--format", "json")...)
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
