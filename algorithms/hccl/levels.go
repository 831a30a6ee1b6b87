package hccl

import (
	"fmt"
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
)

// Short names, to keep the tables readable.
const (
	auto     = env.Auto
	ring     = env.Ring
	hdr      = env.HDR
	nhr      = env.NHR
	nhrV1    = env.NHRV1
	nb       = env.NB
	ahc      = env.AHC
	pipeline = env.Pipeline
	pairwise = env.Pairwise
	mesh     = env.FullMesh
	// invalid marks a name that HCCL answers with a parameter error.
	invalid = env.Null
)

// renaming says what each name becomes at one level of one op. An auto cell means "as if unset".
type renaming struct {
	unset func(*query) env.Algorithm
	cells [len(columns)]env.Algorithm
}

// renamings has the renaming of every op that reads the level.
type renamings [model.OpCount]*renaming

// columns are the names that the cells stand for. AHC_BROKE goes with AHC, and fullmesh with pairwise.
var columns = [...]env.Algorithm{ring, hdr, nhr, nhrV1, nb, pipeline, ahc, pairwise}

type cells = [len(columns)]env.Algorithm

var (
	a3Sliced   = &renaming{a3Static, cells{ring, nhr, nhr, nhr, nb, nhr, ahc, auto}}
	a3Uneven   = &renaming{a3Static, cells{ring, nhr, nhr, nhr, nb, nhr, auto, auto}}
	a3AllToAll = &renaming{fixed(pipeline), cells{auto, auto, auto, mesh, mesh, auto, auto, auto}}
	a3Level1   = renamings{
		model.AllReduce: a3Sliced, model.AllGather: a3Sliced, model.ReduceScatter: a3Sliced,
		model.AllGatherV: a3Uneven, model.ReduceScatterV: a3Uneven,
		model.Broadcast: {fixed(nhr), cells{nhr, nhr, nhr, nhr, nb, nhr, nhr, nhr}},
		model.Reduce:    {fixed(ring), cells{ring, ring, ring, ring, ring, ring, ring, ring}},
		model.Scatter:   {a3Static, cells{ring, ring, nhr, ring, nb, ring, auto, auto}},
		model.AllToAll:  a3AllToAll, model.AllToAllV: a3AllToAll, model.AllToAllVC: a3AllToAll,
	}

	a3Gathering = &renaming{fixed(nhr), cells{ring, nhr, nhr, nhr, nb, pipeline, nhr, nhr}}
	a3Level2    = renamings{
		model.AllReduce: {fixed(nhr), cells{ring, hdr, nhr, nhr, nb, nhr, nhr, nhr}},
		model.AllGather: a3Gathering, model.ReduceScatter: a3Gathering,
		model.AllGatherV: a3Gathering, model.ReduceScatterV: a3Gathering,
		model.Broadcast: {fixed(nhr), cells{nhr, hdr, nhr, nhr, nb, nhr, nhr, nhr}},
		model.Reduce:    {fixed(hdr), cells{ring, hdr, hdr, hdr, hdr, hdr, hdr, hdr}},
		model.Scatter:   {fixed(nhr), cells{ring, hdr, nhr, nhr, nb, pipeline, nhr, nhr}},
	}

	a2Sliced    = &renaming{a2PerCall, cells{ring, hdr, nhr, nhrV1, nb, pipeline, invalid, auto}}
	a2Broadcast = &renaming{fixed(hdr), cells{hdr, hdr, nhr, nhrV1, nb, hdr, hdr, hdr}}
	a2Scatter   = &renaming{fixed(ring), cells{ring, ring, nhr, ring, nb, ring, ring, ring}}
	a2AllToAll  = &renaming{fixed(pipeline), cells{auto, auto, pairwise, pairwise, pairwise, pipeline, auto, auto}}
	a2Level1    = renamings{
		model.AllReduce: a2Sliced, model.AllGather: a2Sliced, model.ReduceScatter: a2Sliced,
		model.AllGatherV:     {a2PerCall, cells{ring, nhr, nhr, nhr, nb, pipeline, auto, auto}},
		model.ReduceScatterV: {a3Static, cells{ring, nhr, nhr, nhr, nb, pipeline, auto, auto}},
		model.Broadcast:      a2Broadcast,
		model.Reduce:         {static, cells{ring, hdr, hdr, hdr, hdr, hdr, auto, auto}},
		model.Scatter:        a2Scatter,
		model.AllToAll:       a2AllToAll, model.AllToAllV: a2AllToAll, model.AllToAllVC: a2AllToAll,
	}

	sliced910   = &renaming{static, cells{ring, hdr, nhr, nhrV1, nb, auto, invalid, auto}}
	allToAll910 = &renaming{fixed(pairwise), cells{7: pairwise}}
	level1On910 = renamings{
		model.AllReduce: sliced910, model.AllGather: sliced910, model.ReduceScatter: sliced910,
		model.Broadcast: a2Broadcast,
		model.Reduce:    {static, cells{ring, hdr, hdr, hdr, hdr, auto, auto, auto}},
		model.Scatter:   a2Scatter,
		model.AllToAll:  allToAll910, model.AllToAllV: allToAll910, model.AllToAllVC: allToAll910,
	}
)

