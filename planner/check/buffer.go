package check

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"hcclsim/model"
	"hcclsim/model/env"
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
	case j.command.isVLLM() && !j.command.expertParallel():
		severity := model.Note
		if j.request.Model != nil && j.request.Model.Experts == 0 {
			severity = model.Warning
		}
		j.say(severity, env.BuffSizeName, "remove it",
			"vLLM-Ascend fixes the tp group at 200; the variable sizes only the mc2 group of expert parallelism")
	case len(j.command) > 0 && !j.command.isVLLM(): // a training job has many communicators
		j.say(model.Note, env.BuffSizeName, "", "%s", memory)
	default:
		j.condition("HCCL_BUFFSIZE=%s.", memory)
	}
}

// moeJob is a job's MoE operators.
type moeJob struct {
	*workload.MoE
	own     model.Bytes // their communicator's buffer, if it does not follow the variable
	assumed []string    // what the launch leaves to defaults that differ between releases
}

func (j *job) checkFloor() {
	expected := j.command.expertParallel() || j.command.has("--moe-a2a-backend") || j.request.Model != nil || j.request.Workload != nil
	experts, err := j.moe()
	if err == nil && experts.MoE != nil {
		err = j.compareWithFloor(experts)
	}
	switch {
	case err != nil && expected:
		j.say(model.Note, env.BuffSizeName, j.modelAdvice(), "the MoE floor was not checked: %v", err)
	case err != nil:
		j.condition("The MoE floor was not checked: %v.", err)
	case experts.MoE == nil:
		j.condition("This job runs no operator that sets a MoE floor.")
	}
	if j.effective.Mode == env.AIV && (experts.MoE != nil || err != nil && j.command.expertParallel()) {
		j.say(model.Note, env.ModeName, "if the job stalls, unset this variable first",
			"AIV with the MC2 operators has a reported hang on CANN 9.0.0, though most official A3 recipes use the pair; tp and mc2 must not run at once")
	}
}

func (j *job) modelAdvice() string {
	served, _ := j.command.served()
	if name := strings.ToLower(path.Base(served)); slices.Contains(workload.ModelNames(), name) && j.request.Model == nil {
		return "add --model " + name + ", which is built in, or --model with the config.json"
	}
	return "give --model and a vllm serve line with literal sizes, or --workload"
}

// moe finds the job's MoE operators. The result has no MoE if the job is known to have no floor.
// An error says why the job's operators cannot be worked out.
func (j *job) moe() (moeJob, error) {
	if w := j.request.Workload; w != nil {
		experts := moeJob{MoE: w.MoE}
		for _, c := range w.Communicators {
			if w.MoE != nil && c.Name == w.MoE.Communicator {
				experts.own = c.Buffer.Size
			}
		}
		return experts, nil
	}
	served, isVLLM := j.command.served()
	switch {
	case !isVLLM:
		return moeJob{}, errors.New("that needs a vllm serve line and the model's config.json, or a workload")
	case !j.command.expertParallel() && slices.ContainsFunc(j.command, mayHoldAnyFlags):
		return moeJob{}, errors.New("some of the command's words are not known")
	case !j.command.expertParallel():
		return moeJob{}, nil
	case j.request.Model != nil:
		return j.servingMoE(*j.request.Model)
	}
	if info, err := os.Stat(path.Join(served, "config.json")); err != nil || !info.Mode().IsRegular() || served == "" {
		return moeJob{}, errors.New("that needs the model's config.json")
	}
	m, err := workload.OpenModel(served)
	if err != nil {
		return moeJob{}, err
	}
	return j.servingMoE(m)
}

func (j *job) window(experts moeJob, size model.Bytes) (*moe.Window, error) {
	var rules []string
	if j.request.Rule != nil {
		rules = []string{j.request.Rule.Name}
	}
	settings := j.effective.Settings
	settings.BuffSize = size
	return moe.ForWorkload(workload.Workload{MoE: experts.MoE}, j.request.Product, settings, rules)
}

// moeBuffer is the size that the operators get, and the variable that gives it.
func (j *job) moeBuffer(experts moeJob, rule moe.Rule) (name string, size model.Bytes, err error) {
	if v, set := j.Lookup(rule.Variable); set && rule.Variable != "" {
		mib, err := strconv.ParseUint(v.Value, 10, 32)
		if err != nil {
			return "", 0, errors.New(rule.Variable + " is not a known number")
		}
		return rule.Variable, model.Bytes(mib) * model.MiB, nil
	}
	if experts.own > 0 {
		return "the buffer of " + experts.Communicator, experts.own, nil
	}
	if j.unknownOrRefused(env.BuffSizeName) {
		return "", 0, errors.New("the buffer's size is not known")
	}
	return env.BuffSizeName, j.effective.Buffer(), nil
}

func (j *job) compareWithFloor(experts moeJob) error {
	window, err := j.window(experts, 0)
	if err != nil {
		return err
	}
	rule := window.Binding().Rule
	name, size, err := j.moeBuffer(experts, rule)
	if err != nil {
		return err
	}
	if window, err = j.window(experts, size); err != nil {
		return err
	}
	floor := window.Binding()
	basis := window.Basis()
	if len(experts.assumed) > 0 {
		basis += "; assuming " + strings.Join(experts.assumed, ", and ")
	}
	for _, limit := range floor.Broken {
		j.say(model.Warning, name, "", "no size helps with this limit of %s: %s", rule.Name, limit)
	}
	if j.request.Product == model.A2Box16 && experts.EP > 8 && j.oneServer() {
		j.say(model.Warning, name, "keep EP within 8 ranks",
			"EP %d spans two meshes, and MC2 cannot cross the PCIe between them; without a RoCE path it times out", experts.EP)
	}
	if floor.Fits {
		j.condition("The buffer of %d meets the MoE floor of %d (%s).", window.PresentMB, floor.PrintedMB, basis)
		return nil
	}
	f := model.Finding{
		Severity: model.Error, Variable: name, Message: shortfall(window, basis), Fix: fmt.Sprintf("raise it to %d", floor.AdvisedMB),
	}
	if len(experts.assumed) > 0 {
		f.Severity = model.Warning
	}
	if env.Concerns(name) {
		f.Corrected = env.Var{Name: name, Value: strconv.Itoa(floor.AdvisedMB)}
	}
	j.report(f)
	return nil
}

func shortfall(w *moe.Window, basis string) string {
	floor := w.Binding()
	text := fmt.Sprintf("%d is below the MoE floor of %d (%s), which takes %d MiB more on each rank", w.PresentMB, floor.PrintedMB, basis,
		floor.MemoryMiB-w.PresentMemoryMiB)
	if floor.IfShort != moe.Refuses {
		text += ". The operator may not refuse a short buffer, and then faults at run time"
	}
	if w.Lower != nil {
		text += fmt.Sprintf(". Or keep %d and lower %s to %d", w.PresentMB, w.Lower.Name, w.Lower.Value)
	}
	if w.Older != nil {
		text += fmt.Sprintf(". vLLM-Ascend before July 2026 needed %d", w.Older.PrintedMB)
	}
	return text
}
