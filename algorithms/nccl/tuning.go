package nccl

import (
	"math/bits"

	"hcclsim/model"
)

// This file is NCCL's own cost model. Its estimates are 0.5 to 3.5 times the measured times: they say
// what NCCL picks, and not how long that takes.

// The algorithms that are modelled, as NCCL spells them.
const (
	tree = "Tree"
	ring = "Ring"
)

// method is an algorithm under a protocol.
type method struct {
	algorithm string
	protocol  model.Protocol
}

func (m method) String() string { return m.algorithm + "/" + m.protocol.String() }

// methodsFor lists what NCCL can run for an op, in the order that breaks ties.
func methodsFor(op model.Op) []method {
	rings := []method{{ring, model.LL}, {ring, model.LL128}, {ring, model.Simple}}
	if op == model.AllReduce {
		return append([]method{{tree, model.LL}, {tree, model.LL128}, {tree, model.Simple}}, rings...)
	}
	return rings
}

// latencies are those of one algorithm, by protocol, in microseconds.
type latencies struct{ base, nvlink, network [model.ProtocolCount]float64 }

var (
	treeLatencies = latencies{base: [...]float64{0, 6.8, 14, 8.4}, nvlink: [...]float64{0, 0.6, 1.25, 4}, network: [...]float64{0, 5, 8.5, 14}}
	ringLatencies = latencies{
		base: [...]float64{0, 6.6, 14, 8.4}, nvlink: [...]float64{0, 0.6, 1.9, 3.4}, network: [...]float64{0, 2.7, 4, 14},
	}
)

// treeFactors scale a tree's bandwidth for sizes from 64 B to 256 MiB, a power of two each.
var treeFactors = [model.ProtocolCount][23]float64{
	model.LL:     {1, 1, 1, 1, .9, .8, .7, .7, .7, .7, .6, .5, .4, .4, .5, .6, .7, .8, .9, 1, 1, 1, 1},
	model.LL128:  {1, 1, 1, 1, 1, .9, .8, .8, .8, .7, .6, .6, .6, .6, .6, .6, .8, .9, .9, .9, .9, 1, 1},
	model.Simple: {.9, .9, .9, .9, .9, .9, .9, .8, .7, .6, .6, .5, .5, .5, .5, .6, .7, .8, .7, .7, .8, .9, .9},
}

// estimate is NCCL's time for a call whose largest buffer is size.
func (l *library) estimate(m method, op model.Op, size model.Bytes) model.Time {
	latency, rate := l.ringLatency(m.protocol, op, size), l.ringRate(m.protocol, op)
	if m.algorithm == tree {
		latency, rate = l.treeLatency(m.protocol), l.treeRate(m.protocol, size)
	}
	return model.Time(latency) + (model.Rate(rate) * model.GBps).TimeFor(size)
}

func (g *graph) ringSteps(op model.Op) float64 {
	switch op {
	case model.AllReduce:
		return 2 * float64(g.ranks()-1)
	case model.AllGather, model.ReduceScatter:
		return float64(g.ranks() - 1)
	default:
		return float64(g.ranks())
	}
}

func (g *graph) bandwidth(rates pathRates) float64 {
	if g.nodes <= 2 {
		return float64(g.paths) * rates.intra
	}
	return float64(g.paths) * rates.inter
}

// scale indexes the caps: one node, two, or more.
func (g *graph) scale() int { return min(g.nodes, 3) - 1 }

// capOfLL depends on the CPU across nodes, since LL then goes through host memory.
func (l *library) capOfLL() float64 {
	if l.amd {
		return [...]float64{l.gpu.oneNodeLL, 22.5, 19}[l.scale()]
	}
	return [...]float64{l.gpu.oneNodeLL, 39, 20.4}[l.scale()]
}

func (l *library) ringRate(protocol model.Protocol, op model.Op) float64 {
	rate := l.bandwidth(l.ringRates)
	switch protocol {
	case model.LL:
		rate = min(rate/2, l.capOfLL())
	case model.LL128:
		rate = min(0.92*rate, float64(l.paths)*l.gpu.ring128)
	default:
	}
	return rate * float64(l.ranks()) / l.ringSteps(op)
}

func (l *library) treeRate(protocol model.Protocol, size model.Bytes) float64 {
	rate := min(0.92*l.bandwidth(l.treeRates), float64(l.paths)*l.gpu.treeCap[l.scale()])
	switch protocol {
	case model.LL:
		rate = min(rate/3.8, l.capOfLL())
	case model.LL128:
		rate = min(rate*[...]float64{7.0 / 9, 15.0 / 16, 15.0 / 16}[l.scale()], float64(l.paths)*l.gpu.tree128[l.scale()])
	default:
	}
	if l.plainTree {
		rate *= 0.85
	}
	if doublings := log2(size / 64); doublings >= 0 && doublings < len(treeFactors[protocol]) {
		rate *= treeFactors[protocol][doublings]
	}
	return rate / 2
}

func (g *graph) treeLatency(protocol model.Protocol) float64 {
	t := &treeLatencies
	return t.base[protocol] + 2*(float64(g.perNode-1)*t.nvlink[protocol]+float64(log2(g.nodes))*t.network[protocol])
}

func (l *library) ringLatency(protocol model.Protocol, op model.Op, size model.Bytes) float64 {
	if op.Rooted() {
		return l.chainLatency(protocol)
	}
	local, network, crossings := ringLatencies.nvlink[protocol], ringLatencies.network[protocol], float64(l.nodes-1)
	if l.perNode == 1 {
		network = treeLatencies.network[protocol]
	}
	if l.nodes > 1 {
		overhead := 1.0
		if l.amd {
			overhead = 2
		}
		if protocol == model.Simple {
			overhead *= 3
		}
		local = max(local, overhead)
	}
	if op == model.AllReduce {
		crossings *= 2
	}
	latency := ringLatencies.base[protocol] + (l.ringSteps(op)-crossings)*local + crossings*network
	if op == model.AllReduce && protocol == model.Simple && l.nodes > 1 && size >= model.Bytes(64*l.ranks()*l.channels) {
		latency *= 1.4
	}
	return latency
}

func (l *library) chainLatency(protocol model.Protocol) float64 {
	hop := func(table *latencies) float64 {
		if l.nodes > 1 {
			return table.network[protocol]
		}
		return table.nvlink[protocol]
	}
	oneOrder := l.paths == 1 || l.perNode == 1 || l.nodes == 1 && !l.gpu.mesh
	switch {
	case oneOrder:
		return ringLatencies.base[protocol] + hop(&ringLatencies)
	case protocol == model.Simple:
		return ringLatencies.base[protocol] + float64(l.ranks())*hop(&treeLatencies)
	default:
		return ringLatencies.base[protocol] + float64(l.ranks())*hop(&ringLatencies)
	}
}

// log2 rounds down, and is -1 for 0.
func log2[T int | model.Bytes](n T) int { return bits.Len64(uint64(n)) - 1 }
