package nccl

import (
	"fmt"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
)

const (
	// ownChannels leaves the count of channels to NCCL, which is what was predicted. The plugin's
	// documented -1 does not: it leaves the single channel that the plugin presets.
	ownChannels = 0
	// anyCount matches every communicator. One that no rule matched would be left that single channel.
	anyCount = -1
)

// Revisions implements algorithms.Tuner: the release from which the example plugin reads a CSV.
func (l *library) Revisions() []string { return []string{"2.27.5"} }

// Tunes implements algorithms.Tuner.
func (l *library) Tunes(_ string, op model.Op) bool { return tuned(op) }

// CanName implements algorithms.Tuner.
func (l *library) CanName(_ string, op model.Op, choice algorithms.Choice) bool {
	_, found := methodOf(op, choice)
	return found
}

func methodOf(op model.Op, choice algorithms.Choice) (method, bool) {
	for _, m := range methodsFor(op) {
		if m.String() == choice.Executor {
			return m, true
		}
	}
	return method{}, false
}

// WriteRules implements algorithms.Tuner. The plugin counts bytes as a plan does, and takes a name that
// is not in lower case for allreduce, ring or simple.
func (l *library) WriteRules(request algorithms.RuleRequest) (algorithms.RuleFile, error) {
	text := fmt.Appendf(nil, "# %s for %d ranks, %d to a node.\n# op,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks\n",
		algorithms.RuleFileMark, l.ranks(), l.perNode)
	for _, rule := range request.Rules {
		m, found := methodOf(rule.Op, rule.Choice)
		if !found {
			return algorithms.RuleFile{}, fmt.Errorf("no rule can name %q for %v", rule.Executor, rule.Op)
		}
		text = fmt.Appendf(text, "%v,%d,%d,%s,%s,%d,%d,%d\n", rule.Op, rule.From, rule.To,
			strings.ToLower(m.algorithm), strings.ToLower(m.protocol.String()), ownChannels, anyCount, anyCount)
	}
	return algorithms.RuleFile{
		Text: text,
		Vars: []env.Var{{Name: "NCCL_TUNER_PLUGIN", Value: "libnccl-tuner-example.so"}, {Name: "NCCL_TUNER_CONFIG_FILE", Value: request.Path}},
		Notes: []string{
			"Build the plugin from NCCL's plugins/tuner/example, and give every node the same library and file.",
			"The plugin leaves one channel to a call that no rule matches, so the rules cover every op, size and communicator, " +
				"though they were planned for this one. They also displace NVLS, CollNet and PAT, which may be faster.",
			"Where NCCL has turned LL128 off, its rules do not match. NCCL_DEBUG=INFO with NCCL_DEBUG_SUBSYS=TUNING shows each call's choice.",
		},
	}, nil
}
