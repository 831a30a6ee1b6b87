package env

import "hcclsim/model"

// DefaultBuffer is the size of the staging buffer when HCCL_BUFFSIZE is unset.
const DefaultBuffer = 200 * model.MiB

// Settings are the variables that change a prediction. They are comparable, and in the zero value nothing is set.
type Settings struct {
	Algo        Algo
	BuffSize    model.Bytes // whole MiB; 0 if unset
	Mode        Mode
	Determinism Determinism
	NoInterHCCS bool // the servers of a superpod talk over RoCE
	IntraRoCE   bool // the parts of a server talk over RoCE instead of PCIe
	IntraPair   bool // HCCL_INTRA_PCIE_ENABLE=1 and HCCL_INTRA_ROCE_ENABLE=0 are both set, which selects A2's hierarchical MoE operators
	Retry       Retry
	QueuePairs  QueuePairs
	Selector    Selector
	Split       Split
	NCCL        NCCL
}

// Buffer is the size of the staging buffer in effect.
func (s Settings) Buffer() model.Bytes {
	if s.BuffSize == 0 {
		return DefaultBuffer
	}
	return s.BuffSize
}

// BufferMemory is the device memory that one communicator takes on each of its ranks. With aiv, it runs a
// kernel on the vector cores.
func BufferMemory(size model.Bytes, aiv bool) model.Bytes {
	const extension = model.MiB   // beside the input and output buffers, for MC2 operators
	const vector = 40 * model.MiB // 36 of data and 4 of flags
	if aiv {
		return 2*size + extension + vector
	}
	return 2*size + extension
}

// Vars lists the variables that give these settings, in a fixed order.
func (s Settings) Vars() []Var {
	var vars []Var
	for _, v := range variables {
		if value := v.valueIn(s); value != "" {
			vars = append(vars, Var{Name: v.name, Value: value})
		}
	}
	return append(vars, s.NCCL.vars()...)
}

// Mode is a value of HCCL_OP_EXPANSION_MODE: where a call is expanded into tasks.
type Mode uint8

// The expansion modes. DefaultMode leaves the choice to the product.
const (
	DefaultMode Mode = iota
	Host
	HostTS
	AICPU
	AICPUCacheDisable
	AIV
	CCUSched // this and the next exist only on the 950
	CCUMS
)

// aiCPU950 is the 950's name for AICPU.
const aiCPU950 = "AICPU_TS"

var modeNames = []string{
	Host: "HOST", HostTS: "HOST_TS", AICPU: "AI_CPU", AICPUCacheDisable: "AICPU_CacheDisable", AIV: "AIV",
	CCUSched: "CCU_SCHED", CCUMS: "CCU_MS",
}

// String spells the mode as HCCL does. It is empty for DefaultMode.
func (m Mode) String() string { return modeNames[m] }

// Determinism is a value of HCCL_DETERMINISTIC.
type Determinism uint8

// The degrees of determinism.
const (
	AnyOrder      Determinism = iota
	Deterministic             // the same call gives the same bits
	Strict                    // and every element is reduced in the same order of ranks
)

var determinismNames = []string{AnyOrder: "false", Deterministic: "true", Strict: "strict"}

func (d Determinism) String() string { return determinismNames[d] }

// Retry is a value of HCCL_OP_RETRY_ENABLE: L1 is for links between servers, L2 for those between superpods.
type Retry struct{ L1, L2 bool }
