package env_test

import (
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
)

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
			if v, err := env.ParseVar(line); testenv.Accepted(t, err) {
				vars = append(vars, v)
			}
		}
		product := model.Products()[int(index)%len(model.Products())]
		env.InspectCommunicator(product, vars, vars[:len(vars)/2])
		settings, _, err := env.Parse(product, vars)
		if !testenv.Accepted(t, err) {
			return
		}
		if _, _, err := env.Parse(product, settings.Vars()); err != nil {
			t.Errorf("the settings print as %v, which is refused: %v", settings.Vars(), err)
		}
	})
}
