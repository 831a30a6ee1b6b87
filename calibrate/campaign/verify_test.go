package campaign

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
)

// planText is a plan for 6 ranks that predicts a gain of a half.
func planText() string {
	var rows []string
	add := func(op string, sizes ...model.Bytes) {
		for _, size := range sizes {
			rows = append(rows, fmt.Sprintf(`{"op": %q, "bytes": %d, "default": {"time_us": 10, "env": {}}, "deployed": {"time_us": 5}}`, op, size))
		}
	}
	add("allgather", 8*model.MiB, 16*model.MiB, 32*model.MiB, 100*model.MiB)
	add("sendrecv", model.MiB)
	return `{"inputs": {"product": "a2", "ranks": 6, "dtype": "fp16", "reduce": "sum"},
		"env": {"HCCL_ALGO": "level0:NA;level1:NB"}, "rows": [` + strings.Join(rows, ",") + "]}"
}

const sixRanks = "product: a2\nservers: 2\nranks_per_server: 3"

func TestVerifyReportsTheMeasuredGain(t *testing.T) {
	c, leftOut, err := testenv.Must(ReadPlan(writeFile(t, planText()))).Campaign(clusterOf(sixRanks), VendorTests, 2)
	if err != nil || len(leftOut) != 1 || leftOut[0] != model.SendRecv || len(c.Runs) != 8 {
		t.Fatalf("%+v, %v, %v", c, leftOut, err)
	}
	said := execute(t, c, t.TempDir(), localSite(t, "srun", "HCCL_ALGO=inherited"))
	gains := testenv.Must(c.Gains())
	if len(gains) != 1 || len(gains[0].Sizes) != 4 || gains[0].Repeats != 2 {
		t.Fatalf("%+v: %s", gains, said)
	}
	for _, size := range gains[0].Sizes { // by the stand-in's rule
		if want := 20 + float64(size.Bytes)/1e5; math.Abs(float64(size.Default)-want) > 0.01 || math.Abs(size.Measured-0.2) > 1e-3 ||
			math.Abs(size.Predicted-0.5) > 1e-9 || size.Verdict != faster {
			t.Errorf("%+v", size)
		}
	}
	if c.Runs[7].Log = ""; len(testenv.Must(c.Gains())) > 0 {
		t.Error("one whole repeat gives a gain, though it has no noise")
	}
}

func TestVerifyRefuses(t *testing.T) {
	for want, edit := range map[string][2]string{
		"not valid JSON":      {`"rows"`, `rows`},
		"nothing to verify":   {`"HCCL_ALGO": "level0:NA;level1:NB"`, ``},
		"no such variable":    {`HCCL_ALGO`, `EDITOR`},
		"--reduce":            {`"sum"`, `"max"`},
		"is for 8 ranks":      {`"ranks": 6`, `"ranks": 8`},
		"the same devices":    {`"ranks": 6`, `"ranks": 3, "group": "3:2"`},
		"none of these ops":   {`allgather`, `gather`},
		"must each have a si": {`"time_us": 5`, `"time_us": 0`},
	} {
		plan, err := ReadPlan(writeFile(t, strings.ReplaceAll(planText(), edit[0], edit[1])))
		if err == nil {
			_, _, err = plan.Campaign(clusterOf(sixRanks), VendorTests, 2)
		}
		wantInputError(t, err, want)
	}
}

func TestIntervalHoldsTheTrueGain(t *testing.T) {
	random, held := rand.New(rand.NewPCG(3, 4)), 0
	sample := func(time, noise float64) []float64 {
		logs := make([]float64, 4)
		for i := range logs {
			logs[i] = math.Log(time) + noise*random.NormFloat64()
		}
		return logs
	}
	for range 2000 {
		if gain := welch(sample(100, 0.05), sample(90, 0.02)); gain.Low <= 0.1 && 0.1 <= gain.High {
			held++
		}
	}
	if held < 1860 || held > 1950 {
		t.Errorf("%d of 2000 intervals hold the gain, want about 1900", held)
	}
	if gain := welch([]float64{1, 2}, []float64{1.1, 1.7}); gain.Verdict != withinNoise {
		t.Errorf("%+v", gain)
	}
}
