package hccl

import "hcclsim/algorithms"

// Terms implements algorithms.Library.
func (l *library) Terms() algorithms.Terms {
	return algorithms.Terms{Name: "HCCL", Choosers: []string{"HCCL_ALGO"}, Buffer: "HCCL_BUFFSIZE"}
}
