package step

import (
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// addExperts adds a layer's router, its routed experts on the busiest rank, and its shared ones.
func (j *job) addExperts(p *passes, l workload.Layer) {
	s, own := j.Shape, j.split(j.Tokens())
	hidden, width, local := float64(s.RoutedHidden), float64(s.ExpertFFN)/float64(j.ETP), float64(s.Experts/j.EP)
	routed := own * float64(s.TopK) * j.Imbalance
	received := routed * float64(j.ETP)

	p.addLinear(j.costs.linear(own, float64(s.Hidden), float64(s.Experts)))
	j.elementwise(p, kernel{24, 30}, received*hidden) // routing, and sorting the tokens by expert and back
	var each passes
	each.addLinear(j.costs.linear(received/local, hidden, width*j.gates()))
	each.addLinear(j.costs.linear(received/local, width, hidden))
	forward, backward := model.Time(local)*each.forward.compute, model.Time(local)*each.backward.compute
	p.addCompute(forward, backward)
	j.addActivation(p, l, received*width)

	var exchange model.Time
	if j.Dispatcher == "allgather" {
		exchange = j.gatherAndScatter(expertRole, own*hidden*float64(j.ETP*j.EP))
	} else {
		exchange = 2 * j.time(expertRole, model.AllToAllV, routed*hidden, j.DType)
		split := j.gatherAndScatter(expertTensorRole, received*hidden)
		if j.Dispatcher == "alltoall_seq" && !j.TPExtendEP {
			split += 2 * j.time(expertTensorRole, model.AllToAll, own*hidden, j.DType)
		}
		p.addExposed(expertTensorRole, split, split)
	}
	p.addExposed(expertRole, either(j.OverlapExperts, exposed(exchange, forward), exchange), either(j.OverlapExperts, exposed(exchange, backward), exchange))

	if shared := float64(s.SharedFFN); shared > 0 && j.SplitSharedExpert {
		j.addFFN(p, l, s.SharedFFN)
	} else if shared > 0 {
		p.addLinear(j.costs.linear(own, float64(s.Hidden), shared*j.gates()))
		p.addLinear(j.costs.linear(own, shared, float64(s.Hidden)))
		j.addActivation(p, l, own*shared)
	}
}

func (j *job) gatherAndScatter(r role, elements float64) model.Time {
	return j.time(r, model.AllGather, elements, j.DType) + j.time(r, model.ReduceScatter, elements, j.DType)
}
