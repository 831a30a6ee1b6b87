package hccl

import "strings"

// shortName is an executor's name without its op, its chip and the words that most names share:
// AlignedAllGatherDoubleRingFor91093Executor becomes DoubleRing.
func shortName(name string) string {
	name = strings.TrimSuffix(strings.TrimSuffix(name, "Executor"), "For91093")
	name = strings.TrimPrefix(strings.TrimPrefix(name, "Run"), "Aligned")
	for _, op := range [...]string{"AllReduce", "AllGather", "ReduceScatter", "Broadcast", "BroadCast", "Reduce", "Scatter", "AlltoAll"} {
		if rest, found := strings.CutPrefix(name, op); found && rest != "" {
			name = strings.TrimPrefix(rest, "V")
			break
		}
	}
	return strings.Replace(strings.Replace(name, "Opbase", "", 1), "Deterministic", "Deter", 1)
}
