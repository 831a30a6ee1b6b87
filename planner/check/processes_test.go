package check

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
)

func scripts(texts ...string) []File {
	files := make([]File, len(texts))
	for i, text := range texts {
		files[i] = File{fmt.Sprintf("node%d.sh", i), []byte(text)}
	}
	return files
}

func TestFaultsBetweenProcesses(t *testing.T) {
	const (
		first, second = "vllm serve a -tp 2 --port 1 &\n", "vllm serve b -tp 2 --port 2 &\n"
		node          = "torchrun --nnodes 2 --master_addr 192.0.2.1 --node_rank "
		aiv           = "export HCCL_OP_EXPANSION_MODE=AIV\nvllm serve m "
	)
	for _, c := range []struct {
		files        []File
		faults, says string
	}{
		{scripts(first + second), "W2", "shares NPU 0,1"},
		{scripts("ASCEND_RT_VISIBLE_DEVICES=0,1 " + first + "ASCEND_RT_VISIBLE_DEVICES=1,2 " + second), "W2", "shares NPU 1 with"},
		{scripts("ASCEND_RT_VISIBLE_DEVICES=0,1 " + first + "ASCEND_RT_VISIBLE_DEVICES=2,3 " + second), "", ""},
		{scripts("export HCCL_NPU_SOCKET_PORT_RANGE=auto\n" + first + second), "W3", "host ports"},
		{scripts("export HCCL_NPU_SOCKET_PORT_RANGE=auto HCCL_HOST_SOCKET_PORT_RANGE=auto\n" + first + second), "", ""},
		{scripts(first + "wait\n" + second), "", ""},
		{scripts("if x; then\n" + first + "else\n" + second + "fi"), "", ""},
		{scripts("for i in {0..1}; do\nvllm serve m -tp 2 --port 800$i &\ndone"), "W2", "turn before"},
		{scripts("for i in 0,1 2,3; do\nASCEND_RT_VISIBLE_DEVICES=$i vllm serve m -tp 2 --port $((p++)) &\ndone"), "", ""},
		{scripts("for i in 0 1; do\n" + first + "kill $!\ndone"), "", ""},
		{scripts("ssh a " + first + "ssh b " + second), "", ""},
		{scripts("vllm serve a &\nASCEND_RT_VISIBLE_DEVICES=1 vllm serve b"), "W2", "port 8000"},
		{scripts("export HCCL_BUFFSIZE=100\n"+node+"0 t.py", node+"1 t.py"), "W1", "unset in"},
		{scripts("export HCCL_BUFFSIZE=200\n"+node+"0 t.py", node+"1 t.py"), "", ""},
		{scripts("export HCCL_BUFFSIZE=100\n"+node+"0 t.py", node+"0 t.py"), "", ""},
		{scripts("export HCCL_IF_IP=192.0.2.1\n"+node+"0 t.py", "export HCCL_IF_IP=192.0.2.1\n"+node+"1 t.py"), "W1", "its own address"},
		{scripts("export HCCL_BUFFSIZE=100\nvllm serve m -dp 4 -dpl 2 -dpa 192.0.2.1", "vllm serve m --headless -dp 4 -dpl 2 -dpr 2 -dpa 192.0.2.1"), "W1", "one job"},
		{scripts("export HCCL_SOCKET_IFNAME=lo\n" + node + "0 t.py"), "W1", "loopback"},
		{scripts("export HCCL_IF_IP=127.0.0.1\nvllm serve m -dp 4 -dpl 2"), "W1", "2 of its 4"},
		{scripts("export HCCL_SOCKET_IFNAME=lo HCCL_IF_IP=192.0.2.1\n" + node + "0 t.py"), "", ""},
		{scripts("export HCCL_SOCKET_IFNAME=lo\ntorchrun --nnodes 1 t.py"), "", ""},
		{scripts(aiv + "--additional-config.enable_dsa_cp true"), "W1", "enable_dsa_cp"},
		{scripts(aiv + `--additional-config '{"enable_dsa_cp": false}'`), "", ""},
	} {
		r := run(t, Request{Product: model.A2, Files: c.files})
		if faults(r) != c.faults || c.says != "" && !says(r, c.says) {
			t.Errorf("%s: got %q, want %q and %q in %+v", c.files, faults(r), c.faults, c.says, r.Findings)
		}
	}
}

func TestVerdict(t *testing.T) {
	for _, c := range []struct {
		text string
		want Verdict
		gap  int // its line
	}{
		{"export HCCL_CONNECT_TIMEOUT=600\ntorchrun t.py", Passed, 0},
		{"export HCCL_TIMEOUT=600\ntorchrun t.py", Warned, 0},
		{"export HCCL_TIMEOUT=600\nsource more.sh\ntorchrun t.py", NotChecked, 2},
		{"export HCCL_CONNECT_TIMEOUT=$T\ntorchrun t.py", NotChecked, 1},
		{"export HCCL_CONNECT_TIMEOUT=6\nsource more.sh\ntorchrun t.py", Failed, 2},
	} {
		r, gap := run(t, Request{Product: model.A2, Files: scripts(c.text)}), 0
		if len(r.NotChecked) > 0 {
			gap = r.NotChecked[0].Line
		}
		if r.Verdict != c.want || gap != c.gap {
			t.Errorf("%s: got %q and %+v, want %q and line %d", c.text, r.Verdict, r.NotChecked, c.want, c.gap)
		}
	}
}

func TestReportedLaunches(t *testing.T) {
	root := testenv.Shared(t, "cases/launches")
	a2, a3 := Request{Product: model.A2}, Request{Product: model.A3, Model: openModel(t, "deepseek-v3")}
	ascend950 := Request{Product: testenv.Must(model.ParseProduct("950dt"))}
	for _, c := range []struct {
		files        string
		request      Request
		faults, says string
	}{
		{"03-*/c-*", a2, "E2", "<port>"},
		{"04-*/a-*", a2, "E6", `"60" is not a whole number from 120`},
		{"04-*/c-*", a2, "E1", `"9000" is not a whole number from 120 to 7200`},
		{"04-*/d-*", a2, "E2", `"1" is none of false, true, strict`},
		{"06-*/a-*", a2, "E2", `"9000" is not a whole number from 120 to 7200`},
		{"06-*/c-*", a3, "E3", "floor of 479"},
		{"10-*/a-*", a2, "W2", "ray start of line 1"},
		{"10-*/b-*", a2, "W3", "16666"},
		{"10-*/c-*", a2, "W2", "one job"},
		{"11-*/a-*", Request{Product: model.A3}, "W1", "enable_dsa_cp"},
		{"11-*/b-*", ascend950, "W1", "multistream_overlap_shared_expert"},
		{"12-*/a-*", a2, "E1 E2", "<interface>"},
		{"13-*/a-*", a2, "", ""},
		{"13-*/b-*", a2, "W1", "HCCL_IF_BASE_PORT"},
		{"14-*/a-*", a2, "", ""},
	} {
		for _, path := range testenv.Must(filepath.Glob(filepath.Join(root, c.files))) {
			c.request.Files = append(c.request.Files, File{path, testenv.Must(os.ReadFile(path))})
		}
		r := run(t, c.request)
		if len(r.Files) == 0 || faults(r) != c.faults || c.says != "" && !says(r, c.says) {
			t.Errorf("%s: got %q, want %q and %q in %+v", c.files, faults(r), c.faults, c.says, r.Findings)
		}
	}
}
