package calibrate

import (
	"fmt"
	"os"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Defaults say what a benchmark's log omits. Nil and 0 mean not given. A file that describes its own rows takes none.
type Defaults struct {
	Op                     *model.Op
	Ranks, Servers, Stride int
	DType                  *model.DType
	Vars                   []env.Var
	Timing                 *model.Timing
}

func (d Defaults) given() bool {
	return d.Op != nil || d.Ranks != 0 || d.Servers != 0 || d.Stride != 0 || d.DType != nil || len(d.Vars) > 0 || d.Timing != nil
}

// The limits are far above the few thousand rows of a campaign, and leave room for a log's other output.
const (
	mostPoints = 50_000
	mostLines  = 200_000
)

// format is a kind of file that holds measurements.
type format struct {
	name          string
	takesDefaults bool
	matches       func(text []byte) bool
	read          func(m *Measurements, file string, text []byte, defaults Defaults) error
}

// formats are tried in order.
var formats = []format{
	{name: "the 950 autotuner's CSV", matches: isAutotunerCSV, read: readAutotunerCSV},
	{name: "a CSV of MoE kernels", matches: isKernelCSV, read: readKernelCSV},
	{name: "a measurement CSV", matches: isMeasurementCSV, read: readMeasurementCSV},
	{name: "an nccl-tests log", takesDefaults: true, matches: isNCCLTestsLog, read: readNCCLTestsLog},
	{name: "an hccl_test log", takesDefaults: true, matches: isHCCLTestLog, read: readHCCLTestLog},
}

// FolderReader adds the measurements of a folder.
type FolderReader func(m *Measurements, dir string) error

// Read reads files, whose formats it tells by their content, and hands folders to readFolder unless that is nil.
// Faults in them are *input.Error. The result may hold failures and no points.
func Read(paths []string, defaults Defaults, readFolder FolderReader) (Measurements, error) {
	var m Measurements
	defaultsTaken := false
	for _, path := range paths {
		taken, err := m.readPath(path, defaults, readFolder)
		if err != nil {
			return Measurements{}, err
		}
		if len(m.Points) > mostPoints {
			return Measurements{}, &input.Error{
				File: path, Problem: fmt.Sprintf("brings the measurements to more than %d", mostPoints), Fix: "give fewer",
			}
		}
		defaultsTaken = defaultsTaken || taken
	}
	if defaults.given() && !defaultsTaken {
		m.Notes = append(m.Notes, "the flags that describe a log are not used: these files describe their own rows")
	}
	return m, nil
}

func (m *Measurements) readPath(path string, defaults Defaults, readFolder FolderReader) (defaultsTaken bool, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() && readFolder != nil {
		return false, readFolder(m, path)
	}
	text, err := input.ReadText(path)
	if err != nil {
		return false, err
	}
	if err := input.CheckLines(path, text, mostLines); err != nil {
		return false, err
	}
	var names []string
	for _, f := range formats {
		if f.matches(text) {
			points, failures := len(m.Points), len(m.Failed)
			if err = f.read(m, path, text, defaults); err == nil && f.takesDefaults {
				m.addHosts(text, points, failures)
			}
			return f.takesDefaults, err
		}
		names = append(names, f.name)
	}
	return false, &input.Error{
		File: path, Problem: "holds no measurements in a known format",
		Fix: fmt.Sprintf("give %s, or a campaign folder. A CSV starts with a header such as %s", strings.Join(names, ", "), shortestHeader),
	}
}
