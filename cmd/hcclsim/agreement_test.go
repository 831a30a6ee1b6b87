package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hcclsim/model"
)

// trialJob is one call on a layout, under a release and some variables.
type trialJob struct {
	topology, op string
	bytes        int
	vars         []string
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomJob leans towards unequal layouts and the settings that they refuse.
func randomJob(random *rand.Rand) trialJob {
	j := trialJob{
		topology: oneOf(random,
			"product: a3\nservers: 1\nranks_per_server: 8", "product: a3\nservers: 2\nranks_per_server: 4",
			"product: a3\nsuperpods: 2\nservers_per_superpod: 2\nranks_per_server: 2",
			"product: a3\nsuperpods: 2\nservers_per_superpod: [2, 1]\nranks_per_server: 4",
			"product: a3\nsuperpods: 2\nservers_per_superpod: [2, 3]\nranks_per_server: 2",
			"product: a3\nservers: 2\nranks_per_server: [8, 4]", "product: a2\nservers: 2\nranks_per_server: [4, 2]",
			"product: a2\nservers: 3\nranks_per_server: 4", "product: a2\nservers: 4\nranks_per_server: 1", "product: 910\nservers: 2",
		) + fmt.Sprintf("\ncann: %v\n", oneOf(random, model.Releases()...)),
		op:    oneOf(random, "allreduce", "allreduce", "allgather", "allgather", "reducescatter", oneOf(random, model.Ops()...).String()),
		bytes: 1 << (12 + random.IntN(14)),
	}
	for _, choices := range [][]string{
		{"HCCL_ALGO=allreduce=level0:NA;level1:AHC", "HCCL_ALGO=level0:NA;level1:AHC", "HCCL_ALGO=level0:null;level1:NHR", "HCCL_ALGO=level0:NA;level1:NB", "", ""},
		{"HCCL_DETERMINISTIC=strict", "HCCL_DETERMINISTIC=true", ""},
		{"HCCL_OP_EXPANSION_MODE=AIV", "HCCL_OP_EXPANSION_MODE=HOST", "", "", ""},
		{"HCCL_OP_RETRY_ENABLE=L1:1,L2:1", "HCCL_OP_RETRY_ENABLE=L2:1", "HCCL_OP_RETRY_ENABLE=L1:0"}, // `retry` assumes it where it is unset
		{"HCCL_INTER_HCCS_DISABLE=true", "", "", "", ""},
	} {
		if choice := oneOf(random, choices...); choice != "" {
			if strings.HasPrefix(j.topology, "product: 910") { // which does not read strict, and so starts no call
				choice = strings.Replace(choice, "strict", "true", 1)
			}
			j.vars = append(j.vars, choice)
		}
	}
	return j
}

// ran is what a command says of a call.
type ran struct {
	Executor, Level1, Level2, Expansion string
	Retry                               bool
	Time                                float64 `json:"time_us"`
}

// asker runs commands on one job, and reads their JSON.
type asker struct {
	t      *testing.T
	shared []string
}

func (a asker) ask(into any, args ...string) (status int, stderr string) {
	a.t.Helper()
	status, stdout, stderr := execute(slices.Concat(args, a.shared, []string{"--format", "json"})...)
	if status != exitUsage {
		if err := json.Unmarshal([]byte(stdout), into); err != nil {
			a.t.Fatalf("%q: exit %d, %v, %s", args, status, err, stderr)
		}
	}
	return status, stderr
}

func TestCommandsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 5))
	var refusals, retries int
	for i := range 60 {
		j := randomJob(random)
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Logf("%+v", j)
			refused, retried := checkAgreement(t, j)
			if refused {
				refusals++
			}
			if retried {
				retries++
			}
		})
	}
	if refusals < 5 || retries < 5 {
		t.Errorf("only %d calls were refused and %d retried, which shows too little", refusals, retries)
	}
}

func checkAgreement(t *testing.T, j trialJob) (refused, retried bool) {
	a := asker{t, []string{"--topo", writeFile(t, "t.yaml", j.topology)}}
	ranks := decode[struct{ Ranks int }](t, append([]string{"topo", "show"}, a.shared...)...).Ranks
	layoutOnly := a
	for _, v := range j.vars {
		a.shared = append(a.shared, "--env", v)
	}
	call := []string{"--op", j.op, "--size", fmt.Sprint(j.bytes)}

	var simulation struct{ Results []ran }
	status, _ := a.ask(&simulation, append([]string{"simulate"}, call...)...)
	var want ran
	if refused = status != 0; !refused {
		want = simulation.Results[0]
	}

	var workload struct{ Communicators []struct{ Calls []ran } }
	file := writeFile(t, "job.yaml", fmt.Sprintf("ranks: %d\ncalls: [{op: %s, size: %d}]\n", ranks, j.op, j.bytes))
	if status, said := a.ask(&workload, "workload", file); (status != 0) != refused || !refused && workload.Communicators[0].Calls[0] != want {
		t.Errorf("simulate has %+v, and workload %+v %s", want, workload, said)
	}

	var retry struct{ Active bool }
	if status, said := a.ask(&retry, append([]string{"retry"}, call...)...); (status != 0) != refused || retry.Active != want.Retry {
		t.Errorf("simulate has %+v, and retry %+v %s", want, retry, said)
	}

	checkBuffsizeAgrees(a, call, want)
	checkCheckAgrees(a, j, file, want, refused)
	checkPlanAgrees(a, layoutOnly, call, want, refused)
	return refused, want.Retry
}

