package custom

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// MostPrinted is the most ranks for which Print writes a file.
const MostPrinted = 128

// mostPrintedBytes is past what a YAML file may hold, so that printing can stop there.
const mostPrintedBytes = 1 << 20

const legend = `# In each step every rank r of from (by default all n) sends slices to the ranks of to. Numbers wrap round.
# k counts a repeat from 0, and run(first, count, stride) lists several. tasks gives what a step costs
# inside HCCL, where that is not the usual. See hcclsim schedule --help.
`

// Print writes an algorithm as a schedule file for one count of ranks and one root. It writes the given ops, with those
// that HCCL's level1 runs for them when there are several superpods, or else all that the algorithm has.
func Print(algorithm algorithms.Algorithm, ops []model.Op, ranks, root int) ([]byte, error) {
	if ranks < 2 || ranks > MostPrinted {
		return nil, &input.Error{Field: "ranks", Problem: fmt.Sprintf("%d is out of range", ranks), Fix: fmt.Sprintf("use 2 to %d in all", MostPrinted)}
	}
	if root < 0 || root >= ranks {
		return nil, &input.Error{Field: "root", Problem: fmt.Sprintf("%d is not among the %d ranks", root, ranks), Fix: fmt.Sprintf("use 0 to %d", ranks-1)}
	}
	ops, err := opsToPrint(algorithm, ops)
	if err != nil {
		return nil, err
	}
	tooLarge := &input.Error{Field: "ranks", Problem: "the file would be too large to read back", Fix: "use fewer ranks, or one --op"}
	var text strings.Builder
	fmt.Fprintf(&text, "# %s on %d ranks.\n%sversion: 1\nname: my-%[1]s\nranks: %[2]d\n", algorithm.Name, ranks, legend)
	if slices.ContainsFunc(ops, model.Op.Rooted) {
		fmt.Fprintf(&text, "root: %d\n", root)
	}
	if named, ok := Level1Named(algorithm.Name); ok && named <= env.NB {
		fmt.Fprintf(&text, "replaces: %v\n", named)
	}
	for _, op := range ops {
		data, err := algorithms.BareData(model.Call{Op: op, Bytes: model.Bytes(ranks), DType: model.Int8, Root: root}, ranks)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&text, "\n%v:\n", op)
		steps, ok := inEveryVariant(algorithm.For(op), op, data)
		for _, s := range steps {
			text.WriteString(s.String())
		}
		if !ok || text.Len() > mostPrintedBytes {
			return nil, tooLarge
		}
	}
	if _, err := Read("", []byte(text.String())); err != nil {
		return nil, tooLarge
	}
	return []byte(text.String()), nil
}

func opsToPrint(algorithm algorithms.Algorithm, asked []model.Op) (ops []model.Op, err error) {
	has := slices.DeleteFunc(Ops(), func(op model.Op) bool { return algorithm.For(op) == nil })
	if asked == nil {
		return has, nil
	}
	nested := map[model.Op][]model.Op{
		model.AllReduce: {model.ReduceScatter, model.AllGather}, model.Broadcast: {model.Scatter, model.AllGather},
		model.Reduce: {model.ReduceScatter, model.Gather},
	}
	for _, op := range asked {
		if !slices.Contains(has, op.Plain()) {
			return nil, &input.Error{Field: "op", Problem: fmt.Sprintf("%s has no %v", algorithm.Name, op), Fix: "it has " + lists.And(has)}
		}
		ops = lists.AppendNew(lists.AppendNew(ops, op.Plain()), nested[op]...)
	}
	return slices.DeleteFunc(ops, func(op model.Op) bool { return !slices.Contains(has, op) }), nil
}

// A variant is a value of roce in its low bit, and of barriers in the next.
const variants = 4

// printedStep is a step's text, with its tasks in each variant that has the step.
type printedStep struct {
	repeat, transfers string
	usual             taskCounts
	tasks             [variants]*taskCounts
}

// inEveryVariant merges the steps that an algorithm has on each kind of link, with and without its optional barriers.
func inEveryVariant(build func(algorithms.Data) schedule.Schedule, op model.Op, data algorithms.Data) (merged []printedStep, fits bool) {
	for variant := variants - 1; variant >= 0; variant-- {
		data.RDMA, data.NoBarrier = variant&1 != 0, variant&2 == 0
		p := printer{instance: instance{op: op, ranks: data.Ranks}}
		if p.walk(build(data), schedule.FirstPass()); p.bytes > mostPrintedBytes {
			return nil, false
		}
		next := 0
		for _, s := range p.steps {
			ahead := slices.IndexFunc(merged[next:], func(m printedStep) bool { return m.repeat == s.repeat && m.transfers == s.transfers })
			if ahead < 0 {
				merged, ahead = slices.Insert(merged, next, printedStep{repeat: s.repeat, transfers: s.transfers, usual: s.usual}), 0
			}
			merged[next+ahead].tasks[variant] = s.tasks[0]
			next += ahead + 1
		}
	}
	return merged, true
}

