package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/model"
	"hcclsim/model/env"
)

const visibleDevicesName = "ASCEND_RT_VISIBLE_DEVICES"

// isServer reports whether the job serves a model.
func (j *job) isServer() bool {
	return j.line.Serves() || j.command.mentions("mindieservice_daemon")
}

func (j *job) isTorchrun() bool {
	return j.command.mentions("torchrun") || j.command.mentions("torch.distributed.")
}

// localRanks is how many NPUs of its host the job takes, or 0 if the command does not tell.
func (j *job) localRanks() int {
	c := j.command
	switch {
	case j.isVLLM():
		replicas := c.count(c.count(1, "--data-parallel-size", "-dp"), "--data-parallel-size-local", "-dpl")
		if c.has("--data-parallel-rank") {
			replicas = 1
		}
		return c.count(1, "--tensor-parallel-size", "-tp") * c.count(1, "--pipeline-parallel-size", "-pp") * replicas
	case j.isServer():
		return c.count(1, "--tp-size", "--tp", "--tensor-parallel-size")
	}
	return c.count(0, "--nproc-per-node")
}

// devices lists the NPUs on which the job's ranks talk to each other. It is empty if they are not known, or if there is one rank.
func (j *job) devices() []string {
	const mostOnAHost = 16
	ranks, first := j.localRanks(), j.command.count(0, "--base-gpu-id")
	v, set := j.Lookup(visibleDevicesName)
	base, _ := j.command.flag("--base-gpu-id")
	if ranks < 2 || set && (!v.Known || v.Conditional) || base.Text != "" && !base.Known || j.usesRay() {
		return nil
	}
	visible := strings.FieldsFunc(v.Value, func(r rune) bool { return r == ',' || r == ' ' })
	for i := 0; !set && i < mostOnAHost; i++ {
		visible = append(visible, strconv.Itoa(i))
	}
	return visible[min(first, len(visible)):min(first+ranks, len(visible))]
}

// usesRay reports whether Ray, and not the command, picks the job's devices.
func (j *job) usesRay() bool {
	backend, _ := j.command.flag("--distributed-executor-backend")
	return backend.Text == "ray"
}

// listensOn is the port of a server's API or of torchrun's store, and the flag that sets it. The port is empty if it is not known.
func (j *job) listensOn() (port, flag string) {
	c := j.command
	switch {
	case j.isVLLM() && !c.has("--headless", "--config", "--uds"):
		port, flag = "8000", "--port"
	case j.isServer() && c.has("--model-path"):
		port, flag = "30000", "--port"
	case j.isTorchrun() && !c.has("--standalone", "--rdzv-endpoint") && j.nodeRank() == "0":
		port, flag = "29500", "--master-port"
	}
	if word, found := c.flag(flag); found && port != "" {
		return knownText(word), flag
	}
	if slices.ContainsFunc(c, isUnknown) {
		return "", ""
	}
	return port, flag
}

// compareNeighbours finds the jobs of one file that run at once on the same NPUs, or on the same port.
func compareNeighbours(jobs []*job) {
	const mostCompared = 64
	jobs = jobs[:min(len(jobs), mostCompared)]
	for i, j := range jobs {
		for _, other := range jobs[:i+1] {
			if slices.Contains(j.Beside, other.ID) {
				j.checkSharedDevices(other)
				j.checkSharedPort(other)
			}
		}
	}
}

func (j *job) neighbour(other *job) string {
	if other == j {
		return "that of the loop's turn before"
	}
	return fmt.Sprintf("that of line %d", other.Line)
}

func (j *job) checkSharedDevices(other *job) {
	theirs := other.devices()
	shared := slices.DeleteFunc(j.devices(), func(device string) bool { return !slices.Contains(theirs, device) })
	bothSet := func(name string) bool {
		_, mine := j.Lookup(name)
		_, others := other.Lookup(name)
		return mine && others
	}
	clash := "both bind port 16666 on each of them"
	switch {
	case len(shared) == 0:
		return
	case !bothSet(env.NPUPortsName):
	case !bothSet(env.HostPortsName) && j.effective.BasePort == other.effective.BasePort:
		clash = fmt.Sprintf("both bind the same host ports, from %d", j.effective.BasePort)
	default:
		return
	}
	j.result.add(model.Finding{
		Severity: model.Warning, Variable: env.NPUPortsName, File: j.file, Line: j.Line,
		Message: fmt.Sprintf("this job shares NPU %s with %s, which still runs: %s, and the later one fails",
			strings.Join(shared, ","), j.neighbour(other), clash),
		Fix: fmt.Sprintf("export %s=auto and %s=auto for both, or give each its own %s", env.HostPortsName, env.NPUPortsName, visibleDevicesName),
	})
}

func (j *job) checkSharedPort(other *job) {
	port, flag := j.listensOn()
	host, _ := j.command.flag("--host")
	otherHost, _ := other.command.flag("--host")
	if theirs, _ := other.listensOn(); port != "" && port == theirs && host.Text == otherHost.Text {
		j.result.add(model.Finding{
			Severity: model.Warning, Variable: flag, File: j.file, Line: j.Line, Fix: "give each its own " + flag,
			Message: fmt.Sprintf("this job listens on port %s, as does %s, which still runs", port, j.neighbour(other)),
		})
	}
}
