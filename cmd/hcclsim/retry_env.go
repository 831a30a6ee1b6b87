package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/planner/retry"
)

const hostPortRange = "HCCL_HOST_SOCKET_PORT_RANGE"

// retryOnlyVariables matter to retry, though they change no op's time.
var retryOnlyVariables = []string{env.RetryParamsName, env.ExecName, "HCCL_RDMA_TIMEOUT", "HCCL_RDMA_RETRY_CNT", "HCCL_IF_BASE_PORT", hostPortRange}

// readRetryVariables fills in all that the environment decides, and gives the variables that differ from the defaults.
func readRetryVariables(command *cobra.Command, product model.Product, texts []string, request *retry.Request) (predict.Variables, error) {
	vars, _, err := givenVars(command, product, texts)
	if err != nil {
		return nil, err
	}
	if _, _, err := env.Parse(product, vars); err != nil {
		return nil, input.InFlag(err, "--env")
	}
	inspection, changed := env.Inspect(product, vars), predict.Variables{}
	for _, f := range inspection.Findings {
		if !slices.Contains(retryOnlyVariables, f.Variable) { // the study itself speaks of those
			note(command, f.Variable+": "+f.Message)
		}
	}
	effective := inspection.Effective
	request.Settings, request.Params, request.Timers = effective.Settings, retry.Params(effective.RetryParams), retry.TimersOf(effective)
	request.ChooseLevels = !slices.ContainsFunc(vars, func(v env.Var) bool { return v.Name == env.RetryName && v.Value != "" })
	request.Ports = hostPorts(vars, effective.BasePort)
	for _, v := range effective.Vars() {
		changed[v.Name] = v.Value
	}
	return changed, nil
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
