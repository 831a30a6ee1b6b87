package errorlog

import (
	"hcclsim/internal/lazyregexp"
	"hcclsim/model/env"
)

// Role is an error's place in a job's failure. Roles are ordered from the cause to what merely follows from it.
type Role uint8

// The roles.
const (
	Cause         Role = iota
	NotUnderstood      // it looks like HCCL's, and is not in the catalogue
	Foreign            // the program's own exception, which may be what its peers waited for
	Transfer           // a fault of the link, or the echo of a peer that died
	Echo               // a wait for a rank that failed or was late
	Wrapper            // it says that a call failed, and leaves the reason to another line
)

func (r Role) String() string {
	return [...]string{"cause", "not-understood", "not-hccl", "cause-or-echo", "echo", "no-reason"}[r]
}

// MarshalText gives the role's name.
func (r Role) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// Topic marks the errors whose messages carry facts that the advice needs.
type Topic uint8

// The topics.
const (
	NoTopic Topic = iota
	ShortBuffer
	BadVariable
	TakenPort
	AwaitedRank
)

// Kind is one row of the catalogue.
type Kind struct {
	// Code is HCCL's own, or a short name for an error that has none.
	Code     string
	Role     Role
	Topic    Topic
	Meaning  string
	Fix      string
	Variable string  // the one that the fix is about, if any
	Export   env.Var // what to set, where that is evident
}

const (
	checkTable  = "run `hcclsim check --product PRODUCT` on the rank table, which names the server and the field at fault"
	freeMemory  = "use smaller buffers or fewer communicators, each of which takes twice HCCL_BUFFSIZE; `hcclsim buffsize --workload` sizes them"
	checkLink   = "see whether the peer died first; if it did not, look for a flapping link with hccn_tool"
	checkPort   = "check that device's optical module, address and switch port with hccn_tool"
	findTheRank = "read the log of the rank that did not arrive. Raise " + env.ExecName + " only if that rank is slow for a good reason, " +
		"such as a checkpoint"
	readPlog = "HCCL writes the reason to its own log: run `hcclsim check ~/ascend/log/debug/plog/*.log` on each node"

	npuPortCode = "EI0020"
	npuPort     = 16666
)

// coded holds the facts of HCOMM's and the runtime's guides of August 2026. Wording changes between releases, and the codes stay.
var coded = []Kind{
	{Code: "EI0001", Topic: BadVariable, Meaning: "HCCL refused the value of a variable",
		Fix: "run `hcclsim check --product PRODUCT` on the launch script, which gives the corrected line"},
	{Code: "EI0002", Role: Echo, Topic: AwaitedRank, Meaning: "a call timed out while it waited for a peer", Fix: findTheRank},
	{Code: "EI0003", Meaning: "an argument of a call is invalid", Fix: "correct the parameter that the message names, in the program"},
	{Code: "EI0004", Meaning: "the rank table cannot be read", Fix: "check its path and permissions on every node; then " + checkTable},
	{Code: "EI0005", Meaning: "the ranks of one call disagree on an argument",
		Fix: "make every rank pass the same op, count and type, and give every node the same HCCL variables, above all " + env.BuffSizeName},
	{Code: "EI0006", Role: Echo, Topic: AwaitedRank, Meaning: "connecting to a peer timed out",
		Fix: "look for a rank that died or came late, then test the device network with hccn_tool. If a rank is only late, raise " +
			env.ConnectName + " (120 s by default, 7200 at most)"},
	{Code: "EI0007", Meaning: "HCCL ran out of a resource, such as host memory or streams", Fix: freeMemory},
	{Code: "EI0008", Meaning: "the nodes run different versions of CANN", Fix: "install the same version on every node"},
	{Code: "EI0009", Meaning: "an NPU's network port is down", Fix: checkPort},
	{Code: "EI0010", Meaning: "two devices of a 16-NPU server have no direct path",
		Fix:      "use matching devices in both halves of the server, or send that traffic over RoCE",
		Variable: "HCCL_INTRA_ROCE_ENABLE", Export: env.Var{Name: "HCCL_INTRA_ROCE_ENABLE", Value: "1"}},
	{Code: "EI0011", Meaning: "HCCL ran out of device memory", Fix: freeMemory, Variable: env.BuffSizeName},
	{Code: "EI0012", Role: Transfer, Meaning: "a transfer over SDMA failed", Fix: checkLink + ". On A3, see `hcclsim retry`"},
	{Code: "EI0013", Role: Transfer, Meaning: "a transfer over RoCE failed", Fix: checkLink + ". On A3, see `hcclsim retry`"},
	{Code: "EI0014", Meaning: "the rank table has a bad value", Fix: checkTable},
	{Code: "EI0015", Role: Echo, Meaning: "some ranks did not reach the root at start-up",
		Fix: "see whether the missing ranks started. If they did, check " + env.InterfaceName + " and the host network; if they were late, raise " +
			env.ConnectName},
	{Code: "EI0016", Meaning: "a setting, such as TLS, differs between nodes", Fix: "give it the same value on every node"},
	{Code: "EI0017", Meaning: "the rank table lacks a field", Fix: checkTable},
	{Code: "EI0018", Role: Transfer, Meaning: "a transfer over UB failed", Fix: checkLink},
	hostPortTaken("EI0019"),
	{Code: npuPortCode, Topic: TakenPort, Meaning: "another process on the same NPU has its port",
		Fix:      "end any process left from an earlier job. If processes are meant to share the NPU, let HCCL pick the port, on all ranks",
		Variable: env.NPUPortsName, Export: env.Var{Name: env.NPUPortsName, Value: "auto"}},
	{Code: "EJ0001", Meaning: "the device's communication service did not start",
		Fix: "end the earlier job's processes, which `npu-smi info` lists, and wait 10 s before starting again"},
	{Code: "EJ0002", Meaning: "an NPU's network port is down", Fix: checkPort},
	hostPortTaken("EJ0003"),
}

