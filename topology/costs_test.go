package topology

import (
	"math"
	"os"
	"reflect"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
)

// The file was written by the first release, from made-up times.
func TestCostsOfVersion1AreMigrated(t *testing.T) {
	const path = "testdata/costs-v1.yaml"
	fit := testenv.Must(model.ParseCalibration(path, testenv.Must(os.ReadFile(path)), model.A2))
	costs := testenv.Must(Build(Spec{Product: model.A2, Servers: 2, Calibration: fit})).Costs()
	hccs, roce := costs.Links[model.HCCS], costs.Links[model.RoCE]
	for name, values := range map[string][2]model.Time{
		"a step over HCCS": {3*hccs.Latency + 2*hccs.Handshake, 1.89097 + 2*7.72585},
		"a step over RoCE": {2*roce.Latency + 2*roce.Handshake, 9.80676 + 2*8.83683},
		"hccs.latency":     {hccs.Latency, 1.89097},
		"copy":             {costs.Copy, 0.755523},
		"hccs.efficiency":  {model.Time(hccs.Efficiency), 0.519378},
	} {
		if math.Abs(float64(values[0]-values[1])) > 1e-9 {
			t.Errorf("%s is %v, want %v", name, values[0], values[1])
		}
	}
	if roce.Handshake <= 0 || len(fit.Covered) == 0 {
		t.Errorf("roce.handshake is %v, and %d executors are covered", roce.Handshake, len(fit.Covered))
	}
}

// The file was written by the first release, from made-up synced times on one and two servers.
func TestSkewIsNotAddedToAHostSyncOfVersion1(t *testing.T) {
	const path = "testdata/costs-v1-synced.yaml"
	fit := testenv.Must(model.ParseCalibration(path, testenv.Must(os.ReadFile(path)), model.A3))
	for _, version1 := range []bool{true, false} {
		fit.Version1 = version1
		costs := testenv.Must(Build(Spec{Product: model.A3, Servers: 2, Calibration: fit})).Costs()
		if (costs.RankJitter == 0) != version1 || (costs.ServerJitter == 0) != version1 || costs.ServerDrift == 0 {
			t.Errorf("version 1 is %v: the jitters are %v and %v, and the drift %v", version1, costs.RankJitter, costs.ServerJitter, costs.ServerDrift)
		}
	}
}

func TestWhichPresetsHaveEvidence(t *testing.T) {
	basis := func(product model.Product) model.CostBasis {
		cluster, err := Build(Spec{Product: product, Servers: 1})
		if err != nil {
			t.Fatal(err)
		}
		return cluster.CostBasis()
	}
	a2, box := basis(model.A2), basis(model.A2Box16)
	if !reflect.DeepEqual(box.Public, a2.Public) || len(box.Public.Covered) == 0 {
		t.Error("Box16 lacks the evidence of A2")
	}
	box.Costs.Links[model.PCIe] = model.LinkCosts{}
	if box.Costs != a2.Costs {
		t.Errorf("Box16 has the costs %+v, and A2 %+v", box.Costs, a2.Costs)
	}
	if few := basis(model.Ascend910).Public; len(few.Costs) == 0 || len(few.Covered) != 0 {
		t.Errorf("a dozen points should move costs and cover nothing: %+v", few)
	}
}
