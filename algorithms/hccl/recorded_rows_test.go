package hccl

import (
	"fmt"
	"strconv"
	"strings"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

// The tables that these helpers read record what HCCL's own code did when it was run on a CPU.

// recordedCall is the question that a row asks.
type recordedCall struct {
	group    *topology.Group
	library  *library
	call     model.Call
	settings env.Settings
}

// recordedCalls turns rows into calls. It builds each group, and its library, once.
type recordedCalls map[string]recordedCall

// of gives the row's call. The error is HCCL's refusal of the variables or of the communicator.
func (known recordedCalls) of(row testenv.Row) (recordedCall, error) {
	list := func(counts string) string {
		if strings.Contains(counts, "+") {
			return "[" + strings.ReplaceAll(counts, "+", ", ") + "]"
		}
		return counts
	}
	yaml := shape(row["product"], row["superpods"], list(row["servers_per_superpod"]), list(row["ranks_per_server"]))
	other := row["other_env"]
	if key, value, _ := strings.Cut(other, "="); key != "" && !strings.HasPrefix(key, "HCCL_") {
		yaml, other = fmt.Sprintf("%s, %s: %s}", strings.TrimSuffix(yaml, "}"), key, value), ""
	}
	c, ok := known[yaml+row["group"]]
	if !ok {
		var size, stride int
		if row["group"] != "" {
			size, stride, _ = topology.ParseGroup(row["group"])
		}
		c.group = testenv.Must(groupOf(yaml, size, stride))
		opened, err := New(c.group)
		if err != nil {
			return c, err
		}
		c.library = opened.(*library)
		known[yaml+row["group"]] = c
	}
	c.call = model.Call{
		Op: testenv.Must(model.ParseOp(row["op"])), Bytes: model.Bytes(testenv.Must(strconv.Atoi(row["bytes"]))),
		ZeroCopy: row["zero_copy"] != "", Captured: row["capture"] != "",
	}
	if row["dtype"] != "" {
		c.call.DType, c.call.Reduction = testenv.Must(model.ParseDType(row["dtype"])), testenv.Must(model.ParseReduction(row["reduce"]))
	}
	var err error
	c.settings, err = settingsOf(c.group.Product(), "ALGO="+row["hccl_algo"], "OP_EXPANSION_MODE="+row["expansion"],
		"DETERMINISTIC="+row["deterministic"], "BUFFSIZE="+row["buffsize_mb"], strings.TrimPrefix(other, "HCCL_"))
	return c, err
}
