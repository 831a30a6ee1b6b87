package main

import (
	"path/filepath"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

// foreignBytes are a word in GBK and one in Windows-1252.
var foreignBytes = []string{"\xbc\xaf\xc8\xba", "Gr\xf6\xdfe"}

// In each file, <C> stands in a comment and <V> at the end of a value. FILE in the command is the file's path.
var encodedFiles = []struct{ name, text, command, fault string }{
	{"topology.yaml", "# <C>\nproduct: a2<V> # <C>\n", "topo show --topo FILE", ":2: product: "},
	{"marked.yaml", "\ufeff# <C>\nproduct: a2<V>\n", "topo show --topo FILE", ":2: product: "},
	{"job.yaml", "# <C>\nname: a<V>\ntopology: a2\ncalls: [{op: allreduce, size: 1M}]\n", "workload --workload FILE", ":2: name: "},
	{"costs.yaml", "product: a2 # <C>\nsources: [a<V>]\ncosts: {}\n", "topo show --topo a2 --costs FILE", ":2: sources[0]: "},
	{"launch.sh", "# <C>\nexport HCCL_BUFFSIZE=400<V> # <C>\npython train.py\n", "check --topo a2 FILE", ":2: HCCL_BUFFSIZE: "},
	{
		"pod.yaml", "apiVersion: v1 # <C>\nkind: Pod\nspec: {containers: [{name: a, env: [{name: HCCL_OP_EXPANSION_MODE, value: HOST<V>}]}]}\n",
		"check --topo a2 FILE", ":3: HCCL_OP_EXPANSION_MODE: ",
	},
	{
		"table.json", `{"version": "1.0", "status": "completed", "server_count": "1", "server_list": [` + "\n" +
			`{"server_id": "a<V>", "device": [{"device_id": "0", "rank_id": "0"}, {"device_id": "1", "rank_id": "1"}]}]}`,
		"topo import --product a2 FILE", ":2: server_id: ",
	},
	{"times.csv", "a <C>\n# <C>\nop,ranks,bytes,time_us\nallreduce<V>,8,1M,90\n", "validate --topo a2 FILE", ":4: op: "},
	{"counts.csv", "a <C>\n# <C>\n1K,2K<V>\n", "simulate --topo a2 --group 2 --op allgatherv --counts FILE", ":3: column 2: "},
	{
		"hccl.log", "<C>\n$ mpirun -n 8 ./all_reduce_test -p 8\ndata_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:\n" +
			"8192 | 100.00<V> | 0.08192 | success\n", "validate --topo a2 FILE", ":4",
	},
	{
		"nccl.log", "# <C>\n# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n" +
			"1048576 262144 float<V> sum -1 1200.5 0.87 1.53 0 1200.5 0.87 1.53 0\n", "validate --topo h100 --op allreduce --ranks 8 FILE", ":3",
	},
	{
		"config.json", `/* <C> */ {"hidden_size": 4096, "num_experts": 64, "num_experts_per_tok": 2, // <C>` + "\n" + `"model_type": "mixtral<V>"}`,
		"buffsize --topo a3 --model FILE --ep 16 --tokens 32", ":2: model_type: ",
	},
	{
		"trace_view.json", `[{"name": "process_name", "ph": "M", "pid": 7, "args": {"name": "HCCL"}}, {"name": "<C> "},` + "\n" +
			`{"name": "hcom_allReduce__001_0_1", "ph": "X", "pid": 7, "dur": 50, "args": {"count": 64, "data_type": "FP16<V>", "rank_size": 8}}]`,
		"workload --topo a2 --profile FILE", ":2: args: ",
	},
}

func TestOtherEncodingsPassInCommentsAndAreRefusedInValues(t *testing.T) {
	for _, c := range encodedFiles {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), c.name)
			args := strings.Fields(strings.Replace(c.command, "FILE", path, 1))
			save := func(comment, value string) {
				testenv.WriteIn(t, filepath.Dir(path), c.name, strings.NewReplacer("<C>", comment, "<V>", value).Replace(c.text))
			}
			save("note", "")
			clean := succeed(t, args...)
			for _, foreign := range foreignBytes {
				save(foreign, "")
				if got := succeed(t, args...); got != clean {
					t.Errorf("a comment of %q gives\n%s\nand not\n%s", foreign, got, clean)
				}
				save("note", foreign+"x")
				wantRefusal(t, c.name+c.fault, args...)
				wantRefusal(t, "save the file as UTF-8", args...)
			}
		})
	}
}
