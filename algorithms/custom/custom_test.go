package custom_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"hcclsim/algorithms"
	"hcclsim/algorithms/custom"
	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios"
)

// stepsOf reads a file and proves it, with slices of 1,000 bytes.
func stepsOf(text string, op model.Op, ranks int) (schedule.Schedule, error) {
	algorithm, err := custom.Read("mine.yaml", []byte(text))
	if err != nil {
		return schedule.Schedule{}, err
	}
	return algorithm.Steps(op, algorithms.Data{Ranks: ranks, Bytes: schedule.Volume(1000 * ranks)})
}

func example() string {
	file, _ := scenarios.Schedule("bruck4")
	return string(file.Text)
}

func TestTheExampleHoldsForAnyRankCount(t *testing.T) {
	for ranks, rounds := 2, 1; ranks <= 70; ranks++ {
		if ranks > 1<<(2*rounds) {
			rounds++
		}
		steps, err := stepsOf(example(), model.AllReduce, ranks)
		if err != nil || len(steps.Parts) != 2*rounds+1 {
			t.Errorf("on %d ranks it has %d steps, not %d: %v", ranks, len(steps.Parts), 2*rounds+1, err)
		}
	}
}

// allGather is a file of one repeated step, whose transfer is on line 4.
func allGather(repeat, transfer string) string {
	return fmt.Sprintf("allgather:\n  - repeat: %s\n    transfers:\n      - {%s}\n", repeat, transfer)
}

func TestFaultsNameTheirPlace(t *testing.T) {
	const ring = "to: r + 1, slices: r - k"
	doubling := "let:\n  a0: r\n"
	for i := range 40 {
		doubling += fmt.Sprintf("  a%d: a%d + a%[2]d\n", i+1, i)
	}
	for _, c := range []struct {
		text  string
		op    model.Op
		ranks int
		want  []string
	}{
		{allGather("n - 2", ring), model.AllGather, 4, []string{"mine.yaml:1:", "after the last step, at rank 3, slice 0", "without the data of rank 0"}},
		{allGather("n - 1", "to: r + 1, slices: r - k - 1"), model.AllGather, 4,
			[]string{"mine.yaml:4:", "step 1 (k = 0), at rank 0, slice 3: deadlock"}},
		{allGather("n - 1", "to: r + 1, slices: r + k"), model.AllGather, 4, []string{"mine.yaml:4:", "step 2 (k = 1), at rank 0, slice 1"}},
		{"allgather:\n- transfers:\n  - {to: r + 1, slices: r}\n  - {to: r + 1, slices: r - 1}\n", model.AllGather, 3,
			[]string{"mine.yaml:4:", "deadlock", "in an earlier step"}},
		{"allgather:\n- transfers:\n  - {to: r + 1, slices: r - 1}\n- transfers:\n  - {to: r + 1, slices: r}\n", model.AllGather, 3,
			[]string{"mine.yaml:3:", "in step 1, at rank 0, slice 2: deadlock", "circle 0 -> 2 -> 1 -> 0"}},
		{"reducescatter:\n- repeat: n - 1\n  transfers:\n  - {to: r + 1, slices: r - k - 1}\n", model.ReduceScatter, 4,
			[]string{"mine.yaml:4:", "step 3 (k = 2), at rank 0, slice 0: missing", "reduce: true"}},
		{"reducescatter:\n- repeat: 2\n  transfers:\n  - {to: r + 1, slices: to, reduce: true}\n", model.ReduceScatter, 2,
			[]string{"mine.yaml:4:", "step 2 (k = 1), at rank 0, slice 0: doubled"}},
		{"reducescatter:\n- transfers:\n  - {to: 'run(r + 1, 2)', slices: to}\n", model.ReduceScatter, 3, []string{"mine.yaml:3:", "race"}},
		{allGather("n - 1", "to: r + 1, slices: 'part(r - k, 0, 1/2)'"), model.AllGather, 4, []string{"part 0.5..1 ends without"}},
		{allGather("n - 1", ring+", size: 1/2"), model.AllGather, 4, []string{"mine.yaml:4:", "the size is 0.5 slices"}},
		{allGather("n - 1", "to: r + n, slices: r"), model.AllGather, 4, []string{"mine.yaml:4:", "rank 0 sends to itself"}},
		{allGather("n - 1", "from: r - 1, slices: r"), model.AllGather, 4, []string{"mine.yaml:4:", "r has no value here"}},
		{allGather("n - 1", "slices: r"), model.AllGather, 4, []string{"mine.yaml:4:", "its receive is implied"}},
		{allGather("n - 1", "to: r + 1 << k, slices: r"), model.AllGather, 4, []string{"mine.yaml:4:", "add brackets"}},
		{allGather("n // 2", ring), model.AllGather, 4, []string{"mine.yaml:2:", "is no expression"}},
		{allGather("n - 1", "to: rank + 1, slices: r"), model.AllGather, 4, []string{"mine.yaml:4:", `unknown name "rank"`}},
		{allGather("n - 1", "to: r + 1/k, slices: r"), model.AllGather, 4, []string{"mine.yaml:4:", "divides by zero, with n = 4, k = 0, r = 0"}},
		{allGather("1 << 50", ring), model.AllGather, 4, []string{"mine.yaml:2:", "too large"}},
		{allGather("1000000000", ring), model.AllGather, 4, []string{"mine.yaml:2:", "at most 10000 steps"}},
		{allGather("n", "to: 'run(r + 1, n - 1)', slices: 'run(0, n)'"), model.AllGather, 1024, []string{"mine.yaml:4:", "too many to prove"}},
		{allGather("9000", "to: r + 1, slices: 'part(r, 0, 1/(k + 1))'"), model.AllGather, 2, []string{"cut in more than 4096 places"}},
		{"alltoall:\n- transfers:\n  - {to: r + 1, slices: r*n + to}\n", model.AllToAll, 1024, []string{"too large to prove on 1024 ranks"}},
		{allGather("n - 1", ring), model.AllGather, 1025, []string{"at most 1024 ranks"}},
		{allGather("n - 1", ring), model.AllReduce, 4, []string{"has no allreduce"}},
		{"ranks: 8\n" + allGather("n - 1", ring), model.AllGather, 4, []string{"mine.yaml:1:", "for 8 ranks, and must run on 4"}},
		{"root: 1\nbroadcast: [{transfers: [{from: 1, to: 0, slices: [0, 1]}]}]", model.Broadcast, 2, []string{"mine.yaml:1:", "for root 1"}},
		{"version: 2\nnew: 1\n", model.AllGather, 4, []string{"newer"}},
		{"let: {a: a + 1}\n" + allGather("a", ring), model.AllGather, 4, []string{"mine.yaml:1:", `unknown name "a"`}},
		{doubling + allGather("n - 1", ring), model.AllGather, 4, []string{"too many terms"}},
		{"", model.AllGather, 4, []string{"has no steps"}},
	} {
		_, err := stepsOf(c.text, c.op, c.ranks)
		fault, ok := errors.AsType[*input.Error](err)
		if !ok || fault.Fix == "" {
			t.Errorf("%s\ngives %v, which is no input error with a fix", c.text, err)
			continue
		}
		for _, want := range c.want {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%s\ngives %q, without %q", c.text, err, want)
			}
		}
	}
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]int{
		"7 / 2": 3, "-7 / 2 + 10": 6, "-1 % n": 1, "2 + 3 * 4": 14, "(1 << 4) - 1": 15, "(6 ^ 3) | 8": 13, "12 >> 2": 3, "010": 10, "（5 – 2）": 3,
		"log(1, 2)": 0, "log(8, 2)": 3, "log(9, 2)": 4, "pow(3, 4)": 81, "min(3, max(1, N))": 2,
		"(2 < 3) + (3 <= 3) + (3 > 3) + (2 >= 3) + (2 != 2) + (2 == 2)": 3, "!0 && (0 || 5)": 1, "0 && 1 / 0": 0,
	} {
		steps, err := stepsOf(allGather("1", "to: r + 1, slices: r")+"    tasks: {copies: '"+text+"'}\n", model.AllGather, 2)
		if err != nil || steps.Transfers[0].Copies != want {
			t.Errorf("%s is not %d: %+v, %v", text, want, steps.Transfers, err)
		}
	}
}

