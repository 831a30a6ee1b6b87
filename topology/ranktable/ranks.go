package ranktable

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/model"
)

// checkRanks requires the ranks to be 0..N-1, each once, with one rank to a device.
func (r *reader) checkRanks() {
	devices, ranks := r.table.devices(), map[int]entry{}
	for _, d := range devices {
		if d.rank != unknown {
			claim(ranks, d.rank, d.entry, model.Error, "rank_id")
		}
	}
	free := 0
	for _, d := range devices {
		if d.rank < len(devices) {
			continue
		}
		for ranks[free].value != nil {
			free++
		}
		d.report(model.Error, "rank_id", fmt.Sprintf("number the ranks 0 to %d; rank %d is missing", len(devices)-1, free),
			"%d leaves a gap among %d ranks", d.rank, len(devices))
		free++
	}
	if r.table.Version != version950 { // there, an instance may span hosts, and local_id tells devices apart
		r.checkDeviceIDs()
	}
	if !slices.ContainsFunc(r.findings, func(f model.Finding) bool { return f.Severity == model.Error }) {
		r.table.sort()
		r.checkOrder()
	}
}

func (r *reader) checkDeviceIDs() {
	for _, s := range r.table.servers {
		ids := map[int]entry{}
		for _, d := range s.devices {
			if d.id != unknown {
				claim(ids, d.id, d.entry, model.Error, "device_id")
			}
		}
	}
}

// sort orders devices, servers and superpods by their lowest ranks, with each superpod's servers together.
func (t *Table) sort() {
	lowest := map[string]int{}
	for _, s := range t.servers {
		slices.SortFunc(s.devices, func(a, b *device) int { return cmp.Compare(a.rank, b.rank) })
		if rank, seen := lowest[s.superpod]; !seen || s.devices[0].rank < rank {
			lowest[s.superpod] = s.devices[0].rank
		}
	}
	slices.SortFunc(t.servers, func(a, b *server) int {
		return cmp.Or(cmp.Compare(lowest[a.superpod], lowest[b.superpod]), cmp.Compare(a.devices[0].rank, b.devices[0].rank))
	})
}

// checkOrder reports the first rank that breaks the run of its server or superpod.
func (r *reader) checkOrder() {
	for position, d := range r.table.devices() {
		if d.rank != position {
			d.report(model.Warning, "rank_id", "number the ranks server by server, and the servers superpod by superpod",
				"is %d where %d would follow: HCCL's guide wants one run of ranks for each server and superpod", d.rank, position)
			return
		}
	}
}

func (r *reader) checkEvenServers() {
	for _, s := range r.table.servers {
		if first := r.table.servers[0]; r.rules.evenServers && len(s.devices) != len(first.devices) {
			s.report(model.Error, "device", "give every server as many devices",
				"lists %d devices and server %s lists %d, which %v does not allow", len(s.devices), first.server, len(first.devices), r.Product)
		}
	}
}
