package profile

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
)

// mostCallsInAll bounds a job's memory at a few GiB.
const mostCallsInAll = 100_000_000

// mostNamed bounds the files that are named one by one.
const mostNamed = 10

// job is the recordings of one run, and its communicators. ReadRun and Read are two views of it.
type job struct {
	options       Options
	recordings    []*recording // by rank, each with calls
	ranks         int          // the least that the job can have
	communicators []*communicator
	faults        []error
	unseen, notes []string
}

func (j *job) notef(format string, args ...any) {
	j.notes = lists.AppendNew(j.notes, fmt.Sprintf(format, args...))
}

func (j *job) unseenf(format string, args ...any) {
	j.unseen = lists.AppendNew(j.unseen, fmt.Sprintf(format, args...))
}

// readJob fails only if no call can be read.
func readJob(ctx context.Context, paths []string, options Options) (*job, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	found, faults, err := locate(paths)
	if err != nil {
		return nil, err
	}
	all, err := readRanks(ctx, found, options.Progress)
	if err != nil {
		return nil, err
	}
	j := &job{options: options, faults: faults}
	for _, r := range all {
		j.faults = append(j.faults, r.faults...)
	}
	if all = slices.DeleteFunc(all, func(r *recording) bool { return r.calls == 0 }); len(all) == 0 {
		return nil, cmp.Or(cmp.Or(j.faults...), error(&input.Error{Problem: "no profile is given", Fix: "give the folder that holds the ranks' profiles"}))
	}
	if all, err = j.numbered(all); err != nil {
		return nil, err
	}
	j.recordings = j.oneRun(all)
	obscure := 0
	for _, r := range j.recordings {
		j.ranks, obscure = max(j.ranks, r.rank+1, r.meta.ranks), obscure+r.obscure
		j.notes = lists.AppendNew(j.notes, r.notes...)
	}
	if obscure > 0 {
		j.notef("Events left out because their hcom_ names are not understood: %d.", obscure)
	}
	j.findCommunicators()
	return j, nil
}

func readRanks(ctx context.Context, found []rankFiles, progress func(done, total int)) ([]*recording, error) {
	all := make([]*recording, len(found))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	var lock sync.Mutex
	done, calls := 0, 0
	for i, files := range found {
		workers.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			all[i] = readRank(ctx, files)
			lock.Lock()
			defer lock.Unlock()
			if done, calls = done+1, calls+all[i].calls; calls > mostCallsInAll {
				return &input.Error{Problem: fmt.Sprintf("the profiles hold more than %d calls", mostCallsInAll), Fix: "profile fewer steps"}
			}
			if progress != nil {
				progress(done, len(found))
			}
			return ctx.Err()
		})
	}
	return all, workers.Wait()
}

// numbered leaves out the recordings that do not say which rank they are, unless there is just the one.
func (j *job) numbered(all []*recording) ([]*recording, error) {
	if r := all[0]; len(all) == 1 && r.rank == unknown {
		r.rank, r.rankAssumed = 0, true
	}
	var fault error
	all = slices.DeleteFunc(all, func(r *recording) bool {
		if r.rank == unknown {
			fault = &input.Error{File: r.path, Problem: "does not say which rank it is",
				Fix: "keep profiler_info_RANK.json with it, or put it in a folder named as in rank0"}
			j.faults = append(j.faults, fault)
		}
		return r.rank == unknown
	})
	if len(all) == 0 {
		return nil, fault
	}
	return all, nil
}

// nameFaults puts the files that could not be read whole among what is unseen.
func (j *job) nameFaults() {
	for _, fault := range j.faults[:min(len(j.faults), mostNamed)] {
		j.unseenf("Not read in full: %s.", strings.TrimSuffix(fault.Error(), "."))
	}
	if more := len(j.faults) - mostNamed; more > 0 {
		j.unseenf("Further files that were not read in full: %d.", more)
	}
}

// RankList names ranks in a sentence, as in "ranks 0 to 7 and 12".
func RankList(ranks []int) string {
	ranks = slices.Compact(slices.Sorted(slices.Values(ranks)))
	if len(ranks) == 1 {
		return fmt.Sprint("rank ", ranks[0])
	}
	var parts []string
	for len(ranks) > 0 && len(parts) < mostNamed {
		n := 1
		for n < len(ranks) && ranks[n] == ranks[0]+n {
			n++
		}
		if n < 3 {
			parts, ranks = append(parts, fmt.Sprint(ranks[0])), ranks[1:]
		} else {
			parts, ranks = append(parts, fmt.Sprint(ranks[0], " to ", ranks[n-1])), ranks[n:]
		}
	}
	if len(ranks) > 0 {
		parts = append(parts, fmt.Sprint(len(ranks), " more"))
	}
	return "ranks " + lists.And(parts)
}

func ranksOf(recordings []*recording) []int {
	ranks := make([]int, len(recordings))
	for i, r := range recordings {
		ranks[i] = r.rank
	}
	return ranks
}
