package calibrate_test

import (
	"math"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/calibrate/campaign"
	"hcclsim/internal/testenv"
)

const (
	hcclTestLog = `$ HCCL_BUFFSIZE=400 mpirun -n 16 -f hosts ./bin/all_reduce_test -b 8K -e 16K -f 2 -d fp16 -p 8
the minbytes is 8192, maxbytes is 16384, iters is 20, warmup_iters is 5
data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:
8192              | 100.00         | 0.08192              | success
[0] 16384         | 125.00         | 0.13107              | success
`
	ncclTestsLog = `# Collective test starting: all_reduce_perf
# nThread 1 nGpus 1 minBytes 1024 maxBytes 2048 step: 2(factor) warmup iters: 5 iters: 20 agg iters: 1 validation: 1 graph: 0
# Using devices
#  Rank  0 Group  0 Pid 11 on a device  0 [0x07] NVIDIA A100
#  Rank  1 Group  0 Pid 12 on b device  0 [0x07] NVIDIA A100
#                                              out-of-place                in-place
#  size  count   type  redop  root   time  algbw  busbw #wrong   time  algbw  busbw #wrong
#   (B) (elements)                   (us) (GB/s) (GB/s)          (us) (GB/s) (GB/s)
   1024    256  float    sum    -1  10.24   0.10   0.10      0  10.24   0.10   0.10      0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 0.1
`
	autotunerCSV = `op_type,size_bytes,data_type,reduce_type,engine,algorithm.executor_type,algorithm.template_type,HCCL_BUFFSIZE,` +
		`ranks.ranks,ranks.npus_per_server,ranks.servers,ranks.pods,ranks.super_pods,check_result,alg_bandwidth(GB/s),alg_latency(us),timestamp(ms)
reduce_scatter,1048576,bfp16,max,aicpu,parallel,meshnhr,400,16,8,2,1,0,success,10,99,2
`
	measurementCSV = `op,ranks,servers,stride,bytes,dtype,algo,buffsize_mb,expansion,timing,time_us
allreduce,16,2,1,1048576,fp16,level0:NA;level1:ring,200,AIV,device,81.5
`
	manifest = `{"version": 1, "benchmark": "hccl_test", "product": "a2", "runs": [{"name": "one", "op": "allreduce", "ranks": 16, "servers": 2,
"stride": 1, "dtype": "fp16", "timing": "queued", "sizes": {"first_bytes": 8192, "factor": 2, "count": 2}, "predicted_us": [90, 110]}]}`
	plan = `{"inputs": {"product": "a2", "ranks": 16, "dtype": "fp16", "reduce": "sum"}, "env": {"HCCL_BUFFSIZE": "400"},
"rows": [{"op": "allreduce", "bytes": 1024, "default": {"time_us": 9}, "deployed": {"time_us": 8}}]}`
)

func fuzzMeasurements(f *testing.F, seeds ...string) {
	testenv.Seed(f, seeds...)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		m, err := calibrate.Read([]string{testenv.WriteIn(t, dir, "measured", text)}, calibrate.Defaults{}, nil)
		testenv.Accepted(t, err)
		for _, p := range m.Points {
			if p.Ranks < 1 || !(p.Time > 0) || math.IsInf(float64(p.Time), 0) {
				t.Errorf("unusable point %+v", p)
			}
		}
	})
}

func FuzzBenchmarkLog(f *testing.F) { fuzzMeasurements(f, hcclTestLog, ncclTestsLog) }

func FuzzMeasurementCSV(f *testing.F) {
	fuzzMeasurements(f, measurementCSV, autotunerCSV, "\ufeffsep=;\r\n\xb2\xe2\xca\xd4\r\nOp;Ranks;Bytes;Time_us\r\nAllReduce;\"8\";1.048.576;81,5\r\n")
}

// FuzzCampaign covers what `calibrate run` reads: its manifest, a plan and a host file.
func FuzzCampaign(f *testing.F) {
	testenv.Seed(f, manifest, plan, "# hosts\nnode-1:8\n10.0.0.2 slots=8\nfe80::1\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		path := testenv.WriteIn(t, dir, campaign.ManifestName, text)
		_, err := calibrate.Read([]string{dir}, calibrate.Defaults{}, nil)
		testenv.Accepted(t, err)
		_, err = campaign.ReadPlan(path)
		testenv.Accepted(t, err)
		_, err = campaign.ReadHosts(path)
		testenv.Accepted(t, err)
	})
}

func FuzzKernelCSV(f *testing.F) {
	fuzzMeasurements(f, `product,ep,servers,tokens,hidden,top_k,experts,dispatch_dtype,kernel,source,op,time_us
a2,16,2,10,1000,4,64,int8,low-latency layered,mine,dispatch,100
`)
}
