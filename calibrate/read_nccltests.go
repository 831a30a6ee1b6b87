package calibrate

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/calibrate/logs"
	"hcclsim/internal/input"
	"hcclsim/model"
)

func isNCCLTestsLog(text []byte) bool {
	log := logs.ParseNCCLTests(text)
	return len(log.Runs) > 0 || len(log.Failures) > 0
}

func readNCCLTestsLog(m *Measurements, file string, text []byte, defaults Defaults) error {
	return m.addNCCLTests(file, logs.ParseNCCLTests(text), func(run logs.NCCLRun) (Point, error) {
		return m.describeTable(file, run, defaults)
	})
}

// AddNCCLTestsRun adds the rows of an nccl-tests log, of a run that measured is known to describe.
func (m *Measurements) AddNCCLTestsRun(file string, text []byte, measured Point) error {
	return m.addNCCLTests(file, logs.ParseNCCLTests(text), func(logs.NCCLRun) (Point, error) { return measured, nil })
}

// addNCCLTests takes a log's rows, each completed by what describe knows of its run.
func (m *Measurements) addNCCLTests(file string, log logs.NCCLLog, describe func(logs.NCCLRun) (Point, error)) error {
	m.addProblems(file, log.Problems)
	for _, run := range log.Runs {
		if len(run.Rows) == 0 {
			continue
		}
		point, err := describe(run)
		if err != nil {
			return err
		}
		point.library = "NCCL"
		for _, row := range run.Rows {
			point.DType, point.reduction, point.root = row.DType, row.Reduction, row.Root
			m.addRow(file, row.Row, point)
		}
	}
	return nil
}

// describeTable describes a run by what it printed. The flags fill in what that omits.
func (m *Measurements) describeTable(file string, run logs.NCCLRun, d Defaults) (Point, error) {
	point := Point{
		Ranks: cmp.Or(run.Ranks, d.Ranks), Servers: cmp.Or(run.Servers, d.Servers), Stride: max(d.Stride, 1),
		Vars: slices.Concat(d.Vars, run.Vars),
	}
	if run.Ranks = point.Ranks; point.Ranks == 0 {
		return point, unnamed(file, "--ranks", "number of ranks", "--ranks 8")
	}
	if d.Timing != nil {
		point.Timing = *d.Timing
	} else if run.Blocking {
		point.Timing = model.Synced
	}
	switch ops := run.Ops(); {
	case len(ops) == 1:
		point.Op = ops[0]
	case d.Op != nil && (len(ops) == 0 || slices.Contains(ops, *d.Op)):
		point.Op = *d.Op
	case len(ops) == 0:
		return point, unnamed(file, "--op", "op", "--op allreduce")
	default:
		return point, &input.Error{
			File: file, Line: run.Rows[0].Line, Field: "--op",
			Problem: fmt.Sprintf("this table does not name its op, and could be any of %v", ops), Fix: "give the one that ran",
		}
	}
	otherType := func(row logs.NCCLRow) bool { return d.DType != nil && row.DType != *d.DType }
	if d.Op != nil && *d.Op != point.Op || d.Ranks != 0 && d.Ranks != point.Ranks || d.Servers != 0 && d.Servers != point.Servers ||
		slices.ContainsFunc(run.Rows, otherType) {
		m.Note(file, "--op, --ranks, --servers and --dtype are not used where the log says otherwise")
	}
	return point, nil
}
