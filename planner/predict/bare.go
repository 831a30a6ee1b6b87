package predict

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// runBare is Run for one named algorithm with no library around it. Having no driver, it pays only for its links.
func (p *Predictor) runBare(name string, call model.Call) (algorithms.Run, error) {
	if p.groupClasses != nil {
		return p.onEveryGroupClass(func(alone *Predictor) (algorithms.Run, error) { return alone.runBare(name, call) })
	}
	if err := validate(call, p.Ranks()); err != nil {
		return algorithms.Run{}, err
	}
	layout := p.group.Layout()
	steps, err := algorithms.Bare(name, call, layout.RanksPerServer(), layout.RanksPerSuperpod())
	return algorithms.Run{Loops: 1, Schedule: func() schedule.Schedule { return steps }}, err
}
