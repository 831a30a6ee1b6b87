package logs

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/internal/lazyregexp"
	"hcclsim/model"
)

// HCCLLog is the output of one run of hccl_test, or of several in sequence. hccl_test exits with 0 after
// most failures, so a run succeeded only if it has the expected rows and no Failures.
type HCCLLog struct {
	Runs int       // how many began
	Rows []HCCLRow // those that can be trusted
	// The failures are the other rows, and the first line of each kind of failure in a run, by line.
	Problems
}

// HCCLRow is a row of hccl_test. The call may have moved more than its size: see Padding.
type HCCLRow struct {
	Row
	Bandwidth model.Rate // as printed, whether the build's GB is 10^9 or 2^30
	Checked   bool       // the result was verified
	Command   *Command   // what started the run, if the log shows it
}

var (
	banner = lazyregexp.New(`the minbytes is \d+, maxbytes is \d+, iters is (\d+), warmup_iters is (\d+)`)
	header = lazyregexp.New(`data_size\s*\(Bytes\):?\s*\|\s*ave?g_time`)
	// wholeRow and partRow allow any other prefix that ends in a colon or a space, such as a host's name.
	wholeRow = lazyregexp.New(`(?:^|[\s:])(\d+)\s*\|\s*([^\s|]+)\s*\|\s*([^\s|]+)\s*\|\s*(success|failed|NULL)`)
	partRow  = lazyregexp.New(`^(?:\S+:\s*)?\d+\s*\|`)
)

// ParseHCCLTest reads a log of hccl_test. It skips lines that it does not know, so text of another kind gives an empty log.
func ParseHCCLTest(text []byte) HCCLLog {
	var p hcclParser
	for number, line := range lines(text) {
		p.read(number, strings.TrimSpace(line))
	}
	p.endRun()
	slices.SortStableFunc(p.log.Failures, func(a, b Failure) int { return a.Line - b.Line })
	return p.log
}

type hcclParser struct {
	log HCCLLog
	run hcclRun
}

// hcclRun is what is known of the run being read. Its rows are judged at its end, since ranks print in any order.
type hcclRun struct {
	Problems
	began     int // the line of its banner, header or first row
	headed    bool
	untimed   bool
	command   *Command
	rows      []HCCLRow
	meanings  []string               // of the symptoms seen
	fatalLine int                    // of the first fatal symptom
	wrong     map[model.Bytes]string // a rank that got a wrong result, by size
}

func (p *hcclParser) read(number int, line string) {
	if match := rankVerdict.FindStringSubmatch(line); match != nil {
		p.run.addWrongResult(match[1], match[2])
	}
	if s, ok := symptomOf(line); ok {
		p.run.addSymptom(number, line, s)
	} else if match := banner.FindStringSubmatch(line); match != nil {
		p.readBanner(number, match[1], match[2])
	} else if match := wholeRow.FindStringSubmatch(line); match != nil {
		p.begin(number)
		if err := input.CheckUTF8(match[0]); err != nil {
			p.run.fail(number, "the row %v", err)
			return
		}
		p.run.readRow(number, match[1:])
	} else if command, ok := parseCommand(line); ok {
		p.endRun()
		p.run.command = command
	} else {
		p.readOther(number, line)
	}
}

func (p *hcclParser) readOther(number int, line string) {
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
		p.log.warn(excerpt(line))
	}
}

func (p *hcclParser) readBanner(number int, iterations, warmUps string) {
	if p.run.began != 0 || p.run.fatalLine != 0 {
		p.endRun()
	}
	p.begin(number)
	p.run.untimed = iterations == "0"
	if warmUps == "0" {
		p.log.warn("with no warm-up calls, the times include setting up links")
	}
}

func (p *hcclParser) begin(number int) {
	if p.run.began == 0 {
		p.run.began = number
		p.log.Runs++
	}
}

func (p *hcclParser) endRun() {
	r := &p.run
	if r.began != 0 && len(r.rows) == 0 && len(r.Failures) == 0 {
		r.fail(r.began, "the run printed no rows")
	}
	gigabyte := gigabyteOf(r.rows)
	for _, row := range r.rows {
		if reason := r.whyUntrusted(row); reason != "" {
			r.fail(row.Line, "%d bytes: %s", row.Size, reason)
			continue
		}
		row.Bandwidth *= gigabyte
		p.log.Rows = append(p.log.Rows, row)
	}
	p.log.Failures = append(p.log.Failures, r.Failures...)
	p.run = hcclRun{}
}

// addSymptom keeps only the first line of each kind of failure, as every rank may print one.
func (r *hcclRun) addSymptom(number int, line string, s symptom) {
	if s.fatal && r.fatalLine == 0 {
		r.fatalLine = number
	}
	if !slices.Contains(r.meanings, s.meaning) {
		r.meanings = append(r.meanings, s.meaning)
		r.fail(number, "%s: %s", s.meaning, excerpt(line))
	}
}

func (r *hcclRun) addWrongResult(rank, size string) {
	if r.wrong == nil {
		r.wrong = map[model.Bytes]string{}
	}
	if bytes, err := model.ParseBytes(size); err == nil {
		r.wrong[bytes] = rank
	}
}

// readRow leaves the bandwidth in the build's own GB/s, which is known only at the end of the run.
func (r *hcclRun) readRow(number int, cells []string) {
	size, sizeErr := model.ParseBytes(cells[0])
	time, timeErr := strconv.ParseFloat(cells[1], 64)
	bandwidth, bandwidthErr := strconv.ParseFloat(cells[2], 64)
	switch {
	case cells[3] == "failed":
		r.fail(number, "%s bytes: %s", cells[0], wrongResult)
	case sizeErr != nil || timeErr != nil || bandwidthErr != nil || size <= 0 || !(time > 0) || math.IsInf(time, 0):
		r.fail(number, "%s bytes: the row holds no usable size and time", cells[0])
	default:
		r.rows = append(r.rows, HCCLRow{
			Row: Row{Line: number, Size: size, Time: model.Time(time)}, Bandwidth: model.Rate(bandwidth),
			Checked: cells[3] == "success", Command: r.command,
		})
	}
}

// whyUntrusted says why a row that reads well cannot be trusted, if it cannot.
func (r *hcclRun) whyUntrusted(row HCCLRow) string {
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
func gigabyteOf(rows []HCCLRow) model.Rate {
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
