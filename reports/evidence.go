package reports

import (
	"strings"

	"hcclsim/planner/predict"
)

var evidenceWords = map[predict.Evidence]string{
	predict.Calibrated: "Predicted from your own measurements",
	predict.Public:     "Predicted from other clusters' measurements",
	predict.Assumed:    "No measurement covers some of these predictions",
}

// addEvidence says how far to trust a result's times, given the weakest evidence behind any of them.
func addEvidence(b builder, weakest predict.Evidence, caveats []string) {
	if weakest != "" {
		addEvidenceAs(b, weakest, evidenceWords[weakest], caveats)
	}
}

// addEvidenceAs is one line in a terminal, and one more where traffic crosses leaves. The page and --explain have the caveats in full, as JSON does.
func addEvidenceAs(b builder, weakest predict.Evidence, basis string, caveats []string) {
	b.gap()
	b.only(briefText).item("Evidence: ", "%s. %s; --format json has the caveats.", weakest, basis)
	for _, caveat := range caveats {
		if caveat == predict.IdealFabricCaveat || caveat == predict.ECMPCaveat {
			b.only(briefText).item("Fabric: ", "%s", caveat)
		}
	}
	b.only(explainedText|webPage).item("Evidence: ", "every time here is predicted by a simulation. %s", strings.Join(caveats, " "))
}

// weakestOf is the weakest evidence of any item, or none if there are no items.
func weakestOf[T any](items []T, evidence func(T) predict.Evidence) (weakest predict.Evidence) {
	for _, item := range items {
		weakest = weakest.Weaker(evidence(item))
	}
	return weakest
}
