package retry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
	"hcclsim/topology/ranktable"
)

const hostPortRange = "HCCL_HOST_SOCKET_PORT_RANGE"

// OwnVariables lists the variables that matter to retry, though they change no op's time.
func OwnVariables() []string {
	return []string{env.RetryParamsName, env.ExecName, "HCCL_RDMA_TIMEOUT", "HCCL_RDMA_RETRY_CNT", "HCCL_IF_BASE_PORT", hostPortRange}
}

// SetVariables fills in all that a job's variables decide. It returns those that differ from the defaults, and remarks on them.
func (r *Request) SetVariables(product model.Product, vars []env.Var) (changed predict.Variables, notes []string, err error) {
	if _, _, err := env.Parse(product, vars); err != nil {
		return nil, nil, err
	}
	inspection := env.Inspect(product, vars)
	for _, f := range inspection.Findings {
		if !slices.Contains(OwnVariables(), f.Variable) { // the study itself speaks of those
			notes = append(notes, f.Variable+": "+f.Message)
		}
	}
	effective := inspection.Effective
	r.Settings, r.Params, r.Ports = effective.Settings, Params(effective.RetryParams), hostPorts(vars, effective.BasePort)
	r.ChooseLevels = !slices.ContainsFunc(vars, func(v env.Var) bool { return v.Name == env.RetryName && v.Value != "" })
	agreement := r.Timers.Agreement // which no variable sets
	r.Timers = TimersOf(effective)
	r.Timers.Agreement = agreement

	changed = predict.Variables{}
	for _, v := range effective.Vars() {
		changed[v.Name] = v.Value
	}
	return changed, notes, nil
}

// hostPorts is empty where the system picks the ports.
func hostPorts(vars []env.Var, base int) string {
	const used, last = 32, 65535
	for _, v := range slices.Backward(vars) {
		if ports := strings.ReplaceAll(v.Value, " ", ""); v.Name == hostPortRange && ports != "" {
			if strings.Trim(ports, "0123456789,-") != "" {
				return ""
			}
			return ports
		}
	}
	return fmt.Sprintf("%d-%d", base, min(base+used-1, last))
}

// SetRankTable checks the job's rank table under the request's settings, and records the addresses that retry needs and it lacks.
func (r *Request) SetRankTable(product model.Product, name string, text []byte) error {
	options := ranktable.Options{Product: product, Settings: r.Settings}
	options.Settings.Retry.L2 = r.Settings.Retry.L2 || r.ChooseLevels
	table, err := ranktable.Read(name, text, options)
	if err == nil {
		r.Job.WithoutHostIP, r.Job.WithoutBackup = table.WithoutHostIP(), table.WithoutBackup()
	}
	return err
}

// withLinks gives each outage that names no link the one between the group's farthest ranks.
func (r Request) withLinks(group *topology.Group) Request {
	farthest := model.RoCE
	if group.Product() == model.A3 && !r.Settings.NoInterHCCS && !group.Layout().SpansSuperpods() {
		farthest = model.HCCS
	}
	if r.Outage != nil {
		r.Outage = new(*r.Outage)
		r.Outage.Link = cmp.Or(r.Outage.Link, farthest)
	}
	if r.Risk != nil {
		r.Risk = new(*r.Risk)
		r.Risk.Outages = slices.Clone(r.Risk.Outages)
		for i, kind := range r.Risk.Outages {
			r.Risk.Outages[i].Link = cmp.Or(kind.Link, farthest)
		}
	}
	return r
}