func fixed(a env.Algorithm) func(*query) env.Algorithm {
	return func(*query) env.Algorithm { return a }
}

// static is the default that depends only on the communicator's count of servers.
func static(q *query) env.Algorithm {
	if q.servers < 8 && !powerOfTwo(q.servers) {
		return ring
	}
	return hdr
}

func a3Static(q *query) env.Algorithm { return only(static(q), nhr, ring) }

// a2PerCall is the choice that A2 makes anew for each call. Below the pipeline's threshold HCCL compares
// three cost formulas, but size cancels out of them and ties go to ring.
func a2PerCall(q *query) env.Algorithm {
	switch {
	case q.wantsPipeline():
		return pipeline
	case q.servers <= 3:
		return ring
	default:
		return nhr
	}
}

func (q *query) wantsPipeline() bool {
	if q.wiring != fullMesh || level0Null.holds(q) || q.servers == 1 || !q.pipelineFits() || q.op.Reduces() && (!q.nicReduce || q.strict()) {
		return false
	}
	if q.op.Reduces() && q.detTrue() && !q.rules.a2.orderedPipelinesUnasked || q.op == model.AllReduce && a2KernelAllReduce.holds(q) {
		return false
	}
	from := pipelineFrom(q.op, q.detTrue())
	share, threshold := q.share, from.withoutLite
	if q.op == model.AllReduce {
		share = q.bytes / model.Bytes(q.ranks)
	}
	if q.devices.RDMALite {
		threshold = from.withLite
	}
	return share >= threshold
}

// pipelineShare is the share of one rank from which A2 picks the pipeline, with RDMA lite and without.
type pipelineShare struct{ withLite, withoutLite model.Bytes }

func pipelineFrom(op model.Op, ordered bool) pipelineShare {
	switch {
	case op == model.AllReduce && ordered:
		return pipelineShare{mib, mib}
	case op == model.AllReduce:
		return pipelineShare{mib, 2 * mib}
	case op == model.ReduceScatter && ordered:
		return pipelineShare{256 * kib, 2 * mib}
	default:
		return pipelineShare{32 * kib, 2 * mib}
	}
}

// pipelineFits reports whether the A2 pipeline's task graph stays within the scheduler's limit.
func (q *query) pipelineFits() bool {
	const mostEntries = 65535
	entries := q.servers*(5*q.ranksPerServer+3) + 5
	if q.op == model.AllReduce {
		entries *= 2
	}
	return entries <= mostEntries
}

// cell is what the name becomes, or auto if it counts as unset.
func (r *renaming) cell(name env.Algorithm) env.Algorithm {
	switch name {
	case env.AHCBroke:
		name = ahc
	case mesh:
		name = pairwise
	default:
	}
	if i := slices.Index(columns[:], name); i >= 0 {
		return r.cells[i]
	}
	return auto
}

func (r *renamings) of(op model.Op) *renaming {
	if r == nil {
		return nil
	}
	return r[op]
}

func (r *renaming) resolve(q *query, name env.Algorithm) env.Algorithm {
	if r == nil {
		return auto
	}
	if becomes := r.cell(name); becomes != auto {
		return becomes
	}
	return r.unset(q)
}

func (q *query) setLevels() error {
	q.level1 = q.product.level1.of(q.op).resolve(q, q.named.Level1)
	q.level2 = q.product.level2.of(q.op).resolve(q, q.named.Level2)
	if q.level1 == invalid && !q.layout.equalServers {
		q.level1 = ring // the flat ring of unequal servers replaces the name before anything checks it
	}
	if q.level1 == invalid {
		return refusal(fmt.Sprintf("HCCL refuses level1:%s for %s on this product", q.named.Level1, q.op),
			"AHC exists only on A3; name another algorithm in HCCL_ALGO")
	}
	if q.uncut && q.is(model.AllReduce, model.AllGather, model.ReduceScatter) {
		q.level1 = ahc
	}
	if q.level1 == pipeline && q.isCollective() && !q.pipelineFits() {
		q.level1 = hdr
	}
	return nil
}

// only keeps an algorithm that is among those implemented, and replaces any other.
func only(a, otherwise env.Algorithm, implemented ...env.Algorithm) env.Algorithm {
	if slices.Contains(implemented, a) {
		return a
	}
	return otherwise
}

// narrowLevels is the third stage: the executor replaces what it does not implement.
func (q *query) narrowLevels(run executor) {
	if run.narrow != nil {
		run.narrow(q)
	}
	if run.always != auto {
		q.level1, q.level2 = run.always, run.always
		return
	}
	if q.level1 == pipeline && !run.pipelined {
		q.level1 = hdr
	}
	if q.level2 == pipeline && !run.pipelined {
		q.level2 = nhr
	}
	if q.level1 == ahc {
		q.level2 = ahc
	}
}
