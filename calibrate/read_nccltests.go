package calibrate

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/calibrate/logs/nccltests"
	"hcclsim/internal/input"
	"hcclsim/model"
)

func isNCCLTestsLog(text []byte) bool {
	log := nccltests.Parse(text)
	return len(log.Runs) > 0 || len(log.Failures) > 0
}

func readNCCLTestsLog(m *Measurements, file string, text []byte, defaults Defaults) error {
	return m.addNCCLTests(file, nccltests.Parse(text), func(run nccltests.Run) (Point, error) {
		return m.describeTable(file, run, defaults)
	})
}

// addNCCLTests takes a log's rows, each completed by what describe knows of its run.
func (m *Measurements) addNCCLTests(file string, log nccltests.Log, describe func(nccltests.Run) (Point, error)) error {
	for _, warning := range log.Warnings {
		m.note(file, "%s", warning)
	}
	for _, failure := range log.Failures {
		m.Failed = append(m.Failed, Failure{File: file, Line: failure.Line, Reason: failure.Reason})
	}
	for _, run := range log.Runs {
		if len(run.Rows) == 0 {
			continue
		}
		point, err := describe(run)
		if err != nil {
			return err
		}
		point.File, point.library = file, "NCCL"
		for _, row := range run.Rows {
			point.Line, point.Bytes, point.Time = row.Line, row.Size, row.Time
			point.dtype, point.reduction, point.root = row.DType, row.Reduction, row.Root
			if plausible(row.Time) {
				m.Points = append(m.Points, point)
			} else {
				m.Failed = append(m.Failed, Failure{File: file, Line: row.Line, Reason: fmt.Sprintf("%g us is no measured time", row.Time)})
			}
		}
	}
	return nil
}

// describeTable describes a run by what it printed. The flags fill in what that omits.
func (m *Measurements) describeTable(file string, run nccltests.Run, d Defaults) (Point, error) {
	point := Point{
		Ranks: cmp.Or(run.Ranks, d.Ranks), Servers: cmp.Or(run.Servers, d.Servers), stride: max(d.Stride, 1), Vars: slices.Concat(d.Vars, run.Vars),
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
	otherType := func(row nccltests.Row) bool { return d.DType != nil && row.DType != *d.DType }
	if d.Op != nil && *d.Op != point.Op || d.Ranks != 0 && d.Ranks != point.Ranks || d.Servers != 0 && d.Servers != point.Servers ||
		slices.ContainsFunc(run.Rows, otherType) {
		m.note(file, "--op, --ranks, --servers and --dtype are not used where the log says otherwise")
	}
	return point, nil
}
