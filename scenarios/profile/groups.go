package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"hcclsim/internal/input"
)

// certainty is how well a communicator's members are known.
type certainty uint8

const (
	certain certainty = iota
	assumed           // its size is known, and the members that have no profile are guessed
	partial           // its size is unknown, and the members are the ranks that recorded it
)

// communicator is a group with its members' streams.
type communicator struct {
	name, label string // the name is empty if only a hash is known
	identity
	members   []int
	streams   []*stream // one for each member; nil where there is none
	certainty certainty
	why       string // the members are not certain
	fault     error  // its calls cannot be matched across ranks
}

// identity is the same on all ranks of a group. Sibling groups may share it too.
type identity struct {
	hash   uint64 // 0 if only the digits are known
	digits int
	twin   int // counts the groups of one rank that are otherwise alike
}

func (c *communicator) title() string {
	return cmp.Or(c.label, c.name, fmt.Sprintf("group-%03d", c.digits))
}

// findCommunicators sorts the ranks' streams into groups: by the metadata, and else by which ranks recorded the same group.
func (j *job) findCommunicators() {
	listed := map[int][]*communicator{} // by digits
	var rest []*stream
	for _, r := range j.recordings {
		for _, s := range r.streams {
			if !j.joinListed(listed, s) {
				rest = append(rest, s)
			}
		}
	}
	type poolKey struct {
		identity
		opening opening
	}
	pools, twins := map[poolKey][]*stream{}, map[*recording]map[poolKey]int{}
	var keys []poolKey
	for _, s := range rest {
		if joinPeers(listed[s.digits], s) {
			continue
		}
		key := poolKey{identity: identity{hash: s.hash, digits: s.digits}}
		if s.hash == 0 {
			key.opening = openingOf(s)
		}
		if twins[s.owner] == nil {
			twins[s.owner] = map[poolKey]int{}
		}
		twins[s.owner][key]++
		if key.twin = twins[s.owner][key] - 1; pools[key] == nil {
			keys = append(keys, key)
		}
		pools[key] = append(pools[key], s)
	}
	complete := len(j.recordings) > 1 && len(j.recordings) == j.ranks && !slices.ContainsFunc(j.recordings, func(r *recording) bool { return r.cut })
	for _, key := range keys {
		for _, streams := range j.partSiblings(pools[key]) {
			j.communicators = append(j.communicators, j.infer(key.identity, streams, complete))
		}
	}
	for _, c := range j.communicators {
		j.ranks = max(j.ranks, slices.Max(c.members)+1)
	}
}

// joinListed puts a stream in the group that its own rank's metadata lists, if that settles the members.
func (j *job) joinListed(listed map[int][]*communicator, s *stream) bool {
	r := s.owner
	found := r.meta.candidates(s)
	if len(found) == 0 || slices.ContainsFunc(found, func(g knownGroup) bool { return !slices.Equal(g.Ranks, found[0].Ranks) }) {
		return false
	}
	want := communicator{identity: identity{digits: s.digits}, members: found[0].Ranks}
	if len(found) == 1 {
		want.name, want.label, want.hash = found[0].id, found[0].Label, found[0].hash
	}
	place := slices.Index(want.members, r.rank)
	switch {
	case place < 0 && r.rankAssumed:
		place = 0
	case place < 0:
		place, want.fault = 0, &input.Error{File: r.path, Problem: fmt.Sprintf("is of rank %d, which %s does not list in %s", r.rank, metadataName, want.title()), Fix: oneProfile}
	}
	if s.size > 0 && s.size != len(want.members) {
		want.fault = &input.Error{File: r.path, Field: "rank_size", Fix: oneProfile,
			Problem: fmt.Sprintf("%s has %d ranks here and %d in %s", want.title(), s.size, len(want.members), metadataName)}
	}
	i := slices.IndexFunc(listed[s.digits], func(c *communicator) bool {
		return c.hash == want.hash && slices.Equal(c.members, want.members) && c.streams[place] == nil
	})
	if i >= 0 && want.fault == nil {
		listed[s.digits][i].streams[place] = s
		return true
	}
	want.streams = make([]*stream, len(want.members))
	want.streams[place] = s
	if j.communicators = append(j.communicators, &want); want.fault == nil {
		listed[s.digits] = append(listed[s.digits], &want)
	}
	return true
}

const oneProfile = "use the two files of one profile"

// joinPeers puts a stream in the group that other ranks' metadata lists, if just one has room for it.
func joinPeers(listed []*communicator, s *stream) bool {
	var slots []**stream
	for _, c := range listed {
		if place := slices.Index(c.members, s.owner.rank); place >= 0 && c.streams[place] == nil && (s.hash == 0 || s.hash == c.hash) {
			slots = append(slots, &c.streams[place])
		}
	}
	if len(slots) == 1 {
		*slots[0] = s
	}
	return len(slots) == 1
}

// opening tells apart most groups that have the same three digits: by their size and their first collective.
type opening struct {
	size  int
	word  string
	count int64
}

