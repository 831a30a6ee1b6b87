// Package hccltest reads the output of hccl_test, CANN's benchmark of collectives, in every known generation.
package hccltest

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
)

// Log is the output of one run, or of several in sequence. hccl_test exits with 0 after most failures,
// so a run succeeded only if it has the expected rows and no Failures.
type Log struct {
	Name     string
	Runs     int       // how many began
	Rows     []Row     // those that can be trusted
	Failures []Failure // the other rows, and the first line of each kind of failure in a run, by line
	Warnings []string  // harmless, and each given once
}

// Row is the measurement of one size.
type Row struct {
	Line      int
	Size      model.Bytes // one rank's largest buffer, as requested; see Padding
	Time      model.Time
	Bandwidth model.Rate // as printed, whether the build's GB is 10^9 or 2^30
	Checked   bool       // the result was verified
	Command   *Command   // what started the run, if the log shows it
}

// Failure is a line that tells of a failure, or a row that cannot be trusted.
type Failure struct {
	Line   int
	Reason string
}

var (
	banner = regexp.MustCompile(`the minbytes is \d+, maxbytes is \d+, iters is (\d+), warmup_iters is (\d+)`)
	header = regexp.MustCompile(`data_size\s*\(Bytes\):?\s*\|\s*ave?g_time`)
	// wholeRow and partRow allow any other prefix that ends in a colon or a space, such as a host's name.
	wholeRow = regexp.MustCompile(`(?:^|[\s:])(\d+)\s*\|\s*([^\s|]+)\s*\|\s*([^\s|]+)\s*\|\s*(success|failed|NULL)`)
	partRow  = regexp.MustCompile(`^(?:\S+:\s*)?\d+\s*\|`)
)

// Parse reads a log. It skips lines that it does not know, so text of another kind gives an empty Log.
func Parse(name string, text []byte) Log {
	p := parser{log: Log{Name: name}}
	for i, line := range strings.Split(string(text), "\n") {
		p.read(i+1, strings.TrimSpace(input.LogLine(line)))
	}
	p.endRun()
	slices.SortStableFunc(p.log.Failures, func(a, b Failure) int { return a.Line - b.Line })
	return p.log
}

type parser struct {
	log Log
	run run
}

// run is what is known of the run being read. Its rows are judged at its end, since ranks print in any order.
type run struct {
	began     int // the line of its banner, header or first row
	headed    bool
	untimed   bool
	command   *Command
	rows      []Row
	failures  []Failure
	meanings  []string               // of the symptoms seen
	fatalLine int                    // of the first fatal symptom
	wrong     map[model.Bytes]string // a rank that got a wrong result, by size
}

func (p *parser) read(number int, line string) {
	if match := rankVerdict.FindStringSubmatch(line); match != nil {
		p.run.blame(match[1], match[2])
	}
	if s, ok := symptomOf(line); ok {
		p.run.suffer(number, line, s)
	} else if match := banner.FindStringSubmatch(line); match != nil {
		p.readBanner(number, match[1], match[2])
	} else if match := wholeRow.FindStringSubmatch(line); match != nil {
		p.begin(number)
		p.run.readRow(number, match[1:])
	} else if command, ok := parseCommand(line); ok {
		p.endRun()
		p.run.command = command
	} else {
		p.readOther(number, line)
	}
}

func (p *parser) readOther(number int, line string) {
	switch {
	case header.MatchString(line):
		if p.run.headed {
			p.endRun()
		}
		p.begin(number)
		p.run.headed = true
	case p.run.headed && partRow.MatchString(line):
		p.run.fail(number, "the row is cut short or mixed with other output")
	case strings.HasPrefix(line, "Warning"):
		p.warn(excerpt(line))
	}
}

func (p *parser) readBanner(number int, iterations, warmUps string) {
	if p.run.began != 0 || p.run.fatalLine != 0 {
		p.endRun()
	}
	p.begin(number)
	p.run.untimed = iterations == "0"
	if warmUps == "0" {
		p.warn("with no warm-up calls, the times include setting up links")
	}
}

