package nccl

import (
	"hcclsim/algorithms"
	"hcclsim/model/env"
)

// Terms implements algorithms.Library.
func (l *library) Terms() algorithms.Terms {
	return algorithms.Terms{Name: "NCCL", Choosers: []string{env.NCCLAlgoName, env.NCCLProtoName}, Buffer: "NCCL_BUFFSIZE"}
}
