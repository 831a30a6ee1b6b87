package check

import (
	"slices"
	"strconv"
	"strings"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/script"
	"hcclsim/scenarios/workload"
)

// command is the words of a launch.
type command []script.Word

// flag finds the last of a flag's spellings, which may have _ for -, and gives the word that holds its value.
func (c command) flag(names ...string) (value script.Word, found bool) {
	for i, word := range c {
		name, rest, joined := strings.Cut(word.Text, "=")
		if !slices.Contains(names, strings.ReplaceAll(name, "_", "-")) {
			continue
		}
		value, found = script.Word{Text: rest, Line: word.Line, Known: word.Known}, true
		if !joined && i+1 < len(c) {
			value = c[i+1]
		}
	}
	return value, found
}

func (c command) has(names ...string) bool {
	_, found := c.flag(names...)
	return found
}

// count is a flag's positive number, or fallback without the flag. It is 0 if the value cannot be told.
func (c command) count(fallback int, names ...string) int {
	const most = 1 << 20
	word, found := c.flag(names...)
	if !found {
		return fallback
	}
	n, err := strconv.Atoi(word.Text)
	if err != nil || n < 0 || n > most {
		return 0
	}
	return n
}

func (c command) mentions(text string) bool {
	return slices.ContainsFunc(c, func(w script.Word) bool { return strings.Contains(w.Text, text) })
}

func (j *job) isVLLM() bool { return j.line != nil && j.line.Framework == workload.VLLM }

func (j *job) expertParallel() bool { return j.line.Serves() && j.line.ExpertParallel() }

// oneServer reports whether the job is known to stay within a server, by the topology or else by its launch.
func (j *job) oneServer() bool {
	if j.request.Cluster != nil {
		return j.request.Cluster.Describe().Servers == 1
	}
	c := j.command
	if j.onLoopback() || c.has("--standalone") {
		return true
	}
	if c.has("--nnodes") || !j.isVLLM() {
		return c.count(0, "--nnodes") == 1
	}
	perServer := 8
	if j.request.Product == model.A3 || j.request.Product == model.A2Box16 {
		perServer = 16
	}
	ranks := j.line.Ranks()
	return ranks > 0 && ranks <= perServer && !c.has("--headless", "--data-parallel-address", "--data-parallel-size-local",
		"--distributed-executor-backend", "--kv-transfer-config")
}

func (j *job) onLoopback() bool {
	v, _ := j.Lookup(env.InterfaceName)
	return strings.TrimPrefix(v.Value, "=") == "lo"
}

// whyOneServer names what oneServer went by, so that a user can tell if it is wrong.
func (j *job) whyOneServer() string {
	switch {
	case j.request.Cluster != nil:
		return "the topology has only one"
	case j.onLoopback():
		return env.InterfaceName + "=lo reaches no other"
	}
	return "the command's flags imply only one"
}

// checkGroupBuffers is for MindSpeed's sizes for each group.
func (j *job) checkGroupBuffers() {
	if j.line == nil {
		return
	}
	_, findings := j.line.GroupBuffers()
	for _, f := range findings {
		j.result.add(f)
	}
}
