package hccl950

import (
	"strings"

	"hcclsim/model"
	"hcclsim/model/env"
)

// algorithm is an executor with a template for each level, from the inside.
type algorithm struct {
	executor  env.Executor
	templates []env.Template
}

func of(executor env.Executor, templates ...env.Template) algorithm {
	return algorithm{executor, templates}
}

func sole(template env.Template) algorithm { return of(env.Sole, template) }

// clause names the algorithm in HCCL_ALGO.
func (a algorithm) clause() env.Clause { return env.Only(a.executor, a.templates...) }

// title is the algorithm's part of the name that HCCL logs, as in ParallelMeshNHR.
func (a algorithm) title() string {
	var title strings.Builder
	title.WriteString(titles.executors[a.executor])
	for _, name := range a.templates {
		title.WriteString(templates[name].title)
	}
	return title.String()
}

var titles = struct {
	ops       [model.OpCount]string
	executors map[env.Executor]string
}{
	ops: [...]string{
		model.AllReduce: "AllReduce", model.AllGather: "AllGather", model.ReduceScatter: "ReduceScatter",
		model.Broadcast: "Broadcast", model.Reduce: "Reduce", model.Scatter: "Scatter",
		model.AllToAll: "AllToAll", model.AllToAllV: "AllToAllV", model.AllToAllVC: "AllToAllVC",
		model.AllGatherV: "AllGatherV", model.ReduceScatterV: "ReduceScatterV",
		model.SendRecv: "SendRecv", model.BatchSendRecv: "BatchSendRecv",
	},
	executors: map[env.Executor]string{
		env.Sole: "Sole", env.Sequence: "Sequence", env.Parallel: "Parallel", env.Pipelined: "Pipeline",
		env.Concurrent: "Concur", env.StrictOrdered: "StrictOrdered",
	},
}
