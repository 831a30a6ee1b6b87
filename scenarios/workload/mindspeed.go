package workload

import "slices"

// MindSpeedGroup is a name that MindSpeed's --hccl-group-buffer accepts, and that matches one of Megatron's groups.
type MindSpeedGroup struct {
	Name  string
	Since string // the first release of MindSpeed that takes it; empty for all from 2.1.0 on
}

// MindSpeedGroups lists the groups that MindSpeed can size. The others, such as world, ep_dp and ep_tp, follow
// HCCL_BUFFSIZE alone, and naming one of those three stops the job at start-up.
func MindSpeedGroups() []MindSpeedGroup {
	return []MindSpeedGroup{
		{Name: "dp"}, {Name: "dp_cp"}, {Name: "cp"}, {Name: "mp"}, {Name: "tp"}, {Name: "pp"}, {Name: "embd"},
		{Name: "tp_dp_cp"}, {Name: "tp_dp"}, {Name: "tp_cp"}, {Name: "cp2"}, {Name: "cp_ulysses"}, {Name: "cp_ring"},
		{Name: "cp_ring_intra"}, {Name: "cp_ring_intra_overlap"}, {Name: "pp_new_stream"},
		{Name: "ep", Since: "26.1.0"}, {Name: "tp_ep_mp", Since: "26.1.0"},
	}
}

// MindSpeedGroupNamed finds a group that MindSpeed can size.
func MindSpeedGroupNamed(name string) (MindSpeedGroup, bool) {
	groups := MindSpeedGroups()
	if i := slices.IndexFunc(groups, func(g MindSpeedGroup) bool { return g.Name == name }); i >= 0 {
		return groups[i], true
	}
	return MindSpeedGroup{}, false
}
