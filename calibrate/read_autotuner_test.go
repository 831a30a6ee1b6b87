package calibrate

import (
	"slices"
	"testing"

	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// The rows are made up, under the autotuner's own header.
const autotunerRows = `op_type,size_bytes,data_type,reduce_type,engine,algorithm.executor_type,algorithm.template_type,HCCL_BUFFSIZE,` +
	`ranks.ranks,ranks.npus_per_server,ranks.servers,ranks.pods,ranks.super_pods,check_result,alg_bandwidth(GB/s),alg_latency(us),timestamp(ms)
allreduce,1048576,fp16,sum,aicpu,sole,meshtwoshot,200,8,8,1,0,0,success,10,104.8,1
reduce_scatter,1048576,bfp16,max,aicpu,parallel,meshnhr,400,16,8,2,1,0,success,10,99,2
allreduce,1048576,fp16,sum,aiv,sole,meshoneshot,,8,8,1,0,0,NULL,10,50,3
allreduce,1048576,fp16,sum,aicpu,sole,meshoneshot,200,8,8,1,0,0,failed,10,104.8,4
allreduce,1048576,fp16,sum,dpu,sole,nhr,200,8,8,1,0,0,success,10,104.8,5
allgather,1048576,fp16,,aicpu,sole,nhrmultilink,200,8,8,1,0,0,success,10,104.8,6
`

func TestReadAutotuner(t *testing.T) {
	cluster, err := topology.Build(topology.Spec{Product: model.Ascend950DT, Servers: 2, RanksPerServer: []int{8}})
	if err != nil {
		t.Fatal(err)
	}
	m, err := readText(t, autotunerRows, Defaults{})
	if err == nil {
		err = m.DropUnmodelled(cluster)
	}
	if err != nil || len(m.Failed) != 3 || len(m.Notes) > 0 {
		t.Fatalf("got %+v, %v", m, err)
	}
	cases, err := Place(cluster, predict.Options{}, m.Points)
	var ran []string
	for _, c := range cases {
		ran = append(ran, c.Run.Executor)
	}
	if want := []string{"AicpuAllReduceSoleMeshTwoShot", "AicpuReduceScatterParallelMeshNHR", "AivAllReduceSoleMeshOneShot"}; !slices.Equal(ran, want) {
		t.Fatalf("got %v, %v; want %v", ran, err, want)
	}
	if c := cases[1]; c.Time != 99 || c.DType != model.BF16 || c.reduction != model.Max || c.settings.Buffer() != 400*model.MiB {
		t.Errorf("got %+v", c.Point)
	}
}
