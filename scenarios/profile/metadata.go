package profile

import (
	"fmt"
	"maps"
	"slices"

	"hcclsim/internal/input"
)

// mostRanks keeps a damaged number from filling the memory. No topology is larger.
const mostRanks = 1 << 18

// metadata is what profiler_metadata.json says of the job. It is empty if there is no such file.
type metadata struct {
	ranks  int
	groups []knownGroup
}

// knownGroup is a communicator that the profiled rank belongs to.
type knownGroup struct {
	id    string // HCCL's name for it, such as group_name_3
	Label string `json:"group_name"` // the framework's, such as dp; may be empty
	Ranks []int  `json:"global_ranks"`
}

func readMetadata(path string) (metadata, error) {
	if path == "" {
		return metadata{}, nil
	}
	data, err := input.ReadText(path)
	if err != nil {
		return metadata{}, err
	}
	var file struct {
		Args struct {
			WorldSize int `json:"world_size"`
		} `json:"distributed_args"`
		Groups map[string]knownGroup `json:"parallel_group_info"`
	}
	const fix = "copy it again, or remove it and give " + GroupSizeFlag
	if err := input.DecodeJSON(path, data, &file, fix); err != nil {
		return metadata{}, err
	}
	meta := metadata{ranks: file.Args.WorldSize}
	if meta.ranks < 0 || meta.ranks > mostRanks {
		return metadata{}, &input.Error{File: path, Field: "distributed_args.world_size", Problem: "is out of range", Fix: fix}
	}
	for _, id := range slices.Sorted(maps.Keys(file.Groups)) {
		g := file.Groups[id]
		g.id = id
		slices.Sort(g.Ranks)
		if !distinctRanks(g.Ranks) {
			return metadata{}, &input.Error{File: path, Field: "parallel_group_info." + id + ".global_ranks",
				Problem: fmt.Sprintf("is not a list of distinct ranks below %d", mostRanks), Fix: fix}
		}
		meta.groups = append(meta.groups, g)
		meta.ranks = max(meta.ranks, slices.Max(g.Ranks)+1)
	}
	return meta, nil
}

func distinctRanks(sorted []int) bool {
	return len(sorted) > 0 && sorted[0] >= 0 && sorted[len(sorted)-1] < mostRanks &&
		len(slices.Compact(slices.Clone(sorted))) == len(sorted)
}

// candidates lists the groups that a call may belong to. Its thread's name settles it in newer traces;
// older ones have only the last three digits of the hash, which two groups can share.
func (m metadata) candidates(threadGroup string, digits int) []knownGroup {
	var found []knownGroup
	for _, g := range m.groups {
		if g.id == threadGroup {
			return []knownGroup{g}
		}
		if groupHash(g.id)%1000 == uint64(digits) {
			found = append(found, g)
		}
	}
	return found
}

// groupHash is the profiler's hash of a communicator's name.
func groupHash(name string) uint64 {
	var high, low uint32
	for _, c := range []byte(name) {
		high, low = 29*high+uint32(c), 131*low+uint32(c)
	}
	return uint64(high)<<32 | uint64(low)
}
