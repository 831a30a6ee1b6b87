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

var libraries = map[model.Library]func(*topology.Group) (algorithms.Library, error){
	model.HCCL:    hccl.New,
	model.HCCL950: hccl950.New,
	model.NCCL:    nccl.New,
}

func newLibrary(group *topology.Group) (algorithms.Library, error) {
	product := group.Product()
	if open, ok := libraries[product.Library()]; ok {
		return open(group)
	}
	return nil, &input.Error{
		Problem: fmt.Sprintf("product %v has no communication library, so nothing chooses an algorithm", product),
		Fix:     "replay one with `simulate --schedule ring`, or give the topology a product such as a3",
	}
}
