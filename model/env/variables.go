package env

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// products is a set of products.
type products uint32

const everywhere = ^products(0)

// The sets that HCCL's rules tell apart.
var (
	a3         = productsOf(model.FamilyA3)
	a2         = productsOf(model.FamilyA2)
	ascend910  = productsOf(model.Family910)
	atlas300I  = productsOf(model.Family300I)
	ascend950  = productsOf(model.Family950)
	pcieJoined = products(1<<model.A2Box16 | 1<<model.Atlas300TPro) // can trade PCIe for RoCE within a server
	classic    = everywhere &^ ascend950
	recent     = a2 | a3 | ascend950
)

func productsOf(family model.Family) (set products) {
	for _, p := range model.Products() {
		if p.Family() == family {
			set |= 1 << p
		}
	}
	return set
}

func (set products) has(p model.Product) bool { return set&(1<<p) != 0 }

// parser checks a value and stores it.
type parser func(*reading, string) *refusal

// variable is what is known of one name.
type variable struct {
	name string
	// parse is nil if the value is not looked at.
	parse parser
	// effect is where the variable does something. HCCL parses it on the other products too, unless only the 950 knows it.
	effect products
	// print gives the value that the settings imply, empty for unset. It is nil if the variable changes no prediction.
	print func(Settings) string
}

func (v variable) valueIn(s Settings) string {
	if v.print == nil {
		return ""
	}
	return v.print(s)
}

// The names that rules refer to.
const (
	AlgoName         = "HCCL_ALGO"
	BuffSizeName     = "HCCL_BUFFSIZE"
	ModeName         = "HCCL_OP_EXPANSION_MODE"
	DeterminismName  = "HCCL_DETERMINISTIC"
	NoInterHCCSName  = "HCCL_INTER_HCCS_DISABLE"
	RetryName        = "HCCL_OP_RETRY_ENABLE"
	RetryParamsName  = "HCCL_OP_RETRY_PARAMS"
	ConnectName      = "HCCL_CONNECT_TIMEOUT"
	ExecName         = "HCCL_EXEC_TIMEOUT"
	EventName        = "HCCL_EVENT_TIMEOUT"
	InterfaceName    = "HCCL_SOCKET_IFNAME"
	NPUPortsName     = "HCCL_NPU_SOCKET_PORT_RANGE"
	HostPortsName    = "HCCL_HOST_SOCKET_PORT_RANGE"
	AddressName      = "HCCL_IF_IP"
	BasePortName     = "HCCL_IF_BASE_PORT"
	intraPCIeName    = "HCCL_INTRA_PCIE_ENABLE"
	intraRoCEName    = "HCCL_INTRA_ROCE_ENABLE"
	superpodName     = "HCCL_LOGIC_SUPERPOD_ID"
	trafficClassName = "HCCL_RDMA_TC"
	serviceLevelName = "HCCL_RDMA_SL"
	rdmaTimeoutName  = "HCCL_RDMA_TIMEOUT"
	rdmaRetriesName  = "HCCL_RDMA_RETRY_CNT"
	QueuePairsName   = "HCCL_RDMA_QPS_PER_CONNECTION"
	thresholdName    = "HCCL_MULTI_QP_THRESHOLD"
)

