package predict

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/model"
)

// Caveats say, a sentence each, how far predictions with these kinds of evidence can be trusted.
func (p *Predictor) Caveats(kinds ...Evidence) []string {
	var caveats []string
	if warning := p.basis.Own.Warning(); warning != "" {
		caveats = append(caveats, warning)
	}
	if slices.Contains(kinds, Calibrated) {
		caveats = append(caveats, fmt.Sprintf("Calibrated: the costs were fitted to your measurements of this executor and its links (%s).",
			strings.Join(p.basis.Own.Sources, ", ")))
	}
	if slices.Contains(kinds, Public) {
		caveats = append(caveats, "Public: the preset was fitted to published measurements of this executor and its links, on other clusters.")
	}
	switch {
	case !slices.Contains(kinds, Assumed):
	case p.basis.Public == nil && p.basis.Own == nil:
		caveats = append(caveats, fmt.Sprintf("Assumed: no public measurement covers product %v, so the range is a judgement too.", p.group.Product()))
	default:
		caveats = append(caveats, "Assumed: no measurement covers this executor near these ranks, size and links, or the costs that set its time.")
	}
	if p.basis.Own == nil && p.spansServers() && !p.group.Product().RunsNCCL() {
		caveats = append(caveats, "No public measurement compares HCCL_ALGO settings, or covers a collective over RoCE on more than two ranks.")
	}
	return append(caveats, p.FabricCaveats()...)
}

// CaptureCaveats say what the time of a captured call rests on, if there is one among the calls.
func CaptureCaveats(calls ...model.Call) []string {
	if !slices.ContainsFunc(calls, func(call model.Call) bool { return call.Captured }) {
		return nil
	}
	return []string{"No measurement covers the launch of a captured call: it is given the device's usual start-up and no host time, " +
		"and its range is wider for that."}
}

// bareCaveats are those of a schedule replayed without a library.
func bareCaveats() []string {
	return []string{"Assumed: a bare schedule pays only link latency and bandwidth, so a library would take longer."}
}
