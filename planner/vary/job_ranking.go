package vary

import (
	"slices"

	"hcclsim/model"
	"hcclsim/planner/job"
	"hcclsim/planner/memory"
	"hcclsim/planner/predict"
	"hcclsim/planner/step"
)

// Noise is the share by which two runs of one job differ.
const Noise = 0.03

// Basis is the time by which a job's cases are compared.
type Basis string

// The bases.
const (
	StepTime      Basis = "step"          // every case trains on the same batch
	TokenTime     Basis = "token"         // the batch grows with the cluster
	Communication Basis = "communication" // the sum of the calls, as some case has no step
)

func (s *JobStudy) compare() {
	running := s.Running()
	switch {
	case slices.ContainsFunc(running, func(c *JobCase) bool { return c.Step == nil }):
		s.Basis = Communication
	case differ(running, func(c *JobCase) int { return c.GlobalBatch }):
		s.Basis = TokenTime
	default:
		s.Basis = StepTime
	}
	estimates, noneFits := make([]predict.Estimate, len(s.Cases)), s.NoneFits()
	for i, c := range s.Cases {
		if c.err != nil {
			continue
		}
		if baseline := running[0].estimate(s.Basis).Time; baseline > 0 {
			c.Ratio = float64(c.estimate(s.Basis).Time / baseline)
		}
		if noneFits || !c.OutOfMemory() {
			estimates[i] = c.estimate(s.Basis)
		}
	}
	if s.Basis == Communication && s.RanksDiffer() {
		return
	}
	m := byRanges(estimates)
	if rangesApart := m.apart; s.Basis != Communication {
		m.apart = func(a, b int) bool { return rangesApart(a, b) || s.Cases[a].communicatesFaster(s.Cases[b]) }
	}
	s.Ranking = m.rank(s.Axes, s.Variants())
}

// RanksDiffer reports whether the job's size differs between cases.
func (s *JobStudy) RanksDiffer() bool {
	return differ(s.Running(), func(c *JobCase) int { return c.Ranks })
}

// ClustersDifferInSize reports whether some case has more ranks to offer than another.
func (s *JobStudy) ClustersDifferInSize() bool {
	return differ(s.Running(), func(c *JobCase) int { return c.Cluster.Ranks() })
}

// NoneFits reports whether the job runs out of memory in every case.
func (s *JobStudy) NoneFits() bool {
	return !slices.ContainsFunc(s.Running(), func(c *JobCase) bool { return !c.OutOfMemory() })
}

// OutOfMemory reports whether the job is known not to fit.
func (c *JobCase) OutOfMemory() bool {
	return c.Step != nil && c.Step.Memory.Verdict == memory.DoesNotFit
}

func (c *JobCase) estimate(basis Basis) predict.Estimate {
	switch basis {
	case StepTime:
		return c.Step.Estimate
	case TokenTime:
		samples := model.Time(c.GlobalBatch)
		return predict.Estimate{Time: c.Step.Time / samples, Low: c.Step.Low / samples, High: c.Step.High / samples}
	default:
		return predict.Estimate{Time: c.Communication.Total, Low: c.Communication.Low, High: c.Communication.High}
	}
}

type device struct {
	product model.Product
	chip    string
}

func (c *JobCase) device() device {
	chip, _ := c.Cluster.Chip()
	return device{c.Cluster.Product(), chip.Name}
}

// communicatesFaster tells apart two steps with the same compute, whose ranges overlap because of an error that they share.
// Only the communicators that differ are in doubt, so the gap must outlast the worst ends of their ranges.
func (c *JobCase) communicatesFaster(other *JobCase) bool {
	if c.device() != other.device() || c.Ranks != other.Ranks {
		return false
	}
	gap := min(other.Step.Time-c.Step.Time, other.Step.Parts.Communication-c.Step.Parts.Communication)
	for _, ours := range c.Communication.Communicators {
		i := slices.IndexFunc(other.Communication.Communicators, func(g job.GroupCost) bool { return g.Name == ours.Name })
		if i < 0 {
			return false
		}
		if theirs := other.Communication.Communicators[i]; ours.Total*theirs.Total > 0 && !sameTime(ours.Total, theirs.Total) {
			gap -= c.exposed(ours.Name)*(ours.High/ours.Total-1) + other.exposed(ours.Name)*(1-theirs.Low/theirs.Total)
		}
	}
	return gap > Noise*c.Step.Time
}

// ExposedOver is the time that a step waits for the communicators that use a kind of link.
func (c *JobCase) ExposedOver(link model.Link) (sum model.Time) {
	for _, g := range c.Communication.Communicators {
		if slices.Contains(g.Links, link) {
			sum += c.exposed(g.Name)
		}
	}
	return sum
}

func (c *JobCase) exposed(communicator string) model.Time {
	all := c.Step.Parts.Communicators
	if i := slices.IndexFunc(all, func(e step.Exposed) bool { return e.Name == communicator }); i >= 0 {
		return all[i].Time
	}
	return 0
}
