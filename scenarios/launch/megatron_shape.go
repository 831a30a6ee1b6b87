package launch

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/lazyregexp"
	"hcclsim/scenarios/workload"
)

// usualVocabulary is GPT-2's, which Megatron's own examples use.
const usualVocabulary = 50257

func (r *reading) hasExperts() bool {
	if c := r.result.File.ModelConfig; c != nil {
		return c.Experts > 0
	}
	return r.result.shape.Experts > 0
}

func (r *reading) tokenizerFolder() string {
	word, _ := r.Value("--tokenizer-name-or-path")
	return word.Text
}

// readShape takes the model from the flags, with Megatron's defaults, or else from --model.
func (r *reading) readShape() {
	f := r.result.File
	if !r.has("--hidden-size") || !r.has("--num-layers") {
		if r.openModel(r.tokenizerFolder()); r.count("--num-layers") > r.result.shape.Layers() {
			f.Training.PaddedLayers = r.count("--num-layers")
			f.Training.NoopLayers = r.counts(0, "--noop-layers")
		}
		return
	}
	c := &workload.ModelConfig{
		Layers: r.count("--num-layers"), Hidden: r.count("--hidden-size"), Heads: r.count("--num-attention-heads"),
		FFN: r.count("--ffn-hidden-size"), HeadSize: r.count("--kv-channels"),
		Ungated:   !r.on("--swiglu") && !r.on("--geglu") && !r.on("--quick-geglu"),
		HeadNorms: r.on("--qk-layernorm"), QKVBias: r.on("--add-qkv-bias"), Tied: !r.on("--untie-embeddings-and-output-weights"),
	}
	f.ModelConfig = c
	if c.Heads == 0 {
		r.missing("--num-attention-heads")
	}
	if c.FFN == 0 {
		if c.FFN = 4 * c.Hidden; !c.Ungated { // two thirds, so that SwiGLU has as many parameters
			c.FFN = c.FFN * 2 / 3 / 64 * 64
		}
	}
	if r.on("--group-query-attention") {
		c.KVHeads = cmp.Or(r.count("--num-query-groups"), 1)
	}
	if r.on("--multi-latent-attention") {
		c.QueryRank, c.KVRank = r.number("--q-lora-rank"), cmp.Or(r.count("--kv-lora-rank"), 32)
		c.NoPE, c.RoPE = cmp.Or(r.count("--qk-head-dim"), 128), cmp.Or(r.count("--qk-pos-emb-head-dim"), 64)
		c.ValueSize, c.KVHeads, c.HeadSize, c.HeadNorms = cmp.Or(r.count("--v-head-dim"), 128), 0, 0, false
	}
	r.readVocabulary(c)
	r.readExpertShape(c)
	// MindSpeed's --num-layers counts the empty layers that even out the stages.
	if empty := slices.Compact(slices.Sorted(slices.Values(r.counts(0, "--noop-layers")))); len(empty) > 0 && len(empty) < c.Layers {
		f.Training.PaddedLayers, f.Training.NoopLayers, c.Layers = c.Layers, empty, c.Layers-len(empty)
	}
}

func (r *reading) readVocabulary(c *workload.ModelConfig) {
	if c.Vocabulary = r.count("--padded-vocab-size"); c.Vocabulary > 0 {
		return
	}
	size := r.count("--vocab-size")
	if size == 0 && r.Model != nil {
		size = r.Model.Vocabulary()
	}
	if size == 0 {
		size = usualVocabulary
		r.notef("The command leaves the vocabulary to its tokenizer, so %d is assumed; --model gives the real one.", size)
	}
	multiple := cmp.Or(r.count("--make-vocab-size-divisible-by"), 128) * cmp.Or(r.count("--tensor-model-parallel-size"), 1)
	c.Vocabulary = (size + multiple - 1) / multiple * multiple
}

func (r *reading) readExpertShape(c *workload.ModelConfig) {
	if c.Experts = r.number("--num-experts"); c.Experts == 0 {
		return
	}
	c.TopK, c.ExpertFFN = cmp.Or(r.count("--moe-router-topk"), 2), cmp.Or(r.count("--moe-ffn-hidden-size"), c.FFN)
	c.SharedFFN = cmp.Or(r.number("--moe-shared-expert-intermediate-size"), r.number("--n-shared-experts")*c.ExpertFFN)
	if c.Latent = r.count("--moe-latent-size"); r.text("--first-k-dense-replace") != "-1" { // MindSpeed's word for none
		c.FirstDense = r.number("--first-k-dense-replace")
	}
	frequency := r.text("--moe-layer-freq")
	if every, err := strconv.Atoi(cmp.Or(frequency, "1")); err == nil {
		c.ExpertEvery = aboveOne(every) // MindSpeed writes -1 beside --first-k-dense-replace
		return
	}
	pattern, ok := parsePattern(frequency)
	if !ok || len(pattern) != c.Layers {
		given, _ := r.find("--moe-layer-freq")
		r.fail(given, "does not give a 0 or 1 for each layer", "write it as in [0]*3+[1]*58")
	}
	for layer, hasExperts := range pattern {
		if !hasExperts {
			c.DenseLayers = append(c.DenseLayers, layer)
		}
	}
}

// innermostList is a list or a bracket that holds no other, with its factor. Layers are written d and m while they are worked on.
var innermostList = lazyregexp.New(`\[([01,]*)\](?:\*(\d{1,4}))?|\(([dm+]*)\)(?:\*(\d{1,4}))?`)

// parsePattern reads the Python lists that Megatron takes for its layers, such as ([0]+[1]*3)*6.
func parsePattern(text string) (hasExperts []bool, ok bool) {
	const longest = 1 << 12
	letters := strings.NewReplacer("0", "d", "1", "m", ",", "", "+", "")
	for text = strings.ReplaceAll(text, " ", ""); len(text) <= longest; {
		match := innermostList.FindStringSubmatch(text)
		if match == nil {
			for _, layer := range letters.Replace(text) {
				hasExperts = append(hasExperts, layer == 'm')
			}
			return hasExperts, strings.Trim(text, "dm+") == ""
		}
		times, _ := strconv.Atoi(cmp.Or(match[2], match[4], "1"))
		text = strings.Replace(text, match[0], strings.Repeat(letters.Replace(match[1]+match[3]), times), 1)
	}
	return nil, false
}
