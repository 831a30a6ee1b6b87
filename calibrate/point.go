// Package calibrate holds predictions against measurements: it reads what benchmarks measured,
// and reports the errors of the predictions. Its sub-packages run the benchmarks and fit the costs.
package calibrate

import (
	"fmt"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Point is one measured call.
type Point struct {
	File string
	Line int
	// library names the library that was measured, if the file is of a kind that only one gives.
	library string
	// byHCCLTest says that hccl_test measured it, and modeChosen that it was given -a.
	byHCCLTest, modeChosen bool

	Op      model.Op
	Ranks   int
	Servers int // 0 for the fewest that hold the ranks
	Where
	Stride      int         // between the ranks of a server; 0 means 1
	FirstDevice int         // of each server
	Bytes       model.Bytes // as the file gives it
	padding     model.Bytes // what the benchmark moved beyond Bytes
	DType       model.DType
	reduction   model.Reduction
	root        int
	zeroCopy    bool
	Vars        []env.Var
	Timing      model.Timing
	Time        model.Time
	forced      forcing   // zero unless the file says what ran
	kernel      kernelRow // zero unless a MoE kernel was measured

	wrong bool // only while its row is read
}

// Failure is a row or a run that gave no usable time. It is reported, and never fitted.
type Failure struct {
	File   string `json:"file"`
	Line   int    `json:"line"` // 0 if it is about the whole file
	Reason string `json:"reason"`
	Where
}

func (f Failure) String() string {
	if f.Line == 0 {
		return f.File + ": " + f.Reason
	}
	return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Reason)
}

// Measurements are what some files hold, in their order.
type Measurements struct {
	Points []Point
	Failed []Failure
	Notes  []string
	Names  map[int]string // the hosts, by their number in the topology, where known
	// releases are those that the campaigns among the files record.
	releases []recordedRelease
}

// Note adds a remark on a file, once.
func (m *Measurements) Note(file, format string, args ...any) {
	m.Notes = lists.AppendNew(m.Notes, file+": "+fmt.Sprintf(format, args...))
}
