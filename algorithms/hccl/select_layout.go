package hccl

import "hcclsim/model"

// The rows for layouts that are no grid, and the refusals that go with them. They come early in an op's
// table, whose other rows may then assume equal servers.

// flatRows run one algorithm over all the ranks.
func flatRows(op model.Op) []row {
	return []row{
		level0Null.run(flatAsNamed(op)),
		when(unequalServers, because("so one flat ring")).run(flat(op, ring)),
	}
}

// flatAsNamed is the flat executor on level1 as the communicator holds it, before an op narrows it to
// what its levels implement. A name without a flat form runs as ring.
func flatAsNamed(op model.Op) executor {
	if op == model.Reduce {
		return flat(op, ring)
	}
	return flat(op, auto).narrowed(func(q *query) {
		if q.product.superpods {
			q.level1 = only(q.named.Level1, static(q), ring, hdr, nhr, nhrV1, nb, pipeline, ahc)
		}
		if op == model.Broadcast {
			q.level1 = only(q.level1, ring, nhr, nhrV1, nb)
		}
	})
}

// onUnequalServers regroups A3's servers into logical rings where it can, and else runs flat.
func (r *a3Rules) onUnequalServers(op model.Op, rings executor, name string) []row {
	equalPodRanks := is("equal ranks per superpod", func(q *query) bool { return q.layout.equalPodRanks })
	regrouped := regrouping(rings).called(name).narrowed(func(q *query) { q.regrouped = true })
	return []row{
		when(has(r.regrouping), unequalServers, equalPodRanks).run(regrouped),
		when(unequalServers, level0Null).run(flatAsNamed(op)),
		when(unequalServers, because("so one flat ring")).run(flat(op, ring)),
	}
}

// needsLevel2 fails an executor that HCCL picks although it has not built the groups that the executor works on.
func needsLevel2(picked condition, run executor, otherFix string) row {
	failing := when(picked, uncutSuperpods.unsaid()).refuse(
		"with AHC named on unequal superpods HCCL builds no level2 groups, and so fails in "+run.name+", which it picks for: ",
		"take AHC out of HCCL_ALGO, or set it only for a communicator that makes no such call"+otherFix)
	failing.quoted = true
	return failing
}

// a3StrictOrder is the calls whose result depends on the order of the reduction.
var a3StrictOrder = when(strictOrder, is("a float sum or product", func(q *query) bool {
	return q.call.DType.Float() && (q.call.Reduction == model.Sum || q.call.Reduction == model.Prod)
}), allRanks.atLeast(3))

// strictRefusals has a row for each cause for which A3 cannot keep a strict order.
func (r *a3Rules) strictRefusals(causes ...condition) []row {
	rows := make([]row, len(causes))
	for i, cause := range causes {
		rows[i] = when(has(r.strict), a3StrictOrder, cause).refuse(
			"HCCL_DETERMINISTIC=strict on A3 refuses "+cause.words, "use HCCL_DETERMINISTIC=true, or remove the cause")
	}
	return rows
}

// strictRows refuse a strict order, or keep it.
func (r *a3Rules) strictRows(ordered executor) []row {
	superpods := uncutSuperpods
	if !r.strictOnRecut {
		superpods = is("unequal superpods", onUnequalSuperpods)
	}
	return append(r.strictRefusals(
		is("prod and fp64", notInline.holds),
		is(hccsOff.words, func(q *query) bool { return q.noHCCS }),
		superpods,
	), when(has(r.strict), a3StrictOrder).run(ordered))
}

// strictRefusals hold on A2 for every type, even those whose sums do not depend on their order.
func (r *a2Rules) strictRefusals() []row {
	return []row{
		when(strictOrder, unequalServers).refuse(
			"HCCL_DETERMINISTIC=strict needs the same number of ranks on every server", "use HCCL_DETERMINISTIC=true, or equal servers"),
		when(has(r.strictNeedsMesh), strictOrder, onePerServer).refuse(
			"HCCL_DETERMINISTIC=strict on A2 refuses a group with one rank per server", "use HCCL_DETERMINISTIC=true"),
	}
}

const withoutLevel0Null = "write level0:NA in HCCL_ALGO"

func a3UnevenRefusals() []row {
	return []row{
		unequalServers.refuse("HCCL refuses allgatherv and reducescatterv on unequal A3 servers", "use equal ones, or pad the counts"),
		uncutSuperpods.refuse("HCCL refuses allgatherv and reducescatterv on unequal superpods once AHC is named",
			"take AHC out of HCCL_ALGO, or pad the counts"),
		level0Null.refuse("allgatherv and reducescatterv fail under level0:null", withoutLevel0Null),
	}
}

func a2UnevenRefusals() []row {
	return []row{
		unequalServers.refuse("allgatherv and reducescatterv fail on unequal A2 servers", "use equal ones, or pad the counts"),
		when(level0Null, severalServers).refuse("allgatherv and reducescatterv fail across servers under level0:null", withoutLevel0Null),
	}
}

// box16Tables are A2's, once the two halves of a box can reach each other.
func box16Tables(r *rules) tables {
	overPCIe := is("the halves of one box over PCIe",
		func(q *query) bool { return q.layout.hosts == 1 && q.servers == 2 && !q.settings.IntraRoCE })
	unmatched := is("unmatched devices", func(q *query) bool { return !q.layout.matchedHalves })
	refused := when(overPCIe, unmatched).refuse("over PCIe, a job in one 16-NPU box must use matching devices i and i+8",
		"use matching devices, or set HCCL_INTRA_ROCE_ENABLE=1")
	// Two ranks form one level0 ring, although the executor is chosen as for two servers.
	asOneRing := func(q *query) {
		if q.ranks == 2 && overPCIe.holds(q) && !level0Null.holds(q) {
			q.ranksPerServer, q.serversPerPod, q.servers, q.regrouped = 2, 1, 1, true
		}
	}
	all := a2Tables(r)
	for op, table := range all {
		if table == nil {
			continue
		}
		all[op] = []row{refused}
		for _, row := range table {
			if row.executor.always == auto && !model.Op(op).TakesCounts() {
				row.executor = row.executor.narrowed(asOneRing)
			}
			all[op] = append(all[op], row)
		}
	}
	return all
}

func tables300I(*rules) tables {
	var all tables
	for _, op := range model.Ops() {
		tooMany := when(has(op.Plain() == model.AllToAll || op.TakesCounts()), allRanks.atLeast(5)).refuse(
			"HCCL supports alltoall and uneven counts on at most 4 ranks of 300I Duo", "use a group of 4 ranks or fewer")
		switch op.Plain() {
		case model.SendRecv, model.Gather:
		case model.AllToAll:
			all[op] = []row{tooMany, because("300I has one way to run an alltoall").run(pairwiseAllToAll.called(""))}
		default:
			all[op] = []row{tooMany, because("300I always runs one flat ring").run(flat(op.Plain(), ring).called(""))}
		}
	}
	return all
}
