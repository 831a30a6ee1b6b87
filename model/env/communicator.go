package env

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// commField is a field of HcclCommConfig, which outranks a variable for one communicator.
type commField struct {
	field, pyTorchKey string
	parse             parser
	effect            products
}

var commFields = []commField{
	{"hcclBufferSize", "hccl_buffer_size", readBuffSize, everywhere},
	{"hcclOpExpansionMode", "hccl_op_expansion_mode", configureMode, everywhere},
	{"hcclAlgo", "hccl_algo", configureAlgo, everywhere &^ atlas300I},
	{"hcclExecTimeOut", "hccl_exec_timeout", lenient(configureExecTimeout), classic},
	{"hcclRetryEnable", "hccl_retry_enable", lenient(readRetry), a3},
	{"hcclRetryParams", "hccl_retry_params", readRetryParams, a3},
	{"hcclRdmaTrafficClass", "qos_traffic_class", readTrafficClass, everywhere},
	{"hcclRdmaServiceLevel", "qos_service_level", readServiceLevel, everywhere},
	{"hcclDeterministic", "", configureDeterminism, a2 | a3},
	{"hcclUdi", "group_name", func(*reading, string) *refusal { return nil }, everywhere},
	{"", "hccl_sdma_qos", configureNumber, everywhere},
	{"", "hccl_world_rank_id", configureNumber, everywhere},
	{"", "hccl_job_id", configureNumber, everywhere},
	{"", "hccl_buffer_name", configureBufferName, everywhere},
}

func configureNumber(_ *reading, value string) *refusal {
	if _, err := strconv.ParseUint(value, 10, 64); err != nil {
		return refuse(fmt.Sprintf("%q is not a whole number", value), "write digits only")
	}
	return nil
}

func configureBufferName(r *reading, value string) *refusal {
	const longest = 127
	if len(value) > longest {
		r.add(model.Finding{
			Severity: model.Warning, Message: fmt.Sprintf("the name has %d bytes, and the field holds %d", len(value), longest), Fix: "shorten it",
		})
	}
	return nil
}

func (r *reading) configure(v Var) {
	r.name = v.Name
	i := slices.IndexFunc(commFields, func(f commField) bool { return v.Name == f.field || v.Name == f.pyTorchKey })
	if i < 0 {
		var keys []string
		for _, f := range commFields {
			keys = append(keys, fields(f.pyTorchKey, "")...)
		}
		r.add(model.Finding{Severity: model.Warning, Ignored: true, Message: "is no key of hccl_config, so PyTorch skips it", Fix: input.Unknown("key", v.Name, keys).Fix})
		return
	}
	before := r.Effective
	if r.parse(commFields[i].parse, v.Value) && !commFields[i].effect.has(r.Product) {
		r.Effective = before
		r.ignore("has no effect on %s", r.Product)
	}
}

// lenient is for the fields whose bad value only draws a warning.
func lenient(parse parser) parser {
	return func(r *reading, value string) *refusal {
		before := r.Effective
		if err := parse(r, value); err != nil {
			r.Effective = before
			r.ignore("%s, so HCCL warns and follows the variable", err.problem)
		}
		return nil
	}
}

func configureExecTimeout(r *reading, value string) *refusal {
	if _, ok := integer(value); !ok {
		return refuse(fmt.Sprintf("%q is not a whole number of seconds", value), "")
	}
	return readExecTimeout(r, value)
}

func configureMode(r *reading, value string) *refusal {
	modes := []Mode{DefaultMode, Host, AICPU, AIV, AIV, CCUMS, CCUSched} // 4 is AIV without a fallback
	switch n, ok := integer(value); {
	case !ok:
		return refuse(fmt.Sprintf("%q is not a number", value), "write 0 to inherit, 1 for the host, 2 for the AI CPU or 3 for AIV")
	case n == 0:
	case n >= uint64(len(modes)) || !modeProducts[modes[n]].parsed.has(r.Product):
		r.ignore("%d is no mode on %s, so HCCL warns and follows the variable", n, r.Product)
	default:
		r.takeMode(modes[n])
	}
	return nil
}

func configureDeterminism(r *reading, value string) *refusal {
	degree, err := between(value, int64(AnyOrder), int64(Strict))
	if Determinism(degree) == Strict && (classic &^ a2).has(r.Product) {
		return refuse("a communicator can ask for strict only on a2", "set "+DeterminismName+"=strict")
	}
	r.Determinism = Determinism(degree)
	return err
}

// configureAlgo leaves the ops that it does not name to the variable.
func configureAlgo(r *reading, value string) *refusal {
	const longest = 1599
	switch value = withoutSpaces(value); {
	case len(value) > longest:
		return refuse(fmt.Sprintf("the value has %d bytes", len(value)), fmt.Sprintf("use at most %d", longest))
	case value == "":
		return nil
	case !strings.Contains(value, "=") || ascend950.has(r.Product):
		return readAlgo(r, value)
	}
	for clause := range strings.SplitSeq(value, "/") {
		if op, _, found := strings.Cut(clause, "="); found && !slices.Contains(opKeys(), op) {
			r.add(model.Finding{
				Severity: model.Warning, Message: fmt.Sprintf("HCCL stops reading at the unknown op %q", op), Fix: unknown("op", op, opKeys()).advice,
			})
			break
		}
		op, levels, err := parseOpClause(r, clause)
		if err != nil {
			return err
		}
		if key := slices.Index(opKeys(), op); key < len(keyedOps) {
			r.Algo = r.Algo.With(keyedOps[key], levels)
		}
	}
	return nil
}
