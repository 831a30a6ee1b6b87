package check

import (
	"encoding/csv"
	"fmt"
	"math/rand"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios/errorlog"
)

func explainLog(t *testing.T, product *model.Product, text string) []LogFinding {
	t.Helper()
	var found errorlog.Errors
	if err := found.Read(t.Context(), "job.log", strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	return Logs(LogRequest{Files: []string{"job.log"}, Errors: found.Groups(), Product: product}).Findings
}

func logFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestLogsGetTheirFix(t *testing.T) {
	const timeout = "[rank1]: EI0002: timed out, remote rank [5]\n[rank2]: EI0002: timed out, remote rank [1]\n"
	for name, c := range map[string]struct {
		log        string
		severities string // a letter for each finding
		want       string // in the first one's message or fix; several are separated by |
	}{
		// A token takes 2 x (64 x 4608 + 4 x 4096) bytes, 608 KiB, so 168 fit in 100.
		"buffer": {"(Worker_TP3 pid=7) call aclnnMoeDistributeCombineV2 failed\n(Worker_TP3 pid=7) HCCL_BUFFSIZE is too SMALL, maxBs = 200, h = 2048, " +
			"epWorldSize = 8, localMoeExpertNum = 8, k = 4, NEEDED_HCCL_BUFFSIZE = 119MB, HCCL_BUFFSIZE=100MB.", "e",
			"export HCCL_BUFFSIZE=|119|tokens per rank to 168|Worker_TP3"},
		"port": {"[rank4]: HCCL function error: 11\n[rank4]: EJ0003: cannot bind\n[rank4]: on ip[192.0.2.7] port[60004]", "e",
			"host port 60004|HCCL_IF_BASE_PORT|HCCL_HOST_SOCKET_PORT_RANGE|rank 4"},
		"the NPU's port under the old code": {"EJ0003: Failed to bind.\n  listen on ip[192.0.2.1] port[16666] failed", "e",
			"export HCCL_NPU_SOCKET_PORT_RANGE=|16666"},
		"a value":            {"Config_Error(EI0001): Value 60 for environment variable HCCL_CONNECT_TIMEOUT is invalid.", "e", "HCCL_CONNECT_TIMEOUT|120"},
		"a unit":             {"EI0001: HCCL_BUFFSIZE=1G is invalid", "e", "export HCCL_BUFFSIZE=|1024"},
		"no value":           {"EI0001: Environment variable [HCCL_ALGO] is invalid.", "e", "value of HCCL_ALGO|launch script"},
		"echoes alone":       {timeout, "e", "first at rank 5,|ranks 1-2|none was found"},
		"a cause comes last": {timeout + "[rank5]: EI0011: no memory, size 4096", "ew", "EI0011|rank 5"},
		"a link":             {timeout + "[rank5]: EI0013: error cqe", "ew", "RoCE"},
		"the program's own":  {timeout + "[rank5]: KeyError: 'loss'", "ne", "KeyError: 'loss'"},
		"a new code":         {"EI0777: something new", "e", `not understood: "EI0777: something new"`},
		"no reason":          {"RuntimeError: HCCL function error: HcclAllReduce, error code is 4", "e", "plog|error code is 4"},
		"no error":           {"INFO 03-02 started", "w", "no known error|does not show that the job is sound"},
		"another's error":    {"ValueError: bad shape", "wn", "no known error"},
	} {
		findings, severities := explainLog(t, nil, c.log), ""
		for _, f := range findings {
			severities += string(f.Severity[:1])
		}
		for want := range strings.SplitSeq(c.want, "|") {
			if severities != c.severities || !strings.Contains(findings[0].Message+" "+findings[0].Fix, want) {
				t.Errorf("%s: want %s with %q, got %+v", name, c.severities, want, findings)
			}
		}
	}
}

func TestReportedLogsGetTheirFix(t *testing.T) {
	for name, wants := range map[string][]string{
		"a-buffer.log": {"Set 217", "tokens per rank to 88"}, // a token takes 2 x (128 x 8704 + 8 x 8192) bytes, 2.25 MiB
		"b-port.log":   {"host port 60000", "HCCL_IF_BASE_PORT", "HCCL_HOST_SOCKET_PORT_RANGE"},
	} {
		findings := explainLog(t, new(model.A2), logFile(t, testenv.Shared(t, "cases/launches/05-error-text/"+name)))
		for _, want := range wants {
			if len(findings) != 1 || findings[0].Severity != model.Error || !strings.Contains(findings[0].Message+findings[0].Fix, want) {
				t.Errorf("%s: want one error with %q, got %+v", name, want, findings)
			}
		}
	}
}

// The sentences are made up, and the sizes are worked out by hand from the operators' formulas.
func TestEachOperatorIsKnownByItsNumbers(t *testing.T) {
	const all = "maxBs = 64, h = 7168, epWorldSize = 32, localMoeExpertNum = 8, "
	for _, c := range []struct {
		numbers, rule string
		size, tokens  int // -1 if the batch cannot be known
	}{
		{all + "k = 8, NEEDED_HCCL_BUFFSIZE(((maxBs * a) + (maxBs * (k + s))) * 2) = 479MB, HCCL_BUFFSIZE=200MB.", "a3-v2", 479, 26},
		{all + "k = 8, NEEDED_HCCL_BUFFSIZE = 495MB, HCCL_BUFFSIZE_EP=200MB.", "a3-fullmesh2", 495, 25},
		{all + "ep_worldsize * maxBs * h * 2 * 2 * localMoeExpertNum = 449MB, HCCL_BUFFSIZE=200MB.", "a3-v1", 449, 28},
		{all + "k = 8, NEEDED_HCCL_BUFFSIZE = 255MB, HCCL_BUFFSIZE=200MB.", "deepep-ll", 255, 50},
		{all + "k = 8, NEEDED_HCCL_BUFFSIZE((maxBs * k * t + 4MB + 204MB) * 2) = 241MB, HCCL_BUFFSIZE=200MB.", "deepep-normal", 241, 0},
		{"m = 4096, k = 7168, topK = 8, expected HCCL_BUFFSIZE is ((m * k * topK) * 3 + 3MB)= 682MB, HCCL_BUFFSIZE=200MB.", "ffn-combine", 682, 1158},
		{"min required HCCL_BUFFSIZE (a / 1MB + 8MB) = 452MB, actual HCCL_BUFFSIZE = 200MB, epWorldSize = 32, moeExpertNum = 256, " +
			"maxBs = 64, h = 7168, k = 8.", "a2-fullmesh", 452, 28},
		{"maxBs = 64, h = 7168, NEEDED_HCCL_BUFFSIZE_HIERARCHY(a + 404 * 1024 * 1024) = 632MB, HCCL_BUFFSIZE=512MB.", "a3-hierarchy", 632, 30},
		{all + "k = 8, NEEDED_HCCL_BUFFSIZE = 777MB, HCCL_BUFFSIZE=200MB.", "", 777, -1},
	} {
		for _, log := range []string{c.numbers, strings.Replace(c.numbers, ", ", ",\n", 2)} {
			b, tokens := explainLog(t, nil, "EZ9999: HCCL_BUFFSIZE is too SMALL, "+log)[0].Buffer, -1
			if b.LargestTokens != nil {
				tokens = *b.LargestTokens
			}
			if b.Rule != c.rule || b.AdvisedMB != c.size || tokens != c.tokens {
				t.Errorf("%s: got %+v and %d tokens", log, b, tokens)
			}
		}
	}
}

func TestPublishedMessagesGiveTheirSizes(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(logFile(t, "../../scenarios/moe/testdata/moe-floors.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		cell := func(name string) string { return row[slices.Index(rows[0], name)] }
		numbers := fmt.Sprintf("epWorldSize = %s, localMoeExpertNum = %s, k = %s, NEEDED_HCCL_BUFFSIZE", cell("ep"), cell("local_experts"), cell("top_k"))
		if cell("ep") == "" {
			numbers = "NEEDED_HCCL_BUFFSIZE_HIERARCHY"
		}
		log := fmt.Sprintf("HCCL_BUFFSIZE is too SMALL, maxBs = %s, h = %s, %s = %sMB, HCCL_BUFFSIZE=%sMB.",
			cell("max_bs"), cell("hidden"), numbers, cell("printed_needed_mb"), cell("configured_mb"))
		product, want := model.A3, cell("printed_needed_mb")
		if cell("product") == "950" {
			product, want = model.Ascend950DT, cell("smallest_passing_mb")
			if f := explainLog(t, nil, log)[0]; strconv.Itoa(f.Buffer.AdvisedMB) != cell("printed_needed_mb") || !strings.Contains(f.Message, want) {
				t.Errorf("with no product: %s", f.Message)
			}
		}
		if b := explainLog(t, &product, log)[0].Buffer; b.Rule != cell("rule") || strconv.Itoa(b.AdvisedMB) != want || b.LargestTokens == nil {
			t.Errorf("%s: got %+v, want %s", cell("id"), b, want)
		}
	}
}

func TestTheAdvisedBatchFitsThoughTheExpertsAreNotGiven(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 200 {
		tokens, hidden, experts := 2+random.Intn(255), 1024*(1+random.Intn(8)), 32<<random.Intn(5)
		bytes := func(tokens int) int { return experts*tokens*(2*hidden+224) + 404<<20 }
		needed := bytes(tokens)>>20 + 1
		present := 300 + random.Intn(needed-301)
		f := explainLog(t, nil, fmt.Sprintf("HCCL_BUFFSIZE is too SMALL, maxBs = %d, h = %d, NEEDED_HCCL_BUFFSIZE_HIERARCHY = %dMB, HCCL_BUFFSIZE=%dMB",
			tokens, hidden, needed, present))[0]
		if fits := f.Buffer.LargestTokens; fits == nil || *fits > 0 && bytes(*fits) > present<<20 {
			t.Errorf("%d experts: %s", experts, f.Message)
		}
	}
}

func FuzzLogs(f *testing.F) {
	f.Add("[rank0]: HCCL_BUFFSIZE is too SMALL, maxBs = 96, h = 4096, epWorldSize = 16, localMoeExpertNum = 8, k = 8, x = 217MB, HCCL_BUFFSIZE=200MB")
	f.Add("HCCL_BUFFSIZE too small hierarchy bs=1 h=1 need=500MB HCCL_BUFFSIZE=450MB")
	f.Add("\x1b[36m(a pid=1)\x1b[0m EI0001: HCCL_ALGO=x\r\nEJ0003\n port[1]\n[ERROR] HCCL(1,a): \xff")
	f.Fuzz(func(t *testing.T, log string) {
		errorlog.IsLog("job", []byte(log))
		findings := explainLog(t, nil, log)
		if len(findings) == 0 {
			t.Error("an all-clear")
		}
		for _, found := range findings {
			if found.Line > 1+strings.Count(log, "\n") || found.FixIsLine && !strings.HasPrefix(found.Fix, "export HCCL_") {
				t.Errorf("%+v", found)
			}
		}
	})
}
