package logs

import (
	"errors"
	"slices"
	"strings"

	"hcclsim/internal/lazyregexp"
	"hcclsim/internal/lists"
	"hcclsim/model/env"
)

// NCCLLog is the output of one run of nccl-tests, or of several in sequence.
type NCCLLog struct {
	Runs []NCCLRun
	Problems
}

// NCCLRun is one table, with what the lines above it say.
type NCCLRun struct {
	Ranks, Servers int       // 0 if the devices are not listed
	Blocking       bool      // the host waited after each call
	Vars           []env.Var // those that NCCL logged as set
	Rows           []NCCLRow // none of which failed or is of size 0
	program        string
}

var (
	programLine = lazyregexp.New(`Collective test starting: (?:\S*/)?(\w+_perf)`)
	rankLine    = lazyregexp.New(`# +Rank +(\d+)(?: +Group +(\d+))? +Pid +\d+ +on +(\S+) +device`)
	setLine     = lazyregexp.New(`(NCCL_(?:ALGO|PROTO|BUFFSIZE)) set by environment to (\S*[^\s.])`)
	failureLine = lazyregexp.New(`Test (?:NCCL|CUDA) failure.*|Test timeout.*`)
	verdictLine = lazyregexp.New(`Out of bounds values *: *\d+ +FAILED`)
	// warnings are the signs that a time is not of the plain call that is predicted.
	warnings = []struct {
		sign *lazyregexp.Regexp
		text string
	}{
		{lazyregexp.New(`agg iters: (?:[2-9]|\d\d)`), "calls were grouped (-m), which is not modelled"},
		{lazyregexp.New(` graph: [1-9]`), "calls were replayed from a CUDA graph (-G), which hides their launch"},
		{lazyregexp.New(`(?i)-> Algo (?:NVLS|COLLNET|PAT)`), "NCCL ran NVLS, CollNet or PAT, which are not modelled"},
	}
)

// ParseNCCLTests reads a log of nccl-tests. Text that holds no table and no failure gives an empty log.
func ParseNCCLTests(text []byte) NCCLLog {
	p := ncclParser{table: newTable()}
	for number, line := range lines(text) {
		p.line = number
		p.read(line)
	}
	p.endRun()
	return p.log
}

type ncclParser struct {
	log  NCCLLog
	line int
	table
}

// table is the run that is being read.
type table struct {
	run          NCCLRun
	ranks, hosts map[string]bool
	layout       *layout  // nil above the heading
	cells        []string // of a row that other output has cut
	rowLine      int
	unusable     string // why no row of the run can be used
	wrongRows    bool
}

func newTable() table { return table{ranks: map[string]bool{}, hosts: map[string]bool{}} }

func (p *ncclParser) read(line string) {
	text := ownText(line, p.hosts)
	cells := strings.Fields(text)
	switch {
	case len(cells) == 0:
	case cells[0][0] == '#':
		p.readComment(text)
	case p.layout == nil:
	case startsRow(cells):
		p.dropCutRow()
		p.rowLine = p.line
		p.extendRow(cells)
	case p.cells != nil && !slices.ContainsFunc(cells[:min(len(cells), p.layout.half)], func(cell string) bool { return !isNumber(cell) }):
		p.extendRow(cells)
	}
	p.readAnywhere(line)
}

func (p *ncclParser) readComment(text string) {
	program, rank := programLine.FindStringSubmatch(text), rankLine.FindStringSubmatch(text)
	heading, isHeading := parseHeading(strings.Fields(strings.TrimLeft(text, "# \t")))
	if p.layout != nil && (program != nil || rank != nil || isHeading || strings.Contains(text, "nThread")) {
		p.endRun()
	}
	switch {
	case program != nil:
		p.run.program = program[1]
	case rank != nil:
		p.ranks[rank[1]], p.hosts[rank[3]] = true, true
		if rank[2] != "" && rank[2] != "0" {
			p.unusable = "several groups ran at once (NCCL_TESTS_SPLIT); measure one alone"
		}
	case isHeading:
		if p.layout = &heading; heading.cpuTime {
			p.unusable = "the times are the CPU's (-C 1); measure without that"
		}
	case strings.Contains(text, "Blocking Enabled"):
		p.run.Blocking = true
	case verdictLine.MatchString(text) && !p.wrongRows:
		p.unusable = "the run had wrong values, and no row says where"
	}
}

// readAnywhere looks for what may stand anywhere, even in NCCL's own logging.
func (p *ncclParser) readAnywhere(line string) {
	if match := setLine.FindStringSubmatch(line); match != nil {
		p.run.Vars = lists.AppendNew(p.run.Vars, env.Var{Name: match[1], Value: match[2]})
	}
	if reason := failureLine.FindString(line); reason != "" &&
		!slices.ContainsFunc(p.log.Failures, func(f Failure) bool { return f.Reason == reason }) {
		p.log.fail(p.line, "%s", reason)
	}
	for _, warning := range warnings {
		if warning.sign.MatchString(line) {
			p.log.warn(warning.text)
		}
	}
}

func (p *ncclParser) extendRow(cells []string) {
	if p.cells = append(p.cells, cells...); !p.layout.complete(p.cells) {
		return
	}
	row, err := p.layout.parseRow(p.cells, len(p.ranks))
	row.Line, p.cells = p.rowLine, nil
	switch {
	case err != nil:
		p.wrongRows = p.wrongRows || errors.Is(err, errWrongValues)
		p.log.fail(row.Line, "%v", err)
	case row.Size == 0:
		p.log.warn("rows of size 0 are left out")
	default:
		p.run.Rows = append(p.run.Rows, row)
	}
}

func (p *ncclParser) dropCutRow() {
	if p.cells != nil {
		p.log.fail(p.rowLine, "the row is cut short")
	}
	p.cells = nil
}

func (p *ncclParser) endRun() {
	p.dropCutRow()
	if p.run.program != "" && !slices.Contains(ncclPrograms[:], p.run.program) {
		p.unusable = p.run.program + " is not modelled"
	}
	if p.unusable != "" && len(p.run.Rows) > 0 {
		p.log.fail(p.run.Rows[0].Line, "this table is left out: %s", p.unusable)
		p.run.Rows = nil
	}
	if p.layout != nil {
		p.run.Ranks, p.run.Servers = len(p.ranks), len(p.hosts)
		p.log.Runs = append(p.log.Runs, p.run)
	}
	p.table = newTable()
}