func openingOf(s *stream) opening {
	for i := range s.calls {
		if k := s.kindOf(&s.calls[i]); !k.pointToPoint() {
			if k.op.TakesCounts() || !s.counted {
				return opening{s.size, k.word, 0}
			}
			return opening{s.size, k.word, s.calls[i].amount}
		}
	}
	return opening{size: s.size}
}

// mixed reports whether streams must be of several groups: there are too many, or two have the same place.
func mixed(streams []*stream) bool {
	taken := map[int]bool{}
	for _, s := range streams {
		place := s.place()
		if s.size > 0 && len(streams) > s.size || place != unknown && taken[place] {
			return true
		}
		taken[place] = true
	}
	return false
}

// partSiblings parts groups that share an identity, if the options give their shape.
func (j *job) partSiblings(streams []*stream) (parts [][]*stream) {
	size, stride := j.options.GroupSize, max(j.options.Stride, 1)
	if size == 0 || !mixed(streams) || streams[0].size != 0 && streams[0].size != size {
		return [][]*stream{streams}
	}
	index := map[int]int{}
	for _, s := range streams {
		first := firstMember(s.owner.rank, size, stride)
		if _, known := index[first]; !known {
			index[first], parts = len(parts), append(parts, nil)
		}
		parts[index[first]] = append(parts[index[first]], s)
	}
	return parts
}

// firstMember is the lowest rank of a rank's group, where groups of one shape fill the job.
func firstMember(rank, size, stride int) int { return rank - rank/stride%size*stride }

// infer makes a group of the streams that no metadata lists. They are in order of rank. complete says that the job has no other ranks.
func (j *job) infer(id identity, streams []*stream, complete bool) *communicator {
	c := &communicator{name: streams[0].name, identity: id, streams: streams, why: "no " + metadataName + " lists it"}
	for _, s := range streams {
		c.members = append(c.members, s.owner.rank)
	}
	if found := streams[0].owner.meta.candidates(streams[0]); len(found) > 1 {
		c.why = fmt.Sprintf("its three digits fit both %s and %s", found[0].id, found[len(found)-1].id)
	}
	size := j.sizeOf(streams, complete)
	switch {
	case mixed(streams):
		c.certainty, c.fault = partial, &input.Error{File: streams[0].owner.path, Fix: "give their shape with " + GroupSizeFlag,
			Problem: fmt.Sprintf("several groups of %s are named %s, and cannot be told apart", RankList(c.members), c.title())}
	case size == len(streams):
		if !slices.ContainsFunc(streams, func(s *stream) bool { return s.place() == unknown }) {
			slices.SortFunc(streams, func(a, b *stream) int { return cmp.Compare(a.place(), b.place()) })
			for i, s := range streams {
				c.members[i] = s.owner.rank
			}
		}
	case size == 0 || !c.spread(size, j.options.Stride):
		c.certainty = partial
	}
	return c
}

// sizeOf is the size of the streams' group, or 0 if nothing gives it.
func (j *job) sizeOf(streams []*stream, complete bool) int {
	stated, least, mesh := 0, len(streams), 0
	for _, s := range streams {
		reach, whole := s.reach()
		stated, least = max(stated, s.size), max(least, reach)
		// Other calls deal with only some of the group.
		if whole && slices.ContainsFunc(s.calls, func(call record) bool { k := s.kindOf(&call); return k.opKnown && k.op.Common() }) {
			mesh = max(mesh, reach)
		}
	}
	switch {
	case stated > 0:
		return stated
	case complete && least == len(streams):
		return least
	case mesh == least:
		return least
	case j.options.GroupSize >= least:
		return j.options.GroupSize
	}
	return 0
}

// spread fills a group up to its size with evenly spaced ranks, if such a group has room for those that recorded it.
func (c *communicator) spread(size, stride int) bool {
	if stride == 0 || len(c.members) > 1 {
		stride = 1
		if len(c.members) > 1 {
			stride = c.members[1] - c.members[0]
			for i := range c.members[1:] {
				stride = min(stride, c.members[i+1]-c.members[i])
			}
			if places := c.streams[1].place() - c.streams[0].place(); places > 0 && c.streams[0].place() != unknown {
				stride = max((c.members[1]-c.members[0])/places, 1)
			}
		}
	}
	first := firstMember(c.members[0], size, stride)
	if place := c.streams[0].place(); place != unknown && place < size && !c.streams[0].owner.rankAssumed {
		first = c.members[0] - place*stride
	}
	if first < 0 || first+(size-1)*stride >= mostRanks {
		return false
	}
	members, streams := make([]int, size), make([]*stream, size)
	for i := range members {
		members[i] = first + i*stride
	}
	for _, s := range c.streams {
		place, found := slices.BinarySearch(members, s.owner.rank)
		if !found {
			return false
		}
		streams[place] = s
	}
	c.members, c.streams, c.certainty = members, streams, assumed
	return true
}

// uniqueNames numbers the repeats of a name.
type uniqueNames map[string]int

func (taken uniqueNames) next(name string) string {
	if taken[name]++; taken[name] > 1 {
		return name + "-" + strconv.Itoa(taken[name])
	}
	return name
}
