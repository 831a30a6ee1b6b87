package predict

import (
	"math"
	"testing"

	"hcclsim/internal/engine"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// roundCosts gives each mechanism a value of its own, so that a sum shows which were paid.
func roundCosts() *model.Costs {
	costs := &model.Costs{
		ServerHop: 1000, Copy: 100, Fork: 10000, Inflow: 240,
		SeveralPeers: 0.125, UnalignedCopy: 0.25, UnalignedMesh: 0.5, ReduceBeatLink: 2, ReduceBeatInflow: 7,
		ReduceNearLine: 0.5, VectorAllToAll: 3, VectorAllToAllServers: 1,
		VectorFlag: 3, VectorHop: 40, VectorRate: 20, VectorRateSIO: 50, VectorBulk: 90, VectorTotal: 360,
		HostLaunch: 7, VectorLaunch: 2, AICPULaunch: 74, AICPUHidden: 174,
		HostPeriod: 44, HostTask: 2, HostStream: 10, HostAllToAll: 3, HostSync: 150, ExposedTask: 1,
	}
	costs.Links[model.SIO] = model.LinkCosts{Latency: 1, Handshake: 10}
	costs.Links[model.HCCS] = model.LinkCosts{Latency: 1, Handshake: 10}
	costs.Links[model.RoCE] = model.LinkCosts{Latency: 5, Handshake: 20}
	return costs
}

func near[T ~float64](a, b T) bool { return math.Abs(float64(a-b)) <= 1e-9*math.Abs(float64(b)) }

func TestCostModel(t *testing.T) {
	type (
		overhead = schedule.Overhead
		price    = engine.Price
	)
	hccs, sio, memory := engine.Path{Link: model.HCCS}, engine.Path{Link: model.SIO}, engine.Path{Link: model.Memory}
	far, roce := engine.Path{Link: model.HCCS, BetweenServers: true}, engine.Path{Link: model.RoCE, BetweenServers: true}
	flags := schedule.Handshakes{SDMA: 2, RDMA: 3}
	for _, c := range []struct {
		name     string
		overhead overhead
		path     engine.Path
		want     price
	}{
		{"in a server", overhead{Handshakes: flags, Copies: 4}, hccs, price{Wait: 2*(1+10) + 4*(1+100)}},
		{"between servers", overhead{Handshakes: flags, Copies: 1}, far, price{Wait: 2*(1001+10) + 1001 + 100}},
		{"RoCE", overhead{Handshakes: flags, Copies: 4}, roce, price{Wait: 3 * (5 + 20), Least: 400}},
		{"flags beside the bytes", overhead{Handshakes: flags, Overlapped: 2}, roce, price{Wait: 75, Least: 50}},
		{"early flags", overhead{Notifies: 3}, hccs, price{Wait: 15}},
		{"streams", overhead{Peers: 3, Syncs: 8, Beside: 4}, hccs, price{Wait: 80000}},
		{"local work", overhead{Copies: 1, Compute: 9, Alignment: 2}, memory, price{Wait: 109}},
		{"several writes", overhead{Peers: 2, Pushed: true}, hccs, price{Slowdown: 0.125}},
		{"reduce near a line", overhead{Inline: true, Alignment: 4, NearLine: true}, hccs, price{Cap: 48 * 1.25, Slowdown: 0.25}},
		{"alltoall kernel", overhead{Kernel: schedule.AllToAllKernel, Handshakes: flags, Peers: 3}, hccs, price{Wait: 1 + 2*4*6, Cap: 45}},
		{"aligned reduce", overhead{Inline: true, Alignment: 128}, hccs, price{}},
		{"narrow reduce", overhead{Inline: true, Alignment: 4}, hccs, price{Cap: 32 * 1.25, Slowdown: 0.25}},
		{"narrow mesh reduce", overhead{Inline: true, Pushed: true, Peers: 7, Alignment: 64}, hccs, price{Cap: 64 * 1.625, Slowdown: 0.625}},
		{"mesh write", overhead{Pushed: true, Peers: 2, Alignment: 8192}, hccs, price{Slowdown: 0.625}},
		{"one write", overhead{Pushed: true, Alignment: 64}, hccs, price{}},
		{"unaligned read", overhead{Alignment: 64}, hccs, price{Slowdown: 0.25}},
		{"kernel", overhead{Kernel: schedule.PeerKernel, Handshakes: flags, Peers: 7, Copies: 1, Syncs: 2}, hccs, price{Wait: 1 + 2*9, Cap: 1 / (1.0/20 + 8.0/360)}},
		{"kernel in a package", overhead{Kernel: schedule.PeerKernel}, sio, price{Wait: 1, Cap: 1 / (1.0/50 + 2.0/360)}},
		{"far bulk kernel", overhead{Kernel: schedule.ServersAllToAllKernel, Handshakes: flags, Peers: 3}, far, price{Wait: 1001 + 2*2*6, Cap: 45}},
	} {
		transfer, links := &schedule.Transfer{Overhead: c.overhead}, linkCostModel{roundCosts()}
		got := libraryCostModel{links}.Price(transfer, c.path)
		if !near(got.Wait, c.want.Wait) || !near(got.Cap, c.want.Cap) || got.Slowdown != c.want.Slowdown || got.Least != c.want.Least {
			t.Errorf("%s: got %#v, want %#v", c.name, got, c.want)
		}
		if got := links.Price(transfer, c.path); got != (price{Wait: links.costs.Links[c.path.Link].Latency + transfer.Compute}) {
			t.Errorf("%s: a bare schedule pays %#v", c.name, got)
		}
	}
}

func TestLaunch(t *testing.T) {
	for _, c := range []struct {
		launch                            launch
		execution, device, queued, synced model.Time
	}{
		{launch{driver: model.NoDriver, tasks: 100}, 5, 5, 5, 5},
		{launch{driver: model.HostDriver, tasks: 10}, 5, 12, 44, 5 + 7 + 150 + 10},
		{launch{driver: model.HostDriver, tasks: 100}, 5, 12, 200, 5 + 7 + 150 + 100},
		{launch{driver: model.HostDriver, tasks: 1000}, 5, 12, 2000, 2000},
		{launch{driver: model.VectorDriver, tasks: 100}, 5, 7, 44, 5 + 2 + 150},
		{launch{driver: model.VectorDriver, servers: 2}, 5, 47, 47, 5 + 42 + 150},
		{launch{driver: model.HostDriver, tasks: 10, streams: 8}, 5, 12, 90, 5 + 7 + 150 + 10},
		{launch{driver: model.HostDriver, tasks: 10, streams: 8, op: model.AllToAll}, 5, 12, 120, 5 + 7 + 150 + 10},
		{launch{driver: model.AICPUDriver, tasks: 1000}, 20, 94, 94, 20 + 74 + 150 + 1000},
		{launch{driver: model.AICPUDriver, tasks: 0}, 150, 174, 174, 150 + 74 + 150},
		{launch{driver: model.AICPUDriver, tasks: 0}, 500, 500, 500, 500 + 74 + 150},
	} {
		for timing, want := range map[model.Timing]model.Time{model.Device: c.device, model.Queued: c.queued, model.Synced: c.synced} {
			if got := c.launch.time(c.execution, roundCosts(), timing); got != want {
				t.Errorf("%+v of %v, %v: got %v, want %v", c.launch, c.execution, timing, got, want)
			}
		}
	}
}
