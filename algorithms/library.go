package algorithms

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Library is a communication library on one group of ranks. Its methods are safe for concurrent use.
type Library interface {
	// Run says what the library runs for a call. A call that it would refuse gives an *input.Error with the reason,
	// which a Versioned library wraps in a *Refusal.
	Run(call model.Call, settings env.Settings) (Run, error)
	// Candidates lists the settings worth trying for an op: fixed, with each choice of algorithm that the
	// library could obey. The first leaves the choice to the library; simpler ones come before the others.
	Candidates(op model.Op, fixed env.Settings) []env.Settings
	// Deploy joins one candidate for each of several ops into the single setting that gives them all.
	Deploy(fixed env.Settings, winners []Winner) env.Settings
	// Alternatives lists changes other than the algorithm that a plan should weigh, each applied to fixed.
	Alternatives(fixed env.Settings) []Alternative
	// Terms gives the words in which to speak of the library.
	Terms() Terms
}

// Terms are a library's own names for things, so that no advice speaks of another library.
type Terms struct {
	Name     string   // such as "HCCL"
	Choosers []string // the variables that choose algorithms
	Buffer   string   // the variable that sizes the buffer through which a call loops; empty if none does
	// Option chooses the algorithms of a single communicator, in its hccl_config; empty if nothing does.
	Option string
	// Warning, if set, is what the user must know of any setting that Deploy gives.
	Warning string
}

// Chooser names the variables that choose algorithms, joined by a conjunction such as "and".
func (t Terms) Chooser(conjunction string) string {
	return strings.Join(t.Choosers, " "+conjunction+" ")
}

// Shaped is a Library that says what it reads of its group. Groups of one product and shape share schedules.
type Shaped interface {
	Shape() string
}

// Versioned is a Library whose rules differ between releases.
type Versioned interface {
	// Release is the known release whose rules the library follows.
	Release() model.Release
	// Under gives the library on the same group under another release. It is cheap, and the two share their
	// schedules' parts, so that what the engine has learnt of one holds for the other.
	Under(release model.Release) Library
}

// Open is a Library whose executors can run another algorithm between servers.
type Open interface {
	// RunWith is Run with the stand-in at level1. If the executor has no such level, the error is a *NoLevel1.
	RunWith(call model.Call, settings env.Settings, standIn StandIn) (Run, error)
}

// StandIn is an algorithm that the library does not have.
type StandIn struct {
	Name string
	// Replaces is the algorithm whose place it takes: the executor is chosen as if HCCL_ALGO named that one.
	Replaces env.Algorithm
	Steps    func(model.Op, Data) (schedule.Schedule, error)
}

// NamingLevel1 is the HCCL_ALGO that names an algorithm for level1, and keeps the rest of what algo asks of the op.
func NamingLevel1(algo env.Algo, op model.Op, name env.Algorithm) env.Algo {
	levels := algo.For(op)
	levels.Level0NA, levels.Level1 = true, name
	return env.Global(levels)
}

// NoLevel1 says why an executor has no algorithm between servers that another could replace.
type NoLevel1 struct{ Reason string }

func (e *NoLevel1) Error() string { return "there is no level1 to replace: " + e.Reason }

// Refusal is the error of a call that the library refuses, or that fails once it has started.
type Refusal struct {
	// Cause has the fix, and the reason with the releases in words.
	Cause *input.Error
	// Releases are the known ones in which the call does not run, oldest first.
	Releases []model.Release
}

func (r *Refusal) Error() string { return r.Cause.Error() }

// Unwrap lets a caller treat a refusal as any other bad input.
func (r *Refusal) Unwrap() error { return r.Cause }

// Winner is the candidate chosen for an op.
type Winner struct {
	Op       model.Op
	Settings env.Settings
}

// Alternative is a setting that changes more than speed, so that a plan shows it apart.
type Alternative struct {
	Settings   env.Settings
	Conditions []string // what must hold before the user may choose it
	// Advisable is false for a change shown only for its price, such as giving up determinism.
	Advisable bool
}

// Choice is what a library picked.
type Choice struct {
	Executor string       `json:"executor"` // as the library logs it
	Level1   string       `json:"level1"`   // the algorithm between servers
	Level2   string       `json:"level2"`   // the algorithm between superpods
	Driver   model.Driver `json:"expansion"`
	// Short is the executor without its op and the words that all its library's names share. It is empty if there is nothing to drop.
	Short string `json:"-"`
}

// ShortName names the executor in a table or a plot.
func (c Choice) ShortName() string { return cmp.Or(c.Short, c.Executor) }

// Algorithms lists the algorithms between servers and between superpods, and only one if both are the same.
func (c Choice) Algorithms() []string {
	return slices.Compact(slices.DeleteFunc([]string{c.Level1, c.Level2}, func(name string) bool { return name == "" }))
}

// Levels names the algorithm of each level that the call has, as in "level1:ring".
func (c Choice) Levels() []string {
	var levels []string
	if c.Level1 != "" {
		levels = append(levels, "level1:"+c.Level1)
	}
	if c.Level2 != "" {
		levels = append(levels, "level2:"+c.Level2)
	}
	return levels
}

// Run is what a library does for one call.
type Run struct {
	Choice
	Loops  int      // passes through the staging buffer
	Reason string   // the condition that chose the executor
	Notes  []string // settings that were ignored or replaced, and parts modelled only in outline
	// Variant spells whatever else the steps take from the settings, such as a buffer size that the call feels.
	Variant string
	// Retries says that operator retry is really active for the call.
	Retries bool
	// NoRetry says why not, if the settings ask for retry, as in "the group lies in one server".
	NoRetry string
	// StandIn says that level1 runs an algorithm which the library does not have, and so no measurement covers.
	StandIn bool
	// Schedule builds the steps, which costs far more than the choice.
	Schedule func() schedule.Schedule
	// QueuePairs split its RDMA writes, where the fabric makes that matter. A Library leaves them zero.
	QueuePairs env.QueuePairs
	// Alongside is what groups of other shapes run, where several make the call at once. A Library leaves it nil.
	Alongside []Run
}

// Key is equal for the runs of one call that have the same steps, whatever their settings and releases.
func (r Run) Key() string {
	key := fmt.Sprint(r.Choice, r.Reason, r.Loops, r.Variant, r.QueuePairs)
	for _, other := range r.Alongside {
		key += other.Key()
	}
	return key
}
