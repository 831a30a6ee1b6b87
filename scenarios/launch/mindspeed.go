package launch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

const (
	groupBuffers    = "--hccl-group-buffer"
	adaptiveBuffers = "--hccl-group-buffer-adaptive"
)

// GroupBuffers reads MindSpeed's --hccl-group-buffer, such as "tp:128;pp:16", and says what is wrong with it.
// The sizes are those of the entries that name one of Megatron's groups.
func (l *Line) GroupBuffers() (sizes input.Map[int], findings []model.Finding) {
	word, found := l.Value(groupBuffers)
	if !found {
		return nil, nil
	}
	say := func(severity model.Severity, fix, format string, args ...any) {
		findings = append(findings, model.Finding{
			Severity: severity, Variable: groupBuffers, File: l.file, Line: word.Line, Fix: fix, Message: fmt.Sprintf(format, args...),
		})
	}
	if _, adaptive := l.Value(adaptiveBuffers); !adaptive {
		say(model.Warning, "add "+adaptiveBuffers,
			"the sizes may go unused: MindSpeed's source, from 2.1.0 on, applies them only together with %s (untested)", adaptiveBuffers)
	}
	if !word.Known {
		say(model.Note, supplyValue, "the groups were not checked, as the value is not known")
		findings[len(findings)-1].NotChecked = true
		return nil, findings
	}
	for _, entry := range strings.FieldsFunc(strings.ReplaceAll(word.Text, " ", ""), func(r rune) bool { return r == ';' || r == ',' }) {
		name, number, _ := strings.Cut(entry, ":")
		size, err := strconv.Atoi(number)
		switch group, known := workload.MindSpeedGroupNamed(name); {
		case err != nil || size < 1 || size > largestCount:
			say(model.Error, `write it as in "tp:128;pp:16"`, "%q is not a group and its size in MB", entry)
		case idleGroups.MatchString(name):
			say(model.Warning, "remove it", "%s matches no group of Megatron 0.12, so its size is not used (read from source, untested)", name)
		case !known:
			say(model.Error, groupAdvice(name), "MindSpeed takes no group %q, and stops the job at start-up", name)
		default:
			if group.Since != "" {
				say(model.Note, "", "MindSpeed takes %s from %s on; an earlier release stops the job at start-up", name, group.Since)
			}
			sizes = append(slices.DeleteFunc(sizes, func(s input.Named[int]) bool { return s.Name == name }), input.Named[int]{Name: name, Value: size})
		}
	}
	return sizes, findings
}

var (
	// idleGroups pass MindSpeed's parser, and size nothing.
	idleGroups = words(`exp tp_exp mp_exp dp_modulo_exp default_group`)
	// unnamedGroups exist in Megatron, and MindSpeed's parser refuses them.
	unnamedGroups = words(`world ep_dp ep_tp`)
)

func groupAdvice(name string) string {
	if unnamedGroups.MatchString(name) {
		return "remove it; " + name + " follows HCCL_BUFFSIZE alone"
	}
	var names []string
	for _, group := range workload.MindSpeedGroups() {
		names = append(names, group.Name)
	}
	return input.Unknown("group", name, names).Fix
}

func (r *reading) readBuffers() {
	f := r.result.File
	f.Buffers.P2PMB = r.optionalCount("P2P_HCCL_BUFFSIZE")
	if f.Framework != workload.MindSpeed {
		return
	}
	f.Buffers.Adaptive, f.Buffers.EPFactor = r.on(adaptiveBuffers), r.factor("--hccl-ep-group-buffer-adaptive-factor")
	r.setting(groupBuffers) // which must be known
	var findings []model.Finding
	f.Buffers.Groups, findings = r.GroupBuffers()
	for _, finding := range findings {
		if finding.Severity == model.Error {
			r.fail(flag{name: groupBuffers, line: finding.Line}, finding.Message, finding.Fix)
		}
	}
}
