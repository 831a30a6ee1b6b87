package job

import (
	"context"
	"fmt"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/buffer"
)

// memoryPrice is the share of the job's communication that one more GiB of buffers must save. It is a
// judgement, which stops a rare gradient reduction from taking gigabytes for a gain that nobody would see.
const memoryPrice = 0.01

const shrinkNote = "Smaller buffers are sized for the calls of this workload. A larger MoE batch may not run."

// pool is communicators that must have one buffer size: one that can be set, or all that only the variable reaches.
type pool []*member

func (s *search) chooseBuffers(ctx context.Context) error {
	var pools []pool
	var shared pool
	for _, m := range s.members {
		s.warnings = append(s.warnings, s.window.warnings(m.group, m.now.Buffer())...)
		switch {
		case m.Buffer.Settable:
			pools = append(pools, pool{m})
		case m.Buffer.Size == 0:
			shared = append(shared, m)
		default:
			m.because("The buffer is left as it is (%s).", m.Buffer.Source)
		}
	}
	if shared != nil {
		pools = append(pools, shared)
	}
	for _, p := range pools {
		size, reason, err := s.sizeFor(ctx, p)
		if err != nil {
			return err
		}
		if !p[0].Buffer.Settable {
			if size, reason, err = s.safeForTheJob(ctx, p, size, reason); err != nil {
				return err
			}
		}
		if size < p[0].now.Buffer() && s.window != nil {
			s.notes = lists.AppendNew(s.notes, shrinkNote)
		}
		for _, m := range p {
			if m.chosen.BuffSize = size; reason != "" {
				m.because("%s", reason)
			}
			if s.window.floorOf(m.group) > 0 {
				m.because("%s", s.window.describe())
			}
		}
	}
	return nil
}

// sizeFor takes a size that is faster, or failing that one that frees memory, or else keeps the present one.
func (s *search) sizeFor(ctx context.Context, p pool) (size model.Bytes, reason string, err error) {
	request, largest := s.sweepRequest(p)
	present := request.Settings.Buffer()
	if largest == 0 && request.Floor == 0 {
		return present, "", nil
	}
	sweep, err := buffer.Sweep(ctx, request)
	if err != nil {
		return 0, "", err
	}
	now, _ := sweep.At(sweep.PresentMB)
	if point, ok := s.worthItsMemory(sweep, now); ok {
		size, gain := model.Bytes(point.SizeMB)*model.MiB, model.PercentTo(model.Saving(now.Time, point.Time), 1)
		sure, err := p.surelyFaster(ctx, size, present)
		if sure || err != nil {
			return size, fmt.Sprintf("A buffer of %d saves %s of its time.", point.SizeMB, gain), err
		}
		reason = fmt.Sprintf("A buffer of %d would save %s, which is within the uncertainty of the costs.", point.SizeMB, gain)
	} else if best, _ := sweep.At(sweep.RecommendedMB); model.Saving(now.Time, best.Time) >= max(s.minGain, buffer.Tolerance) {
		reason = fmt.Sprintf("A buffer of %d would save %s of its time and %s of the job's communication, for %d MiB more.",
			best.SizeMB, model.PercentTo(model.Saving(now.Time, best.Time), 1),
			model.PercentTo(float64((now.Time-best.Time)/s.total), 1), best.MemoryMiB-now.MemoryMiB)
	}
	smaller := model.Bytes(sweep.RecommendedMB) * model.MiB
	if smaller >= present {
		return present, reason, nil
	}
	return smaller, fmt.Sprintf("A buffer of %d is enough, and frees memory.", smaller.MiBs()), nil
}

// sweepRequest starts from the present size, or from the floor if that is higher.
func (s *search) sweepRequest(p pool) (request buffer.Request, largest model.Bytes) {
	request = buffer.Request{Settings: p[0].chosen, Timing: s.Timing, Progress: s.Progress}
	for _, m := range p {
		c := buffer.Communicator{Name: m.Name, Predictor: m.cache.Predictor}
		for _, traffic := range m.collectives() {
			c.Calls = append(c.Calls, buffer.Weighted{Call: traffic.Call, Count: traffic.Count})
			largest = max(largest, traffic.Call.Bytes)
		}
		request.Communicators, request.Floor = append(request.Communicators, c), max(request.Floor, s.window.floorOf(m.group))
	}
	request.Settings.BuffSize = max(request.Settings.Buffer(), request.Floor)
	return request, largest
}

// worthItsMemory finds the size, on the way from the present one to the sweep's, that gains enough and
// saves the most once its memory is paid for.
func (s *search) worthItsMemory(sweep *buffer.Result, now buffer.Point) (best buffer.Point, ok bool) {
	var most model.Time
	for _, point := range sweep.Points {
		onTheWay := point.SizeMB == sweep.RecommendedMB || point.SizeMB > now.SizeMB && point.SizeMB < sweep.RecommendedMB
		added := float64(max(0, point.MemoryMiB-now.MemoryMiB)) * float64(model.MiB) / float64(model.GiB)
		net := now.Time - point.Time - s.total*model.Time(memoryPrice*added)
		allowed := added == 0 || !s.NoLargerBuffers
		if onTheWay && allowed && net > most && model.Saving(now.Time, point.Time) >= s.minGain {
			best, most, ok = point, net, true
		}
	}
	return best, ok
}

func sized(settings env.Settings, size model.Bytes) env.Settings {
	settings.BuffSize = size
	return settings
}

// safeForTheJob keeps a size that only the variable can set from harming calls that the workload does not list.
func (s *search) safeForTheJob(ctx context.Context, p pool, size model.Bytes, reason string) (model.Bytes, string, error) {
	harm, err := s.harmOfBuffer(ctx, size)
	if err != nil || harm.Clean() {
		return size, reason, err
	}
	return max(p[0].now.Buffer(), s.floor()), fmt.Sprintf("%s But only %s reaches this group, and for the whole job that %v.", reason, env.BuffSizeName, harm), nil
}

func (p pool) surelyFaster(ctx context.Context, size, present model.Bytes) (bool, error) {
	var changes []change
	for _, m := range p {
		changes = append(changes, change{m.group, sized(m.chosen, present), sized(m.chosen, size)})
	}
	return surelySaves(ctx, changes...)
}
