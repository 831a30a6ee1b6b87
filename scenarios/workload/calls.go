package workload

import (
	"cmp"
	"fmt"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/topology"
)

// callList reads a workload that lists its calls.
type callList struct {
	builder
	ranks int
	named []string
}

func (f *workloadFile) readCalls(w *Workload) error {
	list := callList{ranks: cmp.Or(f.ranks, f.clusterRanks)}
	if list.ranks == 0 {
		f.fields.Get("ranks").Require("say how many ranks the job has, or name a `topology`")
		return f.root.Err()
	}
	list.named = []string{"world"}
	list.declare("world", f.root, list.ranks, 1, 0)
	for _, entry := range atMost(f.fields.Get("groups"), input.Node.Entries, mostGroups) {
		list.readGroup(entry)
	}
	for _, item := range atMost(f.fields.Get("calls"), input.Node.Items, mostCalls) {
		list.readCall(item)
	}
	w.Ranks, w.Communicators = list.ranks, list.communicators()
	return f.root.Err()
}

// The limits on a list of calls, which docs/limits.md states.
const (
	mostGroups = 100
	mostCalls  = 10_000
)

// atMost reads the parts of a node. More than limit are a fault.
func atMost[T any](node input.Node, read func(input.Node) []T, limit int) []T {
	parts := read(node)
	if len(parts) > limit {
		node.Fail(&input.Error{Problem: fmt.Sprintf("has %d entries, and the limit is %d", len(parts), limit), Fix: "merge those that are alike"})
		return nil
	}
	return parts
}

func (l *callList) readGroup(entry input.Entry) {
	fields := entry.Value.Fields("size", "stride", "buffer_mb")
	size := fields.Get("size").Require("say how many ranks the group has").Int(2)
	stride := cmp.Or(fields.Get("stride").Int(1), 1)
	if entry.Key == "world" && size != l.ranks {
		entry.Value.Fail(&input.Error{Problem: fmt.Sprintf("is the group of all %d ranks", l.ranks), Fix: "give this one another name"})
	}
	if g := l.declare(entry.Key, entry.Value, size, stride, megabytes(fields.Get("buffer_mb"))); g != nil {
		g.held = true
		l.named = append(l.named, entry.Key)
	}
}

// declare returns nil for a group that does not fit.
func (l *callList) declare(name string, node input.Node, size, stride int, buffer model.Bytes) *groupBuilder {
	if size < 2 || stride < 1 || size > l.ranks || stride > l.ranks || l.ranks%(size*stride) != 0 {
		node.Fail(&input.Error{
			Problem: fmt.Sprintf("groups of %d ranks, %d apart, do not fill the job's %d ranks", size, stride, l.ranks),
			Fix:     "use at least two ranks, and make size x stride divide the ranks",
		})
		return nil
	}
	g := l.group(name, stridedGroups(l.ranks, size, stride))
	g.Buffer = Buffer{Source: followsVariable, Settable: true}
	if buffer > 0 {
		g.Buffer.Size, g.Buffer.Source = buffer, ownSize
	}
	return g
}

func (l *callList) readCall(item input.Node) {
	fields := item.Fields("op", "size", "count", "group", "dtype", "hidden", "name", "capture")
	traffic := Traffic{
		Source: cmp.Or(fields.Get("name").Text(), "listed"),
		Call: model.Call{
			Op:    input.Value(fields.Get("op").Require("add one, such as `op: allreduce`"), model.ParseOp),
			Bytes: input.Value(fields.Get("size").Require("add one, such as `size: 25MiB`"), positiveBytes),
			DType: input.Value(fields.Get("dtype"), model.ParseDType),

			Captured: fields.Get("capture").Bool(false),
		},
		Count:  cmp.Or(fields.Get("count").Int(1), 1),
		Hidden: fields.Get("hidden").Int(0),
	}
	if traffic.Hidden > traffic.Count {
		fields.Get("hidden").Fail(&input.Error{
			Problem: fmt.Sprintf("%d is more than the count of %d", traffic.Hidden, traffic.Count),
			Fix:     "say how many of these calls can hide behind compute",
		})
	}
	if g := l.groupOf(fields.Get("group")); g != nil {
		g.record(traffic)
	}
}

// groupOf reads a declared group's name, or SIZE[:STRIDE].
func (l *callList) groupOf(node input.Node) *groupBuilder {
	text := cmp.Or(node.Text(), "world")
	if g := l.find(text); g != nil {
		return g
	}
	if strings.Trim(text, "0123456789:-") != "" {
		node.Fail(input.Unknown("group", text, l.named))
		return nil
	}
	size, stride, err := topology.ParseGroup(text)
	if err != nil {
		node.Fail(err)
		return nil
	}
	if size == l.ranks && stride == 1 {
		return l.find("world")
	}
	name := fmt.Sprintf("group_%d_%d", size, stride)
	if g := l.find(name); g != nil {
		return g
	}
	return l.declare(name, node, size, stride, 0)
}

func positiveBytes(text string) (model.Bytes, error) {
	size, err := model.ParseBytes(text)
	if err == nil && size <= 0 {
		return 0, &input.Error{Problem: "is empty", Fix: "use at least one byte"}
	}
	return size, err
}
