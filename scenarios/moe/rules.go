// Package moe knows the window that each MoE dispatch and combine operator needs in HCCL's buffer.
// Like HCCL's own messages, it writes MB for whole MiB.
package moe

import (
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// Failure is what an operator does when its window is too small.
type Failure string

// The failures.
const (
	Refuses   Failure = "error"
	warns     Failure = "warning only"
	unchecked Failure = "no check"
	untraced  Failure = "not known"
)

// Rule is how one MoE operator sizes its window in the communicator's buffer.
type Rule struct {
	Name     string       `json:"rule"`
	Family   model.Family `json:"product"`
	Operator string       `json:"operator"`
	// Default marks the operator that a family runs when no algorithm is named.
	Default bool `json:"default"`
	// Confirmed says that the formula reproduces a real error message. The others were only read from source or documents.
	Confirmed bool    `json:"confirmed"`
	IfShort   Failure `json:"if_too_small"`
	// Variable, if the job sets it, sizes the window in place of HCCL_BUFFSIZE.
	Variable string `json:"-"`

	needs     func(dims) model.Bytes
	needsEP   bool
	ceiling   bool   // the message rounds up, where most print the whole part plus one
	wholePair bool   // the window spans the input and the output buffer
	hierarchy bool   // the operator that a job gets by asking for hierarchy
	earlier   string // the same operator's rule under the CANN of 2025, if that differs
	limits    limits
	remark    func(Shape) string
}

// dims is a Shape in the letters of the operators' documents: tokens per rank, hidden size, all experts,
// top-k, EP size, shared experts, and 2 for r where long sequences go in rounds.
type dims struct {
	b, h, e, k, ep, s, r model.Bytes
	int8                 bool
}

const (
	mib    = model.MiB
	deepEP = "DEEPEP_HCCL_BUFFSIZE"
)

// dispatched is a token of the given payload, with its scale and origin.
func dispatched(payload model.Bytes) model.Bytes { return payload.RoundUp(32) + 44 }

func (d dims) dispatchSlot() model.Bytes { return dispatched(2 * d.h).RoundUp(512) }
func (d dims) combineSlot() model.Bytes  { return (2 * d.h).RoundUp(512) }

// perExpert is a double-buffered window in which every rank may send its whole batch to every expert.
func (d dims) perExpert(dispatchSlot model.Bytes) model.Bytes {
	return 2 * d.b * (d.e*dispatchSlot + (d.k+d.s)*d.combineSlot())
}

// perToken is a double-buffered window with a slot for each token's k copies.
func (d dims) perToken(state model.Bytes) model.Bytes {
	return 2 * (d.b*d.k*(d.dispatchSlot()+d.r*d.combineSlot()) + state)
}

// layeredToken is a token with the routing data that A2's two-level operators attach.
func (d dims) layeredToken() model.Bytes { return 2*d.h + 16*d.k.RoundUp(8) }

var rules = []Rule{
	{
		Name: "a3-v2", Family: model.FamilyA3, Operator: "Dispatch V2 to V4", Default: true, Confirmed: true, IfShort: Refuses,
		needs: func(d dims) model.Bytes { return d.perExpert(d.dispatchSlot()) }, limits: a3Limits(512),
	},
	{
		Name: "a3-fullmesh2", Family: model.FamilyA3, Operator: "V2 with fullmesh_v2", IfShort: Refuses,
		needs: func(d dims) model.Bytes { return d.perExpert(512 * dispatched(2*d.h).CeilDiv(480)) }, limits: a3Limits(256),
	},
	{
		Name: "a3-hierarchy", Family: model.FamilyA3, Operator: "V2 with hierarchy", Confirmed: true, IfShort: Refuses, hierarchy: true,
		// The division is of integers: 160 bytes for k = 8.
		needs: func(d dims) model.Bytes { return d.e*d.b*(2*d.h+32*(3*(d.k+7)/8)+64) + 404*mib }, limits: a3Limits(256),
	},
	{
		Name: "a3-v1", Family: model.FamilyA3, Operator: "Dispatch V1", IfShort: Refuses,
		needs: func(d dims) model.Bytes { return 4 * d.b * d.h * d.e }, limits: a3Limits(512),
	},
	{
		Name: "950-v2", Family: model.Family950, Operator: "Dispatch V2", Default: true, Confirmed: true, IfShort: Refuses,
		needs: func(d dims) model.Bytes { return d.perExpert(d.dispatchSlot()) + d.ep*model.KiB }, needsEP: true, wholePair: true,
		remark: always("the window is twice the size less 1 MiB, so about half the printed number passes. That is not so on A2 or A3"),
	},
	{
		Name: "a2-fullmesh", Family: model.FamilyA2, Operator: "Dispatch V1 and V2", Default: true, IfShort: warns,
		needs: func(d dims) model.Bytes { return 2 * (d.b*d.ep*min(d.e/d.ep, d.k)*2*d.h + 2*mib) }, needsEP: true, ceiling: true,
		limits: a2Limits(256, 384, 1024), remark: a2Remark,
	},
	{
		Name: "a2-hierarchy", Family: model.FamilyA2, Operator: "hierarchy, 2026", IfShort: warns, hierarchy: true, earlier: "a2-hierarchy-2025",
		needs:   func(d dims) model.Bytes { return (d.e+2*(d.ep/8))*(d.b*d.layeredToken()).RoundUp(512) + 8*mib },
		needsEP: true, ceiling: true, limits: a2Limits(512, 64, 512),
		remark: always("with no algorithm named, setting both HCCL_INTRA_PCIE_ENABLE=1 and HCCL_INTRA_ROCE_ENABLE=0 selects hierarchy"),
	},
	{
		Name: "a2-hierarchy-2025", Family: model.FamilyA2, Operator: "hierarchy, 2025", IfShort: unchecked,
		needs: func(d dims) model.Bytes { return d.e*d.b*d.layeredToken() + 104*mib }, limits: a2Limits(512, 64, 512),
	},
	{
		Name: workload.FFNCombine, Family: model.FamilyA3, Operator: "dispatch_ffn_combine", IfShort: Refuses,
		needs: func(d dims) model.Bytes { return 3*d.b*d.k*d.h + 10*mib }, ceiling: true,
	},
	{
		Name: workload.MegaMoE, Family: model.FamilyA3, Operator: "MegaMoe, 16-bit", IfShort: untraced,
		needs: func(d dims) model.Bytes { return 4*d.b*d.k*d.h + 4*d.ep*(128*d.ep+1).RoundUp(128) + 21*mib/2 }, needsEP: true,
		remark: receivedRows,
	},
	{
		Name: "deepep-ll", Family: model.FamilyA3, Operator: "DeepEP low latency", IfShort: Refuses, Variable: deepEP,
		needs: func(d dims) model.Bytes {
			if d.int8 {
				return d.perExpert(dispatched(d.h).RoundUp(512))
			}
			return d.perExpert(d.dispatchSlot())
		},
	},
	{
		Name: "deepep-normal", Family: model.FamilyA3, Operator: "DeepEP normal, 2026", IfShort: Refuses, Variable: deepEP,
		needs: func(d dims) model.Bytes { return d.perToken((102 + 4) * mib) }, limits: limits{roundTokens: 8192},
	},
	{
		Name: "deepep-normal-2025", Family: model.FamilyA3, Operator: "DeepEP normal, 2025", IfShort: Refuses, Variable: deepEP,
		needs: func(d dims) model.Bytes { return d.perToken((204 + 4) * mib) }, limits: limits{roundTokens: 8192},
	},
	{
		Name: "deepep-fused", Family: model.FamilyA3, Operator: "fused_deep_moe", IfShort: Refuses, Variable: deepEP,
		needs: func(d dims) model.Bytes { return 4 * d.b * d.h * d.e },
	},
	{
		Name: "deepep-a2-normal", Family: model.FamilyA2, Operator: "DeepEP, one server", IfShort: Refuses, Variable: deepEP,
		needs: func(d dims) model.Bytes { return d.perToken(412*mib) + 8*mib }, limits: limits{roundTokens: 8192},
	},
	{
		Name: "deepep-a2-layered", Family: model.FamilyA2, Operator: "DeepEP, two servers", IfShort: Refuses, Variable: deepEP,
		needs: func(d dims) model.Bytes { return d.e*d.b*(2*d.h+16*d.k) + 804*mib },
	},
}

// Rules lists the rules that could apply to a family. For model.NoFamily that is all of them.
func Rules(family model.Family) []Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return family != model.NoFamily && r.Family != family })
}

// RuleNamed finds a rule by its name.
func RuleNamed(name string) (Rule, error) {
	var known []string
	for _, rule := range rules {
		if strings.EqualFold(rule.Name, name) {
			return rule, nil
		}
		known = append(known, rule.Name)
	}
	return Rule{}, input.Unknown("MoE rule", name, known)
}
