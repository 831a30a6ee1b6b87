package check

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/launch"
	"hcclsim/scenarios/moe"
	"hcclsim/scenarios/workload"
)

func (j *job) checkMemory() {
	size := j.effective.Buffer()
	if size <= env.DefaultBuffer {
		return
	}
	memory := fmt.Sprintf("%d takes %d MiB on each device for each communicator that follows it", size/model.MiB,
		env.BufferMemory(size, false)/model.MiB)
	switch {
	case j.isVLLM() && !j.expertParallel() && j.line.Unknown() == nil:
		severity := model.Note
		if j.request.Model != nil && j.request.Model.Experts == 0 {
			severity = model.Warning
		}
		j.say(severity, env.BuffSizeName, "remove it",
			"vLLM-Ascend fixes the tp group at 200; the variable sizes only the mc2 group of expert parallelism")
	case len(j.command) > 0 && !j.line.Serves(): // a training job has many communicators
		j.say(model.Note, env.BuffSizeName, "", "%s", memory)
	default:
		j.condition("HCCL_BUFFSIZE=%s.", memory)
	}
}

func (j *job) checkFloor() {
	expected := j.expertParallel() || j.request.Model != nil || j.request.Workload != nil || j.line.Serves() && j.line.Unknown() != nil
	experts, err := j.operators()
	if err == nil && experts.MoE != nil {
		err = j.compareWithFloor(experts)
	}
	if err == nil && j.request.Workload == nil {
		err = j.line.Unknown()
	}
	switch {
	case err != nil && expected:
		j.floorNotChecked(err)
	case err != nil && j.line != nil: // training, whose dispatchers are plain collectives unless a flag that is named below says otherwise
	case err != nil:
		j.condition("The MoE floor was not checked: %v.", errNoServer)
	case experts.MoE == nil:
		j.condition("This job runs no operator that sets a MoE floor.")
	}
	if j.line != nil && j.line.NotUnderstood() != nil {
		j.condition("%s", launch.LeftOut(j.line.NotUnderstood()))
	}
	if j.effective.Mode == env.AIV && (experts.MoE != nil || err != nil && j.expertParallel()) {
		j.say(model.Note, env.ModeName, "if the job stalls, unset this variable first",
			"AIV with the MC2 operators has a reported hang on CANN 9.0.0, though most official A3 recipes use the pair; tp and mc2 must not run at once")
	}
}

var errNoServer = errors.New("that needs a vLLM or SGLang command and the model's config.json, or a workload")

// floorNotChecked places the note at the line that could not be read, if there is one.
func (j *job) floorNotChecked(err error) {
	const lead = "the MoE floor was not checked: "
	f := model.Finding{Severity: model.Note, Variable: env.BuffSizeName, Message: lead + err.Error(), NotChecked: true}
	if fault, ok := errors.AsType[*input.Error](err); ok && fault.File == j.file && fault.Line > 0 {
		f.File, f.Line, f.Message, f.Fix = fault.File, fault.Line, lead+strings.TrimSpace(fault.Field+" "+fault.Problem), fault.Fix
		j.result.add(f)
		return
	}
	j.report(f)
}

// operators finds the job's MoE operators. The result has no MoE if the command, as far as it is known, has no floor.
// An error says why they cannot be worked out.
func (j *job) operators() (workload.Workload, error) {
	switch {
	case j.request.Workload != nil:
		return *j.request.Workload, nil
	case !j.line.Serves():
		return workload.Workload{}, errNoServer
	case !j.expertParallel():
		return workload.Workload{}, nil
	}
	read, err := j.line.Read(launch.Options{Product: j.request.Product, Model: j.request.Model})
	if err != nil {
		return workload.Workload{}, err
	}
	return read.Operators(j.request.Product, j.rules()), nil
}

func (j *job) rules() []string {
	if j.request.Rule == nil {
		return nil
	}
	return []string{j.request.Rule.Name}
}

// window holds the operators against the buffer that they get, and names what gives it that size.
func (j *job) window(experts workload.Workload) (window *moe.Window, name string, err error) {
	if window, err = moe.ForWorkload(experts, j.request.Product, j.effective.Settings, j.rules()); err != nil {
		return nil, "", err
	}
	own := slices.IndexFunc(experts.Communicators, func(c workload.Communicator) bool { return c.Name == experts.MoE.Communicator })
	name = window.Binding().Variable
	switch v, set := j.Lookup(name); {
	case set && v.Value != "" && own >= 0:
		mib, err := strconv.ParseUint(v.Value, 10, 32)
		if err != nil {
			return nil, "", errors.New(name + " is not a known number")
		}
		experts.Communicators = slices.Clone(experts.Communicators)
		experts.Communicators[own].Buffer.Size = model.Bytes(mib) * model.MiB
		window, err = moe.ForWorkload(experts, j.request.Product, j.effective.Settings, j.rules())
		return window, name, err
	case set && !v.Known:
		return nil, "", errors.New(name + " is not a known number")
	case own >= 0 && experts.Communicators[own].Buffer.Size > 0:
		return window, "the buffer of " + experts.MoE.Communicator, nil
	case j.unknownOrRefused(env.BuffSizeName):
		return nil, "", errors.New("the buffer's size is not known")
	}
	return window, env.BuffSizeName, nil
}

