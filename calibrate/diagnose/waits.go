package diagnose

import (
	"hcclsim/model"
	"hcclsim/scenarios/profile"
)

// transferOf gives a call's shortest duration, and the number of members that recorded it. The rank that comes last waits for
// nobody, so its duration is the transfer, and what another member's exceeds it by is waiting. If a member is missing, the
// transfer may still hold the wait for that one.
func transferOf(call profile.Call) (transfer model.Time, recorded int) {
	for _, span := range call.Spans {
		if span.Duration > 0 {
			if recorded++; recorded == 1 || span.Duration < transfer {
				transfer = span.Duration
			}
		}
	}
	return transfer, recorded
}

func pointToPoint(op model.Op) bool { return op == model.SendRecv || op == model.BatchSendRecv }

// synchronises reports whether no member can finish the op before all have begun it.
func synchronises(op model.Op) bool { return !pointToPoint(op) && !op.Rooted() }
