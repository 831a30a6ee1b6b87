package workload

import "hcclsim/model"

// MoE is the operators that Build finds in a serving job, or nil if none sets a floor.
// It needs only the model's hidden size and experts, and checks nothing.
func (f *File) MoE(product model.Product, m Model) *MoE {
	p := f.Parallel
	pass := newForwardPass(&job{
		file: f, framework: f.Framework, product: product, model: m, dtype: m.dtype,
		degrees: degrees{tp: max(p.TP, 1), cp: max(p.CP, 1), pp: max(p.PP, 1), dp: max(p.DP, 1), ep: max(p.EP, 1), sp: p.SP},
	}, f.Serving)
	pass.addExperts(1)
	return pass.moe
}
