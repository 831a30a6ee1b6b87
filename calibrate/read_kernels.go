package calibrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// kernelRow is what a row of MoE kernel times says beyond a collective's.
type kernelRow struct {
	model.MoEKernel
	product *model.Product // nil if the row names none
	tokens  int            // of one rank
	unknown string         // the kernel's name, if it does not tell the form
}

// These are far above any model's, and keep a row's bytes within 64 bits.
const (
	mostTokens, mostHidden = 1 << 24, 1 << 20
	mostTopK, mostExperts  = 1 << 10, 1 << 20
)

var kernelColumns = []csvColumn{
	{"product", optional, func(p *Point, cell string) error {
		product, err := model.ParseProduct(cell)
		p.kernel.product = &product
		return err
	}},
	{"ep", required | numeric, func(p *Point, cell string) (err error) { p.Ranks, err = parseCount(cell); return }},
	{"servers", optional | numeric, func(p *Point, cell string) (err error) { p.Servers, err = parseCount(cell); return }},
	{"tokens", required | numeric, func(p *Point, cell string) error { return readUpTo(&p.kernel.tokens, cell, mostTokens) }},
	{"hidden", required | numeric, func(p *Point, cell string) error { return readUpTo(&p.kernel.Hidden, cell, mostHidden) }},
	{"top_k", required | numeric, func(p *Point, cell string) error { return readUpTo(&p.kernel.TopK, cell, mostTopK) }},
	{"experts", required | numeric, func(p *Point, cell string) error { return readUpTo(&p.kernel.Experts, cell, mostExperts) }},
	{"dispatch_dtype", required, (*Point).setDispatchType},
	{"kernel", required, (*Point).setKernel},
	{"source", optional, func(*Point, string) error { return nil }},
	{"op", required, (*Point).setRole},
	{"time_us", required | numeric, func(p *Point, cell string) (err error) { p.Time, err = parseMicroseconds(cell); return }},
}

func readUpTo(count *int, cell string, most int) (err error) {
	if *count, err = parseCount(cell); err == nil && *count > most {
		return &input.Error{Problem: fmt.Sprintf("%d is above the limit of %d", *count, most), Fix: "correct it, or remove the row"}
	}
	return err
}

func (p *Point) setDispatchType(cell string) error {
	narrow, wide := []string{"int8", "8-bit", "fp8", "mxfp8"}, []string{"16-bit", "bf16", "fp16", "bfloat16", "float16"}
	switch {
	case input.Match(cell, narrow) != "":
		p.DType = model.Int8
	case input.Match(cell, wide) != "":
		p.DType = model.BF16
	default:
		return input.Unknown("type", cell, slices.Concat(narrow, wide))
	}
	return nil
}

func (p *Point) setRole(cell string) error {
	roles := model.MoERoles()
	role := input.Match(cell, roles)
	if role == "" {
		return input.Unknown("op", cell, roles)
	}
	p.kernel.Combine = role == "combine"
	return nil
}

// setKernel finds the form among the words of a free name. CANN's own operators are of the low-latency form.
func (p *Point) setKernel(cell string) error {
	words := strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	has := func(some ...string) bool {
		return slices.ContainsFunc(some, func(word string) bool { return slices.Contains(words, word) })
	}
	p.kernel.Form, p.kernel.Layered = model.LowLatencyMoE, has("layered", "hierarchy", "hierarchical")
	switch {
	case has("normal"):
		p.kernel.Form = model.NormalMoE
	case !has("latency", "lowlatency", "ll", "cann", "mc2", "v1", "v2", "v3", "v4", "fullmesh", "flat"):
		p.kernel.unknown = cell
	}
	return nil
}

// isKernelCSV asks for two columns that no table of collectives has.
func isKernelCSV(text []byte) bool {
	_, known := input.HeadedTable("", text, []string{"ep", "tokens", "hidden", "top_k", "experts", "dispatch_dtype"})
	return known >= 2
}

func readKernelCSV(m *Measurements, file string, text []byte, _ Defaults) error {
	before := len(m.Points)
	if err := readCSV(m, file, text, kernelColumns); err != nil {
		return err
	}
	unknown := ""
	for i := range m.Points[before:] {
		p := &m.Points[before+i]
		k := p.kernel
		if k.TopK > k.Experts {
			return &input.Error{
				File: file, Line: p.Line, Field: "top_k", Problem: fmt.Sprintf("a token cannot choose %d of %d experts", k.TopK, k.Experts),
				Fix: "give the experts of all ranks together",
			}
		}
		if k.Combine {
			p.DType = model.BF16
		}
		p.Op, p.Timing = model.AllToAllV, model.Device
		p.Bytes = model.Bytes(k.tokens) * model.Bytes(k.TopK) * model.Bytes(k.Hidden) * p.DType.Size()
		unknown = cmp.Or(unknown, k.unknown)
	}
	if unknown != "" {
		m.Note(file, `a kernel whose name does not say "normal", such as %q, is taken as low-latency`, unknown)
	}
	return nil
}

// checkProduct refuses a row that was measured on another product.
func (k kernelRow) checkProduct(product model.Product) error {
	if k.product == nil || *k.product == product {
		return nil
	}
	return &input.Error{Field: "product", Problem: fmt.Sprintf("was measured on %v, but the topology is of %v", *k.product, product), Fix: topologyFix}
}
