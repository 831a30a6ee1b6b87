package topology

import (
	"cmp"
	"fmt"
	"slices"
)

// maxRanks is far above any cluster built, and keeps a typing mistake from filling the memory.
const maxRanks = 1 << 18

// server is one server's position in the cluster.
type server struct {
	firstRank, ranks int
	superpod         int // the logical one, where the spec has those
}

// layOut turns the spec's counts into servers.
func layOut(spec *Spec, p *preset) ([]server, error) {
	superpods, err := physicalSuperpods(spec, p)
	if err != nil {
		return nil, err
	}
	if spec.ServersPerLogicalSuperpod != nil {
		if superpods, err = logicalSuperpods(spec, p, superpods); err != nil {
			return nil, err
		}
	}
	ranks, err := serverSizes(spec, p, sum(superpods))
	if err != nil {
		return nil, err
	}
	servers, first := make([]server, 0, len(ranks)), 0
	for superpod, count := range superpods {
		for _, size := range ranks[len(servers):][:count] {
			servers = append(servers, server{firstRank: first, ranks: size, superpod: superpod})
			first += size
		}
	}
	return servers, nil
}

// physicalSuperpods gives the number of servers in each superpod. A product without superpods has one.
func physicalSuperpods(spec *Spec, p *preset) ([]int, error) {
	sizes := spec.ServersPerSuperpod
	if len(sizes) == 0 {
		sizes = []int{cmp.Or(spec.Servers, 1)}
	}
	count := cmp.Or(spec.Superpods, len(sizes))
	switch {
	case count < 1 || count > maxRanks:
		return nil, spec.Source.Errorf("superpods", fmt.Sprintf("use 1 to %d", maxRanks), "%d is out of range", count)
	case count > 1 && p.largestSuperpod == 0:
		field := "superpods"
		if spec.Superpods == 0 {
			field = "servers_per_superpod"
		}
		return nil, spec.Source.Errorf(field, "give the total as `servers`", "%s has no superpods", spec.Product)
	case count > 1 && spec.Servers != 0 && len(spec.ServersPerSuperpod) == 0:
		return nil, spec.Source.Errorf("servers", "use `servers_per_superpod`", "is ambiguous with %d superpods", count)
	}
	sizes, err := spread(spec, serversField(spec), sizes, count, "superpods")
	switch total := sum(sizes); {
	case err != nil:
		return nil, err
	case total > maxRanks:
		return nil, tooManyRanks(spec, total, "servers")
	case spec.Servers != 0 && spec.Servers != total:
		return nil, spec.Source.Errorf("servers", "remove `servers`", "is %d, but the superpods hold %d", spec.Servers, total)
	case total > 1 && !p.hasNICs():
		return nil, spec.Source.Errorf(serversField(spec), "use 1", "HCCL runs within one server on %s", spec.Product)
	}
	return sizes, nil
}

// logicalSuperpods gives the number of servers in each logical superpod.
func logicalSuperpods(spec *Spec, p *preset, physical []int) ([]int, error) {
	const field = "servers_per_logical_superpod"
	if p.largestSuperpod == 0 {
		return nil, spec.Source.Errorf(field, "remove it", "%s has no superpods", spec.Product)
	}
	sizes, servers := spec.ServersPerLogicalSuperpod, sum(physical)
	count := len(sizes)
	if count == 1 {
		count = max(1, servers/max(1, sizes[0]))
	}
	sizes, err := spread(spec, field, sizes, count, "logical superpods")
	if err != nil {
		return nil, err
	}
	if sum(sizes) != servers {
		return nil, spec.Source.Errorf(field, "give a list that adds up to all of them",
			"covers %d servers, but there are %d", sum(sizes), servers)
	}
	next := 0
	for superpod, left := range physical {
		for ; left > 0; next++ {
			left -= sizes[next]
		}
		if left < 0 {
			return nil, spec.Source.Errorf(field, "a logical superpod must lie within a physical one",
				"logical superpod %d joins superpods %d and %d", next-1, superpod, superpod+1)
		}
	}
	return sizes, nil
}

// serverSizes gives the number of ranks in each server.
func serverSizes(spec *Spec, p *preset, servers int) ([]int, error) {
	const field = "ranks_per_server"
	sizes := spec.RanksPerServer
	if len(sizes) == 0 {
		sizes = []int{p.ranksPerServer}
	}
	if largest := slices.Max(sizes); largest > p.maxRanksPerServer {
		return nil, spec.Source.Errorf(field, fmt.Sprintf("use at most %d, and more servers", p.maxRanksPerServer),
			"%d ranks do not fit in a server of %s", largest, spec.Product)
	}
	sizes, err := spread(spec, field, sizes, servers, "servers")
	if total := sum(sizes); total > maxRanks {
		return nil, tooManyRanks(spec, total, "ranks")
	}
	return sizes, err
}

// spread gives one size for each of count things, from one for all or one for each.
func spread(spec *Spec, field string, sizes []int, count int, things string) ([]int, error) {
	for _, size := range sizes {
		if size < 1 || size > maxRanks {
			return nil, spec.Source.Errorf(field, fmt.Sprintf("use 1 to %d", maxRanks), "%d is out of range", size)
		}
	}
	switch len(sizes) {
	case count:
		return sizes, nil
	case 1:
		return slices.Repeat(sizes, count), nil
	default:
		return nil, spec.Source.Errorf(field, "give one number, or one for each",
			"lists %d numbers for %d %s", len(sizes), count, things)
	}
}

// serversField is the key by which the spec counts its servers.
func serversField(spec *Spec) string {
	switch {
	case len(spec.ServersPerSuperpod) > 0:
		return "servers_per_superpod"
	case spec.Servers == 0 && spec.Superpods != 0:
		return "superpods"
	default:
		return "servers"
	}
}

func tooManyRanks(spec *Spec, count int, things string) error {
	return spec.Source.Errorf(serversField(spec), fmt.Sprintf("describe at most %d ranks", maxRanks), "%d %s are too many", count, things)
}

func sum(numbers []int) int {
	total := 0
	for _, number := range numbers {
		total += number
	}
	return total
}
