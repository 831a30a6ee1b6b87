package env

import (
	"fmt"
	"slices"

	"hcclsim/model"
)

// settle applies the rules across variables that decide the settings.
func (r *reading) settle() {
	r.checkIntraPair()
	r.settleIntraPath()
	r.settleSelector()
}

// checkIntraPair holds on every product, even where the pair has no effect.
func (r *reading) checkIntraPair() {
	refuse := func(name, problem, advice string, corrected Var) {
		r.findings = slices.DeleteFunc(r.findings, func(f model.Finding) bool { return f.Variable == name })
		r.name = name
		r.add(model.Finding{Severity: model.Error, Message: problem, Fix: advice, Corrected: corrected})
	}
	loneZero := func(name, other string) {
		refuse(name, "HCCL refuses 0 while "+other+" is unset", "unset it, or add "+other+"=1", Var{})
	}
	switch {
	case r.unknownOrRefused(intraPCIeName, intraRoCEName):
	case r.pcie == on && r.roce == on:
		refuse(intraRoCEName, "HCCL refuses 1 while "+intraPCIeName+" is 1", "set only one of them", Var{intraRoCEName, "0"})
	case r.pcie == off && r.roce == unset:
		loneZero(intraPCIeName, intraRoCEName)
	case r.pcie == unset && r.roce == off:
		loneZero(intraRoCEName, intraPCIeName)
	case r.pcie == off && r.roce == off && r.about(intraPCIeName):
		r.note("HCCL uses PCIe all the same, because %s is 0 too", intraRoCEName)
	}
}

// settleIntraPath keeps RoCE within a server out of the settings where the server has no PCIe hop to trade for it.
func (r *reading) settleIntraPath() {
	r.asksIntraRoCE = r.IntraRoCE
	r.IntraPair = r.pcie == on && r.roce == off
	if !r.IntraRoCE || pcieJoined.has(r.Product) {
		return
	}
	r.IntraRoCE = false
	if r.about(intraRoCEName) {
		r.note("has no effect on %s collectives; it is for a2-box16 and 300t-pro, and on a3 for LLM-DataDist", r.Product)
	}
}

// advise adds what follows from the variables together, without changing a setting.
func (r *reading) advise() {
	if r.about(RetryParamsName) && r.Retry == (Retry{}) && !r.unknownOrRefused(RetryName) {
		r.ignore("has no effect, because retry is off")
	}
	r.adviseAlgo()
	r.advisePlugin()
	r.adviseTimeouts()
	r.adviseDeterminism()
	r.adviseNetwork()
}

func (r *reading) adviseAlgo() {
	if !r.about(AlgoName) {
		return
	}
	pairwise := func(a Algo) (clauses int) {
		for _, l := range a.Clauses() {
			if l.Level1 == Pairwise {
				clauses++
			}
		}
		return clauses
	}
	if !a3.has(r.Product) && slices.ContainsFunc(r.Algo.Clauses(), func(l Levels) bool { return l.Level2 != Auto }) {
		r.note("level2 is for the superpods of a3, and chooses nothing on %s", r.Product)
	}
	idle := r.Algo.obeyed().choosesNothing()
	if pairwise(r.Algo.obeyed()) < pairwise(r.Algo) {
		r.add(model.Finding{
			Severity: model.Warning, Ignored: idle, Message: "HCCL obeys pairwise only for alltoall, and only beside level0:NA",
			Fix: "write alltoall=level0:NA;level1:pairwise",
		})
	} else if r.algoIgnored {
		r.ignore("chooses nothing, so every op stays automatic")
	}
}

func (r *reading) adviseTimeouts() {
	if r.about(ExecName) && !r.unknownOrRefused(ExecName) {
		limited := r.Mode == AIV && recent.has(r.Product)
		switch {
		case limited && r.askedExec > longestAIVWait:
			r.add(model.Finding{
				Severity: model.Warning, Message: fmt.Sprintf("AIV kernels wait at most %s; %s holds only for ops that fall back from AIV",
					Seconds(longestAIVWait), Seconds(r.Exec())),
				Corrected: Var{ExecName, number(longestAIVWait / model.Second)},
			})
		case limited && r.askedExec == 0:
			r.note("0 means never outside AIV, but %s for AIV kernels", Seconds(longestAIVWait))
		case r.Exec() == 0:
			r.note("%s means never: a rank whose peer has died waits for ever", Seconds(r.askedExec))
		case r.Exec() != r.askedExec:
			r.note("%s becomes %s on %s", Seconds(r.askedExec), Seconds(r.Exec()), r.Product)
		}
	}
	if r.about(EventName) && !r.unknownOrRefused(ExecName) && r.askedEvent > 0 && r.askedEvent <= r.Exec() {
		r.add(model.Finding{
			Severity: model.Warning, Message: fmt.Sprintf("torch_npu wants it above the execution timeout of %s; at %s it fires first, and hides HCCL's error", Seconds(r.Exec()), Seconds(r.askedEvent)),
			Corrected: Var{EventName, number((r.Exec() + eventMargin) / model.Second)},
		})
	}
}

func (r *reading) adviseDeterminism() {
	if !r.about(DeterminismName) || r.Determinism == AnyOrder {
		return
	}
	strict := r.Determinism == Strict
	switch {
	case strict && ascend950.has(r.Product) && r.Mode >= AIV:
		r.note("strict reductions run on the AI CPU, not in the %s mode", r.Mode)
	case r.Mode == AIV && !ascend950.has(r.Product):
		r.note("determinism outranks AIV, which may go unused")
	}
	if strict && a2.has(r.Product) && !r.Algo.choosesNothing() {
		r.note("HCCL's guide advises against strict together with %s", AlgoName)
	}
}

func (r *reading) adviseNetwork() {
	const portsUsed, lastPort = 32, 65535
	switch {
	case !r.about(BasePortName):
	case r.isSet(HostPortsName) && recent.has(r.Product):
		r.note("%s outranks it", HostPortsName)
	case r.BasePort+portsUsed-1 > lastPort:
		r.note("HCCL uses %d ports from the base, which do not fit above %d", portsUsed, lastPort+1-portsUsed)
	}
	if r.about(QueuePairsName) && r.QueuePairs.Most() > MostAdvisedQueuePairs {
		r.note("HCCL's guide advises at most %d", MostAdvisedQueuePairs)
	}
	if r.about(rdmaTimeoutName) && r.RDMA.timeout == 0 {
		r.note("the NIC never times out: on the 950, 0 and all values above 31 mean that")
	}
}
