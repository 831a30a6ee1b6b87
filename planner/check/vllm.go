package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// vllmConfig holds the keys that matter in vLLM's JSON flags.
type vllmConfig struct {
	SpeculativeTokens int   `json:"num_speculative_tokens"`
	GraphSizes        []int `json:"cudagraph_capture_sizes"`
	LargestGraph      int   `json:"max_cudagraph_capture_size"`
	PrefillMC2        bool  `json:"enable_prefill_mc2"`
}

func (c command) vllmConfig() (config vllmConfig, err error) {
	for _, flag := range []string{"--speculative-config", "--compilation-config", "--additional-config"} {
		if word, found := c.flag(flag); found && json.Unmarshal([]byte(word.Text), &config) != nil {
			return config, fmt.Errorf("the value of %s is not plain JSON", flag)
		}
	}
	config.SpeculativeTokens = c.count(config.SpeculativeTokens, "--speculative-config.num-speculative-tokens")
	return config, nil
}

func (j *job) servingMoE(m workload.Model) (moeJob, error) {
	const usualSequences = 256
	c := j.command
	config, err := c.vllmConfig()
	if err != nil {
		return moeJob{}, err
	}
	ep := c.tp() * c.dp()
	serving := workload.Serving{
		TP: c.tp(), MaxSeqs: c.count(usualSequences, "--max-num-seqs"), MaxBatchedTokens: c.count(0, "--max-num-batched-tokens"),
		SpeculativeTokens: max(config.SpeculativeTokens, 0), PrefillMC2: config.PrefillMC2, Eager: c.has("--enforce-eager"),
	}
	var experts moeJob
	if !c.has("--enforce-eager") {
		if serving.LargestGraph = slices.Max(append(config.GraphSizes, config.LargestGraph)); serving.LargestGraph == 0 && !serving.PrefillMC2 {
			experts.assumed = append(experts.assumed, "that the largest graph holds every sequence")
		}
	}
	if !c.has("--max-num-seqs") && serving.LargestGraph == 0 && !serving.PrefillMC2 {
		experts.assumed = append(experts.assumed, fmt.Sprintf("--max-num-seqs %d", usualSequences))
	}
	tokens, _ := serving.Tokens("")
	switch {
	case ep == 0 || tokens == 0:
		return moeJob{}, errors.New("the parallel sizes or the batch are not known")
	case m.Experts > 0 && j.request.Product.Family() == model.Family950 && j.request.Rule == nil:
		return moeJob{}, errors.New("which operator vLLM-Ascend runs on the 950 is not known, so --moe-rule must name it")
	case m.Experts > 0 && (j.request.Rule != nil || workload.UsesMC2(j.request.Product, ep, m.Experts)):
		experts.MoE = &workload.MoE{Hidden: m.RoutedHidden(), Experts: m.Experts, TopK: m.TopK, EP: ep, Serving: &serving}
	}
	return experts, nil
}