func checkBuffsizeAgrees(a asker, call []string, want ran) {
	var sweep struct {
		Points []struct {
			Time   float64 `json:"time_us"`
			SizeMB int     `json:"buffsize_mb"`
		} `json:"sweep"`
	}
	status, said := a.ask(&sweep, append([]string{"buffsize"}, call...)...)
	var time float64 // at the default size, if the call runs there
	for _, point := range sweep.Points {
		if point.SizeMB == 200 {
			time = point.Time
		}
	}
	if time != want.Time {
		a.t.Errorf("simulate has %+v, and buffsize exit %d, %+v %s", want, status, sweep, said)
	}
}

func checkCheckAgrees(a asker, j trialJob, workload string, want ran, refused bool) {
	type refusedCall struct {
		Op, Variable string
		Bytes        int
	}
	var result struct {
		Effective struct {
			L1 any `json:"retry_l1"`
			L2 any `json:"retry_l2"`
		}
		Jobs []struct{ Refused []refusedCall }
	}
	status, _ := a.ask(&result, "check", "--workload", workload)
	listed := slices.ContainsFunc(result.Jobs[0].Refused, func(c refusedCall) bool { return c.Op == j.op && c.Bytes == j.bytes })
	if listed != refused || refused && status != exitFailure {
		a.t.Errorf("simulate has %+v, and check exit %d, %+v", want, status, result.Jobs[0].Refused)
	}
	if on := strings.Contains(fmt.Sprint(result.Effective), "1"); !refused && on != want.Retry {
		a.t.Errorf("simulate has %+v, and check has retry at %v", want, result.Effective)
	}
}

// checkPlanAgrees holds the plan's account of the given setting against simulate, and runs what it advises.
func checkPlanAgrees(a, layoutOnly asker, call []string, want ran, refused bool) {
	var plan struct {
		Env  map[string]string
		Rows []struct {
			Default, Deployed ran
			Given             *ran
		}
	}
	status, said := a.ask(&plan, append([]string{"plan"}, call...)...)
	namesAlgo := slices.ContainsFunc(a.shared, func(arg string) bool { return strings.HasPrefix(arg, "HCCL_ALGO=") })
	if status != 0 {
		if !refused && !namesAlgo { // a plan starts from HCCL's own choice, which a given one may have got round
			a.t.Errorf("simulate has %+v, and plan %s", want, said)
		}
		return
	}
	row, given := plan.Rows[0], plan.Rows[0].Given
	if !namesAlgo {
		given = &row.Default
	}
	if want.Retry = false; (given == nil) != refused || !refused && *given != want {
		a.t.Errorf("simulate has %+v, and plan %+v", want, given)
	}
	for name, value := range plan.Env {
		layoutOnly.shared = append(slices.Clip(layoutOnly.shared), "--env", name+"="+value)
	}
	var advised struct{ Results []ran }
	if status, said := layoutOnly.ask(&advised, append([]string{"simulate"}, call...)...); status != 0 || advised.Results[0].Executor != row.Deployed.Executor {
		a.t.Errorf("plan advises %v for %+v, and simulate has %+v %s", plan.Env, row.Deployed, advised, said)
	}
}

func TestCheckFailsWhereSimulateIsRefused(t *testing.T) {
	const strict = "HCCL_DETERMINISTIC=strict"
	for _, layout := range [][]string{
		{"--topo", "a3-unequal.yaml", "--cann", "9.0"},
		{"--topo", writeFile(t, "t.yaml", "product: a3\nservers: 2\nranks_per_server: [16, 8]\n")},
	} {
		wantSaid(t, exitUsage, "strict", append([]string{"simulate", "--size", "1MiB", "--env", strict}, layout...)...)
		wantSaid(t, exitFailure, "ERROR HCCL_DETERMINISTIC on this topology, allreduce", append([]string{"check", "--env", strict}, layout...)...)
	}
}

func TestRetryIsOffWhereTheHostExpands(t *testing.T) {
	call := []string{"--topo", "a3.yaml", "--dtype", "int64", "--size", "1MiB", "--env", "HCCL_OP_RETRY_ENABLE=L1:1,L2:1"}
	wantSaid(t, 0, "HCCL_OP_RETRY_ENABLE has no effect: retry needs AI CPU expansion", append([]string{"simulate"}, call...)...)
	wantSaid(t, 0, "Retry does not apply. Unmet: retry needs AI CPU expansion", append([]string{"retry"}, call...)...)
}

// AHC gains much on unequal superpods, and makes allgathers of some sizes fail there.
func TestPlanAdvisesNothingThatFailsAListedCall(t *testing.T) {
	calls := []string{"--topo", "a3-unequal.yaml", "--op", "allreduce,allgather", "--size", "16MiB..1GiB"}
	simulate := append([]string{"simulate"}, calls...)
	wantSaid(t, exitUsage, "AllGatherMidCount", append(simulate, "--env", "HCCL_ALGO=allreduce=level0:NA;level1:AHC")...)
	for name, value := range decode[struct{ Env map[string]string }](t, append([]string{"plan"}, calls...)...).Env {
		simulate = append(simulate, "--env", name+"="+value)
	}
	succeed(t, simulate...)
	wantSaid(t, exitFailure, "allgather of 2 MiB to 16 MiB would fail",
		"check", "--topo", "a3-unequal.yaml", "--env", "HCCL_ALGO=allreduce=level0:NA;level1:AHC")
}