func (p *parser) begin(number int) {
	if p.run.began == 0 {
		p.run.began = number
		p.log.Runs++
	}
}

func (p *parser) warn(text string) {
	p.log.Warnings = lists.AppendNew(p.log.Warnings, text)
}

func (p *parser) endRun() {
	r := &p.run
	if r.began != 0 && len(r.rows) == 0 && len(r.failures) == 0 {
		r.fail(r.began, "the run printed no rows")
	}
	gigabyte := gigabyteOf(r.rows)
	for _, row := range r.rows {
		if doubt := r.doubt(row); doubt != "" {
			r.fail(row.Line, "%d bytes: %s", row.Size, doubt)
			continue
		}
		row.Bandwidth *= gigabyte
		p.log.Rows = append(p.log.Rows, row)
	}
	p.log.Failures = append(p.log.Failures, r.failures...)
	p.run = run{}
}

func (r *run) fail(line int, format string, args ...any) {
	r.failures = append(r.failures, Failure{Line: line, Reason: fmt.Sprintf(format, args...)})
}

// suffer keeps only the first line of a kind, as every rank may print one.
func (r *run) suffer(number int, line string, s symptom) {
	if s.fatal && r.fatalLine == 0 {
		r.fatalLine = number
	}
	if !slices.Contains(r.meanings, s.meaning) {
		r.meanings = append(r.meanings, s.meaning)
		r.fail(number, "%s: %s", s.meaning, excerpt(line))
	}
}

func (r *run) blame(rank, size string) {
	if r.wrong == nil {
		r.wrong = map[model.Bytes]string{}
	}
	if bytes, err := model.ParseBytes(size); err == nil {
		r.wrong[bytes] = rank
	}
}

// readRow leaves the bandwidth in the build's own GB/s, which is known only at the end of the run.
func (r *run) readRow(number int, cells []string) {
	size, sizeErr := model.ParseBytes(cells[0])
	time, timeErr := strconv.ParseFloat(cells[1], 64)
	bandwidth, bandwidthErr := strconv.ParseFloat(cells[2], 64)
	switch {
	case cells[3] == "failed":
		r.fail(number, "%s bytes: %s", cells[0], wrongResult)
	case sizeErr != nil || timeErr != nil || bandwidthErr != nil || size <= 0 || !(time > 0) || math.IsInf(time, 0):
		r.fail(number, "%s bytes: the row holds no usable size and time", cells[0])
	default:
		r.rows = append(r.rows, Row{
			Line: number, Size: size, Time: model.Time(time), Bandwidth: model.Rate(bandwidth),
			Checked: cells[3] == "success", Command: r.command,
		})
	}
}

// doubt says why a row that reads well cannot be trusted, if it cannot.
func (r *run) doubt(row Row) string {
	rank, wrong := r.wrong[row.Size]
	switch {
	case wrong:
		return wrongResult + " on rank " + rank
	case r.untimed:
		return "no call was timed (-n 0)"
	case r.fatalLine != 0 && row.Line > r.fatalLine:
		return fmt.Sprintf("measured after the failure on line %d", r.fatalLine)
	default:
		return ""
	}
}

// gigabyteOf tells the unit of a run's bandwidths from the one with the most digits. The oldest builds
// divide by 2^30, which makes it 7% lower than size over time; padding can only make it higher.
func gigabyteOf(rows []Row) model.Rate {
	if len(rows) == 0 {
		return model.GBps
	}
	fastest := rows[0]
	for _, row := range rows {
		if row.Bandwidth > fastest.Bandwidth {
			fastest = row
		}
	}
	const gibibyte = model.Rate(model.GiB)
	if model.RateOf(fastest.Size, fastest.Time) > fastest.Bandwidth*(model.GBps+gibibyte)/2 {
		return gibibyte
	}
	return model.GBps
}

// excerpt makes a line of a log fit to be quoted in a message.
func excerpt(line string) string {
	const longest = 160
	runes := []rune(input.Printable(strings.Join(strings.Fields(line), " ")))
	if len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return string(runes)
}
