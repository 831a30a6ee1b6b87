package nccl

import (
	"hcclsim/algorithms"
	"hcclsim/model/env"
)

// Terms implements algorithms.Library. NCCL pipelines its chunks, and has no loops.
func (l *library) Terms() algorithms.Terms {
	return algorithms.Terms{Name: "NCCL", Choosers: []string{env.NCCLAlgoName, env.NCCLProtoName}}
}
