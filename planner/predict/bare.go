package predict

import (
	"fmt"
	"hcclsim/algorithms"
	"hcclsim/algorithms/custom"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// RunBare is Run for one algorithm with no library around it: a file's, or if that is nil the named one.
// Having no driver, it pays only for its links.
func (p *Predictor) RunBare(name string, file *custom.Algorithm, call model.Call) (algorithms.Run, error) {
	if p.groupClasses != nil {
		return p.onEveryGroupClass(func(alone *Predictor) (algorithms.Run, error) { return alone.RunBare(name, file, call) })
	}
	if err := validate(call, p.Ranks()); err != nil {
		return algorithms.Run{}, err
	}
	if file != nil {
		return p.runFile(file, call)
	}
	layout := p.group.Layout()
	steps, err := algorithms.Bare(name, call, layout.RanksPerServer(), layout.RanksPerSuperpod())
	return algorithms.Run{Loops: 1, Schedule: func() schedule.Schedule { return steps }}, err
}

func (p *Predictor) runFile(file *custom.Algorithm, call model.Call) (algorithms.Run, error) {
	data, err := algorithms.BareData(call, p.Ranks())
	if err != nil {
		return algorithms.Run{}, err
	}
	steps, err := file.Steps(call.Op, data)
	return algorithms.Run{
		Loops: 1, Notes: []string{fmt.Sprintf("proved on %d ranks: each contribution arrives once", p.Ranks())},
		Schedule: func() schedule.Schedule { return algorithms.FlowsOnly(steps) },
	}, err
}
