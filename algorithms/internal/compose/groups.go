package compose

import (
	"sync"

	"hcclsim/internal/schedule"
)

// GroupCache remembers the groups of each axis. Building them only once keeps the patterns of all sizes and
// candidates equal, so that the engine analyses them once. The zero value is ready, and safe for concurrent use.
type GroupCache struct {
	mutex sync.Mutex
	axes  map[axisKey]*schedule.Groups
}

type axisKey struct {
	ranks, size, stride int
	among               Subset
	root                int
}

// Groups is the groups of an axis that work.
func (s *GroupCache) Groups(ranks int, on Axis, root int) *schedule.Groups {
	key := axisKey{ranks: ranks, size: on.Size, stride: on.Stride, among: on.among}
	if on.among != AllGroups {
		key.root = root
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.axes == nil {
		s.axes = map[axisKey]*schedule.Groups{}
	}
	if s.axes[key] == nil {
		s.axes[key] = schedule.NewGroups(ranks, key.lists())
	}
	return s.axes[key]
}

func (k axisKey) lists() [][]int {
	var lists [][]int
	span := k.size * k.stride
	for outer := range k.ranks / span {
		for inner := range k.stride {
			if k.among == RootsColumn && inner != k.root%k.stride || k.among == RootsBlock && outer != k.root/span {
				continue
			}
			members := make([]int, k.size)
			for member := range members {
				members[member] = outer*span + member*k.stride + inner
			}
			lists = append(lists, members)
		}
	}
	return lists
}
