package workload

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Where a buffer's size comes from.
const (
	followsVariable = env.BuffSizeName
	deepEPVariable  = "DEEPEP_HCCL_BUFFSIZE"
	ownSize         = "the group's hccl_buffer_size"
)

// The groups whose buffers follow rules of their own.
const (
	nextPeer     = "pp_next"
	previousPeer = "pp_previous"
	mc2Group     = "mc2"
	eplbGroup    = "dynamic_eplb"
	deepEPGroup  = "moe_ep"
)

const (
	defaultPeerBuffer = 20 * model.MiB
	vllmBuffer        = 200 * model.MiB
	vllmDPBuffer      = 50 * model.MiB
	vllmEPLBBuffer    = 100 * model.MiB
	scalarBuffer      = 10 * model.MiB // MindSpeed's for groups that carry only numbers
)

type groupSize struct {
	group string
	size  model.Bytes
}

func sizeOf(sizes []groupSize, group string) model.Bytes {
	if i := slices.IndexFunc(sizes, func(s groupSize) bool { return s.group == group }); i >= 0 {
		return sizes[i].size
	}
	return 0
}

// bufferSettings is what a job says of its buffers, besides HCCL_BUFFSIZE.
type bufferSettings struct {
	own          []groupSize
	adaptive     bool
	adapted      []groupSize
	expertFactor float64
	peer, deepEP model.Bytes
}

func newBufferSettings(spec BufferSpec) bufferSettings {
	settings := bufferSettings{
		adaptive:     spec.Adaptive,
		expertFactor: spec.EPFactor,
		peer:         cmp.Or(model.FromMiBs(spec.P2PMB), defaultPeerBuffer),
		deepEP:       model.FromMiBs(spec.DeepEPMB),
	}
	for _, group := range spec.Groups {
		settings.own = append(settings.own, groupSize{group.Name, model.FromMiBs(group.Value)})
	}
	return settings
}

func (j *job) assignBuffers() error {
	for _, g := range j.groups {
		g.Buffer = j.bufferOf(g.Name)
	}
	var settable []string
	for _, c := range j.communicators() {
		if c.Buffer.Settable {
			settable = append(settable, c.Name)
		}
	}
	for _, own := range j.buffers.own {
		switch g := j.find(own.group); {
		case g != nil && !j.canName(own.group) && j.framework == MindSpeed:
			j.notef("MindSpeed's --hccl-group-buffer cannot name %s, and stops the job if it does. Its size here needs a change to the code.", own.group)
		case g != nil && !j.canName(own.group):
			j.notef("Megatron makes group %s itself, so its size here needs a change to the code.", own.group)
		case !slices.Contains(settable, own.group):
			fault := input.Unknown("group", own.group, settable)
			return j.file.Source.Errorf("buffers.groups."+own.group, fault.Fix, "this job has no group %q that takes a size", own.group)
		}
	}
	if j.framework == MindSpeed && len(j.buffers.own) > 0 && !j.buffers.adaptive {
		j.notef("MindSpeed's source, from 2.1.0 on, applies --hccl-group-buffer only together with --hccl-group-buffer-adaptive (untested).")
	}
	return nil
}

func (j *job) bufferOf(group string) Buffer {
	own, adapted := sizeOf(j.buffers.own, group), sizeOf(j.buffers.adapted, group)
	switch {
	case j.framework == VLLM:
		return vllmBufferOf(group)
	case j.framework == SGLang && group == deepEPGroup && j.buffers.deepEP > 0:
		return Buffer{Size: j.buffers.deepEP, Source: deepEPVariable, Settable: true, Variable: deepEPVariable}
	case j.framework == SGLang && group == deepEPGroup:
		return Buffer{Source: followsVariable + ", unless " + deepEPVariable + " is set", Settable: true, Variable: deepEPVariable}
	case j.framework == SGLang:
		return Buffer{Source: followsVariable}
	case group == nextPeer || group == previousPeer:
		return Buffer{Size: j.buffers.peer, Source: "P2P_HCCL_BUFFSIZE"}
	case own > 0:
		return Buffer{Size: own, Source: ownSize, Settable: j.canName(group)}
	case j.buffers.adaptive && adapted > 0:
		return Buffer{Size: adapted, Source: "--hccl-group-buffer-adaptive", Settable: true}
	}
	return Buffer{Source: followsVariable, Settable: j.canName(group)}
}