func TestStepsPayForWhatTheyDo(t *testing.T) {
	// In the second round on 16 ranks, each sends four adjacent slices to each of three peers. Some wrap round.
	algorithm := testenv.Must(custom.Read("bruck4.yaml", []byte(example())))
	steps := testenv.Must(algorithm.Steps(model.AllGather, algorithms.Data{Ranks: 16, Bytes: 16_000, Pieces: 5}))
	got := steps.Parts[1].Transfers[0]
	want := schedule.Overhead{Handshakes: schedule.Handshakes{SDMA: 2, RDMA: 3}, Copies: 2 * 5, Peers: 3, Syncs: 6, Beside: 2}
	if got.Overhead != want || got.Bytes != 4000 {
		t.Errorf("got %g bytes with %+v, want 4000 with %+v", got.Bytes, got.Overhead, want)
	}
}

func TestPrintedRingHoldsForOtherRankCounts(t *testing.T) {
	text := string(testenv.Must(custom.Print(algorithms.Ring(), []model.Op{model.AllReduce}, 8, 0)))
	if _, err := stepsOf(strings.Replace(text, "ranks: 8\n", "", 1), model.AllReduce, 13); err != nil {
		t.Errorf("%v in\n%s", err, text)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(example(), uint8(5))
	f.Add(allGather("n - 1", "from: 'run(0, n)', if: r >= 0, to: r + 1, slices: 'part(r - k, 0, 1/1)', size: 2"), uint8(3))
	f.Add(string(testenv.Must(custom.Print(algorithms.HalvingDoubling(), nil, 3, 0))), uint8(1))
	f.Fuzz(func(t *testing.T, text string, ranks uint8) {
		for _, op := range custom.Ops() {
			if _, err := stepsOf(text, op, int(ranks%12)+2); err != nil {
				if _, ok := errors.AsType[*input.Error](err); !ok {
					t.Errorf("%v is no input error", err)
				}
			}
		}
	})
}
