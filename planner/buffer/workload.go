package buffer

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/moe"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

// ForCalls asks about calls that are each made once, on one communicator that follows the variable.
func ForCalls(predictor *predict.Predictor, calls []model.Call) Request {
	c := Communicator{Name: "group", Predictor: predictor, source: env.BuffSizeName}
	for _, call := range calls {
		c.Calls = append(c.Calls, Weighted{Call: call, Count: 1})
	}
	return Request{Communicators: []Communicator{c}, ruleOfThumb: c.largest()}
}

// ForWorkload asks about one step of a job, in which the groups of each communicator run at once.
func ForWorkload(cluster *topology.Cluster, job workload.Workload, options predict.Options) (Request, error) {
	request := Request{ruleOfThumb: job.RuleOfThumb}
	for _, from := range job.Communicators {
		predictor, err := predict.ForGroups(cluster, from.Groups, options)
		if err != nil {
			return Request{}, fmt.Errorf("communicator %s: %w", from.Name, err)
		}
		c := Communicator{Name: from.Name, Predictor: predictor, fixed: from.Buffer.Size, source: cmp.Or(from.Buffer.Source, env.BuffSizeName)}
		for _, traffic := range from.Traffic {
			c.Calls = append(c.Calls, Weighted{Call: traffic.Call, Count: traffic.Count})
		}
		request.Communicators = append(request.Communicators, c)
	}
	return request, nil
}

// Require finds the floors of a workload's MoE operators, under the named rules if any.
// If the variable sizes their communicator, the binding floor becomes that of the request, whose Settings must be in place.
func (r *Request) Require(w workload.Workload, product model.Product, rules []string) (*moe.Window, error) {
	window, err := moe.ForWorkload(w, product, r.Settings, rules)
	if window == nil || err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.Communicators, func(c Communicator) bool { return c.Name == w.MoE.Communicator && c.fixed == 0 }) {
		r.Floor = window.Binding().Advised()
	}
	return window, nil
}
