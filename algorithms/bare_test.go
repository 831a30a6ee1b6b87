package algorithms

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/internal/schedule/verify"
	"hcclsim/model"
)

func TestBareSchedulesAreRightAndEffortless(t *testing.T) {
	const ranks = 16
	for _, name := range BareNames() {
		forms := 0
		for _, op := range model.Ops() {
			call := model.Call{Op: op, Bytes: 4 * model.KiB, Root: 3}
			s, err := Bare(strings.ToLower(name), call, []int{2, 2, 2, 2, 2, 2, 2, 2}, []int{6, 10})
			if err != nil {
				continue
			}
			forms++
			if err := verify.Check(s, verify.GoalOf(call, ranks)); err != nil {
				t.Errorf("%s %s: %v", name, op, err)
			}
			s.EachTransfer(func(transfer *schedule.Transfer) {
				if transfer.Payload == nil || transfer.Overhead != (schedule.Overhead{}) {
					t.Errorf("%s %s has more than flows: %+v", name, op, *transfer)
				}
			})
		}
		if forms == 0 {
			t.Errorf("%s has no form", name)
		}
	}
}

func TestBareFlowsOfMemberZero(t *testing.T) {
	for _, test := range []struct {
		name string
		op   model.Op
		want string // step, source, destination and slices
	}{
		{"rhd", model.AllReduce, "0,0,1,2 1,0,2,1 2,0,2,1 3,0,1,2"},
		{"rhd-far", model.AllReduce, "0,0,2,2 1,0,1,1 2,0,1,1 3,0,2,2"},
		{"NB", model.AllReduce, "0,0,1,2 1,0,2,1 2,0,1,1 3,0,2,2"},
		{"pairwise", model.AllToAll, "0,0,1,1 1,0,2,1 2,0,3,1"},
		{"direct", model.AllToAll, "0,0,1,1 0,0,2,1 0,0,3,1"},
	} {
		s, err := Bare(test.name, model.Call{Op: test.op, Bytes: 400}, []int{4}, nil)
		if err != nil {
			t.Fatal(err)
		}
		rows := slices.DeleteFunc(flowRows(s, 4, 100), func(row string) bool { return strings.Split(row, ",")[1] != "0" })
		if got := strings.Join(rows, " "); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}

func TestBareRefusals(t *testing.T) {
	for _, test := range []struct {
		name    string
		call    model.Call
		servers []int
		want    string
	}{
		{"rign", model.Call{}, []int{4}, `did you mean "ring"?`},
		{"rhd", model.Call{}, []int{6}, "rhd needs a power of two of ranks, not 6"},
		{"rhd-far", model.Call{}, []int{6}, "needs a power of two"},
		{"Ring", model.Call{Op: model.AllToAll}, []int{4}, "ring has no alltoall; use one of mesh, fullmesh, pairwise, direct"},
		{"ring", model.Call{Op: model.SendRecv}, []int{4}, "leave out --schedule"},
		{"ring", model.Call{Op: model.Reduce, Root: 4}, []int{4}, "use a root from 0 to 3"},
		{"ring", model.Call{Op: model.AllGatherV, Counts: []model.Bytes{2, 4}}, []int{2}, "equal slices"},
		{"ring", model.Call{}, nil, "no ranks"},
		{"ahc", model.Call{}, []int{4}, "AHC needs ranks in several servers"},
		{"pipeline", model.Call{}, []int{4, 3}, "equally many ranks"},
	} {
		_, err := Bare(test.name, test.call, test.servers, nil)
		var bad *input.Error
		if !errors.As(err, &bad) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s %s: got %v, want an input error with %q", test.name, test.call.Op, err, test.want)
		}
	}
}
