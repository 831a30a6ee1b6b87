package check

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/script"
)

func isUnknown(w script.Word) bool { return !w.Known }

func knownText(w script.Word) string {
	if !w.Known {
		return ""
	}
	return w.Text
}

// given is the value of a flag, or else of a variable. It is empty if neither is there, or if the value is not known.
func (j *job) given(variable string, flags ...string) string {
	if word, found := j.command.flag(flags...); found {
		return knownText(word)
	}
	v, _ := j.Lookup(variable)
	return v.Value
}

func (j *job) startsRay() bool {
	return j.Name == "ray" && len(j.Command) > 1 && j.Command[1].Text == "start"
}

// master is where the job's nodes meet. The port is empty if it is the launcher's default, and the host if it is not known.
func (j *job) master() (host, port string) {
	host = j.given("MASTER_ADDR", "--master-addr", "--rdzv-endpoint", "--data-parallel-address", "-dpa", "--dist-init-addr", "--main-process-ip")
	port = j.given("MASTER_PORT", "--master-port", "--data-parallel-rpc-port", "-dpp", "--main-process-port")
	switch {
	case j.startsRay() && j.command.has("--head"):
		host, port = j.given(env.AddressName, "--node-ip-address"), j.given("", "--port")
	case j.startsRay():
		host = j.given("", "--address")
	}
	if name, number, err := net.SplitHostPort(host); err == nil {
		return name, number
	}
	return host, port
}

// nodeRank is the node's place in its job, or empty if that is not known.
func (j *job) nodeRank() string {
	flags := []string{"--node-rank", "--data-parallel-start-rank", "-dpr", "--data-parallel-rank", "--machine-rank"}
	rank := j.given("NODE_RANK", flags...)
	if rank == "" && !j.command.has(flags...) && (j.isVLLM() && !j.command.has("--headless") || j.command.count(1, "--nnodes") == 1 && j.isTorchrun()) {
		return "0"
	}
	return rank
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// compareNodes finds the settings that differ between launches which meet at the same master.
func compareNodes(jobs []*job) {
	const mostCompared = 256
	nodes := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool {
		host, _ := j.master()
		return host == "" || isLoopback(host) || host == "0.0.0.0" || j.command.count(0, "--nnodes") == 1
	})
	nodes = nodes[:min(len(nodes), mostCompared)]
	for i, j := range nodes {
		if first := slices.IndexFunc(nodes[:i], j.isPeerOf); first >= 0 {
			host, _ := j.master()
			compare(nodes[first], j, model.Warning, (*job).place, "both meet at "+host+", so they are one job, and ")
			j.checkOwnAddress(nodes[first])
		}
	}
}

// isPeerOf reports whether two launches are different nodes of one job, and not two runs of the same node.
func (j *job) isPeerOf(other *job) bool {
	host, port := j.master()
	otherHost, otherPort := other.master()
	rank, otherRank := j.nodeRank(), other.nodeRank()
	switch {
	case host != otherHost, port != "" && otherPort != "" && port != otherPort, j.startsRay() != other.startsRay():
		return false
	case j.file == other.file && j.Kind == script.Container && j.Group == other.Group: // compareContainers has these
		return false
	case rank != "" && otherRank != "":
		return rank != otherRank
	}
	return j.file != other.file || j.startsRay() || j.Kind != script.Command
}

func (j *job) place() string { return fmt.Sprintf("the launch at %s:%d", j.file, j.Line) }

// checkOwnAddress finds a script that was copied to another node with the first node's address in it.
func (j *job) checkOwnAddress(other *job) {
	mine, _ := j.Lookup(env.AddressName)
	if theirs, _ := other.Lookup(env.AddressName); mine.Value != "" && mine.Value == theirs.Value && j.file != other.file {
		j.say(model.Warning, env.AddressName, "give each node its own address",
			"is %s in %s too, which is another node of this job; that works only if both run on one host", mine.Value, other.place())
	}
}

// whySeveralNodes names what shows that the job spans hosts, and is empty if nothing does.
func (j *job) whySeveralNodes() string {
	c := j.command
	host, _ := j.master()
	least, _, _ := strings.Cut(j.given("", "--nnodes", "--num-nodes", "--num-machines", "trainer.nnodes"), ":")
	local, all := c.count(0, "--data-parallel-size-local", "-dpl"), c.count(1, "--data-parallel-size", "-dp")
	switch {
	case isLoopback(host):
		return ""
	case least != "" && least != "1":
		return "its command asks for " + least + " nodes"
	case local > 0 && local < all:
		return fmt.Sprintf("only %d of its %d data-parallel ranks are local", local, all)
	case j.startsRay() && host != "" && !c.has("--head"):
		return "it joins the Ray cluster at " + host
	case j.request.Cluster != nil && j.request.Cluster.Describe().Servers > 1:
		return fmt.Sprintf("the topology has %d servers", j.request.Cluster.Describe().Servers)
	}
	return ""
}

// checkLoopback warns of a job of several nodes that offers its peers only the loopback interface.
func (j *job) checkLoopback() {
	address, hasAddress := j.Lookup(env.AddressName)
	name, what := "", "interface"
	if isLoopback(address.Value) {
		name, what = env.AddressName, "address"
	} else if interfaces, _ := j.Lookup(env.InterfaceName); !hasAddress && strings.TrimPrefix(interfaces.Value, "=") == "lo" {
		name = env.InterfaceName
	}
	if why := j.whySeveralNodes(); name != "" && why != "" {
		j.say(model.Warning, name, "name the "+what+" by which the nodes reach each other",
			"this is the loopback interface, which no other node can reach, but %s; link setup then fails or times out", why)
	}
}
