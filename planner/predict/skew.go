package predict

import (
	"gonum.org/v1/gonum/stat/distuv"

	"hcclsim/model"
)

// Skew is how long a typical rank waits for the last one. Predictions include it already, as their timing exposes it.
type Skew struct {
	// Ranks and Servers add up to the wait of a call that each rank starts when its own host reaches it.
	// The first is due to the ranks' processes, and the second to what the ranks of a server share.
	Ranks, Servers model.Time
	// Drift is the longest wait of calls that run back to back, where no host is held in step with the others.
	Drift model.Time
}

// Skew is that of the group. It is zero where the product's costs do not know it.
func (p *Predictor) Skew() Skew { return skewOf(p.Ranks(), p.servers(), &p.basis.Costs) }

func skewOf(ranks, servers int, costs *model.Costs) Skew {
	return Skew{
		Ranks:   expectedLast(ranks, costs.RankJitter),
		Servers: expectedLast(servers, costs.ServerJitter),
		Drift:   expectedLast(servers, costs.ServerDrift),
	}
}

// BackToBack is the wait of a call that follows others like it. Each call draws the servers together again,
// so the wait is shorter than the call, and nears the whole drift only in long ones.
func (s Skew) BackToBack(call model.Time) model.Time {
	if s.Drift == 0 {
		return 0
	}
	return s.Drift * call / (s.Drift + call)
}

// expectedLast is how far the last of n normally distributed arrivals lies behind their mean, by Blom's approximation.
func expectedLast(n int, deviation model.Time) model.Time {
	if n < 2 || deviation == 0 {
		return 0
	}
	return deviation * model.Time(distuv.UnitNormal.Quantile((float64(n)-0.375)/(float64(n)+0.25)))
}

// expectedExcess is the mean of max(0, x), for a normally distributed x.
func expectedExcess(mean, deviation model.Time) model.Time {
	if deviation == 0 {
		return max(0, mean)
	}
	z := float64(mean / deviation)
	return deviation * model.Time(max(0, z*distuv.UnitNormal.CDF(z)+distuv.UnitNormal.Prob(z)))
}
