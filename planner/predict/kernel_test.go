package predict

import (
	"math"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

func kernelCall(kernel model.MoEKernel, tokens int, dtype model.DType) model.Call {
	return model.Call{Op: model.AllToAllV, Bytes: model.Bytes(tokens*kernel.TopK*kernel.Hidden) * dtype.Size(), DType: dtype, MoE: kernel}
}

func prepareKernel(t *testing.T, p *Predictor, call model.Call, settings env.Settings) *Prepared {
	t.Helper()
	return testenv.Must(p.Prepare(t.Context(), call, testenv.Must(p.Run(call, settings))))
}

// A rank has 800 copies of 14,000 bytes, 11.2 MB in all, and every token goes to all 8 experts. On A2 at nominal
// rates an eighth of that takes 50 us over HCCS and 56 us over RoCE, and fifteen sixteenths take 420 us over RoCE.
func TestMoEKernelsByHand(t *testing.T) {
	costs := model.Costs{MoE: model.MoECosts{
		Dispatch: 10, Combine: 5, Expert: 0.5, Token: 0.01, DispatchRate: 112e9, CombineRate: 224e9, Relay: 30, RelayRate: 56e9, NormalPeers: 0.1,
	}}
	const dispatch, combine = 10 + 4 + 8 + 100, 5 + 8 + 50
	for name, c := range map[string]struct {
		servers  int
		kernel   model.MoEKernel
		dtype    model.DType
		settings env.Settings
		want     model.Time
	}{
		"dispatch":               {1, model.MoEKernel{Form: model.LowLatencyMoE}, model.BF16, env.Settings{}, dispatch + 50},
		"int8 dispatch":          {1, model.MoEKernel{Form: model.LowLatencyMoE}, model.Int8, env.Settings{}, 10 + 4 + 8 + 75 + 25},
		"combine":                {1, model.MoEKernel{Form: model.LowLatencyMoE, Combine: true}, model.BF16, env.Settings{}, combine + 50},
		"normal":                 {1, model.MoEKernel{Form: model.NormalMoE}, model.BF16, env.Settings{}, dispatch + 50*1.3},
		"layered in one server":  {1, model.MoEKernel{Form: model.LowLatencyMoE, Layered: true}, model.BF16, env.Settings{}, dispatch + 50},
		"flat":                   {2, model.MoEKernel{Form: model.LowLatencyMoE}, model.BF16, env.Settings{}, dispatch + 420},
		"layered by the setting": {2, model.MoEKernel{Form: model.LowLatencyMoE}, model.BF16, env.Settings{IntraPair: true}, dispatch + 56 + 30 + 200 + 50},
		"layered combine":        {2, model.MoEKernel{Form: model.LowLatencyMoE, Layered: true, Combine: true}, model.BF16, env.Settings{}, combine + 56 + 30 + 200*2/8 + 50},
		"normal across servers":  {2, model.MoEKernel{Form: model.NormalMoE}, model.BF16, env.Settings{}, dispatch + 56*1.1 + 30 + 200 + 50*1.3},
	} {
		c.kernel.Hidden, c.kernel.TopK, c.kernel.Experts = 7000, 8, 8
		p := predictorFor(t, topology.Spec{Product: model.A2, Servers: c.servers})
		call := kernelCall(c.kernel, 100, c.dtype)
		got := testenv.Must(prepareKernel(t, p, call, c.settings).Time(t.Context(), &costs, model.Device)).Total
		if math.Abs(float64(got-c.want)) > 1e-6 || p.Bound(call) > got {
			t.Errorf("%s: got %v above a limit of %v, want %v", name, got, p.Bound(call), c.want)
		}
	}
}

func TestMoEEvidenceEndsNearTheMeasurements(t *testing.T) {
	kernel := model.MoEKernel{Form: model.LowLatencyMoE, Hidden: 7168, TopK: 8, Experts: 256}
	estimate := func(servers, tokens int, form model.MoEForm) Estimate {
		p, k := predictorFor(t, topology.Spec{Product: model.A3, Servers: servers}), kernel
		k.Form = form
		return testenv.Must(p.Estimate(t.Context(), prepareKernel(t, p, kernelCall(k, tokens, model.Int8), env.Settings{}), model.Device))
	}
	near := estimate(2, 128, model.LowLatencyMoE)
	if near.Evidence != Public {
		t.Errorf("a measured shape is %s", near.Evidence)
	}
	for name, far := range map[string]Estimate{
		"few tokens": estimate(2, 4, model.LowLatencyMoE), "many ranks": estimate(16, 128, model.LowLatencyMoE), "fused": estimate(2, 128, model.FusedMoE),
	} {
		if far.Evidence != Assumed || far.High/far.Time <= near.High/near.Time {
			t.Errorf("%s: got %+v, beside %+v for a measured shape", name, far, near)
		}
	}
}
