package check

import (
	"regexp"
	"strings"

	"hcclsim/model"
	"hcclsim/model/env"
)

// aivHangs are vLLM-Ascend's options with which users have reported a hang under AIV.
var aivHangs = []struct{ option, report string }{
	{"enable_dsa_cp", "issue 14296, where AI_CPU cured it"},
	{"multistream_overlap_shared_expert", "issue 15035, where unsetting it cured it; that this option is the cause is the reporter's guess"},
}

// switchedOn finds the keys that are true in a flag's JSON, or in its dotted form.
var switchedOn = regexp.MustCompile(`([\w-]+)["']?\s*[:= ]\s*(?i:true|1)\b`)

// checkAIV warns of AIV beside an option that is known to hang with it.
func (j *job) checkAIV() {
	if j.effective.Mode != env.AIV {
		return
	}
	var words []string
	for _, word := range j.Command {
		words = append(words, word.Text)
	}
	for _, match := range switchedOn.FindAllStringSubmatch(strings.Join(words, " "), -1) {
		for _, hang := range aivHangs {
			if strings.ReplaceAll(match[1], "-", "_") == hang.option {
				j.say(model.Warning, env.ModeName, "unset "+env.ModeName+", or turn the option off",
					"AIV beside %s has a reported hang (vLLM-Ascend's %s). AIV must not run on two communicators at once", hang.option, hang.report)
			}
		}
	}
}