// canName reports whether a training job's user can give a group options of its own. Megatron makes its groups itself,
// and only those that MindSpeed's flags name are within reach.
func (j *job) canName(group string) bool {
	_, named := MindSpeedGroupNamed(group)
	return named || !j.framework.isMegatron() || group == nextPeer || group == previousPeer
}

// vllmBufferOf follows vLLM-Ascend since v0.11.0rc1.
func vllmBufferOf(group string) Buffer {
	fixed := Buffer{Size: vllmBuffer, Source: "fixed by vLLM-Ascend"}
	switch group {
	case mc2Group:
		return Buffer{Source: followsVariable}
	case "dp":
		fixed.Size = vllmDPBuffer
	case eplbGroup:
		fixed.Size = vllmEPLBBuffer
	}
	return fixed
}

// adaptBuffers works out the sizes of MindSpeed's --hccl-group-buffer-adaptive.
func (t *training) adaptBuffers() {
	if t.framework != MindSpeed || t.parameters > 0 {
		return
	}
	t.buffers.adapted = t.adaptiveSizes()
	var sizes []string
	for _, c := range t.communicators() {
		if size := sizeOf(t.buffers.adapted, c.Name); size > 0 {
			sizes = append(sizes, fmt.Sprintf("%s %d", c.Name, size/model.MiB))
		}
	}
	if !t.buffers.adaptive && len(sizes) > 0 {
		t.notef("MindSpeed's --hccl-group-buffer-adaptive would set these sizes in MB: %s.", strings.Join(sizes, ", "))
	}
	if t.ep > 1 {
		t.notef("MindSpeed's adaptive %d MB for experts is for groups exp and tp_exp, which match none of Megatron 0.12's (read from source, "+
			"untested). From 26.1.0, --hccl-group-buffer takes ep and tp_ep_mp; ep_dp and ep_tp follow HCCL_BUFFSIZE alone.",
			t.adaptiveExpertSize()/model.MiB)
	}
}

// adaptiveSize is twice the elements, rounded up to a multiple of 2^20.
func adaptiveSize(elements float64) model.Bytes {
	return 2 * model.Bytes(math.Ceil(elements/float64(model.MiB))) * model.MiB
}

func (t *training) adaptiveSizes() []groupSize {
	states, tp := float64(t.hiddenStates(t.tokens()).elements), float64(t.tp)
	sizes := []groupSize{{"mp", scalarBuffer}}
	if t.sp {
		sizes = append(sizes, groupSize{"tp", adaptiveSize(states)}, groupSize{"pp", adaptiveSize(states / tp)})
	} else {
		sizes = append(sizes, groupSize{"tp", 2 * adaptiveSize(states)}, groupSize{"pp", adaptiveSize(states)})
	}
	kvGroups := t.model.kvHeads
	if kvGroups == t.model.heads { // without grouped queries, MindSpeed takes one group
		kvGroups = 1
	}
	whole := states * float64(t.cp) / tp // each kind of cp divides the sequence by its own degree only
	ulysses := adaptiveSize(whole / float64(t.ulysses))
	ring := 2 * adaptiveSize(whole*float64(kvGroups)/float64(t.model.heads*t.cp/t.ulysses))
	switch {
	case t.isHybridCP():
		return append(sizes, groupSize{"cp_ulysses", ulysses}, groupSize{"cp_ring", ring}, groupSize{"cp", scalarBuffer})
	case t.ulysses > 1:
		return append(sizes, groupSize{"cp", ulysses})
	}
	return append(sizes, groupSize{"cp", ring})
}

func (t *training) adaptiveExpertSize() model.Bytes {
	states, factor := float64(t.hiddenStates(t.tokens()).elements), t.buffers.expertFactor
	switch {
	case factor == 0:
		return 200 * model.MiB
	case t.dispatcher == allGatherDispatcher:
		return adaptiveSize(factor * states * float64(t.ep))
	}
	return adaptiveSize(float64(t.model.TopK) * states / float64(t.tp))
}
