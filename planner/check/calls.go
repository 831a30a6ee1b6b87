package check

import (
	"errors"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// typicalCalls are sums of fp16, of every op, at each size at which a plan tries a setting.
func typicalCalls() []model.Call {
	var calls []model.Call
	for _, op := range model.Ops() {
		for _, size := range impact.Doublings() {
			calls = append(calls, model.Call{Op: op, Bytes: size, DType: model.FP16})
		}
	}
	return calls
}

// layout is a group of ranks on which the library is asked.
type layout struct {
	name      string
	predictor *predict.Predictor
	oneServer bool
	unequal   bool // its servers or superpods differ, which few jobs' do
}

func layoutOf(name string, cluster *topology.Cluster) layout {
	shape := cluster.Describe()
	return layout{
		name: name, predictor: predict.New(cluster.All(), predict.Options{}),
		oneServer: shape.Servers == 1, unequal: len(shape.RanksPerServer) > 1 || len(shape.ServersPerSuperpod) > 1,
	}
}

// layouts is the request's topology. Without one it is a few sample layouts of the product; the job may have another.
func (r *Request) layouts() []layout {
	if r.Cluster != nil {
		return []layout{layoutOf("this topology", r.Cluster)}
	}
	var layouts []layout
	for _, sample := range []struct {
		name string
		spec topology.Spec
	}{
		{"4 servers", topology.Spec{Servers: 4}},
		{"2 servers", topology.Spec{Servers: 2}},
		{"one server", topology.Spec{Servers: 1}},
		{"2 superpods of 2 servers", topology.Spec{Superpods: 2, ServersPerSuperpod: []int{2}}},
		{"2 superpods of one server", topology.Spec{Superpods: 2, ServersPerSuperpod: []int{1}}},
		{"superpods of 4 and 3 servers", topology.Spec{Superpods: 2, ServersPerSuperpod: []int{4, 3}}},
		{"servers of 8 and 4 ranks", topology.Spec{Servers: 2, RanksPerServer: []int{8, 4}}},
	} {
		sample.spec.Product, sample.spec.Release = r.Product, r.Release
		if cluster, err := topology.Build(sample.spec); err == nil { // not every product can be laid out so
			layouts = append(layouts, layoutOf(sample.name, cluster))
		}
	}
	return layouts
}

// answer is what the library makes of one call.
type answer struct {
	on       *layout
	call     model.Call
	settings env.Settings
	run      algorithms.Run
	refusal  *input.Error
}

func (l *layout) ask(call model.Call, settings env.Settings) answer {
	a := answer{on: l, call: call, settings: settings}
	var err error
	if a.run, err = l.predictor.Run(call, settings); err != nil {
		if a.refusal, _ = errors.AsType[*input.Error](err); a.refusal == nil {
			a.refusal = &input.Error{Problem: err.Error()}
		}
	}
	return a
}

// askLibrary runs the typical calls under all the job's settings, on every layout that the job may have.
func (j *job) askLibrary() []answer {
	if j.request.Cluster == nil && j.effective.Settings == (env.Settings{}) && !j.oneServer() {
		return nil
	}
	var answers []answer
	for _, l := range j.layouts() {
		if l.oneServer || !j.oneServer() {
			for _, call := range typicalCalls() {
				answers = append(answers, l.ask(call, j.effective.Settings))
			}
		}
	}
	return answers
}

// askOfWorkload runs the workload's own calls, each on its communicator.
func (j *job) askOfWorkload() ([]answer, error) {
	w, cluster := j.request.Workload, j.request.Cluster
	if w == nil || cluster == nil {
		return nil, nil
	}
	if w.Ranks > cluster.Ranks() {
		j.condition("The workload's calls were not run: it has %d ranks, and the topology %d.", w.Ranks, cluster.Ranks())
		return nil, nil
	}
	var answers []answer
	for _, c := range w.Communicators {
		predictor, err := predict.ForGroups(cluster, c.Groups, predict.Options{})
		if err != nil {
			return nil, err
		}
		on, settings := layout{name: "the workload's communicator " + c.Name, predictor: predictor}, c.Under(j.effective.Settings)
		for _, traffic := range c.Traffic {
			if !traffic.Call.IsMoEKernel() && traffic.Count > 0 {
				answers = append(answers, on.ask(traffic.Call, settings))
			}
		}
	}
	return answers, nil
}

// running keeps the answers of the calls that run.
func running(answers []answer) []answer {
	return slices.DeleteFunc(slices.Clone(answers), func(a answer) bool { return a.refusal != nil })
}

// checkRetry tells of retry that is asked for, and active for no call.
func (j *job) checkRetry(answers []answer) {
	runs := running(answers)
	if j.effective.Retry == (env.Retry{}) || len(runs) == 0 || slices.ContainsFunc(runs, func(a answer) bool { return a.run.Retries }) {
		return
	}
	j.say(model.Warning, env.RetryName, "remove it; `hcclsim retry` lists what retry needs", "has no effect: %s", runs[0].run.NoRetry)
	j.mark(env.RetryName, env.Ignored)
	if _, set := j.Lookup(env.RetryParamsName); set && !j.unknownOrRefused(env.RetryParamsName) {
		j.say(model.Warning, env.RetryParamsName, "remove it", "has no effect, because retry is off")
		j.mark(env.RetryParamsName, env.Ignored)
	}
	j.effective.Retry = env.Retry{}
}
