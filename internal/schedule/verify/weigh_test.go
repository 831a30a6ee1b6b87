package verify

import (
	"math"
	"math/rand/v2"
	"testing"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// moved is the bytes of all the flows together.
func moved(s schedule.Schedule, ranks int) float64 {
	total := 0.0
	for _, transfer := range s.Transfers {
		for rank := range int32(ranks) {
			for _, send := range transfer.Pattern.Sends(rank, nil) {
				total += send.Share * float64(transfer.Bytes)
			}
		}
	}
	for _, part := range s.Parts {
		total += moved(part, ranks)
	}
	return total * float64(max(1, s.Count))
}

// A ring moves every slot over ranks-1 links. The checker shows that no flow is too light, and
// the total that none is too heavy.
func TestWeighGivesEachFlowItsPayload(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		ranks := 2 + random.IntN(8)
		counts, want := make([]model.Bytes, ranks), 0.0
		for i := range counts {
			counts[i] = model.Bytes(random.IntN(4) * random.IntN(5000))
			want += float64(counts[i]) * float64(ranks-1)
		}
		ring := ringScatter(ranks, 1)
		for name, s := range map[string]schedule.Schedule{
			"ring":             ring,
			"ring in chunks":   schedule.Sequence(schedule.InPasses(3, 0, 0.75, ring), schedule.InPasses(1, 0.75, 1, ring)),
			"chunks in a turn": schedule.Repeat(ranks-1, schedule.InPasses(2, 0, 1, ring.Parts[0])),
			"ring in a repeat": schedule.Repeat(1, schedule.Beside(onPart(ring, 0, 0.5), onPart(ring, 0.5, 1))),
		} {
			before := moved(s, ranks)
			sized := schedule.Weigh(s, ranks, counts)
			if err := Check(sized, GoalOf(model.Call{Op: model.ReduceScatterV, Counts: counts}, ranks)); err != nil {
				t.Fatalf("%s with %d: %v", name, counts, err)
			}
			if got := moved(sized, ranks); math.Abs(got-want) > 1e-9*want {
				t.Fatalf("%s with %d moves %g bytes, want %g", name, counts, got, want)
			}
			if moved(s, ranks) != before {
				t.Fatalf("%s: the original changed", name)
			}
		}
	}
}

func TestWeighKeepsWhatItCan(t *testing.T) {
	local := schedule.Transfer{Pattern: schedule.Local{First: 0, Last: 2}, Bytes: 77}
	s := schedule.InPasses(4, 0, 1, schedule.Sequence(schedule.Step(local), ringGather(3, 1).Named("ring")))

	uneven := schedule.Weigh(s, 3, []model.Bytes{8, 16, 40})
	if uneven.Kind != schedule.Repeated || uneven.Count != 4 {
		t.Fatalf("the chunks became %+v", uneven)
	}
	if transfer := uneven.Parts[0].Parts[0].Transfers[0]; transfer.Pattern != local.Pattern || transfer.Bytes != local.Bytes {
		t.Errorf("local work became %+v", transfer)
	}
	if ring := uneven.Parts[0].Parts[1]; ring.Kind != schedule.InSequence || ring.Phase != "ring" {
		t.Errorf("an uneven ring became %+v", ring)
	}
	if ring := schedule.Weigh(s, 3, []model.Bytes{8, 8, 8}).Parts[0].Parts[1]; ring.Kind != schedule.Repeated {
		t.Errorf("an even ring became %+v", ring)
	}
}
