package env

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/model"
)

// The variables of the 950's selector and tuner plugin. Releases after September 2026 renamed the plugin's.
const (
	SelectorName   = "HCCL_USE_NEW_SELECTOR"
	PluginName     = "HCCL_TUNER_PLUGIN"
	RulesName      = "HCCL_TUNER_CONFIG_FILE"
	LatePluginName = "HCCL_ALG_TUNER_PLUGIN"
	LateRulesName  = "HCCL_ALG_CONFIG_FILE"
)

const like950 = "write it like allreduce:parallel{mesh,nhr};allgather:not(nhr)"

// readAlgo950 refuses nothing, because HCCL starts whatever the value.
func readAlgo950(r *reading, value string) *refusal {
	value = strings.ToLower(withoutSpaces(value))
	clauses, err := parseAlgo950(value)
	if err != nil {
		r.add(model.Finding{
			Severity: model.Warning, Ignored: true, Message: err.problem + ", and HCCL runs on without the setting", Fix: err.advice,
		})
		return nil
	}
	r.Selector.Clauses = clauses
	for _, name := range lateTemplateNames {
		if strings.Contains(value, name) {
			r.note("HCCL of August 2026 does not know the template %s", name)
		}
	}
	for _, op := range clauseOps {
		if !SelectorCovers(op) && strings.Contains(";"+value, ";"+op.String()+":") {
			r.note("HCCL of August 2026 obeys it only for allreduce, allgather and reducescatter, so predictions of %s ignore it", op)
		}
	}
	return nil
}

// parseAlgo950 lets a later clause replace an earlier one.
func parseAlgo950(value string) (clauses [model.OpCount]Clause, err *refusal) {
	if strings.Contains(value, "level0:") || strings.Contains(value, "level1:") || strings.Contains(value, "level2:") {
		return clauses, refuse("level0:...;level1:... is the grammar of the earlier products, not the 950's", "remove it, or "+like950)
	}
	for _, text := range fields(value, ";") {
		ops := clauseOps
		if name, body, found := strings.Cut(text, ":"); found {
			var names []string
			for _, op := range clauseOps {
				names = append(names, op.String())
			}
			at := slices.Index(names, name)
			if at < 0 {
				return clauses, unknown("op", name, names)
			}
			ops, text = clauseOps[at:at+1], body
		}
		clause, err := parseClause(text)
		if err != nil {
			return clauses, err
		}
		for _, op := range ops {
			clauses[op] = clause
		}
	}
	return clauses, nil
}

func parseClause(text string) (c Clause, err *refusal) {
	text, c.not = cutNot(text)
	executor, list, braced := strings.Cut(text, "{")
	list, closed := strings.CutSuffix(list, "}")
	switch {
	case !braced && slices.Contains(executorNames, text):
		return c, refuse("the executor "+text+" has no templates", like950)
	case !braced:
		executor, list = string(Sole), text
	case !closed:
		return c, refuse(fmt.Sprintf("%q does not end with }", text), like950)
	case !slices.Contains(executorNames, executor):
		return c, unknown("executor", executor, executorNames)
	}
	c.executor = Executor(executor)
	for level, item := range strings.Split(list, ",") {
		if name, rest, found := strings.Cut(item, "="); found {
			if level, item = slices.Index(levelNames, name), rest; level < 0 {
				return c, unknown("level", name, levelNames)
			}
		}
		name, not := cutNot(item)
		switch {
		case !slices.Contains(templateNames, name):
			return c, unknown("template", name, templateNames)
		case level >= len(c.levels) || c.levels[level] != term{}:
			return c, refuse(fmt.Sprintf("%q does not give each of at most %d levels one template", text, len(c.levels)), like950)
		case c.executor == Sole && level > 0:
			return c, refuse(fmt.Sprintf("%q gives sole more than one level", text), like950)
		}
		c.levels[level] = term{not: not, template: Template(name)}
	}
	return c, nil
}

func cutNot(text string) (inner string, negated bool) {
	if strings.HasPrefix(text, "not(") && strings.HasSuffix(text, ")") {
		return text[len("not(") : len(text)-1], true
	}
	return text, false
}

func readSelector(r *reading, value string) *refusal {
	var selector toggle
	err := selector.read(value)
	r.Selector.On = selector == on
	return err
}

func printSplit(s Settings) string {
	return when(s.Split.set, strconv.FormatFloat(s.Split.meshFirst, 'f', -1, 64))
}

// settleSelector drops a value of HCCL_ALGO that nothing reads.
func (r *reading) settleSelector() {
	if r.Selector.On || r.Selector == (Selector{}) || r.unknownOrRefused(SelectorName) {
		return
	}
	r.Selector, r.name = Selector{}, AlgoName
	r.needsSelector()
}

func (r *reading) needsSelector() {
	r.add(model.Finding{
		Severity: model.Warning, Ignored: true, Fix: "add " + SelectorName + "=1",
		Message: "HCCL of August 2026 does not read it without " + SelectorName + "=1; later releases need no switch",
	})
}

func (r *reading) advisePlugin() {
	plugin := cmp.Or(when(r.isSet(PluginName), PluginName), when(r.isSet(LatePluginName), LatePluginName))
	if r.about(PluginName) && !r.Selector.On && !r.unknownOrRefused(SelectorName) {
		r.needsSelector()
	}
	if plugin != "" && ascend950.has(r.Product) && r.about(AlgoName) {
		r.note("the rules of %s can choose only among the algorithms that it admits", plugin)
	}
	for _, rules := range [...]string{RulesName, LateRulesName} {
		if r.about(rules) && plugin == "" {
			r.add(model.Finding{
				Severity: model.Warning, Ignored: true, Message: "only the tuner plugin reads it, and none is loaded",
				Fix: "set " + PluginName + " and " + LatePluginName + " to the plugin's library",
			})
		}
	}
}

// SplitTemplates parts the templates that a tuner's files write as one word, such as meshnhr, and reports whether it could.
func SplitTemplates(joined string) ([]string, bool) {
	if joined == "" {
		return nil, true
	}
	for _, name := range templateNames {
		if rest, found := strings.CutPrefix(joined, name); found {
			if others, ok := SplitTemplates(rest); ok {
				return append([]string{name}, others...), true
			}
		}
	}
	return nil, false
}
