package profile

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"hcclsim/internal/lists"
	"hcclsim/model"
)

// mostOnHost is more ranks than any server has. A folder name that more share is not a host's.
const mostOnHost = 16

// ReadRun reads the profiles at and below the paths, in parallel, and joins those of one run. It changes no file. What is
// missing, damaged or of another run is named in Run.Unseen, and it fails only if no call can be read.
func ReadRun(ctx context.Context, paths []string, options Options) (Run, error) {
	j, err := readJob(ctx, paths, options)
	if err != nil {
		return Run{}, err
	}
	j.nameFaults()
	run := Run{Ranks: j.rankTable()}
	for _, r := range j.recordings {
		run.Steps = max(run.Steps, len(r.steps))
	}
	t := tally{dissenting: map[int]int{}, unknownOps: map[string]int{}, doubtful: map[certainty][]string{}}
	for _, c := range j.communicators {
		if err := ctx.Err(); err != nil {
			return Run{}, err
		}
		if c.fault != nil {
			j.unseenf("A group is left out: %v.", c.fault)
		} else if g := c.group(&t); len(g.Calls) > 0 {
			run.Groups = append(run.Groups, g)
		}
	}
	j.report(&t)
	run.Unseen, run.Notes = j.unseen, j.notes
	return run, nil
}

func (j *job) rankTable() []Rank {
	ranks, onHost := make([]Rank, j.ranks), map[string]int{}
	for _, r := range j.recordings {
		onHost[r.host]++
	}
	for _, r := range j.recordings {
		rank := Rank{Profiled: true, Step: r.meanStep()}
		if onHost[r.host] <= mostOnHost {
			rank.Host = r.host
		}
		if ranks[r.rank] = rank; r.rankAssumed {
			j.notef("The profile does not say which rank it is, and is taken as rank 0.")
		}
	}
	var missing []int
	for i, rank := range ranks {
		if !rank.Profiled {
			missing = append(missing, i)
		}
	}
	if len(missing) > 0 {
		j.unseenf("There is no usable profile of %s.", RankList(missing))
	}
	return ranks
}

func (r *recording) meanStep() (mean model.Time) {
	timed := slices.DeleteFunc(slices.Sorted(maps.Values(r.steps)), func(step model.Time) bool { return step == 0 })
	for _, step := range timed {
		mean += step / model.Time(len(timed))
	}
	return mean
}

// tally counts what the groups' calls lack, so that each lack takes one sentence.
type tally struct {
	dissenting       map[int]int // calls, by rank
	unknownOps       map[string]int
	doubtful         map[certainty][]string // groups' titles
	unpaired, noSize int
	spans            int      // so far, in all groups
	overflowing      []string // the titles of groups that are cut at the limit
	inferred, digits bool
}

// group joins the members' calls, and frees their records.
func (c *communicator) group(t *tally) Group {
	g := Group{Name: c.name, Label: c.label, Members: c.members, Links: c.links()}
	if g.Name == "" && c.hash != 0 {
		g.Name = strconv.FormatUint(c.hash, 10)
	}
	g.Name = cmp.Or(g.Name, c.title())
	recorded, most := 0, 0
	for _, s := range c.streams {
		if s != nil {
			recorded, most = recorded+1, max(most, len(s.calls))
		}
	}
	t.doubtful[c.certainty] = append(t.doubtful[c.certainty], c.title())
	t.digits = t.digits || c.hash == 0 && c.why != "" && recorded > 1
	g.Calls = make([]Call, 0, most)
	for row := range c.calls() {
		if t.spans += len(row); t.spans+max(most-len(g.Calls)-1, 0)*len(row) > mostCallsInAll {
			t.overflowing = append(t.overflowing, c.title())
			break
		}
		lead := c.settle(row, func(place int) { t.dissenting[c.members[place]]++ })
		k := c.streams[lead].kindOf(row[lead])
		if !k.opKnown {
			t.unknownOps[k.word]++
			continue
		}
		size, dtype, inferred := c.size(row, lead)
		spans, known := c.spans(row)
		g.Calls = append(g.Calls, Call{Op: k.op, DType: dtype, Size: size, Sequence: int(row[lead].sequence), Spans: spans})
		if t.inferred = t.inferred || inferred; size == 0 {
			t.noSize++
		}
		if known == 1 && recorded > 1 {
			t.unpaired++
		}
	}
	for _, s := range c.streams {
		if s != nil {
			s.calls = nil
		}
	}
	return g
}

func (c *communicator) spans(row []*record) (spans []Span, known int) {
	spans = make([]Span, len(row))
	for i, call := range row {
		if call != nil {
			spans[i], known = Span{Start: call.start - c.streams[i].owner.first, Duration: call.duration}, known+1
		}
	}
	return spans, known
}

// links needs the members' places, which a partial group lacks.
func (c *communicator) links() (links []Link) {
	for _, s := range c.streams {
		if s == nil || c.certainty == partial {
			continue
		}
		for at, sum := range s.links {
			if at.from != at.to && max(at.from, at.to) < len(c.members) && sum.bytes > 0 {
				links = append(links, Link{From: c.members[at.from], To: c.members[at.to], Kind: at.kind, Bytes: sum.bytes, Time: sum.time})
			}
		}
	}
	slices.SortStableFunc(links, func(a, b Link) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Kind, b.Kind))
	})
	return links
}

func (j *job) report(t *tally) {
	if len(t.dissenting) > 0 {
		total := 0
		for _, calls := range t.dissenting {
			total += calls
		}
		j.unseenf("Calls of %s differ in op or count from the rest of their group, as in a different run. Left out: %d.", RankList(slices.Collect(maps.Keys(t.dissenting))), total)
	}
	if len(t.overflowing) > 0 {
		j.unseenf("Calls of %s are left out: over all groups, calls times members may not exceed %d. Profile fewer steps.", someOf(t.overflowing), mostCallsInAll)
	}
	if t.unpaired > 0 {
		j.unseenf("Calls that are known on one rank only: %d. Either the other ranks' profiles lack them, or they are messages whose peers are not recorded, which takes a trace or a database of Level1.", t.unpaired)
	}
	if titles := t.doubtful[partial]; len(titles) > 0 {
		j.unseenf("The size of %s is unknown, so only the ranks that recorded calls count as members. Give every rank's profile, %s or %s.", someOf(titles), metadataName, GroupSizeFlag)
	}
	if titles := t.doubtful[assumed]; len(titles) > 0 {
		j.notef("The members of %s that have no profile are taken to be evenly spaced.", someOf(titles))
	}
	if t.digits {
		j.notef("Some groups are known only by three digits of a hash. Ranks with the same digits and the same first collective are taken as one group.")
	}
	if t.inferred {
		j.notef(inferredNote)
	}
	if t.noSize > 0 {
		j.notef("Calls whose size is unknown: %d.", t.noSize)
	}
	for _, word := range slices.Sorted(maps.Keys(t.unknownOps)) {
		j.notef("Calls left out because the op %q is unknown: %d.", word, t.unknownOps[word])
	}
}

func someOf(titles []string) string {
	if more := len(titles) - mostNamed; more > 0 {
		titles = append(titles[:mostNamed:mostNamed], strconv.Itoa(more)+" more")
	}
	return lists.And(titles)
}
