package layout

import (
	"fmt"
	"strings"

	"hcclsim/scenarios/workload"
)

// Degrees describes a layout.
type Degrees struct {
	TP            int    `json:"tp"`             // the tensor-parallel degree
	SP            bool   `json:"sp"`             // sequence parallelism
	PP            int    `json:"pp"`             // the pipeline's stages
	VirtualStages int    `json:"virtual_stages"` // the chunks of each stage
	StageLayers   []int  `json:"stage_layers"`   // the layers of each stage, without no-op ones
	CP            int    `json:"cp"`             // the context-parallel degree
	Ulysses       int    `json:"ulysses"`        // the part of cp that exchanges heads; the rest is a ring
	EP            int    `json:"ep"`             // the ranks over which the experts are spread
	ETP           int    `json:"etp"`            // the ranks that split one expert
	DP            int    `json:"dp"`             // the replicas
	MicroBatch    int    `json:"micro_batch"`    // in samples
	Recompute     string `json:"recompute"`      // none, or some of full, block N, selective, activation and norm, joined by +
	Order         string `json:"order"`          // of the ranks, fastest first: tp_dp_pp or tp_pp_dp
}

func degreesOf(j *workload.TrainingJob) Degrees {
	d := Degrees{
		TP: j.TP, SP: j.SP, PP: j.PP, VirtualStages: j.VirtualStages, CP: j.CP, Ulysses: j.Ulysses, EP: j.EP, ETP: j.ETP, DP: j.DP,
		MicroBatch: j.MicroBatch, Recompute: recomputeName(j.Recompute), Order: "tp_dp_pp",
	}
	if j.PipelineFirst {
		d.Order = "tp_pp_dp"
	}
	for _, stage := range j.Stages {
		d.StageLayers = append(d.StageLayers, stage.Layers())
	}
	return d
}

func recomputeName(r workload.Recompute) string {
	var parts []string
	for _, part := range []struct {
		on   bool
		name string
	}{
		{r.Full && r.Layers == 0, "full"}, {r.Full && r.Layers > 0, fmt.Sprint("block ", r.Layers)},
		{r.Selective, "selective"}, {r.Activation, "activation"}, {r.Norm, "norm"},
	} {
		if part.on {
			parts = append(parts, part.name)
		}
	}
	if parts == nil {
		return "none"
	}
	return strings.Join(parts, "+")
}

// String names the degrees, as in "tp 8, pp 4, dp 2".
func (d Degrees) String() string {
	text := fmt.Sprintf("tp %d, pp %d", d.TP, d.PP)
	if d.CP > 1 {
		text += fmt.Sprint(", cp ", d.CP)
	}
	if d.EP > 1 {
		text += fmt.Sprint(", ep ", d.EP)
	}
	return text + fmt.Sprint(", dp ", d.DP)
}

// family is what makes two layouts really different.
type family struct{ tp, pp, cp, ep int }

func familyOf(j *workload.TrainingJob) family { return family{j.TP, j.PP, j.CP, j.EP} }
