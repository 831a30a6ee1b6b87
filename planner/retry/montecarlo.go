package retry

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// Risk is the outages that a job faces, and what they cost it.
type Risk struct {
	Outages []Outages `json:"outages"`
	// Restart is all that a failed op costs: stopping, repair, starting, and the work since the last checkpoint.
	Restart model.Time `json:"restart_us"`
	// Length is the job's useful time.
	Length model.Time `json:"job_length_us"`
	// StepShare is the share of that time which is spent in the call.
	StepShare float64 `json:"step_share"`
	// Overhead is the measured slowdown of the job under retry. If nil, it is estimated.
	Overhead *float64 `json:"measured_overhead,omitempty"`
	// Samples is about how many outages to draw.
	Samples int    `json:"samples"`
	Seed    uint64 `json:"seed"`
}

const (
	// MostSamples bounds the memory and the time of a study.
	MostSamples = 1_000_000
	fewestJobs  = 30 // for a standard error worth quoting
	mostJobs    = 1_000_000
)

// drawnOutage is a random outage, with its time in the job, the delay of the hosts' poll, and the NPU that it hits.
type drawnOutage struct {
	Outage
	when, poll model.Time
	npu        int
}

// sample is the outages of many jobs. Every setting meets the same ones, so that differences are not noise.
type sample struct {
	Risk
	jobs    int
	byJob   [][]drawnOutage // only of the jobs that had any
	outages int
}

// draw samples the outages as a Poisson process. It takes the NPU of each of the group's ranks, and the time of the op.
func (r Risk) draw(npus []int, op model.Time) (*sample, error) {
	perDay := 0.0
	for _, kind := range r.Outages {
		perDay += kind.PerDay
	}
	perJob := perDay * float64(r.Length/Day)
	if perJob*fewestJobs > MostSamples {
		return nil, &input.Error{Problem: fmt.Sprintf("%.3g outages in one job are too many to draw", perJob), Fix: "lower the rates, or --job-length"}
	}
	s := &sample{Risk: r, jobs: int(min(max(float64(r.Samples)/perJob, fewestJobs), mostJobs))}
	random := rand.New(rand.NewPCG(r.Seed, 0))
	gap := func() model.Time { return model.Time(random.ExpFloat64()/perDay) * Day }
	for range s.jobs {
		var outages []drawnOutage
		for when := gap(); when < r.Length; when += gap() {
			outages = append(outages, drawnOutage{
				Outage: r.pick(random.Float64()*perDay).draw(random, op),
				when:   when, poll: model.Time(random.Float64()) * pollPeriod, npu: npus[random.IntN(len(npus))],
			})
		}
		if outages != nil {
			s.byJob, s.outages = append(s.byJob, outages), s.outages+len(outages)
		}
	}
	return s, nil
}

// pick finds the kind at a position within the sum of the rates.
func (r Risk) pick(position float64) Outages {
	for _, kind := range r.Outages {
		if position -= kind.PerDay; position < 0 {
			return kind
		}
	}
	return r.Outages[len(r.Outages)-1]
}

func (o Outages) draw(random *rand.Rand, op model.Time) Outage {
	outage := Outage{Link: o.Link, Fault: o.Fault, At: model.Time(random.Float64()) * op, For: o.Mean}
	if !o.Fixed && o.Mean < Forever {
		outage.For *= model.Time(random.ExpFloat64())
	}
	return outage
}

// Loss is the time that a setting is expected to lose for each day of useful work.
type Loss struct {
	Params   *Params    `json:"params"`            // nil with retry off
	Total    model.Time `json:"lost_us_per_day"`   // the sum of the four parts below
	Error    model.Time `json:"standard_error_us"` // of the sampling alone
	Stalls   model.Time `json:"stalls_us"`         // ops that wait out an outage, or wait to fail
	Restarts model.Time `json:"restarts_us"`       // after failed ops
	Sharing  model.Time `json:"shared_nic_us"`     // slower ops after a failover
	Overhead model.Time `json:"overhead_us"`       // what retry costs with no fault
	Survival float64    `json:"survival"`          // the share of outages that need no restart
}

// jobLoss sums what jobs have lost.
type jobLoss struct {
	stalls, sharing model.Time
	restarts        int
}

func (t jobLoss) total(restart model.Time) model.Time {
	return t.stalls + t.sharing + model.Time(t.restarts)*restart
}

// loss plays every job under one setting, which slows the job by overhead.
func (s *sample) loss(setting opModel, overhead float64) Loss {
	var all jobLoss
	var squares float64
	for _, outages := range s.byJob {
		job := s.playJob(setting, outages)
		all = jobLoss{all.stalls + job.stalls, all.sharing + job.sharing, all.restarts + job.restarts}
		lost := float64(job.total(s.Restart))
		squares += lost * lost
	}
	jobs, days := float64(s.jobs), s.Length/Day
	mean, allDays := float64(all.total(s.Restart))/jobs, model.Time(jobs)*days
	loss := Loss{
		Stalls: all.stalls / allDays, Sharing: all.sharing / allDays, Restarts: model.Time(all.restarts) * s.Restart / allDays,
		Overhead: model.Time(overhead) * Day, Survival: 1 - float64(all.restarts)/float64(max(1, s.outages)),
		Error: model.Time(math.Sqrt(max(0, squares/jobs-mean*mean)/(jobs-1))) / days,
	}
	loss.Total = loss.Stalls + loss.Restarts + loss.Sharing + loss.Overhead
	if setting.params.MaxCnt > 0 {
		loss.Params = new(setting.params)
	}
	return loss
}

// playJob follows one job. An NPU moves once, and shares a NIC until the job restarts or ends.
// The slowest NIC sets the op's pace, so a second move costs no more than the first.
func (s *sample) playJob(setting opModel, outages []drawnOutage) (t jobLoss) {
	var moved []int
	var last model.Time
	cabled, slowdown := setting.hasBackup, model.Time(s.StepShare)*max(0, setting.afterFailover/setting.healthy-1)
	shareUntil := func(now model.Time) {
		if len(moved) > 0 {
			t.sharing += (now - last) * slowdown
		}
		last = now
	}
	for _, drawn := range outages {
		shareUntil(drawn.when)
		setting.hasBackup = cabled && !slices.Contains(moved, drawn.npu)
		outcome, end := setting.play(drawn.Outage, drawn.poll, nil)
		if !outcome.survives() {
			t.stalls, t.restarts, moved = t.stalls+end-drawn.At, t.restarts+1, moved[:0]
			continue
		}
		if t.stalls += end - setting.healthy; outcome == FailedOver {
			moved = append(moved, drawn.npu)
		}
	}
	shareUntil(s.Length)
	return t
}
