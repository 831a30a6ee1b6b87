package profile

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"hcclsim/internal/input"
)

// mostRanks keeps a damaged number from filling the memory. No topology is larger.
const mostRanks = 1 << 18

// metadata is what profiler_metadata.json says of the job. It is empty if there is no such file.
type metadata struct {
	world  int // as stated
	ranks  int // the least that the job can have
	rank   *int
	groups []knownGroup
}

// knownGroup is a communicator that the profiled rank belongs to.
type knownGroup struct {
	id    string // HCCL's name for it, such as group_name_3
	hash  uint64
	Label string `json:"group_name"` // the framework's, such as dp; may be empty
	Place *int   `json:"group_rank"`
	Ranks []int  `json:"global_ranks"`
}

func readMetadata(path string) (metadata, error) {
	data, err := input.ReadText(path)
	if err != nil {
		return metadata{}, err
	}
	return parseMetadata(path, data)
}

func parseMetadata(path string, data []byte) (metadata, error) {
	var file struct {
		Args struct {
			WorldSize int  `json:"world_size"`
			Rank      *int `json:"rank"`
		} `json:"distributed_args"`
		Groups map[string]knownGroup `json:"parallel_group_info"`
	}
	const fix = "copy it again, or remove it and give " + GroupSizeFlag
	if err := input.DecodeJSON(path, data, &file, fix); err != nil {
		return metadata{}, err
	}
	meta := metadata{world: file.Args.WorldSize, ranks: file.Args.WorldSize, rank: file.Args.Rank}
	if meta.ranks < 0 || meta.ranks > mostRanks {
		return metadata{}, &input.Error{File: path, Field: "distributed_args.world_size", Problem: "is out of range", Fix: fix}
	}
	for _, id := range slices.Sorted(maps.Keys(file.Groups)) {
		g := file.Groups[id]
		g.id, g.hash = id, GroupHash(id)
		if !distinctRanks(slices.Sorted(slices.Values(g.Ranks))) {
			return metadata{}, &input.Error{File: path, Field: "parallel_group_info." + id + ".global_ranks",
				Problem: fmt.Sprintf("is not a list of distinct ranks below %d", mostRanks), Fix: fix}
		}
		if g.Place != nil && *g.Place >= 0 && *g.Place < len(g.Ranks) {
			meta.rank = &g.Ranks[*g.Place]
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

// candidates lists the groups that a stream may be. Its name or hash settles it; older traces have only the
// last three digits of the hash, which two groups can share.
func (m metadata) candidates(s *stream) []knownGroup {
	var found []knownGroup
	for _, g := range m.groups {
		if g.hash == s.hash {
			return []knownGroup{g}
		}
		// A name is trusted only if it gives the digits of its calls.
		if digitsOf(g.hash) == s.digits && (s.hash == 0 || digitsOf(s.hash) != s.digits) {
			found = append(found, g)
		}
	}
	if len(found) > 1 && s.size > 0 {
		return slices.DeleteFunc(found, func(g knownGroup) bool { return len(g.Ranks) != s.size })
	}
	return found
}

// GroupHash is the profiler's hash of a communicator's name. The names of calls have its last three digits.
func GroupHash(name string) uint64 {
	var high, low uint32
	for _, c := range []byte(name) {
		high, low = 29*high+uint32(c), 131*low+uint32(c)
	}
	return uint64(high)<<32 | uint64(low)
}

func digitsOf(hash uint64) int { return int(hash % 1000) }

var (
	rankInName = regexp.MustCompile(`(?i)(?:^|[^a-z])rank[-_ ]?(\d+)`)
	// workerName matches <worker>_<process>_<time>_ascend_pt. The worker is the host, unless the user named it.
	workerName = regexp.MustCompile(`^(.*[A-Za-z].*)_\d+_\d{14,}_ascend_pt$`)
)

// identify adds what the files around the calls say: the metadata, the rank and the host.
func (r *recording) identify(files rankFiles) {
	if files.metadata != "" {
		meta, err := readMetadata(files.metadata)
		r.keep(err)
		if r.metaLost = err != nil; meta.ranks > 0 {
			r.meta = meta
		}
	}
	folder := realPath(files.folder)
	var claims []int
	if len(files.infos) == 1 {
		claims = append(claims, numberIn(infoName, files.infos[0]))
	}
	claims = append(claims, r.rank, numberIn(databaseName, r.path))
	if r.meta.rank != nil {
		claims = append(claims, *r.meta.rank)
	}
	claims = append(claims, numberIn(rankInName, r.path), numberIn(rankInName, files.folder), numberIn(rankInName, folder), numberIn(rankInName, filepath.Dir(folder)))
	if i := slices.IndexFunc(claims, func(rank int) bool { return rank >= 0 && rank < mostRanks }); i >= 0 {
		r.rank = claims[i]
	}
	if parts := workerName.FindStringSubmatch(filepath.Base(folder)); r.host == "" && parts != nil && !rankInName.MatchString(parts[1]) {
		r.host = input.Printable(parts[1])
	}
}
