package calibrate

import (
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// Case is a point that is ready to be predicted. Cases on the same group share a Predictor.
type Case struct {
	Point     // with its servers and stride filled in
	group     *topology.Group
	Predictor *predict.Predictor
	Call      model.Call
	settings  env.Settings
	Run       algorithms.Run
	ignored   []string // notes on the variables that have no effect
}

// Place puts each point on its ranks of the cluster, and finds what the library runs for it.
// Its errors name the point's file and line.
func Place(cluster *topology.Cluster, options predict.Options, points []Point) ([]Case, error) {
	p := placer{cluster: cluster, servers: serversOf(cluster), options: options, sites: map[string]site{}}
	cases := make([]Case, len(points))
	for i, point := range points {
		var err error
		if cases[i], err = p.place(point); err != nil {
			return nil, input.At(err, point.File, point.Line, "")
		}
	}
	return cases, nil
}

type placer struct {
	cluster *topology.Cluster
	servers servers
	options predict.Options
	sites   map[string]site // by their ranks
}

// shape is how a group lies on its servers.
type shape struct{ ranks, servers, stride int }

type site struct {
	group     *topology.Group
	predictor *predict.Predictor
}

func (p *placer) place(point Point) (Case, error) {
	if err := point.kernel.checkProduct(p.cluster.Product()); err != nil {
		return Case{}, err
	}
	point.Stride = max(point.Stride, 1)
	among, err := p.servers.named(&point)
	if err != nil {
		return Case{}, err
	}
	if among, err = among.from(point.FirstDevice); err != nil {
		return Case{}, err
	}
	ranks, err := among.ranksOf(shape{point.Ranks, point.Servers, point.Stride})
	if err != nil {
		return Case{}, err
	}
	at, err := p.siteOf(ranks)
	if err != nil {
		return Case{}, err
	}
	point.Servers = len(at.group.Layout().Servers())
	implied := point.addImpliedMode(p.cluster.Product())
	c := Case{Point: point, group: at.group, Predictor: at.predictor, Call: model.Call{
		Op: point.Op, Bytes: point.Bytes + point.padding, DType: point.DType,
		Reduction: point.reduction, Root: point.root, ZeroCopy: point.zeroCopy, MoE: point.kernel.MoEKernel,
	}}
	if library, err := c.Predictor.Library(); err == nil && point.library != "" && point.library != library.Terms().Name {
		return Case{}, &input.Error{
			Problem: fmt.Sprintf("was measured with %s, which %v does not run", point.library, p.cluster.Product()), Fix: topologyFix,
		}
	}
	if c.settings, c.ignored, err = env.Parse(p.cluster.Product(), point.Vars); err != nil {
		return Case{}, err
	}
	c.ignored = append(c.ignored, implied...)
	c.Run, err = c.Predictor.Run(c.Call, c.settings)
	return c, err
}

// Query is the case's call, under its settings.
func (c *Case) Query() predict.Query { return predict.Query{Call: c.Call, Settings: c.settings} }

func (p *placer) siteOf(ranks []int) (site, error) {
	s := fmt.Sprint(ranks)
	if _, known := p.sites[s]; !known {
		group, err := p.cluster.GroupOf(ranks)
		if err != nil {
			return site{}, err
		}
		p.sites[s] = site{group, predict.New(group, p.options)}
	}
	return p.sites[s], nil
}

// servers lists the ranks of each server of a cluster.
type servers []server

type server struct{ firstRank, ranks int }

func serversOf(cluster *topology.Cluster) servers {
	var list servers
	for _, places := range cluster.All().Layout().Servers() {
		list = append(list, server{firstRank: places[0].Rank, ranks: len(places)})
	}
	return list
}

// named is the servers that the point names, whose number it then has, or else all.
func (list servers) named(point *Point) (servers, error) {
	on := point.OnServers
	switch {
	case len(on) == 0:
		return list, nil
	case slices.Max(on) >= len(list):
		return nil, &input.Error{
			Field: "on_servers", Problem: fmt.Sprintf("names server %d, but the topology's are 0 to %d", slices.Max(on), len(list)-1),
			Fix: "count the servers from 0, or " + topologyFix,
		}
	case point.Servers != 0 && point.Servers != len(on):
		return nil, &input.Error{
			Field: "on_servers", Problem: fmt.Sprintf("is %v, but servers is %d", on, point.Servers), Fix: "name every server that it ran on, as in 3+8",
		}
	}
	point.Servers = len(on)
	named := make(servers, len(on))
	for i, number := range on {
		named[i] = list[number]
	}
	return named, nil
}

// from leaves out each server's devices below the first.
func (list servers) from(first int) (servers, error) {
	if first == 0 {
		return list, nil
	}
	rest := make(servers, len(list))
	for i, one := range list {
		if first >= one.ranks {
			return nil, &input.Error{
				Field: "first_device", Problem: fmt.Sprintf("is %d, but a server's devices are 0 to %d", first, one.ranks-1), Fix: topologyFix,
			}
		}
		rest[i] = server{one.firstRank + first, one.ranks - first}
	}
	return rest, nil
}

// holds is how many ranks fit on the server, stride apart.
func (s server) holds(stride int) int { return (s.ranks-1)/stride + 1 }

// ranksOf takes an equal share of each of the first servers. Where equal shares are impossible it fills one
// server after another, as mpirun does, provided that the number of servers was left open or all end up full.
func (list servers) ranksOf(s shape) ([]int, error) {
	if s.ranks < 1 {
		return nil, &input.Error{Field: "ranks", Problem: "a group needs a rank", Fix: "use a whole number of at least 1"}
	}
	if s.servers > len(list) {
		return nil, &input.Error{
			Field: "servers", Problem: fmt.Sprintf("measured on %d servers, but the topology has %d", s.servers, len(list)), Fix: topologyFix,
		}
	}
	used, room := list.first(s)
	share := s.ranks / len(used)
	tooSmall := func(one server) bool { return one.holds(s.stride) < share }
	switch {
	case room < s.ranks:
		return nil, &input.Error{
			Field: "ranks", Fix: topologyFix,
			Problem: fmt.Sprintf("%d ranks with stride %d do not fit: the topology has room for %d on %d of its servers", s.ranks, s.stride,
				room, len(used)),
		}
	case s.ranks%len(used) == 0 && !slices.ContainsFunc(used, tooSmall):
		return used.take(s, share), nil
	case s.servers == 0 || room == s.ranks:
		return used.take(s, s.ranks), nil
	default:
		return nil, &input.Error{
			Field: "servers", Problem: fmt.Sprintf("%d ranks cannot be shared equally among %d servers", s.ranks, s.servers),
			Fix: "correct the number, or leave it out to fill one server after another",
		}
	}
}

const topologyFix = "give --topo the cluster that was measured"

// first is the servers that the shape names, or else the fewest that hold its ranks, and how many ranks they hold.
func (list servers) first(s shape) (used servers, room int) {
	for i, one := range list {
		room += one.holds(s.stride)
		if i+1 == s.servers || (s.servers == 0 && room >= s.ranks) {
			return list[:i+1], room
		}
	}
	return list, room
}

// take lists the shape's ranks, at most perServer of each server.
func (list servers) take(s shape, perServer int) []int {
	ranks := make([]int, 0, s.ranks)
	for _, one := range list {
		for i := range min(perServer, one.holds(s.stride), s.ranks-len(ranks)) {
			ranks = append(ranks, one.firstRank+i*s.stride)
		}
	}
	return ranks
}