func (s printedStep) String() string {
	var lines, tasks []string
	if s.repeat != "" {
		lines = append(lines, "repeat: "+s.repeat)
	}
	var present [variants]int
	for variant, counts := range s.tasks {
		present[variant] = int(truth(counts != nil))
	}
	if condition := byVariant(present); condition != "1" {
		lines = append(lines, "if: "+condition)
	}
	lines = append(lines, "transfers:"+s.transfers)
	for i, key := range taskKeys {
		var counts [variants]int
		for variant := range counts { // one that lacks the step takes a neighbour's count, which keeps the expression short
			counts[variant] = cmp.Or(s.tasks[variant], s.tasks[variant^2], s.tasks[variant^1], s.tasks[variant^3])[i]
		}
		if count := byVariant(counts); count != fmt.Sprint(s.usual[i]) {
			tasks = append(tasks, key+": "+count)
		}
	}
	if tasks != nil {
		lines = append(lines, "tasks: {"+strings.Join(tasks, ", ")+"}")
	}
	return "  - " + strings.Join(lines, "\n    ") + "\n"
}

// byVariant is the expression that has the given value in each variant.
func byVariant(v [variants]int) string {
	return sum(term{v[0], ""}, term{v[1] - v[0], "roce"}, term{v[2] - v[0], "barriers"}, term{v[3] - v[2] - v[1] + v[0], "roce*barriers"})
}

// term is a multiple of a name, or a plain number.
type term struct {
	times int
	name  string
}

func sum(terms ...term) string {
	text := ""
	for _, t := range terms {
		if t.times == 0 {
			continue
		}
		sign, amount := " + ", t.times
		if amount < 0 {
			sign, amount = " - ", -amount
		}
		if text == "" {
			sign = strings.Trim(sign, " +")
		}
		switch {
		case t.name == "":
			text += fmt.Sprint(sign, amount)
		case amount == 1:
			text += sign + t.name
		default:
			text += fmt.Sprintf("%s%d*%s", sign, amount, t.name)
		}
	}
	return cmp.Or(text, "0")
}

// printer writes out the steps of one variant.
type printer struct {
	instance
	steps []printedStep
	bytes int
}

// walk takes the algorithms of algorithms.Named, none of which runs parts side by side.
func (p *printer) walk(s schedule.Schedule, in schedule.Pass) {
	if p.bytes > mostPrintedBytes {
		return
	}
	switch s.Kind {
	case schedule.OneStep:
		if step := p.step(s.Transfers, in, false); step.transfers != "" {
			p.steps, p.bytes = append(p.steps, step), p.bytes+len(step.transfers)
		}
	case schedule.Repeated:
		if p.asRepeat(s, in) {
			return
		}
		for i := range s.Count {
			p.walk(s.Parts[0], in.Within(s, i))
		}
	default:
		for _, part := range s.Parts {
			p.walk(part, in)
		}
	}
}

// asRepeat keeps a loop of one step as a loop, if all its turns read the same in terms of k.
func (p *printer) asRepeat(loop schedule.Schedule, in schedule.Pass) bool {
	if loop.Parts[0].Kind != schedule.OneStep || loop.Portion != nil || loop.Count < 2 {
		return false
	}
	first := p.step(loop.Parts[0].Transfers, in.Within(loop, 0), true)
	for i := 1; i < loop.Count; i++ {
		if p.step(loop.Parts[0].Transfers, in.Within(loop, i), true).transfers != first.transfers {
			return false
		}
	}
	if first.repeat = fmt.Sprint(loop.Count); loop.Count == p.ranks-1 {
		first.repeat = "n - 1"
	}
	p.steps = append(p.steps, first)
	return true
}

// step states tasks only for a step of one transfer. Only the pipeline has others, and it cannot stand in as level1.
func (p *printer) step(transfers []schedule.Transfer, in schedule.Pass, inLoop bool) (s printedStep) {
	s.tasks[0] = new(taskCounts)
	for i := range transfers {
		flows := p.flowsOf(&transfers[i], in)
		if flows == nil {
			continue
		}
		w := wording{instance: p.instance, flows: flows, drifts: make([]int, len(flows)), turn: in.Turn}
		if inLoop {
			w.measureDrifts(p.flowsOf(&transfers[i], schedule.Pass{Part: in.Part}), p.flowsOf(&transfers[i], schedule.Pass{Turn: 1, Part: in.Part}))
		}
		s.transfers += w.shortest()
		if len(transfers) == 1 {
			s.usual, *s.tasks[0] = usualTasks(flows, p.ranks, widest(flows, p.ranks)), countsOf(transfers[i].Overhead)
		}
	}
	return s
}

func (p *printer) flowsOf(transfer *schedule.Transfer, in schedule.Pass) (flows []flow) {
	for rank := range int32(p.ranks) {
		for nth, send := range transfer.Pattern.Sends(rank, nil) {
			f := flow{
				from: rank, to: send.To, size: send.Share * float64(transfer.Bytes),
				kind: kindOf(transfer.Payload != nil, transfer.Adds, send.To == rank),
			}
			if transfer.Payload != nil {
				for _, chunk := range transfer.Payload(schedule.Hop{From: int(rank), To: int(send.To), Nth: nth, Turn: in.Turn}) {
					part := in.Part.Part(chunk.From, chunk.To)
					if part.Slot = chunk.Slot; part.To-part.From > 1e-9 {
						f.chunks = append(f.chunks, part)
					}
				}
			}
			flows = append(flows, f)
		}
	}
	return flows
}
