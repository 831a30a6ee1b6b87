package overlap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/topology"
)

const (
	mostTurns     = 1024
	largestTensor = 128 * model.GiB // more than any rank's memory
)

func refuse(field, fix, format string, args ...any) error {
	return &input.Error{Field: field, Problem: fmt.Sprintf(format, args...), Fix: fix}
}

// newProblem refuses what the operator would refuse.
func newProblem(group *topology.Group, request Request) (problem, error) {
	family := group.Product().Family()
	if family != model.FamilyA2 && family != model.FamilyA3 {
		return problem{}, refuse("topology", "use an a2 or a3 topology",
			"%v is modelled only for Atlas A2 and A3, not %v", request.Operator, group.Product())
	}
	chip, err := findChip(group.Cluster(), request.Chip)
	p := problem{Request: request, family: family, chip: chip, ranks: int64(group.Ranks())}
	return p, cmp.Or(err, p.checkRanks(), p.checkShape(), p.checkOptions())
}

func findChip(cluster *topology.Cluster, name string) (topology.Chip, error) {
	if name != "" {
		return cluster.FindChip(name)
	}
	named, _ := cluster.Chip()
	return cmp.Or(named, cluster.Chips()[0]), nil
}

func (p problem) checkRanks() error {
	allowed := map[model.Family][]int{model.FamilyA2: operators[p.Operator].onA2, model.FamilyA3: operators[p.Operator].onA3}[p.family]
	switch {
	case !p.Operator.PicksOwnTiles() && p.ranks < 2:
		return refuse("group", "use 2 ranks or more", "one rank has nothing to gather")
	case !p.Operator.PicksOwnTiles() || slices.Contains(allowed, int(p.ranks)):
		return nil
	case allowed == nil:
		return refuse("op", "use matmulreducescatter and allgathermatmul, with sequence parallelism", "%v is not supported on this product", p.Operator)
	}
	counts := strings.ReplaceAll(strings.Trim(fmt.Sprint(allowed), "[]"), " ", ", ")
	return refuse("group", "give the size of the tensor-parallel group, one of "+counts,
		"%v does not run on %d ranks of this product", p.Operator, p.ranks)
}

func (p problem) checkShape() error {
	t, s := operators[p.Operator], p.Shape
	switch {
	case p.Operator == AllGatherAdd && (min(s.M, s.K) < 1 || s.N != 0):
		return refuse("shape", "write it as MxK, such as 240x256", "%v takes the shape of one rank's input", p.Operator)
	case p.Operator != AllGatherAdd && min(s.M, s.K, s.N) < 1:
		return refuse("shape", "write it as MxKxN, such as 4096x3072x8192", "%v takes one rank's MxK input and KxN weight", p.Operator)
	case t.mostK > 0 && (s.K < t.leastK || s.K > t.mostK):
		return refuse("shape", fmt.Sprintf("use %d to %d", max(t.leastK, 1), t.mostK), "%v does not take K = %d", p.Operator, s.K)
	case t.mostN > 0 && s.N > t.mostN:
		return refuse("shape", fmt.Sprintf("use at most %d", t.mostN), "%v does not take N = %d", p.Operator, s.N)
	case p.Operator == MatmulReduceScatter && s.M%p.ranks != 0:
		return refuse("shape", "pad M to a multiple", "M = %d does not divide among %d ranks", s.M, p.ranks)
	}
	rows := float64(s.M)
	if p.Operator.gathers() {
		rows *= float64(p.ranks)
	}
	if max(rows*float64(max(s.K, s.N)), float64(s.K)*float64(s.N))*float64(p.DType.Size()) > float64(largestTensor) {
		return refuse("shape", "use a smaller one", "a tensor of more than %v fits no rank's memory", largestTensor)
	}
	return nil
}

func (p problem) checkOptions() error {
	switch {
	case p.Operator.PicksOwnTiles() && p.Turns != nil:
		return refuse("turns", "leave it out", "%v requires a commTurn of 0, and picks its own tiles", p.Operator)
	case p.Operator.PicksOwnTiles() && p.DType != model.FP16 && p.DType != model.BF16:
		return refuse("dtype", "use fp16 or bf16", "the matmul is modelled only in 16-bit floating point")
	case p.Operator == AllGatherAdd && p.MatmulTime != 0:
		return refuse("matmul_time", "leave it out", "%v has no matmul", p.Operator)
	case !(p.StepShare >= 0 && p.StepShare <= 1):
		return refuse("step_share", "give a share from 0 to 1, such as 0.25", "%v is out of range", p.StepShare)
	}
	for _, turns := range p.Turns {
		if most := min(mostTurns, p.units()); turns < 1 || int64(turns) > most {
			return refuse("turns", fmt.Sprintf("use 1 to %d", most), "%d is out of range", turns)
		}
	}
	return nil
}

// leavesHCCS returns a link of the collective that the operators cannot use, if there is one.
func leavesHCCS(links []model.Link) (model.Link, bool) {
	for _, link := range links {
		if link == model.RoCE || link == model.PCIe {
			return link, true
		}
	}
	return model.NoLink, false
}
