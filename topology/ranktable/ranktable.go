// Package ranktable checks HCCL's rank tables, and derives topologies from them.
package ranktable

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

const (
	unversioned     = ""
	versionServers  = "1.0"
	versionMixed    = "1.1"
	versionSuperpod = "1.2"
	version950      = "2.0"
)

// Options say what the table is for. Some rules depend on them.
type Options struct {
	// Product is model.Generic if it is not known; the rules of single products are then left out.
	Product  model.Product
	Settings env.Settings
}

// Table is a rank table without errors.
type Table struct {
	Version string // empty for the old template
	// Warnings are the findings that do not stop a job.
	Warnings []model.Finding

	file    string
	product model.Product
	servers []*server
}

type server struct {
	entry
	id, superpod string
	devices      []*device
}

type device struct {
	entry
	id, rank int
}

// reader gathers a table and its findings.
type reader struct {
	Options
	rules    productRules
	table    Table
	findings []model.Finding
	counts   map[model.Severity]int // also of the findings that are left out
}

var tableKey = regexp.MustCompile(`"(server_list|rank_list|group_list|super_pod_list|server_count|rank_count|peer_list)"\s*:|"status"\s*:\s*"(completed|initializing)"`)

// IsRankTable says whether the text is meant as a rank table, even a broken one.
func IsRankTable(data []byte) bool {
	start := bytes.TrimSpace(data)
	for bytes.HasPrefix(start, []byte("//")) {
		_, start, _ = bytes.Cut(start, []byte("\n"))
		start = bytes.TrimSpace(start)
	}
	if !bytes.HasPrefix(start, []byte("{")) || !tableKey.Match(start) {
		return false
	}
	return !bytes.Contains(start, []byte(`"apiVersion"`)) // a Kubernetes manifest in JSON
}

// Check gives every finding, in the order of the lines. The file's name may be empty.
// A finding that many servers or devices share is given once, at the first of them.
func Check(file string, data []byte, options Options) []model.Finding {
	return folded(read(file, data, options).findings)
}

func folded(findings []model.Finding) []model.Finding {
	const fewest = 3 // two are as short to list as to count
	withoutPlace := func(f model.Finding) model.Finding {
		f.Line, f.Server, f.Device = 0, "", ""
		return f
	}
	equals := map[model.Finding][]model.Finding{}
	for _, f := range findings {
		equals[withoutPlace(f)] = append(equals[withoutPlace(f)], f)
	}
	var kept []model.Finding
	for _, f := range findings {
		switch same := equals[withoutPlace(f)]; {
		case len(same) == 0: // already counted
		case len(same) < fewest:
			kept = append(kept, f)
		default:
			delete(equals, withoutPlace(f))
			f.Message += fmt.Sprintf(" (and the same in %d more entries, up to line %d)", len(same)-1, same[len(same)-1].Line)
			kept = append(kept, f)
		}
	}
	return kept
}

// Read gives the table, or its first error as an *input.Error.
func Read(file string, data []byte, options Options) (*Table, error) {
	r := read(file, data, options)
	var faults []model.Finding
	for _, f := range r.findings {
		switch f.Severity {
		case model.Error:
			faults = append(faults, f)
		case model.Warning:
			r.table.Warnings = append(r.table.Warnings, f)
		}
	}
	switch {
	case len(faults) > 0:
		first := faults[0]
		if len(faults) > 1 {
			first.Fix += fmt.Sprintf(" (`hcclsim check` lists %s)", errorsListed(len(faults)))
		}
		return nil, &input.Error{File: file, Line: first.Line, Field: first.Where(), Problem: first.Message, Fix: first.Fix}
	case r.table.Version == versionMixed:
		return nil, &input.Error{File: file, Field: "version", Problem: mixedProblem, Fix: "write a topology with `hcclsim topo init`"}
	}
	return &r.table, nil
}

func errorsListed(count int) string {
	if count > mostFindings {
		return "more errors"
	}
	return fmt.Sprintf("all %d errors", count)
}

const mixedProblem = "1.1 mixes CPUs and NPUs, and hcclsim does not read it"

func read(file string, data []byte, options Options) *reader {
	r := &reader{Options: options, counts: map[model.Severity]int{}, rules: rulesOf(options.Product), table: Table{file: file, product: options.Product}}
	root, line, err := decode(data)
	top := entry{value: root, reader: r}
	switch fault, worded := errors.AsType[*input.Error](err); {
	case worded:
		top.value = &value{line: line}
		top.report(model.Error, fault.Field, fault.Fix, "%s", fault.Problem)
	case err != nil:
		top.value = &value{line: line}
		top.report(model.Error, "", "write plain JSON, without comments or trailing commas", "is not JSON: %v", err)
	case root.kind != object:
		top.report(model.Error, "", "start the file with {", "is %s, but a rank table is an object", root.kind)
	case top.has("peer_list") && !top.has("rank_list"):
		top.report(model.Error, "peer_list", "give the file that has a rank_list", "belongs to the driver's topology file, which is not a rank table")
	default:
		r.readVersion(top)
		if at := strings.Index(file, ".json"); file != "" && (at < 0 || at != len(file)-len(".json")) {
			top.report(model.Warning, "", "rename it before a job uses it", "HCCL loads a table only if the first .json in its path is the ending")
		}
	}
	slices.SortStableFunc(r.findings, func(a, b model.Finding) int { return cmp.Compare(a.Line, b.Line) })
	return r
}

func (r *reader) readVersion(top entry) {
	if top.has("version") {
		version := top.field("version", text, required)
		if version == nil {
			return
		}
		if r.table.Version = version.text; !slices.Contains([]string{versionServers, versionMixed, versionSuperpod, version950}, version.text) {
			top.report(model.Error, "version", r.rules.versionFix(), "%q is no version of a rank table", version.text)
			return
		}
	} else if !top.has("group_list") && (top.has("server_list") || top.has("rank_list")) {
		top.report(model.Error, "version", r.rules.versionFix(), "is missing, so HCCL expects the old template's group_list")
		return
	}
	r.checkVersionFits(top)
	switch r.table.Version {
	case versionMixed:
		top.report(model.Warning, "version", "", "%s: nothing was checked", mixedProblem)
		return
	case version950:
		r.readRanks(top)
	default:
		if !r.readStatus(top) {
			return
		}
		if r.table.Version == unversioned {
			r.readGroups(top)
		} else {
			r.readServers(top)
		}
		r.checkAddresses(top)
		r.checkEvenServers()
	}
	r.checkRanks()
}

// readStatus says whether there is more to read: a table that is still being written has no lists.
func (r *reader) readStatus(top entry) bool {
	status := top.field("status", text, required)
	if status == nil || status.text == "completed" {
		return true
	}
	top.report(model.Error, "status", `wait for the table to be filled in, or write "status": "completed"`,
		"is %q, so HCCL rereads the file for 30 minutes and then fails", status.text)
	return top.has("server_list") || top.has("group_list")
}

// WithoutHostIP lists the servers that lack the host_ip which operator retry needs.
func (t *Table) WithoutHostIP() []string {
	var names []string
	for _, s := range t.servers {
		if !s.filled("host_ip") {
			names = append(names, s.server)
		}
	}
	return names
}

// WithoutBackup counts the devices that lack the backup_device_ip which a move to the other die's NIC needs.
func (t *Table) WithoutBackup() int {
	count := 0
	for _, d := range t.devices() {
		if !d.filled("backup_device_ip") {
			count++
		}
	}
	return count
}

func (t *Table) devices() []*device {
	var all []*device
	for _, s := range t.servers {
		all = append(all, s.devices...)
	}
	return all
}
