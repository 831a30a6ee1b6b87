package workload

import (
	"cmp"
	"fmt"

	"hcclsim/internal/lists"
	"hcclsim/model"
)

// Model is the shape of a decoder-only transformer.
type Model struct {
	Hidden        int
	Experts, TopK int // routed experts, and how many a token visits; 0 in a dense model

	origin                   string
	latentWidth              int      // of a token among the routed experts; 0 if that is Hidden
	unread                   []string // keys that seem to shape the experts, and are not understood
	layers, vocabulary       int
	heads, kvHeads, headSize int
	latent                   *latentAttention // nil unless attention is MLA
	ffnWidth                 int
	expertWidth, sharedWidth int   // of one routed expert, and of the shared ones together
	mambaWidth               int64 // a Mamba block's parameters over Hidden
	pattern                  layerPattern
	tied, ungated            bool
	dtype                    model.DType
	family                   family
	knownFamily              bool
	// incomplete names a key that a job needs and the config lacks. A MoE floor needs only the exported fields.
	incomplete error
}

// Origin is the name under which OpenModel finds the model again, from any folder.
func (m Model) Origin() string { return m.origin }

// Layers counts the transformer's layers.
func (m Model) Layers() int { return m.layers }

// Vocabulary counts the rows of the embedding.
func (m Model) Vocabulary() int { return m.vocabulary }

// RoutedHidden is the width at which tokens travel to the routed experts.
func (m Model) RoutedHidden() int { return cmp.Or(m.latentWidth, m.Hidden) }

// Assumed lists what a MoE floor takes for granted about the config, each to follow "assuming".
func (m Model) Assumed() []string {
	var assumed []string
	if m.RoutedHidden() != m.Hidden {
		assumed = append(assumed, fmt.Sprintf("that tokens are dispatched at the experts' latent width of %d, not at %d", m.latentWidth, m.Hidden))
	}
	if len(m.unread) > 0 {
		assumed = append(assumed, fmt.Sprintf("that the experts are not changed by the config's %s, which hcclsim does not understand", lists.And(m.unread)))
	}
	return assumed
}

// latentAttention is DeepSeek's MLA: the two LoRA ranks and the head sizes.
type latentAttention struct {
	queryRank, kvRank int
	nope, rope, value int
}

// family is the small tensors that a model_type implies and config.json does not list.
type family struct {
	headNorms  bool // a norm of one head's size on queries and on keys
	qkvBias    bool
	routerBias bool
	sharedGate bool
}

var families = map[string]family{
	"llama": {}, "mistral": {}, "mixtral": {}, "deepseek_v2": {},
	"qwen2": {qkvBias: true}, "qwen2_moe": {qkvBias: true, sharedGate: true},
	"qwen3": {headNorms: true}, "qwen3_moe": {headNorms: true},
	"deepseek_v3": {routerBias: true}, "kimi_k2": {routerBias: true},
}

// weights counts parameters by how model parallelism divides them.
type weights struct {
	split      int64 // divided by TP
	replicated int64 // whole on every rank
	experts    int64 // divided by EP and expert TP
}

func (w weights) total() int64 { return w.split + w.replicated + w.experts }

// parameters counts the whole model, without any draft (MTP) layer.
func (m Model) parameters() int64 {
	count := m.embedding() + int64(m.Hidden)
	if !m.tied {
		count += m.embedding()
	}
	for layer := range m.layers {
		count += m.layerWeights(layer).total()
	}
	return count
}

func (m Model) embedding() int64 { return int64(m.vocabulary) * int64(m.Hidden) }

func (m Model) ffnMatrices() int64 { return int64(2 + countIf(!m.ungated, 1)) }

func (m Model) layerWeights(layer int) weights {
	h, kind := int64(m.Hidden), m.kindOf(layer)
	var w weights
	if kind.attention {
		w = m.attentionWeights()
		w.replicated += h // each block has a norm
	}
	if kind.mamba {
		w = weights{split: h * m.mambaWidth, replicated: h}
	}
	if kind.ffn {
		w.split += m.ffnMatrices() * h * int64(m.ffnWidth)
		w.replicated += h
	}
	if !kind.experts {
		return w
	}
	experts := int64(m.Experts)
	w.experts = experts * m.ffnMatrices() * int64(m.RoutedHidden()) * int64(m.expertWidth)
	w.replicated += h + 2*h*int64(m.latentWidth) // the norm, and the projections to the latent width and back
	w.split += m.ffnMatrices() * h * int64(m.sharedWidth)
	w.replicated += h * experts // the router
	if m.family.routerBias {
		w.replicated += experts
	}
	if m.family.sharedGate {
		w.replicated += h
	}
	return w
}

func (m Model) attentionWeights() weights {
	h, heads := int64(m.Hidden), m.headWidths()
	if l := m.latent; l != nil {
		q, c := int64(l.queryRank), int64(l.kvRank)
		w := weights{
			split:      c*int64(m.heads)*int64(l.nope+l.value) + heads.output*h,
			replicated: h*q + q + h*(c+int64(l.rope)) + c,
		}
		if q == 0 { // queries come straight from the hidden state
			q = h
		}
		w.split += q * heads.query
		return w
	}
	w := weights{split: h * (heads.query + heads.key + heads.value + heads.output)}
	if m.family.qkvBias {
		w.split += heads.query + heads.key + heads.value
	}
	if m.family.headNorms {
		w.replicated = 2 * int64(m.headSize)
	}
	return w
}

// headWidths is one token's elements over all heads, in each tensor of attention.
type headWidths struct{ query, key, value, output int64 }

func (m Model) headWidths() headWidths {
	heads := int64(m.heads)
	if l := m.latent; l != nil {
		key, value := heads*int64(l.nope+l.rope), heads*int64(l.value)
		return headWidths{query: key, key: key, value: value, output: value}
	}
	query, key := heads*int64(m.headSize), int64(m.kvHeads)*int64(m.headSize)
	return headWidths{query: query, key: key, value: key, output: query}
}
