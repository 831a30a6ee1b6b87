package ranktable

import (
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// entry is an object of the table, with the server and the device that it describes. Its methods read
// fields, and record what is wrong with them.
type entry struct {
	*value
	reader         *reader
	server, device string
}

// presence says whether a field may be left out.
type presence bool

const (
	required presence = true
	optional presence = false
)

// unknown stands for a number that is absent or faulty.
const unknown = -1

const (
	anyCount    = math.MaxInt32
	largestPort = 65535
)

func (e entry) report(severity model.Severity, key, fix, format string, args ...any) {
	line := e.line
	if field := e.fields[key]; field != nil {
		line = field.line
	}
	if !e.reader.hasRoom(severity) {
		return
	}
	e.reader.findings = append(e.reader.findings, model.Finding{
		Severity: severity, Line: line, Server: e.server, Device: e.device, Variable: key, Message: fmt.Sprintf(format, args...), Fix: fix,
	})
}

// mostFindings is how many findings of one severity are kept. One mistake in a generator gives one for every rank.
const mostFindings = 1000

// hasRoom counts a finding, and says once that the rest are left out.
func (r *reader) hasRoom(severity model.Severity) bool {
	if r.counts[severity]++; r.counts[severity] == mostFindings+1 {
		r.findings = append(r.findings, model.Finding{
			Severity: severity, Line: r.findings[len(r.findings)-1].Line,
			Message: fmt.Sprintf("only the first %d %ss are listed", mostFindings, severity), Fix: "mend these, and check again",
		})
	}
	return r.counts[severity] <= mostFindings
}

func (e entry) has(key string) bool { return e.fields[key] != nil }

// filled says that the field is there, and is not the empty string.
func (e entry) filled(key string) bool {
	return e.has(key) && (e.fields[key].kind != text || e.fields[key].text != "")
}

// field is nil if the field is absent or of another kind.
func (e entry) field(key string, want kind, need presence) *value {
	v := e.fields[key]
	switch {
	case v == nil && need == required:
		e.report(model.Error, key, fmt.Sprintf("add %q as %s", key, want), "is missing")
	case v == nil || v.kind == want:
		return v
	case want == text && v.kind == number:
		e.report(model.Error, key, fmt.Sprintf("write %q: %q", key, v.text), "is a number, but must be a string")
	case want == number && digits.MatchString(v.text):
		e.report(model.Error, key, fmt.Sprintf("write %q: %s", key, digits.FindString(v.text)), "is a string, but must be a number in version 2.0")
	default:
		e.report(model.Error, key, "write it as "+string(want), "is %s, but must be %s", v.kind, want)
	}
	return nil
}

// name reads a required string of 1 to longest bytes.
func (e entry) name(key string, longest int) string {
	v := e.field(key, text, required)
	if v == nil {
		return ""
	}
	if v.text == "" || len(v.text) > longest {
		e.report(model.Error, key, fmt.Sprintf("use 1 to %d bytes", longest), "is %d bytes long", len(v.text))
	}
	return v.text
}

var digits = regexp.MustCompile(`^\s*[+-]?\d+`)

// integer reads a number as the table's version writes them.
func (e entry) integer(key string, low, high int, need presence) int {
	want := text
	if e.reader.table.Version == version950 {
		want = number
	}
	v := e.field(key, want, need)
	if v == nil {
		return unknown
	}
	var n int
	if _, err := fmt.Sscanf(v.text, "%d", &n); err != nil || n < low || n > high || want == number && v.text != strconv.Itoa(n) {
		e.report(model.Error, key, fmt.Sprintf("use a whole number from %d to %d", low, high), "%q is not allowed", v.text)
		return unknown
	}
	if digits.FindString(v.text) != v.text {
		e.report(model.Warning, key, fmt.Sprintf(`write %q: "%d"`, key, n), "%q is read as %d", v.text, n)
	}
	return n
}

// count checks a field that restates how many things there are.
func (e entry) count(key string, actual int, things string, need presence) {
	if n := e.integer(key, 0, anyCount, need); n != unknown && n != actual {
		e.report(model.Error, key, fmt.Sprintf("set it to %d, or correct the list", actual), "is %d, but the number of %s is %d", n, things, actual)
	}
}

// entries reads a required list of fewest to most objects.
func (e entry) entries(key string, fewest, most int) []entry {
	v := e.field(key, list, required)
	switch {
	case v == nil:
		return nil
	case len(v.items) < fewest:
		e.report(model.Error, key, "list at least one entry", "is empty")
	case len(v.items) > most:
		e.report(model.Error, key, fmt.Sprintf("list at most %d", most), "has %d entries", len(v.items))
	}
	var entries []entry
	for _, item := range v.items {
		child := e
		if child.value = item; item.kind == object {
			entries = append(entries, child)
		} else {
			child.report(model.Error, key, "write each entry as an object", "holds %s", item.kind)
		}
	}
	return entries
}

// address parses an address that the field holds.
func (e entry) address(key, written string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(written)
	if err != nil {
		fix := "write the host's IPv4 or IPv6 address"
		if e.device != "" {
			fix = "write the address that `hccn_tool -i DEVICE -ip -g` shows"
		}
		e.report(model.Error, key, fix, "%q is not an IP address", written)
	}
	return address, err == nil
}

// owner names the entry in a message about another one.
func (e entry) owner() string { return model.Finding{Server: e.server, Device: e.device}.Where() }

// claim reports a value that an earlier entry already has.
func claim[T comparable](seen map[T]entry, v T, e entry, severity model.Severity, key string) {
	if first, taken := seen[v]; taken {
		other := strings.TrimSuffix(fmt.Sprintf("line %d, %s", first.line, first.owner()), ", ")
		e.report(severity, key, "give each its own", "%s is already used (%s)", input.Printable(fmt.Sprint(v)), other)
		return
	}
	seen[v] = e
}
