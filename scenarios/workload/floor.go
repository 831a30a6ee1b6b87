package workload

import "hcclsim/model"

// Operators is the MoE that Build finds in a serving job, with the buffers of the groups that its experts and layers use.
// It needs only the model's hidden size and experts, checks nothing, and its calls are not those of a whole pass.
func (f *File) Operators(product model.Product, m Model) Workload {
	p := f.Parallel
	j := &job{
		file: f, framework: f.Framework, product: product, model: m, dtype: m.dtype, buffers: newBufferSettings(f.Buffers),
		degrees: degrees{tp: max(p.TP, 1), cp: max(p.CP, 1), pp: max(p.PP, 1), dp: max(p.DP, 1), ep: max(p.EP, 1), sp: p.SP},
	}
	newForwardPass(j, f.Serving).addExperts(1)
	for _, g := range j.groups {
		g.Buffer = j.bufferOf(g.Name)
	}
	return Workload{Ranks: j.ranks(), Framework: j.framework, Serves: true, MoE: j.moe, Communicators: j.communicators()}
}