// variables lists every real name, in the order in which they are printed.
var variables = []variable{
	{AlgoName, readAlgo, everywhere &^ atlas300I, func(s Settings) string { return s.Algo.String() + s.Selector.algo() }},
	{BuffSizeName, readBuffSize, everywhere, printBuffSize},
	{ModeName, readMode, everywhere, func(s Settings) string { return s.Mode.String() }},
	{DeterminismName, readDeterminism, recent, func(s Settings) string { return when(s.Determinism != AnyOrder, s.Determinism.String()) }},
	{NoInterHCCSName, readNoInterHCCS, a3, func(s Settings) string { return when(s.NoInterHCCS, "true") }},
	{intraPCIeName, readIntraPCIe, a2 | a3 | ascend910, func(Settings) string { return "" }},
	{intraRoCEName, readIntraRoCE, a2 | a3 | ascend910, func(s Settings) string { return when(s.IntraRoCE, "1") }},
	{RetryName, readRetry, a3, printRetry},
	{superpodName, readLogicalSuperpod, a3, nil},

	{ConnectName, readConnectTimeout, everywhere, nil},
	{ExecName, readExecTimeout, everywhere, nil},
	{RetryParamsName, readRetryParams, a3, nil},
	{BasePortName, stored(1024, 65520, func(e *Effective) *int { return &e.BasePort }), everywhere, nil},
	{AddressName, readAddress, everywhere, nil},
	{InterfaceName, readInterfaces, everywhere, nil},
	{"HCCL_SOCKET_FAMILY", oneOf("AF_INET", "AF_INET6"), everywhere, nil},
	{HostPortsName, readPortRanges, recent, nil},
	{NPUPortsName, readPortRanges, recent, nil},
	{trafficClassName, readTrafficClass, everywhere, nil},
	{serviceLevelName, readServiceLevel, everywhere, nil},
	{rdmaTimeoutName, readRDMATimeout, everywhere, nil},
	{rdmaRetriesName, stored(1, 7, func(e *Effective) *int { return &e.RDMA.Retries }), everywhere, nil},
	{QueuePairsName, stored(1, 32, func(e *Effective) *int { return &e.QueuePairs.PerConnection }), recent, printQueuePairs},
	{thresholdName, stored(1, 8192, func(e *Effective) *int { return &e.QueuePairs.ThresholdKiB }), recent, printThreshold},
	{"HCCL_RDMA_QP_PORT_CONFIG_PATH", path("a directory that holds MultiQpSrcPort.cfg"), a2 | a3, nil},
	{"HCCL_RDMA_PCIE_DIRECT_POST_NOSTRICT", readBoolean, a2, nil},
	{"HCCL_ENTRY_LOG_ENABLE", readToggle, everywhere, nil},
	{"HCCL_DIAGNOSE_ENABLE", readToggle, a2 | a3, nil},
	{"HCCL_DEBUG_CONFIG", modules("alg", "task", "resource"), recent, nil},
	{"HCCL_DFS_CONFIG", readDFSConfig, recent, nil},
	{"HCCL_WHITELIST_DISABLE", readToggle, everywhere, nil},
	{"HCCL_WHITELIST_FILE", path("a JSON file with a host_ip array"), everywhere, nil},

	{"HCCL_ALG_MULTIPLE_DIMENSION_SPLIT_RATIO", readSplitRatio, ascend950, printSplit},
	{"HCOMM_DEBUG_CONFIG", modules("task", "data_op"), ascend950, nil},
	{"HCOMM_TA_CTP_UB_TIMEOUT", ranged(0, 31), ascend950, nil},
	{"HCOMM_TA_RTP_UB_TIMEOUT", ranged(0, 31), ascend950, nil},
	{"HCOMM_TA_RTP_UBOE_TIMEOUT", ranged(0, 31), ascend950, nil},

	// In HCCL's source, but not in its guide.
	{SelectorName, readSelector, ascend950, func(s Settings) string { return when(s.Selector.On, "1") }},
	{PluginName, nil, ascend950, nil},
	{RulesName, nil, ascend950, nil},
	{LatePluginName, nil, ascend950, nil},
	{LateRulesName, nil, ascend950, nil},
	{"HCCL_DETOUR", oneOf("detour:0", "detour:1"), everywhere, nil},
	{"HCCL_BIRS_ENABLE", nil, everywhere, nil},

	// Read by torch_npu, vLLM-Ascend, SGLang and hccl_test.
	{EventName, readEventTimeout, everywhere, nil},
	{"P2P_HCCL_BUFFSIZE", readP2PBuffSize, everywhere, nil},
	{"HCCL_ASYNC_ERROR_HANDLING", nil, everywhere, nil},
	{"HCCL_DESYNC_DEBUG", nil, everywhere, nil},
	{"HCCL_BLOCKING_WAIT", nil, everywhere, nil}, // the older name of TORCH_HCCL_BLOCKING_WAIT
	{"HCCL_SO_PATH", nil, everywhere, nil},
	{"DEEPEP_HCCL_BUFFSIZE", nil, everywhere, nil},
	{"HCCL_TEST_USE_DEVS", nil, everywhere, nil},
	{"HCCL_TEST_PROFILING", nil, everywhere, nil},
	{"HCCL_TEST_PROFILING_PATH", nil, everywhere, nil},
}

const torchPrefix = "TORCH_HCCL_"

