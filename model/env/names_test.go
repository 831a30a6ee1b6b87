package env

import (
	"strings"
	"testing"

	"hcclsim/model"
)

func TestNamesThatOtherComponentsRead(t *testing.T) {
	for text, want := range map[string]struct {
		verdict Verdict
		fix     string
	}{
		"HCCL_BLOCKING_WAIT=1":      {OK, ""},
		"HCCL_SO_PATH=/lib":         {OK, ""},
		"HCCL_BIRS_ENABLE=1":        {OK, ""},
		"TORCH_HCCL_ZERO_COPY=1":    {OK, ""},
		"P2P_HCCL_BUFFSIZE=0":       {OK, ""},
		"P2P_HCCL_BUFFSIZE=-1":      {Refused, "size in MiB"},
		"HCCL_ZERO_COPY=1":          {Ignored, "TORCH_HCCL_ZERO_COPY"},
		"TORCH_HCCL_BLOKING_WAIT=1": {Ignored, "TORCH_HCCL_BLOCKING_WAIT"},
		"TORCH_HCCL_MADE_UP=1":      {Ignored, "remove it"},
		"HCCL_PORT=9301":            {Ignored, BasePortName},
		"HCCL_BUFFER_SIZE=1":        {Ignored, BuffSizeName},
		"HCCL_BUFSIZE=1":            {Ignored, BuffSizeName},
	} {
		name, value, _ := strings.Cut(text, "=")
		found, fix := InspectCommunicator(model.A2, []Var{{Name: name, Value: value}}, nil), ""
		for _, f := range found.Findings {
			fix += f.Fix
		}
		if found.Verdict(name) != want.verdict || !strings.Contains(fix, want.fix) {
			t.Errorf("%s: got %v and %+v, want %+v", text, found.Verdict(name), found.Findings, want)
		}
	}
}

func TestKeysThatOnlyTorchNPUDocuments(t *testing.T) {
	for text, findings := range map[string]int{
		"hccl_sdma_qos=4": 0, "hccl_world_rank_id=3": 0, "hccl_job_id=12345678901": 0, "hccl_buffer_name=a": 0,
		"hccl_job_id=x": 1, "hccl_buffer_name=" + strings.Repeat("a", 128): 1,
	} {
		key, value, _ := strings.Cut(text, "=")
		if got := InspectCommunicator(model.A2, nil, []Var{{Name: key, Value: value}}).Findings; len(got) != findings {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}
