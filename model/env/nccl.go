package env

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// NCCL holds the variables of NCCL that change a prediction.
type NCCL struct {
	Algo, Proto Allowed
	BuffSize    model.Bytes // of the Simple protocol; 0 if unset
}

// The variables' names.
const (
	NCCLAlgoName   = "NCCL_ALGO"
	NCCLProtoName  = "NCCL_PROTO"
	ncclBufferName = "NCCL_BUFFSIZE"
)

// ncclOps are the ops that NCCL chooses an algorithm for.
var ncclOps = [...]model.Op{model.Broadcast, model.Reduce, model.AllGather, model.ReduceScatter, model.AllReduce}

var (
	ncclAlgorithms = []string{"Tree", "Ring", "CollNetDirect", "CollNetChain", "NVLS", "NVLSTree", "PAT"}
	ncclProtocols  = []string{"LL", "LL128", "Simple"}
	ncclNames      = slices.Concat(ncclAlgorithms, ncclProtocols)
)

// Allowed is a value of NCCL_ALGO or NCCL_PROTO: the names that each op may use. The zero value allows all.
type Allowed struct {
	banned [len(ncclOps)]uint16 // a bit for each of ncclNames
}

func maskOf(names ...string) uint16 {
	var mask uint16
	for _, name := range names {
		mask |= 1 << slices.Index(ncclNames, name)
	}
	return mask
}

func familyOf(name string) []string {
	if slices.Contains(ncclProtocols, name) {
		return ncclProtocols
	}
	return ncclAlgorithms
}

// Allows reports whether the op may use an algorithm or a protocol, spelt as NCCL does.
func (a Allowed) Allows(op model.Op, name string) bool {
	i := slices.Index(ncclOps[:], op)
	return i < 0 || a.banned[i]&maskOf(name) == 0
}

// Only leaves the op nothing but that name.
func (a Allowed) Only(op model.Op, name string) Allowed {
	a.banned[slices.Index(ncclOps[:], op)] = maskOf(familyOf(name)...) &^ maskOf(name)
	return a
}

// With gives the op what it may use in other.
func (a Allowed) With(op model.Op, other Allowed) Allowed {
	if i := slices.Index(ncclOps[:], op); i >= 0 {
		a.banned[i] = other.banned[i]
	}
	return a
}

// print starts with an entry for all ops, since some releases disable those that are not named.
func (a Allowed) print(family []string) string {
	list := func(banned uint16) string {
		allowed := slices.DeleteFunc(slices.Clone(family), func(name string) bool { return banned&maskOf(name) != 0 })
		if len(allowed) == 0 {
			return "^" + strings.Join(family, ",")
		}
		return strings.Join(allowed, ",")
	}
	if a == (Allowed{}) {
		return ""
	}
	if slices.Min(a.banned[:]) == slices.Max(a.banned[:]) {
		return list(a.banned[0])
	}
	entries := []string{list(0)}
	for i, op := range ncclOps {
		if a.banned[i] != 0 {
			entries = append(entries, op.String()+":"+list(a.banned[i]))
		}
	}
	return strings.Join(entries, ";")
}

func parseAllowed(text, what string, family []string) (Allowed, *input.Error) {
	var allowed Allowed
	for i, entry := range strings.Split(text, ";") {
		opName, list, forOne := strings.Cut(entry, ":")
		if !forOne {
			if list = entry; i > 0 {
				return allowed, &input.Error{Problem: fmt.Sprintf("%q names no op", entry), Fix: "only the first entry may leave out `op:`"}
			}
		}
		banned, err := parseNameList(list, what, family)
		if err != nil {
			return allowed, err
		}
		var known []string
		for j, op := range ncclOps {
			if known = append(known, op.String()); !forOne || strings.EqualFold(opName, op.String()) {
				allowed.banned[j] = banned
			}
		}
		if forOne && !slices.Contains(known, strings.ToLower(opName)) {
			return allowed, input.Unknown("op", opName, known)
		}
	}
	return allowed, nil
}

// parseNameList returns what a comma list bans: the rest, or after a ^ the names themselves.
func parseNameList(list, what string, family []string) (uint16, *input.Error) {
	list, negated := strings.CutPrefix(list, "^")
	var named uint16
	for word := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(family, func(name string) bool { return strings.EqualFold(name, word) })
		if i < 0 {
			return 0, input.Unknown(what, word, family)
		}
		named |= maskOf(family[i])
	}
	if negated {
		return named, nil
	}
	return maskOf(family...) &^ named, nil
}

// read stores a variable, and reports whether it is one that changes a prediction.
func (n *NCCL) read(v Var) (modelled bool, err *input.Error) {
	switch v.Name {
	case NCCLAlgoName:
		n.Algo, err = parseAllowed(v.Value, "algorithm", ncclAlgorithms)
	case NCCLProtoName:
		n.Proto, err = parseAllowed(v.Value, "protocol", ncclProtocols)
	case ncclBufferName:
		size, bad := strconv.ParseUint(v.Value, 10, 31)
		if n.BuffSize = model.Bytes(size); bad != nil || n.BuffSize < model.KiB {
			err = &input.Error{Problem: fmt.Sprintf("%q is no size of a buffer", v.Value), Fix: "give a plain count of bytes, such as 8388608"}
		}
	default:
		return false, nil
	}
	return true, err
}

func (n NCCL) vars() []Var {
	vars := []Var{
		{NCCLAlgoName, n.Algo.print(ncclAlgorithms)},
		{NCCLProtoName, n.Proto.print(ncclProtocols)},
		{ncclBufferName, when(n.BuffSize != 0, strconv.FormatInt(int64(n.BuffSize), 10))},
	}
	return slices.DeleteFunc(vars, func(v Var) bool { return v.Value == "" })
}

// parseNCCL is Parse on a product that runs NCCL, whose many other variables are let through.
func parseNCCL(product model.Product, vars []Var) (s Settings, notes []string, err error) {
	for _, v := range lastOfEach(vars) {
		modelled, err := s.NCCL.read(v)
		if !modelled && !strings.HasPrefix(v.Name, "NCCL_") {
			err = &input.Error{
				Problem: fmt.Sprintf("%v runs NCCL, which does not read it", product),
				Fix:     fmt.Sprintf("those that change a prediction are %s, %s and %s", NCCLAlgoName, NCCLProtoName, ncclBufferName),
			}
		}
		if err != nil {
			err.Field = v.Name
			return Settings{}, nil, err
		}
		if !modelled {
			notes = append(notes, v.Name+": does not change a prediction")
		}
	}
	return s, notes, nil
}
