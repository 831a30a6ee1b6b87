package fuzz

import (
	"math"
	"slices"
	"strings"
	"testing"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/overlap"
	"hcclsim/planner/predict"
	"hcclsim/planner/vary"
	"hcclsim/topology"
)

func isFigure[T ~float64](value T) bool { return value >= 0 && !math.IsInf(float64(value), 0) }

// FuzzValues covers what flags and single cells hold.
func FuzzValues(f *testing.F) {
	seed(f, "1.5GiB", "1K..1G,3", "200Gbps", "196 GB/s", "7µs", "1e308 s", "1e308 TB/s", "8:2", "4096x1024x512", "all_reduce",
		"servers=2,4 ranks_per_server=[8,8],4", "links.roce.bandwidth=100Gb/s", "degraded[0].factor=0.5", "HCCL_BUFFSIZE=1,unset")
	base, err := topology.Parse("base.yaml", []byte("{product: a3, servers: 2, degraded: [{rank: 1, link: roce, factor: 0.5}]}"))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if sizes, err := model.ParseSizes(text); accepted(t, err) && (slices.Min(sizes) < 1 || slices.Max(sizes) > 16*model.TiB) {
			t.Errorf("sizes %v", sizes)
		}
		if rate, err := model.ParseRate(text); accepted(t, err) && !isFigure(rate) {
			t.Errorf("rate %v", rate)
		}
		if time, err := model.ParseTime(text); accepted(t, err) && !isFigure(time) {
			t.Errorf("time %v", time)
		}
		if size, stride, err := topology.ParseGroup(text); accepted(t, err) && min(size, stride) < 1 {
			t.Errorf("group %d:%d", size, stride)
		}
		_, err := model.ParseOp(text)
		accepted(t, err)
		_, err = model.ParseProduct(text)
		accepted(t, err)
		_, err = overlap.ParseShape(text)
		accepted(t, err)
		if axes, err := vary.Parse(strings.Fields(text)); accepted(t, err) && len(axes) > 0 {
			if spec, err := base.With(axes[0].Key, axes[0].Values[0]); accepted(t, err) {
				checkBuilds(t, spec)
			}
		}
	})
}

// FuzzVariables covers the values of HCCL's and NCCL's variables, one to a line.
func FuzzVariables(f *testing.F) {
	for product := range model.Products() {
		for _, text := range []string{
			"HCCL_ALGO=level0:NA;level1:NHR\nHCCL_BUFFSIZE=400\nHCCL_OP_EXPANSION_MODE=AIV\nHCCL_DETERMINISTIC=strict",
			"HCCL_ALGO=allreduce=level0:NA;level1:ring/allgather=level0:NA;level1:H-D_R\nHCCL_EXEC_TIMEOUT=1.5",
			"HCCL_USE_NEW_SELECTOR=1\nHCCL_ALGO=allreduce:parallel{mesh,nhr};not(sole{nhr})",
			"HCCL_OP_RETRY_ENABLE=L0:0,L1:1,L2:1\nHCCL_OP_RETRY_PARAMS=MaxCnt:3,HoldTime:5000,IntervalTime:1000",
			"HCCL_HOST_SOCKET_PORT_RANGE=60000-60050,7\nHCCL_SOCKET_IFNAME=^=eth0,lo\nHCCL_RDMA_TC=132\nHCCL_IF_IP=10.0.0.1",
			"NCCL_ALGO=ring;allreduce:^tree\nNCCL_PROTO=LL,Simple\nNCCL_MAX_NCHANNELS=8",
		} {
			f.Add(uint8(product), text)
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		var vars []env.Var
		for line := range strings.SplitSeq(text, "\n") {
			if v, err := env.ParseVar(line); accepted(t, err) {
				vars = append(vars, v)
			}
		}
		product := productAt(index)
		env.InspectCommunicator(product, vars, vars[:len(vars)/2])
		settings, _, err := env.Parse(product, vars)
		if !accepted(t, err) {
			return
		}
		if _, _, err := env.Parse(product, settings.Vars()); err != nil {
			t.Errorf("the settings print as %v, which is refused: %v", settings.Vars(), err)
		}
	})
}

func FuzzCounts(f *testing.F) {
	seed(f, "# to\n0,1K,2K\n4,0,8\n16,2,0\n", "2,4,6\n", "2\n4\n6\n", "title\r\n1,5K;1.024;\"6\"\r\n", "\xff\xfe2\x00\t\x004\x00\t\x006\x00")
	f.Fuzz(func(t *testing.T, text string) {
		for _, op := range []model.Op{model.AllToAllV, model.AllGatherV} {
			call, err := predict.WithCounts(model.Call{Op: op, DType: model.FP16}, 3, "counts.csv", []byte(text))
			if accepted(t, err) && (slices.Min(call.Counts) < 0 || call.Bytes < slices.Max(call.Counts)) {
				t.Errorf("counts %v in a buffer of %v", call.Counts, call.Bytes)
			}
		}
	})
}
