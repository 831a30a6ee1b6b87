package workload

import (
	"cmp"
	"fmt"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/topology"
)

const worldGroup = "world"

// callList builds a workload that lists its calls.
type callList struct {
	builder
	ranks int
	named []string
}

func (f *File) buildCalls(ranks int) (Workload, error) {
	if err := f.checkCalls(ranks); err != nil {
		return Workload{}, err
	}
	list := callList{ranks: ranks, named: []string{worldGroup}}
	if _, err := list.declare(worldGroup, GroupSpec{Size: ranks}); err != nil {
		return Workload{}, f.Source.At(err, "")
	}
	for _, group := range f.Groups {
		g, err := list.declare(group.Name, group.Value)
		if err != nil {
			return Workload{}, f.Source.At(err, "groups."+group.Name)
		}
		g.held, list.named = true, append(list.named, group.Name)
	}
	for i, call := range f.Calls {
		g, err := list.groupOf(cmp.Or(call.Group, worldGroup))
		if err != nil {
			return Workload{}, f.Source.At(err, fmt.Sprintf("calls[%d].group", i))
		}
		g.record(Traffic{
			Source: cmp.Or(call.Name, "listed"), Count: cmp.Or(call.Count, 1), Hidden: call.Hidden,
			Call: model.Call{Op: call.Op, Bytes: call.Size, DType: call.DType, Captured: call.Capture},
		})
	}
	return Workload{Ranks: ranks, Communicators: list.communicators()}, nil
}

func (l *callList) declare(name string, spec GroupSpec) (*groupBuilder, error) {
	size, stride := spec.Size, cmp.Or(spec.Stride, 1)
	if size < 2 || stride < 1 || size > l.ranks || stride > l.ranks || l.ranks%(size*stride) != 0 {
		return nil, &input.Error{
			Problem: fmt.Sprintf("groups of %d ranks, %d apart, do not fill the job's %d ranks", size, stride, l.ranks),
			Fix:     "use at least two ranks, and make size x stride divide the ranks",
		}
	}
	g := l.group(name, stridedGroups(l.ranks, size, stride))
	g.Buffer = Buffer{Source: followsVariable, Settable: true}
	if spec.BufferMB > 0 {
		g.Buffer.Size, g.Buffer.Source = model.FromMiBs(spec.BufferMB), ownSize
	}
	return g, nil
}

// groupOf finds a declared group by its name, or declares one from SIZE[:STRIDE].
func (l *callList) groupOf(text string) (*groupBuilder, error) {
	if g := l.find(text); g != nil {
		return g, nil
	}
	if strings.Trim(text, "0123456789:-") != "" {
		return nil, input.Unknown("group", text, l.named)
	}
	size, stride, err := topology.ParseGroup(text)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("group_%d_%d", size, stride)
	if size == l.ranks && stride == 1 {
		name = worldGroup
	}
	if g := l.find(name); g != nil {
		return g, nil
	}
	return l.declare(name, GroupSpec{Size: size, Stride: stride})
}
