package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/errorlog"
	"hcclsim/scenarios/moe"
)

// ShortBuffer is the cure for a MoE operator's complaint about its buffer.
type ShortBuffer struct {
	PresentMB int    `json:"present_mb,omitempty"` // the size that the job had
	AdvisedMB int    `json:"recommended_mb"`       // the size to set
	Rule      string `json:"rule,omitempty"`       // the MoE rule behind the message, if one was recognised
	// LargestTokens is the largest batch per rank that the present size takes; 0 if none does, and absent if that is not known.
	LargestTokens *int `json:"largest_tokens,omitempty"`
}

// sizeBuffer knows the operator by the rule that gives the message's size from the message's numbers.
func (r LogRequest) sizeBuffer(f *LogFinding, w errorlog.Window) {
	floors := r.floorsBehind(w)
	if w.NeededMB == 0 && len(floors) == 0 {
		return
	}
	f.Buffer = &ShortBuffer{PresentMB: w.PresentMB, AdvisedMB: w.NeededMB}
	var remarks string
	if len(floors) > 0 {
		remarks = r.applyFloors(f.Buffer, floors)
	} else {
		remarks = r.scaleBatch(f.Buffer, w)
	}
	size := f.Buffer.AdvisedMB
	f.Message = fmt.Sprintf("a MoE operator needs a buffer of %d", size)
	if w.Tokens > 0 {
		f.Message += fmt.Sprintf(" for a batch of %d per rank", w.Tokens)
	}
	if f.Buffer.Rule != "" {
		f.Message += " (" + f.Buffer.Rule + ")"
	}
	if w.PresentMB > 0 && size > w.PresentMB {
		more := env.BufferMemory(model.FromMiBs(size), false) - env.BufferMemory(model.FromMiBs(w.PresentMB), false)
		f.Message += fmt.Sprintf(", and has %d. Set %d on every node, which takes %d MiB more on each rank", w.PresentMB, size, more.MiBs())
	}
	switch tokens := f.Buffer.LargestTokens; {
	case tokens == nil:
	case *tokens > 0:
		f.Message += fmt.Sprintf(". Or keep %d, and lower the tokens per rank to %d", w.PresentMB, *tokens)
	default:
		f.Message += fmt.Sprintf(". No batch fits in %d", w.PresentMB)
	}
	f.Message += remarks
	f.Fix, f.FixIsLine = env.Var{Name: env.BuffSizeName, Value: strconv.Itoa(size)}.Export(), true
}

// floorsBehind lists the rules that could have written the message, the likeliest first.
func (r LogRequest) floorsBehind(w errorlog.Window) (floors []moe.Floor) {
	shape := moe.Shape{
		Tokens: w.Tokens, Hidden: w.Hidden, TopK: w.TopK, EP: w.EP, SharedExperts: w.SharedExperts, Experts: cmp.Or(w.EP*w.LocalExperts, w.Experts),
	}
	if m := r.Model; m != nil {
		shape.Experts, shape.TopK = cmp.Or(shape.Experts, m.Experts), cmp.Or(shape.TopK, m.TopK)
	}
	if w.NeededMB > 0 { // a message leaves out what its formula does not use, and the match with its size shows whether that is so
		shape.TopK = cmp.Or(shape.TopK, 1)
		shape.Experts = cmp.Or(shape.Experts, max(shape.EP, 1)*shape.TopK)
	}
	for _, variant := range variantsOf(shape) {
		if !slices.ContainsFunc(floors, r.runsOn) { // a further guess could only add matches by chance
			floors = append(floors, r.floorsMatching(w, variant)...)
		}
	}
	if slices.ContainsFunc(floors, r.runsOn) {
		floors = slices.DeleteFunc(floors, func(f moe.Floor) bool { return !r.runsOn(f) })
	}
	slices.SortStableFunc(floors, func(a, b moe.Floor) int { return b.AdvisedMB - a.AdvisedMB })
	return floors
}

func (r LogRequest) floorsMatching(w errorlog.Window, shape moe.Shape) (floors []moe.Floor) {
	for _, rule := range moe.Rules(model.NoFamily) {
		floor, err := rule.FloorOf(shape, model.FromMiBs(cmp.Or(w.PresentMB, 1)))
		if err != nil { // the message lacks a number that this rule needs
			continue
		}
		usual := w.NeededMB == 0 && !w.Hierarchy && rule.Default && r.runsOn(floor)
		if !floor.Fits && (floor.PrintedMB == w.NeededMB || usual) {
			floors = append(floors, floor)
		}
	}
	return floors
}

// variantsOf tries what no message states: DeepEP's int8 dispatch and its rounds.
func variantsOf(shape moe.Shape) []moe.Shape {
	quantised, rounds := shape, shape
	quantised.Int8, rounds.Rounds = true, true
	return []moe.Shape{shape, quantised, rounds}
}

func (r LogRequest) runsOn(f moe.Floor) bool {
	return r.Product == nil || f.Family == r.Product.Family()
}

// applyFloors takes the size and the batch that are safe under all the floors.
func (r LogRequest) applyFloors(b *ShortBuffer, floors []moe.Floor) (remarks string) {
	floor := floors[0]
	b.Rule, b.AdvisedMB = floor.Name, floor.AdvisedMB
	if b.PresentMB > 0 {
		b.LargestTokens = new(slices.MinFunc(floors, func(a, b moe.Floor) int { return a.LargestTokens - b.LargestTokens }).LargestTokens)
	}
	for _, limit := range floor.Broken {
		remarks += ". No size helps with this limit of the operator: " + limit
	}
	if floor.AdvisedMB < floor.PrintedMB {
		remarks += fmt.Sprintf(". The message asks for %d, but on this product the window spans both halves of the buffer", floor.PrintedMB)
	}
	if least := floors[len(floors)-1]; r.Product == nil && least.AdvisedMB < floor.AdvisedMB && least.Family != floor.Family {
		remarks += fmt.Sprintf(". On the product %s, %d is enough; --product settles that", least.Family, least.AdvisedMB)
	}
	if !r.runsOn(floor) {
		remarks += fmt.Sprintf(". These numbers follow the formula of %s, though the product is given as %s", floor.Family, r.Product)
	}
	if i := slices.IndexFunc(floors, func(f moe.Floor) bool { return f.Variable != "" }); i >= 0 {
		remarks += fmt.Sprintf(". If the job sets %s, raise that instead", floors[i].Variable)
	}
	return remarks
}

// scaleBatch serves a message that no rule reproduces. A3's hierarchy operator leaves out the experts, but its window
// is a fixed part and a part for each token, so the message's own size gives a batch that surely fits.
func (r LogRequest) scaleBatch(b *ShortBuffer, w errorlog.Window) (remarks string) {
	const unknown = ". The size is the message's own: no known rule gives it from these numbers, so the batch that fits was not worked out"
	rule, err := moe.RuleNamed("a3-hierarchy")
	if err != nil || !w.Hierarchy || w.PresentMB == 0 || !r.runsOn(moe.Floor{Rule: rule}) {
		return unknown
	}
	floor, err := rule.FloorOf(moe.Shape{Tokens: w.Tokens, Hidden: w.Hidden, Experts: 1, TopK: 1}, model.MiB)
	if err != nil || w.NeededMB <= floor.FixedMB {
		return unknown
	}
	fixed := floor.FixedMB
	b.Rule, b.LargestTokens = rule.Name, new(max(0, w.Tokens*(w.PresentMB-fixed)/(w.NeededMB-fixed)))
	return fmt.Sprintf(". This operator takes %d whatever the batch", fixed)
}
