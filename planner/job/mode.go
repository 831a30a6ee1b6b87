package job

import (
	"context"
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/workload"
)

const concurrentAIV = "HCCL does not support AIV on two communicators at once, and hangs have been reported"

// chooseMode gives AIV to at most one communicator: the one that it saves most, of those that meet its conditions.
func (s *search) chooseMode(ctx context.Context) error {
	if s.Settings.Mode == env.AIV {
		s.warnOfGivenAIV()
	}
	var winner *member
	var most model.Time
	gains := map[*member]float64{}
	for _, m := range s.members {
		saved, gain, err := s.tryAIV(ctx, m)
		if err != nil {
			return err
		}
		if saved < s.total*negligible {
			continue
		}
		if gains[m] = gain; saved > most && s.obstacle(m) == "" {
			winner, most = m, saved
		}
	}
	for _, m := range s.members {
		switch obstacle := s.obstacle(m); {
		case gains[m] == 0:
		case m == winner:
			m.because("AIV saves %s of its time. Use it only if no other communicator runs at the same time: %s.", model.PercentTo(gains[m], 1), concurrentAIV)
		case obstacle == "":
			m.because("AIV would save %s of its time, but %s gains more from it, and %s.", model.PercentTo(gains[m], 1), winner.Name, concurrentAIV)
		default:
			m.because("AIV would save %s of its time, but is left out: %s.", model.PercentTo(gains[m], 1), obstacle)
		}
	}
	if winner == nil {
		return nil
	}
	winner.chosen.Mode = env.AIV
	return s.chooseAlgorithms(ctx, winner)
}

// tryAIV is what AIV saves, or nothing if the library rules it out or the gain is small or uncertain.
func (s *search) tryAIV(ctx context.Context, m *member) (saved model.Time, gain float64, err error) {
	library, err := m.cache.Library()
	if err != nil || len(m.collectives()) == 0 {
		return 0, 0, nil //nolint:nilerr // without a library there is no mode to choose
	}
	alternatives := library.Alternatives(m.chosen)
	i := slices.IndexFunc(alternatives, func(a algorithms.Alternative) bool { return a.Advisable && a.Settings.Mode == env.AIV })
	if i < 0 {
		return 0, 0, nil
	}
	aiv := alternatives[i].Settings
	aiv.Algo = env.Algo{}
	before, err := m.sum(ctx, m.chosen)
	if err != nil {
		return 0, 0, err
	}
	after, err := m.sum(ctx, aiv)
	if isRefusal(err) {
		return 0, 0, nil
	}
	if gain = model.Saving(before.Total, after.Total); err != nil || gain <= 0 || gain < s.minGain {
		return 0, 0, err
	}
	if sure, err := surelySaves(ctx, change{m.group, m.chosen, aiv}); !sure {
		return 0, 0, err
	}
	return before.Total - after.Total, gain, nil
}

// obstacle says why the communicator may not have AIV, and is empty if it may.
func (s *search) obstacle(m *member) string {
	if !s.Workload.Serves {
		return "it takes vector cores from computation, and is meant for inference (if this job is, give --inference)"
	}
	for _, other := range s.members {
		if other != m && (s.window.floorOf(other.group) > 0 || other.runsKernels() || other.overlaps() || m.overlaps() && len(other.Traffic) > 0) {
			return fmt.Sprintf("%s and %s can run at the same time. %s", m.Name, other.Name, concurrentAIV)
		}
	}
	if !m.takesOptions() && s.busy() > 1 {
		return "the framework gives this group no options, and the variable would reach the others too. " + concurrentAIV
	}
	return ""
}

func (s *search) warnOfGivenAIV() {
	if !s.Workload.Serves {
		s.warnings = append(s.warnings, "AIV is kept as given, but is meant for inference: it takes vector cores from computation.")
	}
	if s.busy() > 1 {
		s.warnings = append(s.warnings, "HCCL_OP_EXPANSION_MODE=AIV reaches every communicator. "+concurrentAIV+".")
	}
}

// overlaps reports whether some calls run in the background, and so perhaps beside another communicator's.
func (g *group) overlaps() bool {
	return slices.ContainsFunc(g.Traffic, func(t workload.Traffic) bool { return t.Hidden > 0 })
}

// busy counts the communicators that make calls.
func (s *search) busy() (count int) {
	for _, m := range s.members {
		if len(m.Traffic) > 0 {
			count++
		}
	}
	return count
}
