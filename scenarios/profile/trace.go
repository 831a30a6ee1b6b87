package profile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// mostKinds bounds the memory that a trace can take. A job has a few hundred kinds of call.
const mostKinds = 100_000

// callName matches hcom_<op>__<group digits>_<sequence>, which newer traces follow with _<iteration>.
var callName = regexp.MustCompile(`^hcom_([A-Za-z]+)__(\d{1,3})_\d+(?:_\d+)?$`)

// thread is a row of the trace. The ids are numbers or strings, and are kept as written.
type thread struct{ process, id string }

// trace is what is kept of a trace's events. Names may follow the events that they name, so nothing is
// resolved until the end.
type trace struct {
	communication map[string]bool // the processes that hold HCCL's calls
	threads       map[thread]string
	steps         map[string]bool
	series        map[kind]*series
	random        *rand.Rand // with a fixed seed, so that a trace always reads alike
}

// event is a Chrome trace event. Most are of no interest, so their fields are parsed only on demand.
type event struct {
	Name     json.RawMessage `json:"name"`
	Phase    json.RawMessage `json:"ph"`
	Process  json.RawMessage `json:"pid"`
	Thread   json.RawMessage `json:"tid"`
	Duration json.RawMessage `json:"dur"`
	Args     json.RawMessage `json:"args"`
}

// reset empties the event and keeps its buffers.
func (e *event) reset() {
	*e = event{e.Name[:0], e.Phase[:0], e.Process[:0], e.Thread[:0], e.Duration[:0], e.Args[:0]}
}

func (e *event) thread() thread { return thread{string(bare(e.Process)), string(bare(e.Thread))} }

// bare strips a value's quotes: the profiler writes some numbers as strings.
func bare(value json.RawMessage) []byte { return bytes.Trim(value, `"`) }

func readTrace(path string) (*trace, error) {
	t := &trace{
		communication: map[string]bool{}, threads: map[thread]string{}, steps: map[string]bool{}, series: map[kind]*series{},
		random: rand.New(rand.NewPCG(1, 1)),
	}
	return t, readEvents(path, t.add)
}

func (t *trace) add(e *event) error {
	name := bare(e.Name)
	switch phase := string(bare(e.Phase)); {
	case phase == "M":
		t.addName(string(name), e)
	case phase != "X":
	case bytes.HasPrefix(name, []byte("ProfilerStep#")):
		t.steps[string(name)] = true
	case bytes.HasPrefix(name, []byte("hcom_")):
		if parts := callName.FindSubmatch(name); parts != nil {
			return t.addCall(strings.ToLower(string(parts[1])), string(parts[2]), e)
		}
	}
	return nil
}

func (t *trace) addName(what string, e *event) {
	var args struct {
		Name string `json:"name"`
	}
	if json.Unmarshal(e.Args, &args) != nil {
		return
	}
	switch {
	case what == "process_name" && (args.Name == "HCCL" || args.Name == "Communication"):
		t.communication[e.thread().process] = true
	case what == "thread_name" && strings.HasPrefix(args.Name, "Group "):
		t.threads[e.thread()] = args.Name
	}
}

func (t *trace) addCall(word, digits string, e *event) error {
	duration, err := strconv.ParseFloat(string(bare(e.Duration)), 64)
	if valid := err == nil && duration >= 0 && duration < 1e15; !valid {
		return &input.Error{Field: "dur", Problem: fmt.Sprintf("%s has no valid duration", bare(e.Name)), Fix: exportAgain}
	}
	var args struct {
		Count     json.RawMessage `json:"count"`
		RankSize  json.RawMessage `json:"rank_size"`
		DType     json.RawMessage `json:"data_type"`
		Algorithm json.RawMessage `json:"alg_type"`
	}
	if len(e.Args) > 0 && json.Unmarshal(e.Args, &args) != nil {
		return &input.Error{Field: "args", Problem: fmt.Sprintf("those of %s are not an object", bare(e.Name)), Fix: exportAgain}
	}
	count := recorded(args.Count, largestCount)
	k := kind{thread: e.thread(), word: word, dtype: string(bare(args.DType)), algorithm: string(bare(args.Algorithm)),
		rankSize: int(recorded(args.RankSize, mostRanks)), count: count}
	k.digits, _ = strconv.Atoi(digits) // callName has matched digits
	if varies(word) {
		k.count = band(count)
	}
	s := t.series[k]
	if s == nil {
		if err := input.CheckUTF8(k.dtype + k.algorithm); err != nil {
			return input.At(err, "", 0, "args")
		}
		if len(t.series) == mostKinds {
			return &input.Error{Problem: fmt.Sprintf("holds more than %d different calls", mostKinds), Fix: "profile fewer steps"}
		}
		s = &series{kind: k, order: len(t.series)}
		t.series[k] = s
	}
	s.elements += float64(count)
	s.add(model.Time(duration), t.random)
	return nil
}

// recorded reads a positive number. It is 0 for the profiler's marks of a missing value: N/A, -1 or all ones.
func recorded(value json.RawMessage, largest int64) int64 {
	n, err := strconv.ParseInt(strings.TrimSuffix(string(bare(value)), ".0"), 10, 64)
	if err != nil || n < 0 || n > largest {
		return 0
	}
	return n
}
