package algo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
)

// alternatives weighs the settings that change more than speed, each with the choice of algorithms left to the library.
func (s *search) alternatives(ctx context.Context) ([]Alternative, error) {
	offered := s.library.Alternatives(s.base)
	larger, worthIt, err := s.largerBuffer(ctx)
	if err != nil {
		return nil, err
	}
	if worthIt {
		offered = append(offered, larger)
	}
	more, worthIt, err := s.moreQueuePairs(ctx)
	if err != nil {
		return nil, err
	}
	if worthIt {
		offered = append(offered, more)
	}
	alternatives := make([]Alternative, len(offered))
	for i, alternative := range offered {
		if alternatives[i], err = s.weigh(ctx, alternative); err != nil {
			return nil, err
		}
	}
	return alternatives, nil
}

func (s *search) weigh(ctx context.Context, alternative algorithms.Alternative) (Alternative, error) {
	base, settings := predict.VariablesOf(s.base), alternative.Settings
	variables := predict.VariablesOf(settings)
	a := Alternative{Change: variables.Beyond(base), Conditions: append([]string{}, alternative.Conditions...), Advisable: alternative.Advisable}
	for _, name := range slices.Sorted(maps.Keys(base)) {
		if _, kept := variables[name]; !kept {
			a.Unset = append(a.Unset, name)
		}
	}
	if settings.Buffer() != s.base.Buffer() {
		a.MemoryMiB, a.AddedMemoryMiB = memoryMiB(settings.Buffer()), memoryMiB(settings.Buffer())-memoryMiB(s.base.Buffer())
	}
	for _, c := range s.contests {
		if s.Brief && c.rare {
			continue
		}
		trials, err := s.against(ctx, c, settings)
		if err != nil {
			return a, err
		}
		effect := Effect{Op: c.op, Comparison: compare(trials, c.defaults()), Rare: c.rare}
		for _, answer := range differing(trials, c.defaults()) {
			effect.Evidence = effect.Evidence.Weaker(answer.Evidence)
		}
		a.Ops = append(a.Ops, effect)
	}
	if !a.Advisable || a.Best().BestGain == 0 {
		return a, nil
	}
	whole, err := impact.Price(ctx, s.cache, s.changeTo(settings), impact.Sampled)
	if harm := whole.Harm(); len(harm.Failures)+len(harm.Slowdowns) > 0 {
		a.Harm = &harm
	}
	return a, err
}

func memoryMiB(size model.Bytes) int { return int(env.BufferMemory(size, false) / model.MiB) }

const (
	// The buffers that a plan weighs are the powers of two between these. The largest takes 4 GiB of a device.
	leastLargerBuffer, largestBuffer = 256 * model.MiB, 2 * model.GiB
	// worthMemory is the least gain, at some size, for which a larger buffer is offered.
	worthMemory = 0.05
	// mostOfTheGain is the share of the largest buffer's saving for which a smaller one is preferred.
	mostOfTheGain = 0.8
)

// bufferOption is what a size of buffer does to all the calls of the common ops.
type bufferOption struct {
	size                model.Bytes
	saved               model.Time
	bestGain, worstLoss float64
}

// largerBuffer finds the smallest buffer that saves most of what any saves. A size that only moves a cliff is the last resort.
func (s *search) largerBuffer(ctx context.Context) (_ algorithms.Alternative, worthIt bool, _ error) {
	var options []bufferOption
	for size := leastLargerBuffer; size <= largestBuffer && s.library.Terms().Buffer != ""; size *= 2 {
		option, err := s.tryBuffer(ctx, size)
		if err != nil {
			return algorithms.Alternative{}, false, err
		}
		if option.saved > 0 && option.bestGain >= max(worthMemory, s.MinGain) {
			options = append(options, option)
		}
	}
	if len(options) == 0 {
		return algorithms.Alternative{}, false, nil
	}
	if lossless := slices.DeleteFunc(slices.Clone(options), func(o bufferOption) bool { return o.worstLoss > impact.Tolerance }); len(lossless) > 0 {
		options = lossless
	}
	most := slices.MaxFunc(options, func(a, b bufferOption) int { return cmp.Compare(a.saved, b.saved) }).saved
	settings := s.base
	settings.BuffSize = options[slices.IndexFunc(options, func(o bufferOption) bool { return o.saved >= mostOfTheGain*most })].size
	memory := fmt.Sprintf("each rank can spare %d MiB more for every communicator", memoryMiB(settings.BuffSize)-memoryMiB(s.base.Buffer()))
	return algorithms.Alternative{Settings: settings, Advisable: true, Conditions: []string{memory}}, true, nil
}

// tryBuffer saves nothing with a size that is no larger than the present one, or under which a call is refused.
func (s *search) tryBuffer(ctx context.Context, size model.Bytes) (bufferOption, error) {
	option, settings := bufferOption{size: size}, s.base
	settings.BuffSize = max(size, s.base.Buffer())
	for _, c := range s.common() {
		trials, err := s.against(ctx, c, settings)
		if err != nil || refusal(trials) != nil {
			return bufferOption{}, err
		}
		for i, t := range trials {
			option.saved += c.defaults()[i].Time - t.Time
		}
		effect := compare(trials, c.defaults())
		option.bestGain, option.worstLoss = max(option.bestGain, effect.BestGain), max(option.worstLoss, effect.WorstLoss)
	}
	return option, nil
}
