package diagnose

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hcclsim/calibrate/diagnose/planted"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

var (
	plantedCases = flag.Int("cases", 30, "the jobs of each kind in TestPlantedFaults")
	plantedSeed  = flag.Uint64("seed", 0, "the first job's seed")
)

// points reports whether all that a suspect says is true of a fault, and whether it says where the fault is.
// One that does not must list the fault among those that are alike, or have it as its own example.
func points(s Suspect, f planted.Fault) (right, exact bool) {
	if s.Rank != nil && *s.Rank != f.Rank && f.Kind != planted.SlowServer || s.Server != nil && *s.Server != f.Server {
		return false, false
	}
	switch f.Kind {
	case planted.LateRank:
		return s.Kind == LateRank && s.Rank != nil, s.Kind == LateRank && s.Rank != nil
	case planted.SlowNIC:
		listed := slices.Contains(s.Alike, fmt.Sprint("the NIC of rank ", f.Rank)) || len(s.Degraded) == 1 && s.Degraded[0].Rank == f.Rank
		right = s.Kind == SlowLink && listed && (s.Link == nil || *s.Link == model.RoCE)
		return right, right && s.Rank != nil
	default:
		exact = s.Kind == SlowServer && s.Server != nil
		listed := slices.ContainsFunc([]string{"NICs", "hccs links", "hccs and roce links", "sio, hccs and roce links"}, func(links string) bool {
			return slices.Contains(s.Alike, fmt.Sprintf("all %s of server %d", links, f.Server))
		})
		return exact || s.Rank == nil && (listed || s.Kind == SlowServer && s.Degraded[0].Rank == f.Rank), exact
	}
}

// outcome is what became of one job.
type outcome struct {
	trace              planted.Trace // the faintest of its faults'
	found, only, exact bool
	warned             bool // that a slow server would not be found
	suspects           []Suspect
}

func diagnosePlanted(ctx context.Context, job planted.Job) (outcome, error) {
	p, err := job.Profile(ctx)
	if err != nil {
		return outcome{}, err
	}
	result, err := Profiles(ctx, Request{Run: *p.Run, Cluster: p.Cluster})
	o := outcome{trace: slices.Min(append(p.Traces, planted.Uneven)), found: true, exact: true, suspects: result.Suspects}
	o.warned = slices.ContainsFunc(result.Unseen, func(text string) bool {
		return strings.Contains(text, "--survey") || strings.Contains(text, "one server")
	})
	left := slices.Clone(result.Suspects)
	for _, f := range job.Faults {
		i := slices.IndexFunc(left, func(s Suspect) bool { right, _ := points(s, f); return right })
		if i < 0 {
			o.found, o.exact = false, false
			continue
		}
		_, exact := points(left[i], f)
		o.exact, left = o.exact && exact, slices.Delete(left, i, i+1)
	}
	o.only = len(left) == 0
	return o, err
}

// TestPlantedFaults gives the rates that the manual quotes, with -v -cases 1000. A fault that slows no call, or slows
// all groups alike, is counted apart: no method could name it, and it must lead to no wrong suspect.
func TestPlantedFaults(t *testing.T) {
	kinds := []planted.Kind{planted.LateRank, planted.SlowNIC, planted.SlowServer}
	for name, c := range map[string]struct {
		faults func(i int) []planted.Kind
		least  float64
	}{
		"healthy":     {func(int) []planted.Kind { return nil }, 0.99},
		"late rank":   {func(int) []planted.Kind { return kinds[:1] }, 0.95},
		"slow NIC":    {func(int) []planted.Kind { return kinds[1:2] }, 0.95},
		"slow server": {func(int) []planted.Kind { return kinds[2:] }, 0.95},
		"two faults":  {func(i int) []planted.Kind { return []planted.Kind{kinds[i%3], kinds[i/3%3]} }, 0.9},
	} {
		t.Run(name, func(t *testing.T) {
			jobs, outcomes := make([]planted.Job, *plantedCases), make([]outcome, *plantedCases)
			if err := predict.Each(t.Context(), len(jobs), nil, func(ctx context.Context, i int) (err error) {
				jobs[i] = planted.Random(*plantedSeed+uint64(i), c.faults(i)...)
				jobs[i].Bias = 0.01 * float64(i%4)
				outcomes[i], err = diagnosePlanted(ctx, jobs[i])
				return err
			}); err != nil {
				t.Fatal(err)
			}
			var traces [planted.Uneven + 1]int
			var right, exact, misled, cleared int
			for i, o := range outcomes {
				traces[o.trace]++
				switch visible := o.trace == planted.Uneven; {
				case visible && o.found && (o.only || len(jobs[i].Faults) > 1):
					right++
					if o.exact {
						exact++
					}
				case visible || !o.only:
					t.Logf("%v: trace %d: %s", jobs[i], o.trace, evidenceOf(o.suspects))
				}
				if o.trace == planted.Even && !o.found && !o.warned {
					t.Logf("%v: no warning", jobs[i])
					cleared++
				}
				if !o.only {
					misled++
				}
			}
			t.Logf("RATE %s: right in %d of %d, %d of them exact; apart: %d that no call crosses, %d that slow all groups alike (%d with no warning); a wrong suspect in %d of all %d",
				name, right, traces[planted.Uneven], exact, traces[planted.Uncrossed], traces[planted.Even], cleared, misled, len(jobs))
			if float64(right) < c.least*float64(traces[planted.Uneven]) || float64(max(misled, cleared)) > (1-c.least)*float64(len(jobs)) {
				t.Errorf("want at least %s right", model.Percent(c.least))
			}
		})
	}
}

func evidenceOf(suspects []Suspect) (text string) {
	for _, s := range suspects {
		text += fmt.Sprintf("\n%s, %d alike: %s", s.Kind, len(s.Alike), s.Evidence)
	}
	return text
}
