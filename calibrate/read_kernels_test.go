package calibrate

import (
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

const madeUpKernels = `product,ep,servers,tokens,hidden,top_k,experts,dispatch_dtype,kernel,source,op,time_us
a2,16,2,10,1000,4,64,int8,low-latency layered,mine,dispatch,100
a2,8,1,10,1000,4,64,int8,Normal,mine,Combine,200
`

func TestKernelRows(t *testing.T) {
	m := testenv.Must(readText(t, madeUpKernels, Defaults{}))
	cases := testenv.Must(Place(testenv.Must(topology.Build(topology.Spec{Product: model.A2, Servers: 2})), predict.Options{}, m.Points))
	for i, want := range []struct {
		executor string
		bytes    model.Bytes
	}{{"MoE low-latency layered dispatch", 40_000}, {"MoE normal combine", 80_000}} {
		if c := cases[i]; c.Run.Executor != want.executor || c.Call.Bytes != want.bytes || c.Timing != model.Device {
			t.Errorf("row %d: got %s of %v, %v; want %+v", i, c.Run.Executor, c.Call.Bytes, c.Timing, want)
		}
	}
	if len(m.Notes) > 0 {
		t.Errorf("got notes %q", m.Notes)
	}
	if m := testenv.Must(readText(t, strings.Replace(madeUpKernels, "Normal", "nromal", 1), Defaults{})); len(m.Notes) != 1 {
		t.Errorf("an unknown kernel got notes %q", m.Notes)
	}
}

func TestBadKernelRows(t *testing.T) {
	cluster := testenv.Must(topology.Build(topology.Spec{Product: model.A2, Servers: 2}))
	for _, c := range []struct{ old, new, want string }{
		{"a2,8", "a3,8", "was measured on a3"},
		{"4,64,int8,N", "4,2,int8,N", "cannot choose 4 of 2"},
		{"int8,N", "int4,N", "dispatch_dtype"},
		{"Combine", "allreduce", "dispatch"},
		{"1,10,", "1,99999999,", "above the limit"},
		{"hidden", "width", "lacks this column"},
	} {
		m, err := readText(t, strings.Replace(madeUpKernels, c.old, c.new, 1), Defaults{})
		if err == nil {
			_, err = Place(cluster, predict.Options{}, m.Points)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.new, err, c.want)
		}
	}
}
