package campaign

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/model"
)

// Suite is a kind of benchmark. Each has a form for HCCL and one for NCCL.
type Suite uint8

// The suites.
const (
	VendorTests Suite = iota // hccl_test or nccl-tests, under MPI or Slurm
	PyTorch                  // benchmark.py, under torchrun
)

var (
	// Each node keeps its own variables, so those that differ by host need not be removed.
	torchHCCL = throughPyTorch(*hcclTest, "hccl", "npu", []string{"HCCL_IF_IP", "HCCL_LOGIC_SUPERPOD_ID"},
		[]string{"RANK_TABLE_FILE", "TORCH_HCCL_ZERO_COPY"}) // a job's rank table does not describe a run's ranks
	torchNCCL = throughPyTorch(*ncclTests, "nccl", "cuda", nil, []string{"CUDA_VISIBLE_DEVICES"})
)

// torchOps are those that benchmark.py can call.
var torchOps = []model.Op{
	model.AllReduce, model.AllGather, model.ReduceScatter, model.Broadcast, model.Reduce, model.AllToAll, model.AllToAllV,
}

// torchDTypes leaves out the unsigned types that PyTorch's collectives lack.
var torchDTypes = map[model.DType]string{
	model.FP16: "float16", model.BF16: "bfloat16", model.FP32: "float32", model.FP64: "float64",
	model.Int8: "int8", model.Int16: "int16", model.Int32: "int32", model.Int64: "int64", model.Uint8: "uint8",
}

// throughPyTorch measures the library of a vendor's tests, under the same rules for its variables.
func throughPyTorch(tests benchmark, backend, device string, site, disturbing []string) *benchmark {
	return &benchmark{
		name: "pytorch-" + backend, backend: backend, device: device,
		binary: func(op model.Op) (string, bool) { return benchmarkFile, slices.Contains(torchOps, op) },
		allows: tests.allows, firstSize: ncclTestsFirstSize, // whole elements of any type
		parse:  func(log []byte) ([]model.Time, error) { return torchTimes(backend, log) },
		tuning: tests.tuning, site: slices.Concat(tests.site, site),
		disturbing: slices.Concat(tests.disturbing, disturbing, []string{"TORCH_DISTRIBUTED_DEBUG"}),
		unmodelled: tests.unmodelled, protocols: tests.protocols,
	}
}

func (c *Campaign) throughPyTorch() bool {
	return c.Benchmark == torchHCCL.name || c.Benchmark == torchNCCL.name
}

// torchTimes reads a log of benchmark.py: the backend that ran, a line for each size, and then remarks.
func torchTimes(backend string, log []byte) (times []model.Time, err error) {
	head, rows, _ := strings.Cut(string(log), "\n")
	head, _, _ = strings.Cut(head, ",")
	ran, found := strings.CutPrefix(head, "backend ")
	if !found {
		return nil, errors.New("does not name the backend that ran")
	}
	if ran != backend {
		return nil, fmt.Errorf("was timed on %.20s, which is no measurement of %s", ran, strings.ToUpper(backend))
	}
	for line := range strings.Lines(rows) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "#" {
			break
		}
		var time float64
		if len(words) == 4 && words[3] == "us" {
			time, _ = strconv.ParseFloat(words[2], 64) // 0 is refused below
		}
		if !(time >= 1e-3 && time < 1e15) {
			return nil, fmt.Errorf("line %d holds no measured time", len(times)+2)
		}
		times = append(times, model.Time(time)*model.Microsecond)
	}
	return times, nil
}
