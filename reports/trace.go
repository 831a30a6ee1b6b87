package reports

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"hcclsim/internal/atomicfile"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// traceFile is the JSON form of Chrome's Trace Event Format, which Perfetto opens.
type traceFile struct {
	About  traceAbout   `json:"otherData"`
	Unit   string       `json:"displayTimeUnit"`
	Events []traceEvent `json:"traceEvents"`
}

type traceAbout struct {
	Program  string `json:"program"`
	Call     string `json:"call"`
	Executor string `json:"executor"`
	Complete bool   `json:"complete"`
}

// traceSignature starts every trace that this program writes.
const traceSignature = `{"otherData":{"program":"hcclsim"`

type traceEvent struct {
	Kind     string     `json:"ph"`
	Name     string     `json:"name"`
	Process  int        `json:"pid"`
	Thread   int        `json:"tid"`
	At       float64    `json:"ts"`
	Duration *float64   `json:"dur,omitempty"`
	Args     *traceArgs `json:"args,omitempty"`
}

type traceArgs struct {
	Name    string   `json:"name,omitempty"`
	Percent *float64 `json:"% in use,omitempty"`
}

// The processes that a trace's tracks are grouped under.
const (
	ranksProcess = 1
	linksProcess = 2
)

var traceGuard = atomicfile.Guard{
	Recognises: func(old []byte) bool { return len(old) == 0 || bytes.HasPrefix(old, []byte(traceSignature)) },
	Problem:    "exists, and is not a trace that hcclsim wrote", Fix: "choose another name",
}

// WriteTrace writes a prediction's timeline as a Chrome trace. It replaces only an earlier trace.
func WriteTrace(path string, prediction predict.Prediction) error {
	timeline := prediction.Timeline
	file := traceFile{
		About: traceAbout{"hcclsim", fmt.Sprintf("%v of %v, predicted", prediction.Op, prediction.Bytes), prediction.Executor, timeline.Complete},
		Unit:  "ns",
		Events: []traceEvent{
			{Kind: "M", Name: "process_name", Process: ranksProcess, Args: &traceArgs{Name: "ranks"}},
			{Kind: "M", Name: "process_name", Process: linksProcess, Args: &traceArgs{Name: "links"}},
		},
	}
	for i, stream := range timeline.Ranks {
		file.addStream(i+1, stream)
	}
	for _, link := range timeline.Links {
		for _, sample := range link.Samples {
			file.Events = append(file.Events, traceEvent{
				Kind: "C", Name: link.Name, Process: linksProcess, At: traceTime(sample.From),
				Args: &traceArgs{Percent: new(float64(int(1000*sample.Share+0.5)) / 10)},
			})
		}
	}
	data, err := json.Marshal(file)
	if err != nil {
		return err
	}
	return traceGuard.Write(path, append(data, '\n'))
}

// addStream gives a rank's stream a track of phases, with their steps nested below.
func (f *traceFile) addStream(thread int, stream predict.RankTimeline) {
	f.Events = append(f.Events, traceEvent{Kind: "M", Name: "thread_name", Process: ranksProcess, Thread: thread, Args: &traceArgs{Name: streamName(stream)}})
	add := func(name string, span predict.Span) {
		from := traceTime(span.From)
		f.Events = append(f.Events, traceEvent{Kind: "X", Name: name, Process: ranksProcess, Thread: thread, At: from, Duration: new(traceTime(span.To) - from)})
	}
	steps := stream.Steps
	for _, phase := range stream.Phases() {
		add(phaseName(phase), phase)
		for number := 1; len(steps) > 0 && steps[0].To <= phase.To && steps[0].Phase == phase.Phase; number++ {
			add(fmt.Sprintf("step %d", number), steps[0])
			steps = steps[1:]
		}
	}
}

// traceTime rounds to an eighth of a microsecond. That is exact in binary and in the viewers' nanoseconds,
// so a step never seems to stick out of its phase.
func traceTime(t model.Time) float64 { return float64(int64(8*t+0.5)) / 8 }

func phaseName(span predict.Span) string { return cmp.Or(span.Phase, "steps") }

func streamName(stream predict.RankTimeline) string {
	if stream.Stream == 0 {
		return fmt.Sprintf("rank %d", stream.Rank)
	}
	return fmt.Sprintf("rank %d, stream %d", stream.Rank, stream.Stream)
}