func (j *job) compareWithFloor(experts workload.Workload) error {
	window, name, err := j.window(experts)
	if err != nil {
		return err
	}
	floor, ep := window.Binding(), experts.MoE.EP
	for _, limit := range floor.Broken {
		j.say(model.Warning, name, "", "no size helps with this limit of %s: %s", floor.Name, limit)
	}
	if j.request.Product == model.A2Box16 && ep > 8 && j.oneServer() {
		j.say(model.Warning, name, "keep EP within 8 ranks",
			"EP %d spans two meshes, and MC2 cannot cross the PCIe between them; without a RoCE path it times out", ep)
	}
	switch {
	case !floor.Fits:
		j.reportShortfall(experts, window, name)
	case j.request.Workload == nil && j.line.Unknown() != nil: // what is not known may raise the floor
	case window.Surplus != nil:
		j.report(resized(name, "lower", window.Surplus.SizeMB, model.Note, fmt.Sprintf("%d is far above the MoE floor of %s; %d frees %d MiB on each rank",
			window.PresentMB, floorText(window), window.Surplus.SizeMB, window.Surplus.FreedMiB)))
		fallthrough
	default:
		j.condition("The buffer of %d meets the MoE floor of %s.", window.PresentMB, floorText(window))
	}
	return nil
}

// reportShortfall gives an error only if the size fails whatever the launch leaves open.
func (j *job) reportShortfall(experts workload.Workload, w *moe.Window, name string) {
	floor, severity := w.Binding(), model.Warning
	if w.SurelyShort() && len(w.Assumed) == 0 {
		severity = model.Error
	}
	text := fmt.Sprintf("%d is below the MoE floor of %s, which takes %d MiB more on each rank", w.PresentMB, floorText(w),
		floor.MemoryMiB-w.PresentMemoryMiB)
	if floor.IfShort != moe.Refuses {
		text += ". The operator may not refuse a short buffer, and then faults at run time"
	}
	if quantised := j.withInt8(experts); quantised != nil && quantised.Binding().PrintedMB < floor.PrintedMB {
		text += fmt.Sprintf(". If tokens are dispatched as int8, the floor is %d", quantised.Binding().PrintedMB)
		if !quantised.SurelyShort() {
			severity = model.Warning
		}
	}
	if smaller := w.SmallerBatch(); smaller != "" {
		text += fmt.Sprintf(". Or keep %d and %s", w.PresentMB, smaller)
	}
	if w.Older != nil {
		text += fmt.Sprintf(". vLLM-Ascend before July 2026 needed %d", w.Older.PrintedMB)
	}
	j.report(resized(name, "raise", floor.AdvisedMB, severity, text))
}

// withInt8 is the window under int8 dispatch, for an SGLang command that does not name the type. Otherwise it is nil.
func (j *job) withInt8(experts workload.Workload) *moe.Window {
	if j.request.Workload != nil || experts.MoE.DeepEP == nil || j.line.DispatchType() != "" {
		return nil
	}
	experts.MoE = new(*experts.MoE)
	experts.MoE.Int8 = true
	window, _, _ := j.window(experts) // it has passed with the wider type
	return window
}

func resized(name, verb string, sizeMB int, severity model.Severity, message string) model.Finding {
	f := model.Finding{Severity: severity, Variable: name, Message: message, Fix: fmt.Sprintf("%s it to %d", verb, sizeMB)}
	if env.Concerns(name) {
		f.Corrected = env.Var{Name: name, Value: strconv.Itoa(sizeMB)}
	}
	return f
}

// floorText gives the floor with its basis. The 950's operator prints twice the size that it needs.
func floorText(w *moe.Window) string {
	floor := w.Binding()
	if floor.AdvisedMB < floor.PrintedMB {
		return fmt.Sprintf("%d (%s; the operator's message says %d)", floor.AdvisedMB, w.Basis(), floor.PrintedMB)
	}
	return fmt.Sprintf("%d (%s)", floor.PrintedMB, w.Basis())
}
