package overlap

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/model"
)

// notes are what must hold before the user can have the result.
func (r *replayer) notes(study *Study, links []model.Link) []string {
	p := r.problem
	notes := []string{operators[p.Operator].conditions}
	if p.Operator.PicksOwnTiles() && p.family == model.FamilyA2 {
		notes = append(notes, "On A2, all the fused operators of a model must use one communicator.")
	}
	if p.fusedSettings() != p.Settings {
		notes = append(notes, "AIV applies only to the unfused collective: the AI CPU drives a fused one.")
	}
	if r.tilesRunOtherwise(study) {
		notes = append(notes, "HCCL picks another algorithm for a tile than for the whole, so part of the difference is not overlap.")
	}
	if p.Operator == AllGatherAdd {
		notes = append(notes, p.sampleNotes(study, links)...)
	}
	return notes
}

func (r *replayer) tilesRunOtherwise(study *Study) bool {
	return slices.ContainsFunc(study.Chosen.Tiles, func(units int64) bool {
		run, err := r.predictor.Run(r.call(units), r.fusedSettings())
		return err == nil && run.Choice != study.Collective.Choice
	})
}

// sampleNotes say where a result goes beyond AllGatherAdd as it is shipped.
func (p problem) sampleNotes(study *Study, links []model.Link) (notes []string) {
	const buffersPerCore = 2
	parts := int64(study.Chosen.Turns * p.chip.VectorCores * buffersPerCore)
	if study.Chosen.Padded || p.ranks*p.units()%parts != 0 {
		notes = append(notes, fmt.Sprintf("The sample handles no remainders, so pad the tensors: the input must divide among the turns, "+
			"and the output into %d parts (two for each turn on each of %d vector cores).", parts, p.chip.VectorCores))
	}
	if link, leaves := leavesHCCS(links); leaves {
		notes = append(notes, fmt.Sprintf("This group needs %v. The vendor's matmul operators run only over HCCS, "+
			"and the sample is not known to do more.", link))
	}
	if !strings.Contains(study.Collective.Executor, "Mesh") {
		notes = append(notes, "The sample asks for a full mesh. Each turn is replayed with what HCCL picks for a plain allgather, which here is no mesh.")
	}
	return notes
}

// caveats say how far the result can be trusted.
func (p problem) caveats(study *Study) []string {
	caveats := []string{
		"Assumed: no measurement of a fused operator is behind these times.",
		fmt.Sprintf("Each turn costs what a plain %v of its size does on the device, start-up included.", study.Collective.Op),
	}
	if !p.Operator.PicksOwnTiles() {
		return caveats
	}
	caveats = append(caveats, "The tiles follow the outline of the vendor's rule, without its special cases.")
	if p.MatmulTime == 0 {
		caveats = append(caveats, "The matmul's time is the vendor's estimate; give a measured one with --matmul-time.")
	}
	return caveats
}
