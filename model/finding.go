package model

import "strings"

// Severity is how much a finding matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // the job fails, or a line does not do what it plainly means
	Warning Severity = "warning" // the job starts, but a setting is lost or harmful
	Note    Severity = "note"
)

// Finding is one fault in a job's settings, script or rank table, or one remark on them.
// Each reader fills in as much of the place as it knows.
type Finding struct {
	Severity Severity `json:"severity"`
	Variable string   `json:"variable"` // or a command's flag, or a rank table's field; may be empty
	File     string   `json:"file"`
	Line     int      `json:"line"` // 0 for what no line of a file sets
	// Server and Device are ids from a rank table, or positions such as "#2" where it has none.
	Server  string `json:"server,omitempty"`
	Device  string `json:"device,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// FixIsLine tells a corrected line from advice in words.
	FixIsLine bool `json:"fix_is_line"`
	// NotChecked says that the finding is about something that could not be followed, and may hide a fault.
	NotChecked bool `json:"not_checked,omitempty"`

	// Corrected is what to set in the variable's place, if that is evident. Whoever knows the file's notation
	// turns it into a corrected line.
	Corrected struct{ Name, Value string } `json:"-"`
	// Ignored says that the variable changes nothing.
	Ignored bool `json:"-"`
}

// Where names the server, the device and the variable, as in "server host-a, device 3, rank_id".
func (f Finding) Where() string {
	var parts []string
	for _, part := range [][2]string{{"server ", f.Server}, {"device ", f.Device}, {"", f.Variable}} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, ", ")
}

// String is Where and the message, without the fix.
func (f Finding) String() string {
	if where := f.Where(); where != "" {
		return where + ": " + f.Message
	}
	return f.Message
}
