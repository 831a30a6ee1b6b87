package campaign

import (
	"fmt"
	"strings"

	"hcclsim/calibrate/logs"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

var hcclTest = &benchmark{
	name: "hccl_test", binary: logs.HCCLProgram, allows: hcclTestAllows, firstSize: hcclTestFirstSize,
	flags: hcclTestFlags, devices: hcclTestDevices, parse: hcclTestTimes,
	rowPattern:     `^ *[0-9]+ *[|].*[|] *(success|NULL)`,
	failurePattern: `This is an error|interface return err|execute failed|allocation error|result failed|total err is [1-9]`,
	// Removing all that is not known to be the site's also covers variables of later releases, and those that
	// differ from host to host (HCCL_IF_IP, HCCL_LOGIC_SUPERPOD_ID), which a launcher would copy to every host.
	tuning: []string{"HCCL_*"},
	site: []string{
		"HCCL_SOCKET_*", "HCCL_*_PORT_RANGE", "HCCL_IF_BASE_PORT", "HCCL_CONNECT_TIMEOUT", "HCCL_EXEC_TIMEOUT",
		"HCCL_RDMA_*", "HCCL_MULTI_QP_THRESHOLD", "HCCL_WHITELIST_*",
	},
	needed: []string{"LD_LIBRARY_PATH", "ASCEND_*"},
	disturbing: []string{
		"ASCEND_RT_VISIBLE_DEVICES", "ASCEND_LAUNCH_BLOCKING", "ASCEND_GLOBAL_LOG_LEVEL", "ASCEND_MODULE_LOG_LEVEL",
		"ASCEND_SLOG_PRINT_TO_STDOUT",
	},
	implied: hcclTestImplied,
}

// hcclTestImplied names the mode that jobs get by default, where hccl_test would otherwise choose another.
func hcclTestImplied(product model.Product) predict.Variables {
	if logs.HCCLTestMode(product) != env.DefaultMode {
		return predict.Variables{env.ModeName: env.AICPU.String()}
	}
	return predict.Variables{}
}

func hcclTestAllows(product model.Product, op model.Op, perServer int) bool {
	switch product {
	case model.Ascend910:
		return perServer&(perServer-1) == 0
	case model.Atlas300IDuo:
		return op == model.AllReduce || op == model.AllGather || op == model.ReduceScatter || op.Shared() && !op.Rooted() && perServer <= 4
	default:
		return true
	}
}

// hcclTestUnit is the multiple to which the tests round both ends of a sweep down.
func hcclTestUnit(op model.Op, ranks int, size model.Bytes) model.Bytes {
	switch {
	case !op.Shared():
		return 1
	case size > 16*model.MiB:
		return 512 * model.Bytes(ranks)
	default:
		return model.Bytes(ranks)
	}
}

func hcclTestFirstSize(op model.Op, ranks int, size model.Bytes) model.Bytes {
	unit := hcclTestUnit(op, ranks, size)
	return max(size.RoundDown(unit), unit)
}

// hcclTestFlags always give a factor, without which a narrow range never ends. They are those of every generation.
func hcclTestFlags(run Run) []string {
	last := run.Sizes.Last()
	last = last.RoundUp(hcclTestUnit(run.Op, run.Ranks, last)) // or the last size would be lost
	dtype := run.DType.String()
	if run.DType == model.BF16 {
		dtype = "bfp16"
	}
	return strings.Fields(fmt.Sprintf("-p %d -b %d -e %d -f %d -d %s -w %d -n %d -c 1",
		run.perServer(), run.Sizes.First, last, run.Sizes.Factor, dtype, warmUpCalls, timedCalls))
}

func hcclTestDevices(p Placement) env.Var {
	return env.Var{Name: "HCCL_TEST_USE_DEVS", Value: p.devices()}
}

func hcclTestTimes(text []byte) (times []model.Time, err error) {
	log := logs.ParseHCCLTest(text)
	for _, row := range log.Rows {
		times = append(times, row.Time)
	}
	return times, log.Err()
}
