package calibrate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/calibrate/logs"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

func isHCCLTestLog(text []byte) bool {
	log := logs.ParseHCCLTest(text)
	return log.Runs > 0 || len(log.Failures) > 0
}

func readHCCLTestLog(m *Measurements, file string, text []byte, defaults Defaults) error {
	log := logs.ParseHCCLTest(text)
	return m.addHCCLTest(file, log, func(row logs.HCCLRow) (Point, error) {
		if row.Command != nil {
			return m.describeCommand(file, *row.Command, defaults)
		}
		if log.Runs > 1 {
			m.Note(file, "holds %d runs; the same flags describe all that show no command line", log.Runs)
		}
		return m.describeLog(file, defaults)
	})
}

// AddHCCLTestRun adds the rows of an hccl_test log, of a run that measured is known to describe.
func (m *Measurements) AddHCCLTestRun(file string, text []byte, measured Point) error {
	return m.addHCCLTest(file, logs.ParseHCCLTest(text), func(logs.HCCLRow) (Point, error) { return measured, nil })
}

// addHCCLTest takes a log's rows, each completed by what describe knows of its run.
func (m *Measurements) addHCCLTest(file string, log logs.HCCLLog, describe func(logs.HCCLRow) (Point, error)) error {
	m.addProblems(file, log.Problems)
	for _, row := range log.Rows {
		point, err := describe(row)
		if err != nil {
			return err
		}
		point.byHCCLTest = true
		point.library, point.padding = "HCCL", row.Padding(point.Op, point.DType, point.Ranks)
		m.addRow(file, row.Row, point)
	}
	return nil
}

// describeLog describes a run by the flags alone.
func (m *Measurements) describeLog(file string, d Defaults) (Point, error) {
	if d.Op == nil {
		return Point{}, unnamed(file, "--op", "op", "--op allreduce")
	}
	if _, ok := logs.HCCLProgram(*d.Op); !ok {
		return Point{}, &input.Error{
			File: file, Field: "--op", Problem: fmt.Sprintf("hccl_test has no test of %v", *d.Op), Fix: "name the op of the program that ran",
		}
	}
	if d.Ranks == 0 {
		return Point{}, unnamed(file, "--ranks", "number of ranks", "--ranks 8")
	}
	point := Point{Op: *d.Op, Ranks: d.Ranks, Servers: d.Servers, Stride: max(d.Stride, 1), DType: model.FP32, Vars: d.Vars}
	if d.DType != nil {
		point.DType = *d.DType
	} else {
		m.Note(file, "taken as fp32, hccl_test's default; --dtype says otherwise")
	}
	if d.Timing != nil {
		point.Timing = *d.Timing
	}
	return point, nil
}

// describeCommand describes a run by its command line. The flags fill in what that omits.
func (m *Measurements) describeCommand(file string, c logs.Command, d Defaults) (Point, error) {
	point := Point{
		Op: c.Op, Ranks: cmp.Or(c.Ranks, d.Ranks), Servers: d.Servers, Stride: max(d.Stride, 1), DType: c.DType,
		reduction: c.Reduction, root: c.Root, zeroCopy: c.ZeroCopy, Vars: slices.Concat(d.Vars, c.Vars),
	}
	if point.Ranks == 0 {
		return Point{}, unnamed(file, "--ranks", "number of ranks", "--ranks 8")
	}
	if c.PerServer > 0 && point.Ranks%c.PerServer == 0 {
		point.Servers = point.Ranks / c.PerServer
	}
	if point.modeChosen = c.Mode != nil; point.modeChosen && *c.Mode != env.DefaultMode {
		point.Vars = slices.DeleteFunc(point.Vars, func(v env.Var) bool { return v.Name == env.ModeName })
		point.Vars = append(point.Vars, env.Var{Name: env.ModeName, Value: c.Mode.String()})
	}
	if c.Symmetric {
		m.Note(file, "-m 1 asks for symmetric memory, which is not modelled: its rows are taken as ordinary calls")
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
		{"--dtype", d.DType != nil && *d.DType != point.DType},
		{"--timing", d.Timing != nil && *d.Timing != point.Timing},
	} {
		if flag.differs {
			m.Note(file, "%s is not used where a command line in the log says otherwise", flag.name)
		}
	}
	if at := slices.IndexFunc(c.Vars, func(v env.Var) bool { return v.Name == "HCCL_TEST_USE_DEVS" }); at >= 0 {
		var devices []int
		for word := range strings.SplitSeq(c.Vars[at].Value, ",") {
			device, _ := input.Count(word, 0) // hccl_test has checked it
			devices = append(devices, device)
		}
		if point.FirstDevice = slices.Min(devices); d.Stride == 0 {
			m.Note(file, "HCCL_TEST_USE_DEVS chose the devices; give --stride unless they are neighbours")
		}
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

// addImpliedMode sets the mode that hccl_test asks for when nothing names one, and gives a note if it does.
func (p *Point) addImpliedMode(product model.Product) (notes []string) {
	mode := logs.HCCLTestMode(product)
	named := p.modeChosen || slices.ContainsFunc(p.Vars, func(v env.Var) bool { return v.Name == env.ModeName })
	if !p.byHCCLTest || named || mode == env.DefaultMode {
		return nil
	}
	p.Vars = append(slices.Clip(p.Vars), env.Var{Name: env.ModeName, Value: mode.String()})
	return []string{fmt.Sprintf("runs of hccl_test with neither -a nor %s are taken as %v, which it asks for on %v since July 2026",
		env.ModeName, mode, product)}
}
