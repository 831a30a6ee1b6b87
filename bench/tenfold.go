package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

// tenfoldCase is a command on an input of the usual size, and on ten times that.
type tenfoldCase struct {
	name  string
	usual int
	// args have FILE for the input's path, and SIZES for a list of that many sizes.
	args, file string
	text       func(count int) string
}

// joined puts together count parts.
func joined(count int, separator string, part func(i int) string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = part(i)
	}
	return strings.Join(parts, separator)
}

func tenfoldCases() []tenfoldCase {
	superpods := func(ranks int) string {
		return fmt.Sprintf("{product: a3, superpods: %d, servers_per_superpod: 8}", ranks/128)
	}
	return []tenfoldCase{
		{"`simulate` an allreduce, ranks", 1024, "simulate --op allreduce --size 1GiB --topo FILE", "a3.yaml", superpods},
		{"`simulate` a gather, ranks", 1024, "simulate --op gather --size 1GiB --topo FILE", "a3.yaml", superpods},
		{"`simulate` an alltoall, ranks", 512, "simulate --op alltoall --size 1GiB --topo FILE", "a3.yaml", superpods},
		{"`plan`, ranks", 256, "plan --topo FILE", "a3.yaml", superpods},
		{"`plan`, sizes", 20, "plan --size SIZES --topo FILE", "a3.yaml", func(int) string { return superpods(128) }},
		{"`workload`, listed calls", 100, "workload FILE --topo a3-2x16", "job.yaml", callList},
		{"`validate`, rows", 1000, "validate FILE --topo a2-2x8", "points.csv", measurements},
		{"`check`, ranks of a rank table", 1024, "check FILE --product a2", "table.json", rankTable},
		{"`check`, lines of a script", 100, "check FILE --product a3", "run.sh", launchScript},
		{"`workload`, calls in a profile", 5000, "workload FILE --topo a3-2x16 --profile-group 32", "trace_view.json", profile},
	}
}

func sizeAt(i int) int { return 65536 * (i + 1) }

func callList(calls int) string {
	return "ranks: 32\ncalls:\n" + joined(calls, "\n", func(i int) string { return fmt.Sprintf("- {op: allreduce, size: %d}", sizeAt(i)) })
}

// profile is built with few copies, since a child's peak memory is never below this process's.
func profile(calls int) string {
	const call = `{"name": "hcom_allReduce__001_%d_1", "ph": "X", "pid": 7, "tid": 1, "dur": 90, "args": {"count": %d, "data_type": "FP16"}}`
	const perStep = 20
	step := joined(perStep, "", func(i int) string { return ",\n" + fmt.Sprintf(call, i, sizeAt(i)) })
	return `[{"name": "process_name", "ph": "M", "pid": 7, "args": {"name": "HCCL"}}` +
		strings.Repeat(step, calls/perStep) + "]"
}

func measurements(rows int) string {
	return "op,ranks,servers,bytes,time_us\n" + joined(rows, "\n", func(i int) string { return fmt.Sprintf("allreduce,16,2,%d,%d", sizeAt(i), 100+i) })
}

func rankTable(ranks int) string {
	server := func(s int) string {
		return fmt.Sprintf(`{"server_id": "host-%d", "device": [%s]}`, s, joined(8, ",\n", func(d int) string {
			return fmt.Sprintf(`{"device_id": "%d", "device_ip": "10.%d.%d.%d", "rank_id": "%d"}`, d, s/256, s%256, d+1, 8*s+d)
		}))
	}
	return fmt.Sprintf(`{"status": "completed", "version": "1.0", "server_count": "%d", "server_list": [%s]}`, ranks/8, joined(ranks/8, ",\n", server))
}

// launchScript has a branch on every fifth line, and a new variable on every line.
func launchScript(lines int) string {
	return joined(lines, "\n", func(i int) string {
		if i%5 == 0 {
			return fmt.Sprintf(`if [ -n "$1" ]; then V%d=1; fi`, i)
		}
		return fmt.Sprintf("export V%d=1", i)
	}) + "\nHCCL_BUFFSIZE=400 torchrun train.py\n"
}

func (b *bench) tenfold(ctx context.Context) error {
	cases := slices.DeleteFunc(tenfoldCases(), func(c tenfoldCase) bool { return !b.only.MatchString("tenfold " + c.name) })
	if len(cases) > 0 {
		b.header("Command, and what grows", "Usual input", "CPU time, memory", "At ten times the input")
	}
	for _, c := range cases {
		cells := []string{c.name, fmt.Sprint(c.usual)}
		for _, count := range []int{c.usual, 10 * c.usual} {
			used, err := b.runOn(ctx, c, count)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			cells = append(cells, fmt.Sprintf("%s, %d MiB", used.time(), used.peakMiB))
		}
		b.row(cells...)
	}
	return nil
}

func (b *bench) runOn(ctx context.Context, c tenfoldCase, count int) (usage, error) {
	if err := os.WriteFile(b.path(c.file), []byte(c.text(count)), 0o600); err != nil {
		return usage{}, err
	}
	args := strings.Fields(c.args)
	for i, arg := range args {
		switch arg {
		case "FILE":
			args[i] = b.path(c.file)
		case "SIZES":
			args[i] = joined(count, ",", func(i int) string { return fmt.Sprint(sizeAt(i)) })
		}
	}
	return b.besideBaseline(ctx, args)
}
