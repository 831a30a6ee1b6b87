// Package custom reads a user's own algorithm from a schedule file, proves it, and prints the built-in ones in that format.
//
// A file names only sends. Each receive is derived from its send, so none can be unmatched, and the one deadlock that
// a file can hold is a rank that must send what it has not yet received.
package custom

import (
	"hcclsim/internal/input"
	"hcclsim/model"
)

// File is a schedule file.
type File struct {
	Version  int    `yaml:"version" min:"1" max:"1" form:"version" doc:"The file's format."`
	Name     string `yaml:"name" doc:"The algorithm's name in reports. By default it is the file's."`
	Ranks    int    `yaml:"ranks" min:"2" doc:"The one count of ranks that the steps are written for. By default they are for any."`
	Root     *int   `yaml:"root" min:"0" doc:"The one root that the steps are written for. By default they are for any."`
	Replaces string `yaml:"replaces" enum:"ring,H-D_R,NHR,NHR_V1,NB" doc:"As level1, it runs in the executor that HCCL picks when HCCL_ALGO names this. By default NHR."`

	Let input.Map[string] `yaml:"let" type:"string,number" doc:"Names for expressions. Each may use those above it."`

	AllReduce     []Step `yaml:"allreduce" doc:"Every rank ends with the sum of every slice. By default the reducescatter, a copy of one slice and the allgather."`
	ReduceScatter []Step `yaml:"reducescatter" doc:"Rank r ends with the sum of slice r."`
	AllGather     []Step `yaml:"allgather" doc:"Rank r starts with slice r, and every rank ends with all."`
	Broadcast     []Step `yaml:"broadcast" doc:"The root starts with every slice, and every rank ends with all."`
	Reduce        []Step `yaml:"reduce" doc:"The root ends with the sum of every slice."`
	Scatter       []Step `yaml:"scatter" doc:"The root starts with every slice, and rank r ends with slice r."`
	Gather        []Step `yaml:"gather" doc:"Rank r starts with slice r, and the root ends with all."`
	AllToAll      []Step `yaml:"alltoall" doc:"Slice s*n + t starts on rank s, and ends on rank t."`
}

// Step is transfers that run at once. They send what the ranks held when the step began.
type Step struct {
	Repeat    string     `yaml:"repeat" type:"string,integer" doc:"How often the step runs, with k counting from 0."`
	If        string     `yaml:"if" type:"string,integer" doc:"The step is left out where this is 0."`
	Transfers []Transfer `yaml:"transfers" required:"list what the ranks send, such as - {to: r + 1, slices: r}" doc:"What the ranks do in the step."`
	Tasks     Tasks      `yaml:"tasks" doc:"What each transfer costs inside HCCL beyond its bytes, where that is not the usual."`
}

// Transfer is what each rank r of From sends.
type Transfer struct {
	From   []string `yaml:"from" form:"one-or-list" type:"string,integer" doc:"The senders. By default all the ranks."`
	If     string   `yaml:"if" type:"string,integer" doc:"A rank r for which this is 0 does not send."`
	To     []string `yaml:"to" form:"one-or-list" type:"string,integer" doc:"The receivers, modulo n: numbers, or run(first, count, stride)."`
	Slices []string `yaml:"slices" form:"one-or-list" type:"string,integer" doc:"What each receiver gets: numbers, run(first, count, stride) or part(slices, from, to). Without any, the two only shake hands."`
	Reduce bool     `yaml:"reduce" doc:"The receiver adds the slices to its own, rather than overwriting them."`
	Size   string   `yaml:"size" type:"string,number" doc:"How many slices' worth of bytes move, if more than the slices hold."`
	Copy   string   `yaml:"copy" type:"string,number" doc:"In place of a send, the rank copies so many slices in its own memory."`
}

// Tasks overrides the counts of a schedule.Overhead.
type Tasks struct {
	SDMAFlags  string `yaml:"sdma_flags" type:"string,integer" doc:"One-way flags that a flow over HCCS waits for in series. Usually 2."`
	RDMAFlags  string `yaml:"rdma_flags" type:"string,integer" doc:"The same over RoCE. Usually 3, or 2 without slices."`
	Overlapped string `yaml:"overlapped_flags" type:"string,integer" doc:"More flags over RoCE, which fly while the bytes flow."`
	Notifies   string `yaml:"notifies" type:"string,integer" doc:"Posts or waits that only hold the stream, as when a flag came early."`
	Copies     string `yaml:"copies" type:"string,integer" doc:"Separate copies in a flow. Usually one for each run of adjacent slices."`
	Peers      string `yaml:"peers" type:"string,integer" doc:"Flows that a rank runs at once, a stream each. Usually counted from the transfers."`
	Syncs      string `yaml:"syncs" type:"string,integer" doc:"Posts and waits between a rank's streams, in series. Usually one fork and join."`
	Beside     string `yaml:"beside" type:"string,integer" doc:"Further tasks, which only the host pays for. It may be negative."`
	OneWay     string `yaml:"one_way" type:"string,integer,boolean" doc:"A rank only sends or only receives, and so has half of each flag's tasks."`
	Elsewhere  string `yaml:"elsewhere" type:"string,integer,boolean" doc:"The rank with the most tasks has no part in the step."`
	Pushed     string `yaml:"pushed" type:"string,integer,boolean" doc:"The senders write, rather than being read."`
}

// section is the steps of one op.
type section struct {
	op    model.Op
	steps []Step
}

func (f *File) sections() []section {
	return []section{
		{model.AllReduce, f.AllReduce}, {model.ReduceScatter, f.ReduceScatter}, {model.AllGather, f.AllGather},
		{model.Broadcast, f.Broadcast}, {model.Reduce, f.Reduce}, {model.Scatter, f.Scatter}, {model.Gather, f.Gather},
		{model.AllToAll, f.AllToAll},
	}
}

// Ops lists those that a file can have steps for.
func Ops() (ops []model.Op) {
	for _, s := range new(File).sections() {
		ops = append(ops, s.op)
	}
	return ops
}

// The limits on a file, which keep its proof to a few seconds and about 1 GiB.
const (
	MostRanks     = 1024
	mostSteps     = 10_000
	mostMoved     = 2_500_000 // slices and parts of them, in all the flows
	mostHeld      = 1 << 24   // the same, on all the ranks
	mostCuts      = 4096      // distinct ends of parts
	mostTasks     = 10_000    // of one kind, in one step
	mostTerms     = 500       // in one expression, with its names written out
	mostFileTerms = 1_000_000
	mostWork      = 100_000_000 // terms evaluated
	largestValue  = 1 << 40
	longestName   = 40
)
