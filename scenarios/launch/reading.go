package launch

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/scenarios/script"
	"hcclsim/scenarios/workload"
)

const (
	supplyValue = "give the script's arguments with --arg, or write the value in the script"
	// largestCount keeps the product of two counts within 64 bits, and is far above any real one.
	largestCount = 1 << 24
	mostRanks    = 1 << 17
)

// reading turns a line into a job. It keeps the first fault that it meets.
type reading struct {
	*Line
	Options
	result Job
	err    error
}

func (r *reading) fail(f flag, problem, fix string) { r.err = cmp.Or(r.err, r.fault(f, problem, fix)) }

func (r *reading) notef(format string, args ...any) {
	r.result.Notes = append(r.result.Notes, fmt.Sprintf(format, args...))
}

func (r *reading) assume(format string, args ...any) {
	r.result.Assumed = append(r.result.Assumed, fmt.Sprintf(format, args...))
}

// setting gives the first of the names that is set: a flag, or a variable in the form of one. Its values are all known.
func (r *reading) setting(names ...string) (flag, bool) {
	for _, name := range names {
		f, found := r.find(name)
		if v, set := r.job.Lookup(name); set && (v.Value != "" || !v.Known) {
			f, found = flag{name, []script.Word{{Text: v.Value, Line: v.Line, Known: v.Known}}, v.Line}, true
			if v.Conditional {
				r.assume("%s=%s, which depends on a branch", name, v.Value)
			}
		}
		if found && slices.ContainsFunc(f.values, func(w script.Word) bool { return !w.Known }) {
			r.fail(f, "is not known without running the script", supplyValue)
			return flag{}, false
		}
		if found {
			return f, true
		}
	}
	return flag{}, false
}

// on reads a switch, which --no-NAME turns off again.
func (r *reading) on(names ...string) bool {
	negated := "--no-" + strings.TrimPrefix(names[0], "--")
	if last, _ := r.find(names[0], negated); last.name == negated {
		return false
	}
	f, found := r.setting(names...)
	return found && f.isOn()
}

func (r *reading) text(names ...string) string {
	if f, found := r.setting(names...); found && len(f.values) > 0 {
		return f.values[0].Text
	}
	return ""
}

// choice reads a word, which must be one of the choices if it is there.
func (r *reading) choice(name string, choices ...string) string {
	word := r.text(name)
	if f, _ := r.find(name); word != "" && !slices.Contains(choices, word) {
		r.fail(f, fmt.Sprintf("%q is not a value that hcclsim knows", word), "use one of "+strings.Join(choices, ", "))
	}
	return word
}

// count reads a number of at least 1, and gives 0 if none of the names is set.
func (r *reading) count(names ...string) int { return append(r.counts(1, names...), 0)[0] }

// number is count for a setting that may be 0.
func (r *reading) number(names ...string) int { return append(r.counts(0, names...), 0)[0] }

// counts reads numbers that are words of their own, or have commas between them.
func (r *reading) counts(least int, names ...string) (numbers []int) {
	f, found := r.setting(names...)
	if found && len(f.values) == 0 {
		r.fail(f, "has no value", "give a number, or set the variable that should hold it")
	}
	for i, word := range f.values {
		for _, part := range splitAtCommas(word) {
			n, ok := parseCount(strings.Trim(part.Text, "[] "))
			if !ok && i > 0 { // the launcher's last flag is followed by the program
				return numbers
			}
			if !ok || n < least {
				r.fail(f, fmt.Sprintf("%q is no number from %d to %d", word.Text, least, largestCount), "correct it")
				return nil
			}
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// parseCount also takes vLLM's 16k, which is 16000, and 16K, which is 16384.
func parseCount(text string) (int, bool) {
	unit := 1.0
	for suffix, factor := range map[string]float64{"k": 1000, "K": 1024} {
		if strings.HasSuffix(text, suffix) {
			unit = factor
		}
	}
	if unit > 1 {
		text = text[:len(text)-1]
	}
	n, ok := input.Float(text)
	n *= unit
	return int(n), ok && n >= 0 && n <= largestCount && n == math.Trunc(n)
}

// optionalCount is count for a setting that the job can do without: it gives 0 for a value that is not a known number.
func (r *reading) optionalCount(names ...string) int {
	trial := reading{Line: r.Line}
	if n := trial.count(names...); trial.err == nil {
		return n
	}
	return 0
}

// aboveOne leaves a degree of 1 out of the file.
func aboveOne(n int) int {
	if n > 1 {
		return n
	}
	return 0
}

// product multiplies degrees, of which 0 means 1. It stops growing once it is too large for a job.
func product(degrees ...int) int {
	n := 1
	for _, degree := range degrees {
		n = min(n*max(degree, 1), mostRanks+1)
	}
	return n
}

func ranksOf(p workload.ParallelSpec) int { return product(p.TP, p.CP, p.PP, p.DP) }

func (r *reading) factor(name string) float64 {
	value, _ := strconv.ParseFloat(r.text(name), 64)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return max(value, 0)
}