// torchNames are all that torch_npu reads after torchPrefix. Their values are not looked at.
var torchNames = strings.Fields(`ASYNC_ERROR_HANDLING BLOCKING_WAIT COORD_CHECK_MILSEC DEBUG_INFO_PIPE_FILE DEBUG_INFO_TEMP_FILE
	DESYNC_DEBUG DUMP_ON_TIMEOUT ENABLE_MONITORING HEARTBEAT_TIMEOUT_SEC HIGH_PRIORITY STATUS_SAVE_ENABLE STATUS_SAVE_INTERVAL
	STATUS_SAVE_PATH TRACE_BUFFER_SIZE TRACE_CPP_STACK WAIT_TIMEOUT_DUMP_MILSEC ZERO_COPY`)

// emptyIsUnset lists the variables that may be empty on the classic products. On the 950 all may.
var emptyIsUnset = []string{AlgoName, RetryName, superpodName, HostPortsName, NPUPortsName, AddressName, InterfaceName}

const logLevelName = "ASCEND_GLOBAL_LOG_LEVEL"

func lookUp(name string) (variable, bool) {
	if i := slices.IndexFunc(variables, func(v variable) bool { return v.name == name }); i >= 0 {
		return variables[i], true
	}
	rest, isTorch := strings.CutPrefix(name, torchPrefix)
	return variable{name: name, effect: everywhere}, isTorch && slices.Contains(torchNames, rest) || name == logLevelName
}

// Concerns reports whether a name is one of HCCL's, or looks meant for it or for NCCL.
func Concerns(name string) bool {
	if _, known := lookUp(name); known {
		return name != logLevelName
	}
	prefix, rest, _ := strings.Cut(strings.ToUpper(name), "_")
	if _, known := lookUp("HCCL_" + rest); known && !strings.HasPrefix(rest, "TEST_") {
		if _, misspelt := input.Closest(prefix, []string{"HCCL"}); misspelt && strings.HasPrefix(prefix, "H") && name == strings.ToUpper(name) {
			return true
		}
	}
	return prefix == "HCCL" || prefix == "HCOMM" || prefix == "NCCL" || strings.HasPrefix(name, torchPrefix) || strings.HasPrefix(name, "P2P_HCCL_")
}

// suggestName advises on a name that nothing reads. meant is the name to put in its place, if one is evident.
func suggestName(name string) (advice, meant string) {
	if near, ok := closestName(strings.ToUpper(name)); ok {
		return "did you mean " + near + "?", near
	}
	switch {
	case strings.HasPrefix(name, torchPrefix):
	case slices.Contains(strings.Split(name, "_"), "PORT"):
		return "HCCL's ports are set by " + BasePortName + " and " + HostPortsName, ""
	case strings.Contains(name, "TIMEOUT"):
		return "use " + ExecName + " or " + ConnectName, ""
	case strings.Contains(name, "LOG") || strings.HasSuffix(name, "_DEBUG"):
		return "use " + logLevelName, ""
	case strings.Contains(name, "BUF"):
		return "use " + BuffSizeName + ", or the group's own hccl_buffer_size", ""
	}
	return "remove it, unless another component reads it", ""
}

// closestName finds the real name that name misspells. The prefix, which nearly all share, does not count towards a likeness.
func closestName(name string) (string, bool) {
	stem := func(name string) string {
		return strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(name, "TORCH_"), "HCCL_"), "HCOMM_")
	}
	var own, torch []string
	for _, v := range variables {
		own = append(own, v.name)
	}
	for _, rest := range torchNames {
		torch = append(torch, torchPrefix+rest)
	}
	names := slices.Concat(own, torch)
	if strings.HasPrefix(name, torchPrefix) {
		names = slices.Concat(torch, own)
	}
	stems := make([]string, len(names))
	for i, known := range names {
		stems[i] = stem(known)
	}
	if _, rest, _ := strings.Cut(name, "_"); stem(name) == name && slices.Contains(own, "HCCL_"+rest) { // the prefix is what is misspelt
		return "HCCL_" + rest, true
	}
	near, ok := input.Closest(stem(name), stems)
	if !ok || levenshtein.ComputeDistance(stem(name), near) > max(1, len(near)/4) {
		return "", false
	}
	return names[slices.Index(stems, near)], true
}
