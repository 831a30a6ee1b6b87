package main

import (
	"fmt"
	"slices"
	"testing"
)

type timedCall struct {
	Time      float64 `json:"time_us"`
	High      float64 `json:"high_us"`
	Expansion string
}

func TestCapturedCallPaysNoHost(t *testing.T) {
	for _, c := range []struct{ topo, mode, expansion string }{
		{"a2.yaml", "HOST", "HOST"}, {"a3.yaml", "AI_CPU", "AI_CPU"}, {"a3.yaml", "AIV", "AIV"},
	} {
		simulate := func(more ...string) timedCall {
			args := []string{"simulate", "--topo", c.topo, "--group", "8", "--size", "4K", "--env", "HCCL_OP_EXPANSION_MODE=" + c.mode}
			return decode[struct{ Results []timedCall }](t, append(args, more...)...).Results[0]
		}
		// Capture leaves an allreduce its executor, so only the launch differs.
		captured, device := simulate("--capture"), simulate("--timing", "device")
		if captured.Time != device.Time || captured.High <= device.High || captured.Expansion != c.expansion {
			t.Errorf("%+v: captured %+v; want the time, and a wider range than, the device's %+v", c, captured, device)
		}
		if synced, eager := simulate("--capture", "--timing", "synced"), simulate("--timing", "synced"); synced.Time <= device.Time || synced.Time > eager.Time {
			t.Errorf("%+v: synced, a captured call takes %v and an eager one %v", c, synced.Time, eager.Time)
		}
	}
	wantSaid(t, 0, `"capture": true`, "plan", "--topo", "a2.yaml", "--op", "reduce", "--size", "1M", "--capture", "--format", "json")
	wantSaid(t, 0, "No measurement covers the launch of a captured call",
		"buffsize", "--topo", "a2.yaml", "--size", "1M", "--capture", "--format", "json")
}

func TestServingCapturesDecode(t *testing.T) {
	type call struct {
		timedCall
		Source   string
		Captured bool
	}
	calls := func(serving string, more ...string) (all []call) {
		job := writeFile(t, "job.yaml", fmt.Sprintf(
			"topology: a3-2x16.yaml\nframework: vllm\nmodel: deepseek-v3\nparallel: {tp: 4, dp: 8, ep: 32}\nserving: {%s}\n", serving))
		for _, c := range decode[struct{ Communicators []struct{ Calls []call } }](t, append([]string{"workload", job}, more...)...).Communicators {
			all = append(all, c.Calls...)
		}
		return all
	}
	const decoding = "phase: decode, max_num_seqs: 8"
	for serving, want := range map[string]bool{
		decoding: true, decoding + ", graph_sizes: [4, 16]": true, decoding + ", graph_sizes: [4]": false, decoding + ", eager: true": false,
		"phase: prefill, max_num_batched_tokens: 64, graph_sizes: [64]": false,
	} {
		for _, c := range calls(serving) {
			if c.Captured != (want && c.Source != "logits") {
				t.Errorf("%s: %+v", serving, c)
			}
		}
	}
	dispatch := func(all []call) float64 {
		return all[slices.IndexFunc(all, func(c call) bool { return c.Source == "dispatch" })].Time
	}
	if captured, device := dispatch(calls(decoding)), dispatch(calls(decoding+", eager: true", "--timing", "device")); captured != device {
		t.Errorf("a captured MoE kernel takes %v us, and %v on the device", captured, device)
	}
}
