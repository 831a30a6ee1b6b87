package predict

import (
	"fmt"

	"hcclsim/algorithms"
	"hcclsim/algorithms/hccl"
	"hcclsim/algorithms/hccl950"
	"hcclsim/algorithms/nccl"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/topology"
)

// libraries says which communication library each product runs.
var libraries = map[model.Product]func(*topology.Group) (algorithms.Library, error){
	model.A100:         nccl.New,
	model.H100:         nccl.New,
	model.GH200:        nccl.New,
	model.B200:         nccl.New,
	model.Ascend950PR:  hccl950.New,
	model.Ascend950DT:  hccl950.New,
	model.A3:           hccl.New,
	model.A2:           hccl.New,
	model.A2Box16:      hccl.New,
	model.Ascend910:    hccl.New,
	model.Atlas300TPro: hccl.New,
	model.Atlas300IDuo: hccl.New,
}

func newLibrary(group *topology.Group) (algorithms.Library, error) {
	product := group.Product()
	if open, ok := libraries[product]; ok {
		return open(group)
	}
	return nil, &input.Error{
		Problem: fmt.Sprintf("product %v has no communication library, so nothing chooses an algorithm", product),
		Fix:     "replay one with `simulate --schedule ring`, or give the topology a product such as a3",
	}
}
