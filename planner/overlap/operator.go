package overlap

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// Operator is a collective fused with compute.
type Operator uint8

// The operators. AllGatherAdd is the vendor's teaching sample; frameworks call the others.
const (
	AllGatherAdd Operator = iota
	AllGatherMatmul
	MatmulReduceScatter
	MatmulAllReduce
)

// traits are what the vendor's documents say of an operator.
type traits struct {
	name       string
	collective model.Op
	// The rank counts that it accepts. AllGatherAdd has none, since a sample is there to be changed.
	onA2, onA3 []int
	// The limits of the shape; 0 for none.
	leastK, mostK, mostN int64
	conditions           string
}

const mindSpeed = "MindSpeed's --use-ascend-mc2 needs sequence parallelism, and excludes MoE models, --use-ascend-coc and Atlas 900 A3."

var operators = [...]traits{
	AllGatherAdd: {
		name: "AllGatherAdd", collective: model.AllGather,
		conditions: "The sample as shipped takes only fp16, 2 ranks and 240x256. Its commTurn is a constant 2 in the tiling code, " +
			"so another value means rebuilding it.",
	},
	AllGatherMatmul: {
		name: "AllGatherMatmul", collective: model.AllGather, onA2: []int{2, 4, 8}, onA3: []int{2, 4, 8, 16, 32}, leastK: 256, mostK: 65534,
		conditions: "The bias must be zero. " + mindSpeed,
	},
	MatmulReduceScatter: {
		name: "MatmulReduceScatter", collective: model.ReduceScatter, onA2: []int{2, 4, 8}, onA3: []int{2, 4, 8, 16, 32}, leastK: 256, mostK: 65534,
		conditions: "MatmulReduceScatter is not deterministic by default. vLLM-Ascend uses it only up to TP 8. " + mindSpeed,
	},
	MatmulAllReduce: {
		name: "MatmulAllReduce", collective: model.AllReduce, onA2: []int{1, 2, 4, 8}, mostK: 65535, mostN: 65535,
		conditions: "MatmulAllReduce only sums, and is meant for prefill, not decode. vLLM-Ascend stopped using it in July 2026.",
	},
}

// ParseOperator reads an operator's name, in any case and with or without underscores.
func ParseOperator(text string) (Operator, error) {
	word := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(text))
	var known []string
	for _, t := range operators {
		known = append(known, strings.ToLower(t.name))
	}
	if i := slices.Index(known, word); i >= 0 {
		return Operator(i), nil
	}
	return 0, &input.Error{Problem: fmt.Sprintf("%q is no fused operator", text), Fix: "use one of " + strings.Join(known, ", ")}
}

func (o Operator) String() string { return operators[o].name }

// MarshalText writes the operator's name.
func (o Operator) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// PicksOwnTiles reports whether the operator splits its work itself, and so requires a commTurn of 0.
func (o Operator) PicksOwnTiles() bool { return o != AllGatherAdd }

func (o Operator) gathers() bool { return operators[o].collective == model.AllGather }

// Shape is one rank's M x K input, and for a matmul its K x N weight.
type Shape struct {
	M int64 `json:"m"`
	K int64 `json:"k"`
	N int64 `json:"n,omitempty"`
}

// ParseShape reads "MxK" or "MxKxN".
func ParseShape(text string) (Shape, error) {
	fault := &input.Error{Problem: fmt.Sprintf("%q is no shape", text), Fix: "write positive whole numbers as MxK, or for a matmul as MxKxN"}
	words := strings.Split(strings.ToLower(text), "x")
	var sizes [3]int64
	if len(words) < 2 || len(words) > len(sizes) {
		return Shape{}, fault
	}
	for i, word := range words {
		size, err := strconv.ParseInt(strings.TrimSpace(word), 10, 64)
		if err != nil || size < 1 {
			return Shape{}, fault
		}
		sizes[i] = size
	}
	return Shape{M: sizes[0], K: sizes[1], N: sizes[2]}, nil
}

func (s Shape) String() string {
	if s.N == 0 {
		return fmt.Sprintf("%dx%d", s.M, s.K)
	}
	return fmt.Sprintf("%dx%dx%d", s.M, s.K, s.N)
}
