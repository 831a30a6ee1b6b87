package calibrate

import (
	"fmt"

	"hcclsim/calibrate/logs"
	"hcclsim/internal/input"
)

func (m *Measurements) addProblems(file string, problems logs.Problems) {
	for _, warning := range problems.Warnings {
		m.Note(file, "%s", warning)
	}
	for _, failure := range problems.Failures {
		m.Failed = append(m.Failed, Failure{File: file, Line: failure.Line, Reason: failure.Reason})
	}
}

// addRow adds a row of a log, as a measurement of the call that point describes.
func (m *Measurements) addRow(file string, row logs.Row, point Point) {
	if !plausible(row.Time) {
		m.Failed = append(m.Failed, Failure{File: file, Line: row.Line, Reason: fmt.Sprintf("%g us is no measured time", row.Time)})
		return
	}
	point.File, point.Line, point.Bytes, point.Time = file, row.Line, row.Size, row.Time
	m.Points = append(m.Points, point)
}

// unnamed asks for the flag that says what a log does not.
func unnamed(file, flag, what, example string) error {
	return &input.Error{
		File: file, Field: flag, Problem: "is required, as this log does not name its " + what, Fix: "give it, as in " + example,
	}
}

// AddRows adds a library's times of the call that measured describes.
func (m *Measurements) AddRows(file, library string, rows []logs.Row, measured Point) {
	measured.library = library
	for _, row := range rows {
		m.addRow(file, row, measured)
	}
}
