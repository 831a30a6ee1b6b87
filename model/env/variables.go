package env

import (
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// products is a set of products.
type products uint32

// The families that HCCL's rules tell apart.
const (
	a3         products = 1 << model.A3
	a2         products = 1<<model.A2 | 1<<model.A2Box16
	ascend910  products = 1<<model.Ascend910 | 1<<model.Atlas300TPro
	atlas300I  products = 1 << model.Atlas300IDuo
	pcieJoined products = 1<<model.A2Box16 | 1<<model.Atlas300TPro // can trade PCIe for RoCE within a server
	everywhere          = ^products(0)
)

func (set products) has(p model.Product) bool { return set&(1<<p) != 0 }

// variable is what is known of one name.
type variable struct {
	name string
	// parse checks a value and stores it. It is nil if the value is not looked at.
	parse func(*reading, string) *input.Error
	// print gives the value that the settings imply, empty for unset. It is nil if they imply none.
	print func(Settings) string
	// effect is where the variable does something. HCCL parses it on the other products too.
	effect products
}

func (v variable) valueIn(s Settings) string {
	if v.print == nil {
		return ""
	}
	return v.print(s)
}

const (
	intraPCIeName = "HCCL_INTRA_PCIE_ENABLE"
	intraRoCEName = "HCCL_INTRA_ROCE_ENABLE"
	retryName     = "HCCL_OP_RETRY_ENABLE"
)

// variables lists every real name, in the order in which they are read and printed.
var variables = []variable{
	{"HCCL_ALGO", readAlgo, func(s Settings) string { return s.Algo.String() }, everywhere &^ atlas300I},
	{"HCCL_BUFFSIZE", readBuffSize, printBuffSize, everywhere},
	{"HCCL_OP_EXPANSION_MODE", readMode, func(s Settings) string { return s.Mode.String() }, everywhere &^ ascend910},
	{"HCCL_DETERMINISTIC", readDeterminism, func(s Settings) string { return when(s.Determinism != AnyOrder, s.Determinism.String()) }, a2 | a3},
	{"HCCL_INTER_HCCS_DISABLE", readNoInterHCCS, func(s Settings) string { return when(s.NoInterHCCS, "true") }, a3},
	{intraPCIeName, readIntraPCIe, nil, pcieJoined},
	{intraRoCEName, readIntraRoCE, func(s Settings) string { return when(s.IntraRoCE, "1") }, pcieJoined},
	{retryName, readRetry, printRetry, a3},
	{"HCCL_LOGIC_SUPERPOD_ID", readLogicalSuperpod, nil, a3},

	{name: "HCCL_CONNECT_TIMEOUT", effect: everywhere},
	{name: "HCCL_EXEC_TIMEOUT", effect: everywhere},
	{name: "HCCL_OP_RETRY_PARAMS", effect: a3},
	{name: "HCCL_IF_BASE_PORT", effect: everywhere},
	{name: "HCCL_IF_IP", effect: everywhere},
	{name: "HCCL_SOCKET_IFNAME", effect: everywhere},
	{name: "HCCL_SOCKET_FAMILY", effect: everywhere},
	{name: "HCCL_HOST_SOCKET_PORT_RANGE", effect: a2 | a3},
	{name: "HCCL_NPU_SOCKET_PORT_RANGE", effect: a2 | a3},
	{name: "HCCL_RDMA_TC", effect: everywhere},
	{name: "HCCL_RDMA_SL", effect: everywhere},
	{name: "HCCL_RDMA_TIMEOUT", effect: everywhere},
	{name: "HCCL_RDMA_RETRY_CNT", effect: everywhere},
	{name: "HCCL_RDMA_QPS_PER_CONNECTION", effect: a2 | a3},
	{name: "HCCL_MULTI_QP_THRESHOLD", effect: a2 | a3},
	{name: "HCCL_RDMA_QP_PORT_CONFIG_PATH", effect: a2 | a3},
	{name: "HCCL_RDMA_PCIE_DIRECT_POST_NOSTRICT", effect: a2},
	{name: "HCCL_ENTRY_LOG_ENABLE", effect: everywhere},
	{name: "HCCL_DIAGNOSE_ENABLE", effect: a2 | a3},
	{name: "HCCL_DEBUG_CONFIG", effect: a2 | a3},
	{name: "HCCL_DFS_CONFIG", effect: a2 | a3},
	{name: "HCCL_WHITELIST_DISABLE", effect: everywhere},
	{name: "HCCL_WHITELIST_FILE", effect: everywhere},

	// Ascend 950 only.
	{name: "HCCL_ALG_MULTIPLE_DIMENSION_SPLIT_RATIO"},
	{name: "HCOMM_DEBUG_CONFIG"},
	{name: "HCOMM_TA_CTP_UB_TIMEOUT"},
	{name: "HCOMM_TA_RTP_UB_TIMEOUT"},
	{name: "HCOMM_TA_RTP_UBOE_TIMEOUT"},

	// In HCCL's source, but not in its guide.
	{name: "HCCL_USE_NEW_SELECTOR", effect: everywhere},
	{name: "HCCL_TUNER_PLUGIN", effect: everywhere},
	{name: "HCCL_DETOUR", effect: everywhere},

	// Read by torch_npu and by hccl_test.
	{name: "HCCL_EVENT_TIMEOUT", effect: everywhere},
	{name: "P2P_HCCL_BUFFSIZE", effect: everywhere},
	{name: "HCCL_ASYNC_ERROR_HANDLING", effect: everywhere},
	{name: "HCCL_DESYNC_DEBUG", effect: everywhere},
	{name: "HCCL_TEST_USE_DEVS", effect: everywhere},
	{name: "HCCL_TEST_PROFILING", effect: everywhere},
	{name: "HCCL_TEST_PROFILING_PATH", effect: everywhere},
}

// myths are names that circulate in scripts although nothing reads them, with what to use instead.
var myths = map[string]string{
	"HCCL_TIMEOUT":   "HCCL_EXEC_TIMEOUT or HCCL_CONNECT_TIMEOUT",
	"HCCL_LOG_LEVEL": "ASCEND_GLOBAL_LOG_LEVEL",
}

func lookUp(name string) (variable, *input.Error) {
	if i := slices.IndexFunc(variables, func(v variable) bool { return v.name == name }); i >= 0 {
		return variables[i], nil
	}
	if strings.HasPrefix(name, "TORCH_HCCL_") || name == myths["HCCL_LOG_LEVEL"] {
		return variable{name: name, effect: everywhere}, nil
	}
	return variable{}, refuse("HCCL reads no such variable", suggestName(name))
}

func suggestName(name string) string {
	if instead, ok := myths[name]; ok {
		return "use " + instead
	}
	var names, modelled []string
	for _, v := range variables {
		names = append(names, v.name)
		if v.print != nil {
			modelled = append(modelled, v.name)
		}
	}
	for _, attempt := range []string{name, "HCCL_" + name} {
		if near, ok := input.Closest(attempt, names); ok {
			return "did you mean " + near + "?"
		}
	}
	return "those that change a prediction are " + strings.Join(modelled, ", ")
}
