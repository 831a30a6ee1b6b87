package taskreplay

import (
	"math"
	"testing"

	"hcclsim/topology"
)

// The times in tasks.csv come from another program, which follows the same rules.
func TestReplayReproducesTheRecordedTimes(t *testing.T) {
	onSampleAndAll(t, replayReproducesTheRecordedTimes)
}

func replayReproducesTheRecordedTimes(t *testing.T, calls []recorded, files *graphFiles) {
	groups := newPredictors(func(*topology.Spec) {})
	seen, worst := map[string]bool{}, 0.0
	for _, c := range calls {
		want, key := number(c.row["replay_us"]), c.row["file"]+c.row["graph"]
		if want == 0 || seen[key] {
			continue
		}
		seen[key] = true
		_, group := groups.of(c)
		got := float64(replayOn(group, files.of(c)))
		if worst = max(worst, math.Abs(got-want)); math.Abs(got-want) > 0.001 {
			t.Errorf("%v: %.3f us, want %.3f", c, got, want)
		}
	}
	t.Logf("%d graphs, at most %.4f us apart", len(seen), worst)
}
