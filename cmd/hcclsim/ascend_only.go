package main

import (
	"fmt"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// needHCCL refuses a product of NVIDIA's for work whose subject only HCCL has.
func needHCCL(product model.Product, subject, fix string) error {
	if !product.RunsNCCL() {
		return nil
	}
	return &input.Error{Field: "--topo", Problem: fmt.Sprintf("%v runs NCCL, and this is about HCCL's %s", product, subject), Fix: fix}
}

func needHCCLBuffer(product model.Product) error {
	return needHCCL(product, "staging buffer", "compare sizes of NCCL's with `simulate --vary NCCL_BUFFSIZE=4194304,8388608`")
}
