package campaign

import (
	"fmt"
	"strings"

	"hcclsim/calibrate/logs"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// NCCLTests is the Benchmark of a campaign on an NVIDIA product.
const NCCLTests = "nccl-tests"

var ncclTests = &benchmark{
	name: NCCLTests, binary: logs.NCCLProgram, allows: func(model.Product, model.Op, int) bool { return true },
	firstSize: ncclTestsFirstSize, flags: ncclTestsFlags, parse: ncclTestsTimes,
	devices:        func(p Placement) env.Var { return env.Var{Name: "CUDA_VISIBLE_DEVICES", Value: p.devices()} },
	rowPattern:     `^ *[0-9]+ +[0-9]+ +[a-z][a-z0-9]* .*[0-9] +[0-9.]+ +[0-9.]+ +[^ ]+ *$`,
	failurePattern: `Test (NCCL|CUDA) failure|Test timeout|Out of bounds values.*FAILED`,
	tuning:         []string{"NCCL_*"},
	site: []string{
		"NCCL_SOCKET_*", "NCCL_IB_*", "NCCL_NET", "NCCL_NET_*", "NCCL_OOB_*", "NCCL_CROSS_NIC", "NCCL_TOPO_FILE",
		"NCCL_NSOCKS_PERTHREAD", "NCCL_GPUDIRECTTCPX_*", "NCCL_FASTRAK_*",
	},
	needed:     []string{"LD_LIBRARY_PATH", "FI_*", "OFI_NCCL_*", "UCX_*"},
	disturbing: []string{"CUDA_LAUNCH_BLOCKING"},
	// A fit would take the times of these for those of Ring or Tree.
	unmodelled: predict.Variables{"NCCL_NVLS_ENABLE": "0", "NCCL_PAT_ENABLE": "0"},
	protocols:  true,
}

func ncclTestsFirstSize(op model.Op, ranks int, size model.Bytes) model.Bytes {
	unit := model.Bytes(16) // to which the tests round a share down
	if op.Shared() {
		unit *= model.Bytes(ranks)
	}
	return max(size.RoundDown(unit), unit)
}

// ncclTestsFlags give each process one GPU, so that the launcher decides the ranks.
func ncclTestsFlags(run Run) []string {
	dtype, renamed := map[model.DType]string{
		model.FP16: "half", model.BF16: "bfloat16", model.FP32: "float", model.FP64: "double", model.FP8E4M3: "f8e4m3", model.FP8E5M2: "f8e5m2",
	}[run.DType]
	if !renamed {
		dtype = run.DType.String()
	}
	return strings.Fields(fmt.Sprintf("-t 1 -g 1 -b %d -e %d -f %d -d %s -w %d -n %d -c 1",
		run.Sizes.First, run.Sizes.Last(), run.Sizes.Factor, dtype, warmUpCalls, timedCalls))
}

func ncclTestsTimes(text []byte) (times []model.Time, err error) {
	log := logs.ParseNCCLTests(text)
	for _, run := range log.Runs {
		for _, row := range run.Rows {
			times = append(times, row.Time)
		}
	}
	if err = log.Err(); err == nil && len(log.Runs) > 1 {
		err = fmt.Errorf("printed %d tables, as it does when built without MPI=1", len(log.Runs))
	}
	return times, err
}
