package ranktable

import "strings"

// Severity says how much a finding matters.
type Severity string

// The severities. A table with an Error cannot start a job.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Finding is one fault of a table, or one remark on it.
type Finding struct {
	Severity Severity `json:"severity"`
	Line     int      `json:"line"`
	// Server and Device are ids from the table, or positions such as "#2" where there is none. Either may be empty.
	Server  string `json:"server,omitempty"`
	Device  string `json:"device,omitempty"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Where names the server, the device and the field, as in "server host-a, device 3, rank_id".
func (f Finding) Where() string {
	var parts []string
	for _, part := range [][2]string{{"server ", f.Server}, {"device ", f.Device}, {"", f.Field}} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, ", ")
}

// String is the place and the message, without the fix.
func (f Finding) String() string {
	if where := f.Where(); where != "" {
		return where + ": " + f.Message
	}
	return f.Message
}