func hostPortTaken(code string) Kind {
	return Kind{
		Code: code, Topic: TakenPort, Meaning: "another process has HCCL's host port", Variable: "HCCL_IF_BASE_PORT",
		Fix: "end any process left from an earlier job. If jobs share the host, give each its own HCCL_IF_BASE_PORT, at least 32 apart " +
			"(the default is 60000), or its own HCCL_HOST_SOCKET_PORT_RANGE",
	}
}

// kindOf finds a code's row. A code that has none is not understood.
func kindOf(code string) Kind {
	for _, kind := range coded {
		if kind.Code == code {
			return kind
		}
	}
	return notUnderstood(code)
}

func notUnderstood(code string) Kind {
	return Kind{
		Code: code, Role: NotUnderstood, Meaning: "this looks like an error of HCCL, and is not understood",
		Fix: "look it up in the troubleshooting guide of your CANN release",
	}
}

// phrase knows an error by its words, for the lines that carry no code.
type phrase struct {
	hint    string // a word of the pattern, which is far cheaper to look for
	pattern *lazyregexp.Regexp
	kind    Kind
}

func known(hint, pattern string, kind Kind) phrase {
	return phrase{hint, lazyregexp.New(pattern), kind}
}

var failedCall = Kind{Code: "failed call", Role: Wrapper, Meaning: "a call failed, and this log does not give a reason that is understood", Fix: readPlog}

// phrases are tried in order, and the first that matches takes the line.
var phrases = []phrase{
	known("HCCL", `(?i)\w*HCCL_BUFFSIZE\w*\W{1,3}(is )?(too small|not enough|insufficient)`, Kind{
		Code: "short buffer", Topic: ShortBuffer, Variable: env.BuffSizeName, Meaning: "the buffer is too small for a MoE operator",
		Fix: "raise it; `hcclsim buffsize --model MODEL --tokens N --ep N` gives the size",
	}),
	known("rror", `NPU out of memory`, Kind{
		Code: "out of memory", Meaning: "PyTorch ran out of device memory. HCCL's buffers lie outside its allocator, and its figures leave them out",
		Fix: "lower the batch, or " + freeMemory,
	}),
	known("MTE", `DDR address of the MTE instruction is out of range`, Kind{
		Code: "device fault", Meaning: "a kernel went outside its memory. That has many causes; one is a MoE operator with too small a buffer, " +
			"which some do not check", Fix: "in a MoE job, hold " + env.BuffSizeName + " against the floor that `hcclsim buffsize` gives",
	}),
	known("HCCL", `Recv unmatched ack`, Kind{
		Code: "foreign listener", Meaning: "another process answered on one of HCCL's ports",
		Fix: "reserve the 32 ports from HCCL_IF_BASE_PORT (60000 by default) in net.ipv4.ip_local_reserved_ports",
	}),
	known("HCCL", `can not retry`, Kind{
		Code: "no retry", Role: Transfer, Meaning: "a transfer failed, and the call did not meet the conditions for a retry",
		Fix: checkLink + ". `hcclsim retry` lists the conditions",
	}),
	known("HCCL", `\[ERROR\] HCCL\(.*(?i:listen on|bind).*port\W{1,2}\d+.*(?i:fail|already)`, kindOf("EJ0003")),
	known("HCCL", `\[ERROR\] HCCL\(.*(?i:socket.{0,30}time ?out)`, kindOf("EI0006")),
	known("HCCL", `\[ERROR\] HCCL\(.*(?i:notify ?wait)`, kindOf("EI0002")),
	known("atchdog", `Watchdog caught collective operation timeout`, Kind{
		Code: "watchdog", Role: Echo, Meaning: "PyTorch's watchdog gave up on a call that did not finish", Fix: findTheRank,
	}),
	known("peer", `(RuntimeError|DistNetworkError|DistBackendError): .*Connection (closed|reset) by peer`, lostPeer),
	known("HCCL", `HCCL communicator was aborted`, lostPeer),
	known("HCCL", `HCCL (function )?error|ERR02\d{3} DIST|\[ERROR\] HCCL\(.*call trace`, failedCall),
	known("Hccl", `[Cc]all Hccl\w+ failed|Hccl\w+.{0,200}error code is`, failedCall),
	known("aclnn", `call aclnn\w*(Moe(Distribute|Dispatch|Combine)|DispatchFFN|MegaMoe|FusedDeep|AllReduce|AllGather|ReduceScatter|AlltoAll)\w* failed`,
		failedCall),
	known("HCC", `\[ERROR\] HCC[LP]\(`, notUnderstood("")),
	known("rror", `\b\w*Error: .*\b(?:HCCL|[Hh]ccl)`, notUnderstood("")),
	known("rror", `\b\w+Error: \S`, Kind{
		Code: "other error", Role: Foreign, Meaning: "this is the log's first error that is not HCCL's, and hcclsim does not judge it",
	}),
}

var lostPeer = Kind{Code: "lost peer", Role: Echo, Meaning: "a peer went away", Fix: "read the log of the rank that ended first"}
