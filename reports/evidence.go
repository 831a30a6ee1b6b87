package reports

import (
	"strings"

	"hcclsim/planner/predict"
)

var evidenceWords = map[predict.Evidence]string{
	predict.Calibrated: "from costs fitted to your measurements",
	predict.Public:     "from costs fitted to other clusters' measurements",
	predict.Assumed:    "and no measurement covers some of them",
}

// addEvidence says how far to trust a result's times, given the weakest evidence behind any of them.
func addEvidence(b builder, weakest predict.Evidence, caveats []string) {
	if weakest != "" {
		addEvidenceAs(b, weakest, evidenceWords[weakest], caveats)
	}
}

// addEvidenceAs is one line in a terminal. The page and --explain have the caveats in full, as JSON does.
func addEvidenceAs(b builder, weakest predict.Evidence, basis string, caveats []string) {
	b.gap()
	b.only(briefText|webPage).item("Evidence: ", "%s. These are predictions, %s.", weakest, basis)
	b.only(explainedText|webPage).prose("%s", strings.Join(caveats, " "))
}

// weakestOf is the weakest evidence of any item, or none if there are no items.
func weakestOf[T any](items []T, evidence func(T) predict.Evidence) (weakest predict.Evidence) {
	for _, item := range items {
		weakest = weakest.Weaker(evidence(item))
	}
	return weakest
}
