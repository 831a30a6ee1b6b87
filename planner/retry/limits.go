package retry

import (
	"hcclsim/model"
)

// Limit is the longest outage of one kind that an op is sure to survive. It may be Forever.
type Limit struct {
	Link    model.Link `json:"link"`
	Fault   Fault      `json:"fault"`
	Without model.Time `json:"without_retry_us"` // 8.64e16 stands for "for ever"
	With    model.Time `json:"with_retry_us"`    // likewise
}

// sureToSurvive tries both ends of the poll: an early one checks the port soonest, and a late one is nearest the timeout.
func (s *opModel) sureToSurvive(outage Outage) bool {
	early, _ := s.play(outage, 0, nil)
	late, _ := s.play(outage, pollPeriod, nil)
	return early.survives() && late.survives()
}

func (s *opModel) longestSurvived(link model.Link, fault Fault) model.Time {
	survives := func(length model.Time) bool { return s.sureToSurvive(Outage{Link: link, Fault: fault, For: length}) }
	low, high := model.Time(0), Forever
	if survives(high) {
		return high
	}
	for high-low > model.Microsecond {
		if middle := (low + high) / 2; survives(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// remedy finds the fewest attempts, and then the shortest sleeps in whole seconds, that survive the outage.
func (s opModel) remedy(outage Outage) (Params, bool) {
	const mostAttempts = 10
	for count := 1; count <= mostAttempts; count++ {
		for sleep := model.Second; sleep <= longestSleep; sleep += model.Second {
			if s.params = (Params{MaxCnt: count, HoldTime: sleep, IntervalTime: sleep}); count == 1 {
				s.params.IntervalTime = defaultParams().IntervalTime
			}
			if s.sureToSurvive(outage) {
				return s.params, true
			}
		}
	}
	return Params{}, false
}
