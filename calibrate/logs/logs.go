// Package logs reads the output of the two benchmarks of collectives: CANN's hccl_test, in every known
// generation, and nccl-tests, in the layouts that it has had since 2019.
package logs

import (
	"fmt"
	"iter"
	"strings"

	"hcclsim/internal/lazyregexp"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Row is what both benchmarks print for one size.
type Row struct {
	Line int
	Size model.Bytes // one rank's largest buffer, as it was requested
	Time model.Time
}

// Failure is a line that tells of a failure, or a row or a run that gave no usable time.
type Failure struct {
	Line   int
	Reason string
}

// Problems is all that went wrong in a log.
type Problems struct {
	Failures []Failure
	Warnings []string // they spoil no row, and each is given once
}

// Err is the first failure, if there is one.
func (p Problems) Err() error {
	if len(p.Failures) == 0 {
		return nil
	}
	return fmt.Errorf("line %d: %s", p.Failures[0].Line, p.Failures[0].Reason)
}

func (p *Problems) fail(line int, format string, args ...any) {
	p.Failures = append(p.Failures, Failure{line, fmt.Sprintf(format, args...)})
}

func (p *Problems) warn(text string) { p.Warnings = lists.AppendNew(p.Warnings, text) }

var (
	hcclPrograms = [model.OpCount]string{
		model.AllReduce: "all_reduce_test", model.Broadcast: "broadcast_test", model.Reduce: "reduce_test", model.Scatter: "scatter_test",
		model.AllGather: "all_gather_test", model.AllGatherV: "all_gatherv_test",
		model.ReduceScatter: "reduce_scatter_test", model.ReduceScatterV: "reduce_scatterv_test",
		model.AllToAll: "alltoall_test", model.AllToAllV: "alltoallv_test", model.AllToAllVC: "alltoallvc_test",
	}
	ncclPrograms = [model.OpCount]string{
		model.AllReduce: "all_reduce_perf", model.AllGather: "all_gather_perf", model.ReduceScatter: "reduce_scatter_perf",
		model.Broadcast: "broadcast_perf", model.Reduce: "reduce_perf", model.Scatter: "scatter_perf", model.Gather: "gather_perf",
		model.AllToAll: "alltoall_perf", model.SendRecv: "sendrecv_perf",
	}
)

// HCCLProgram names the program of hccl_test that measures an op, if there is one.
func HCCLProgram(op model.Op) (string, bool) { return hcclPrograms[op], hcclPrograms[op] != "" }

// NCCLProgram names the program of nccl-tests that measures an op, if there is one.
func NCCLProgram(op model.Op) (string, bool) { return ncclPrograms[op], ncclPrograms[op] != "" }

var (
	colourCode = lazyregexp.New(`\x1b\[[0-9;?]*[A-Za-z]`)
	// launcherPrefix matches timestamps, and the labels of MPICH ([0]), Open MPI ([1,0]<stdout>:) and srun (0:).
	launcherPrefix = lazyregexp.New(`^(?:\s*(?:\[[^\]]*\](?:<std\w+>)?:?|\d{4}-\d\d-\d\d[T ][\d:.,]+(?:Z|[+-]\d\d:?\d\d)?|\d+:\s))*`)
)

// lines gives each line's number, and its text without colour codes, timestamps and the launcher's labels.
func lines(text []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, line := range strings.Split(string(text), "\n") {
			line = colourCode.ReplaceAllString(strings.TrimRight(line, "\r"), "")
			if !yield(i+1, launcherPrefix.ReplaceAllString(line, "")) {
				return
			}
		}
	}
}

// HCCLTestMode is the expansion mode that hccl_test asks for when it is given none. On the 950 that is not the mode of a job.
func HCCLTestMode(product model.Product) env.Mode {
	if product.Family() == model.Family950 {
		return env.CCUSched
	}
	return env.DefaultMode
}
