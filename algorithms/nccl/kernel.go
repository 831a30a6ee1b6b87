package nccl

import (
	"cmp"

	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// channelsFor is how many channels NCCL spreads a call over: no more than have a full block of threads' work.
func (l *library) channelsFor(m method, size model.Bytes) int {
	threads := [...]model.Bytes{model.LL: 512, model.LL128: 640, model.Simple: 512}[m.protocol]
	perThread := [...]model.Bytes{model.LL: 8, model.LL128: 8, model.Simple: 64}[m.protocol]
	switch m {
	case method{ring, model.LL}:
		perThread *= model.Bytes(l.ranks())
	case method{tree, model.LL}:
		// Measured times grow with the size up to 16 KiB and then level off, as if channels were added only from there.
		perThread *= 4
	}
	return int(max(1, min(model.Bytes(l.channels), size/(threads*perThread))))
}

// chunk is the payload of one slot of a connection's buffer. Tree/LL128 halves it to keep its pipeline full.
func (l *library) chunk(m method, perChannel, simpleBuffer model.Bytes) model.Bytes {
	const slots, defaultBuffer = 8, 4 * model.MiB
	chunk := [...]model.Bytes{
		model.LL: 32 * model.KiB, model.LL128: 576_000, model.Simple: cmp.Or(simpleBuffer, defaultBuffer) / slots,
	}[m.protocol]
	if m == (method{tree, model.LL128}) {
		depth := (1 + float64(log2(l.nodes)) + 0.1*float64(l.perNode)) / float64(l.perNode)
		for float64(perChannel/chunk) < 64*depth && chunk > 128*model.KiB {
			chunk /= 2
		}
		for float64(perChannel/chunk) < 16*depth && chunk > 32*model.KiB {
			chunk /= 2
		}
	}
	return chunk
}

func (l *library) collective(m method, call model.Call, simpleBuffer model.Bytes) schedule.Schedule {
	size := call.Buffer(l.ranks())
	channels := l.channelsFor(m, size)
	kernel := algorithms.Kernel{
		Paths: l.ringPaths, Protocol: m.protocol, Bytes: schedule.Volume(size), Channels: channels,
		Chunk: schedule.Volume(l.chunk(m, size/model.Bytes(channels), simpleBuffer)),
	}
	if m.algorithm == tree {
		kernel.Paths = l.treePaths
		return l.started(m.protocol, kernel.Tree())
	}
	return l.started(m.protocol, kernel.Ring(call.Op, call.Root))
}

// started puts the kernel's start-up before its steps.
func (l *library) started(protocol model.Protocol, steps schedule.Schedule) schedule.Schedule {
	start := algorithms.LocalCopy(l.ranks(), 0, 0)
	start.Channels.Protocol = protocol
	return schedule.Sequence(schedule.Step(start).Named("kernel start"), steps)
}

// grouped runs an op that NCCL has no algorithm for as one group of sends and receives, all at once.
func (l *library) grouped(call model.Call) schedule.Schedule {
	ranks := l.ranks()
	var sends schedule.Schedule
	if call.Op.Plain() == model.SendRecv {
		whole := call.Buffer(ranks)
		sends = algorithms.Messages(call.Messages(ranks), whole, whole, func(model.Pair) algorithms.Delivery { return algorithms.Delivery{} })
	} else {
		sends = algorithms.Mesh().For(call.Op)(algorithms.Data{
			Ranks: ranks, Bytes: schedule.Volume(call.Share(ranks)) * schedule.Volume(ranks), Root: call.Root,
		})
	}
	use := schedule.Channels{Protocol: model.Simple, LocalHops: 1}
	if l.nodes > 1 {
		use.LocalHops, use.NetworkHops = 0, 1
	}
	sends = sends.Flows(func(transfer *schedule.Transfer) {
		transfer.Overhead = schedule.Overhead{Channels: use, Copies: max(1, transfer.Peers)}
	})
	if call.Counts != nil {
		sends = schedule.Weigh(sends, ranks, call.Counts)
	}
	return l.started(model.Simple, sends.Named("grouped sends"))
}
