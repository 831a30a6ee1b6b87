// Package memory estimates what each stage of a Megatron or MindSpeed job keeps on its device, and says whether that fits.
// It is arithmetic on the job's shape. Weights, gradients and the optimizer are known to a few percent; the rest is not.
package memory

import (
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/workload"
)

// Verdict says whether a peak fits a device.
type Verdict string

// The verdicts.
const (
	Fits       Verdict = "fits"         // the whole range does
	Tight      Verdict = "tight"        // the device's memory lies within the range
	DoesNotFit Verdict = "does not fit" // none of the range does
	NotChecked Verdict = "not checked"  // the device's memory is not known, or the job saves memory in a way that is not modelled
)

// Stage is the peak of one rank of a pipeline stage. Its parts add up to Total.
type Stage struct {
	Weights, Gradients, Optimizer model.Bytes
	Activations                   model.Bytes // those kept for the backward pass, and one layer's working set
	Logits                        model.Bytes
	Buffers                       model.Bytes // the communicators'
	Runtime                       model.Bytes // the driver's, the operators' workspace and the allocator's gaps

	Total, Low, High model.Bytes
	Verdict          Verdict
}

// Static is what stays on the device between steps.
func (s Stage) Static() model.Bytes { return s.Weights + s.Gradients + s.Optimizer }

// Allocated is the peak that PyTorch reports, which leaves out the buffers and the runtime.
func (s Stage) Allocated() model.Bytes { return s.Static() + s.Activations + s.Logits }

// Memory is a job's need, against its device.
type Memory struct {
	Device  Device
	Stages  []Stage
	Fullest int      // the stage with the largest Total
	Verdict Verdict  // the worst of any stage
	Assumed []string // each to follow "assuming"
	Savers  []string // the flags that lower the need by an amount that is not modelled
}

// Peak is the fullest stage.
func (m Memory) Peak() Stage { return m.Stages[m.Fullest] }

// How far each kind of memory may lie from its estimate, as a share of it.
const (
	staticDoubt  = 0.03
	dynamicDoubt = 1.0 / 3
)

// runtimeMemory is a guess. A 64 GiB NPU offers PyTorch about 61 GiB.
const runtimeMemory = 3 * model.GiB

// Estimate gives each stage's memory, in microseconds. Buffers is what each rank's communicators take: see Buffers.
func Estimate(job *workload.TrainingJob, device Device, buffers model.Bytes) Memory {
	m := Memory{Device: device, Stages: make([]Stage, len(job.Stages))}
	m.Assumed, m.Savers = unmodelled(job)
	sizes := newSizes(job)
	judge := func(low, high model.Bytes) Verdict {
		if verdict := device.judge(low, high); verdict == Fits || m.Savers == nil {
			return verdict
		}
		return NotChecked
	}
	var low, high model.Bytes
	for i, stage := range job.Stages {
		s := static(job, stage.Weights())
		s.Activations, s.Logits = sizes.peak(i)
		s.Buffers, s.Runtime = buffers, runtimeMemory
		s.Total = s.Allocated() + s.Buffers + s.Runtime
		doubt := bytesOf(staticDoubt*float64(s.Static()) + dynamicDoubt*float64(s.Activations+s.Logits+s.Runtime))
		s.Low, s.High = s.Total-doubt, s.Total+doubt
		s.Verdict = judge(s.Low, s.High)
		if m.Stages[i] = s; s.Total > m.Peak().Total {
			m.Fullest = i
		}
		low, high = max(low, s.Low), max(high, s.High)
	}
	m.Verdict = judge(low, high)
	return m
}

// Buffers is what HCCL takes on a rank for the job's communicators. NCCL's few MiB count among the runtime.
func Buffers(w workload.Workload, product model.Product, settings env.Settings) (total model.Bytes) {
	if product.RunsNCCL() {
		return 0
	}
	for _, c := range w.Communicators {
		total += env.BufferMemory(c.Under(settings).Buffer(), settings.Mode == env.AIV)
	}
	return total
}

// bytesOf stops at a size that no device has, so that sums cannot overflow.
func bytesOf(count float64) model.Bytes { return model.Bytes(min(count, 1<<58)) }

// static follows Megatron's mixed-precision Adam.
func static(job *workload.TrainingJob, held workload.Weights) Stage {
	const (
		fp32       = 4.0
		swapPieces = 16 // MindSpeed's default for --swap-optimizer-times
	)
	weight, gradient := float64(job.DType.Size()), float64(job.Gradients.Size())
	all := float64(held.Dense + held.Routed)
	state := 3 * fp32 // a master copy and two moments
	if job.ReuseFP32 {
		state -= weight // the weight is the upper half of its master copy
	}
	if job.SwapOptimizer {
		state /= swapPieces
	}
	if gradient < fp32 {
		state += fp32 // the update widens its gradients
	}
	return Stage{
		Weights:   bytesOf(weight * all),
		Gradients: bytesOf(gradient * all * job.TrainableShare),
		Optimizer: bytesOf(state * shardOf(job, held) * job.TrainableShare),
	}
}

// shardOf is the parameters that one rank updates.
func shardOf(job *workload.TrainingJob, held workload.Weights) float64 {
	if !job.DistributedOptimizer {
		return float64(held.Dense + held.Routed)
	}
	return float64(held.Dense)/float64(job.DP*job.CP) + float64(held.Routed)/float64(job.ExpertDP())
}

func unmodelled(job *workload.TrainingJob) (assumed, savers []string) {
	for _, flag := range job.Unmodelled {
		switch flag {
		case "--use-deter-comp":
		case "--mtp-num-layers", "--schedules-method", "--recompute-in-advance":
			assumed = append(assumed, "that "+flag+" adds no memory")
		default:
			savers = append(savers, flag)
		}
	}
	if job.Shape.Experts > 0 && job.Imbalance == 1 {
		assumed = append(assumed, "that tokens are spread evenly over the experts")
	}
	return assumed, savers
}
