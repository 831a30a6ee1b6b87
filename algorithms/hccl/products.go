package hccl

import (
	"fmt"
	"slices"

	"hcclsim/model"
)

// product is all that differs between products.
type product struct {
	// module is how many devices HCCL counts as one server.
	module  int
	accepts func(*layout) error
	level0  func(*layout) wiring
	// inline reports whether the copy engine can do the reduction.
	inline func(model.Call) bool
	driver func(*query) model.Driver

	level1, level2 *renamings
	tables         map[model.Release]func() *tables

	superpods  bool // servers of a superpod share HCCS, and op retry and zero-copy exist
	aiv        bool
	nicReduces bool
	// cardsOverRoCE says that HCCL_INTRA_ROCE_ENABLE moves level0, rather than level1, onto the NICs.
	cardsOverRoCE bool
}

var products = map[model.Product]product{
	model.A3: {
		module: 16, level0: a3Wiring, inline: inlineOnA2, driver: a3Driver,
		level1: &a3Level1, level2: &a3Level2, tables: perRelease(a3Tables),
		superpods: true, aiv: true, nicReduces: true,
	},
	model.A2: {
		module: 8, level0: a2Wiring, inline: inlineOnA2, driver: a2Driver,
		level1: &a2Level1, tables: perRelease(a2Tables), aiv: true, nicReduces: true,
	},
	model.A2Box16: {
		module: 8, level0: a2Wiring, inline: inlineOnA2, driver: a2Driver,
		level1: &a2Level1, tables: perRelease(box16Tables), aiv: true, nicReduces: true,
	},
	model.Ascend910: {
		module: 8, accepts: accept910, level0: wiring910, inline: inlineOn910, driver: hostDriver,
		level1: &level1On910, tables: perRelease(tables910),
	},
	model.Atlas300TPro: {
		module: 8, level0: ringWiring, inline: inlineOn910, driver: hostDriver,
		level1: &level1On910, tables: perRelease(tables910), cardsOverRoCE: true,
	},
	model.Atlas300IDuo: {
		module: 32, accepts: accept300I, level0: ringWiring, inline: inlineOn910, driver: driver300I,
		tables: perRelease(tables300I),
	},
}

// wiring is level0's algorithm, which the hardware fixes.
type wiring uint8

const (
	singleRing wiring = iota
	doubleRing
	fullMesh
	fourRings
)

func ringWiring(*layout) wiring { return singleRing }

func a3Wiring(l *layout) wiring {
	if l.serverRanks[0] >= 4 && l.wholePackages {
		return doubleRing
	}
	return singleRing
}

func a2Wiring(l *layout) wiring {
	if l.serverRanks[0] > 1 {
		return fullMesh
	}
	return singleRing
}

func wiring910(l *layout) wiring {
	const quad = 4
	switch devices := l.firstDevices; {
	case len(devices) == 8:
		return fourRings
	case len(devices) == 4, len(devices) == 2 && devices[0]/quad != devices[1]/quad:
		return fullMesh
	default:
		return singleRing
	}
}

func accept910(l *layout) error {
	for _, ranks := range l.serverRanks {
		if !powerOfTwo(ranks) {
			return refusal(fmt.Sprintf("HCCL refuses %d ranks of a 910 server", ranks), "use 1, 2, 4 or 8 of each server")
		}
	}
	return nil
}

func accept300I(l *layout) error {
	if len(l.serverRanks) > 1 {
		return refusal("HCCL supports only one server of 300I Duo cards", "set servers: 1, or keep the group inside a server")
	}
	return nil
}

func inlineOnA2(call model.Call) bool {
	types := []model.DType{model.Int8, model.Int16, model.Int32, model.FP16, model.BF16, model.FP32}
	return call.Reduction != model.Prod && slices.Contains(types, call.DType)
}

func inlineOn910(call model.Call) bool {
	return call.Reduction == model.Sum && call.DType == model.FP32
}

func hostDriver(*query) model.Driver { return model.HostDriver }

func a3Driver(q *query) model.Driver {
	if q.hostMode() || q.op.Reduces() && !q.inline {
		return model.HostDriver
	}
	return model.AICPUDriver
}

func a2Driver(q *query) model.Driver {
	if q.aicpuMode() && !q.call.Captured && (q.op == model.AllGather || q.op.Plain() == model.AllToAll) {
		return model.AICPUDriver
	}
	return model.HostDriver
}

func driver300I(q *query) model.Driver {
	if q.aicpuMode() && q.op == model.AllReduce {
		return model.AICPUDriver
	}
	return model.HostDriver
}
