package calibrate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"hcclsim/calibrate/logs/hccltest"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

func isHCCLTestLog(text []byte) bool {
	log := hccltest.Parse("", text)
	return log.Runs > 0 || len(log.Failures) > 0
}

func readHCCLTestLog(m *Measurements, file string, text []byte, defaults Defaults) error {
	log := hccltest.Parse(file, text)
	return m.addHCCLTest(log, func(row hccltest.Row) (Point, error) {
		if row.Command != nil {
			return m.describeCommand(file, *row.Command, defaults)
		}
		if log.Runs > 1 {
			m.note(file, "holds %d runs; the same flags describe all that show no command line", log.Runs)
		}
		return m.describeLog(file, defaults)
	})
}

// addHCCLTest takes a log's rows, each completed by what describe knows of its run.
func (m *Measurements) addHCCLTest(log hccltest.Log, describe func(hccltest.Row) (Point, error)) error {
	for _, warning := range log.Warnings {
		m.note(log.Name, "%s", warning)
	}
	for _, failure := range log.Failures {
		m.Failed = append(m.Failed, Failure{File: log.Name, Line: failure.Line, Reason: failure.Reason})
	}
	for _, row := range log.Rows {
		if !plausible(row.Time) {
			m.Failed = append(m.Failed, Failure{File: log.Name, Line: row.Line, Reason: fmt.Sprintf("%g us is no measured time", row.Time)})
			continue
		}
		point, err := describe(row)
		if err != nil {
			return err
		}
		point.File, point.Line, point.Bytes, point.Time = log.Name, row.Line, row.Size, row.Time
		point.library, point.padding = "HCCL", row.Padding(point.Op, point.dtype, point.Ranks)
		m.Points = append(m.Points, point)
	}
	return nil
}

// describeLog describes a run by the flags alone.
func (m *Measurements) describeLog(file string, d Defaults) (Point, error) {
	if d.Op == nil {
		return Point{}, unnamed(file, "--op", "op", "--op allreduce")
	}
	if _, ok := hccltest.Binary(*d.Op); !ok {
		return Point{}, &input.Error{
			File: file, Field: "--op", Problem: fmt.Sprintf("hccl_test has no test of %v", *d.Op), Fix: "name the op of the program that ran",
		}
	}
	if d.Ranks == 0 {
		return Point{}, unnamed(file, "--ranks", "number of ranks", "--ranks 8")
	}
	point := Point{Op: *d.Op, Ranks: d.Ranks, Servers: d.Servers, stride: max(d.Stride, 1), dtype: model.FP32, Vars: d.Vars}
	if d.DType != nil {
		point.dtype = *d.DType
	} else {
		m.note(file, "taken as fp32, hccl_test's default; --dtype says otherwise")
	}
	if d.Timing != nil {
		point.Timing = *d.Timing
	}
	return point, nil
}

func unnamed(file, flag, what, example string) error {
	return &input.Error{File: file, Field: flag, Problem: "is required, as this log does not name its " + what, Fix: "give it, as in " + example}
}

// describeCommand describes a run by its command line. The flags fill in what that omits.
func (m *Measurements) describeCommand(file string, c hccltest.Command, d Defaults) (Point, error) {
	point := Point{
		Op: c.Op, Ranks: cmp.Or(c.Ranks, d.Ranks), Servers: d.Servers, stride: max(d.Stride, 1), dtype: c.DType,
		reduction: c.Reduction, root: c.Root, zeroCopy: c.ZeroCopy, Vars: slices.Concat(d.Vars, c.Vars),
	}
	if point.Ranks == 0 {
		return Point{}, unnamed(file, "--ranks", "number of ranks", "--ranks 8")
	}
	if c.PerServer > 0 && point.Ranks%c.PerServer == 0 {
		point.Servers = point.Ranks / c.PerServer
	}
	if c.DeviceOnly && !deviceTimingRefused(point.Vars) {
		point.Timing = model.Device
	}
	for _, flag := range []struct {
		name    string
		differs bool
	}{
		{"--op", d.Op != nil && *d.Op != point.Op},
		{"--ranks", d.Ranks != 0 && d.Ranks != point.Ranks},
		{"--servers", d.Servers != 0 && d.Servers != point.Servers},
		{"--dtype", d.DType != nil && *d.DType != point.dtype},
		{"--timing", d.Timing != nil && *d.Timing != point.Timing},
	} {
		if flag.differs {
			m.note(file, "%s is not used where a command line in the log says otherwise", flag.name)
		}
	}
	if d.Stride == 0 && slices.ContainsFunc(c.Vars, func(v env.Var) bool { return v.Name == "HCCL_TEST_USE_DEVS" }) {
		m.note(file, "HCCL_TEST_USE_DEVS chose the devices; give --stride unless they are neighbours")
	}
	return point, nil
}

// deviceTimingRefused reports whether hccl_test turns -t off, as it does with a small buffer.
func deviceTimingRefused(vars []env.Var) bool {
	const smallestBufferMB = 101
	for _, v := range slices.Backward(vars) {
		if v.Name == env.BuffSizeName {
			size, err := strconv.Atoi(v.Value)
			return err == nil && size < smallestBufferMB
		}
	}
	return false
}
