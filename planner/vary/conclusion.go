package vary

import (
	"slices"

	"hcclsim/model"
	"hcclsim/planner/predict"
)

// Conclusion ranks the cases by an op's largest call.
type Conclusion struct {
	Op    model.Op    `json:"op"`
	Bytes model.Bytes `json:"bytes"`
	Point int         `json:"point"` // the call's index among each case's points
	Ranking
	// Together is the ranking when the siblings of --group run too, if they slow any case.
	Together *Ranking `json:"together,omitempty"`
	// Upset is the largest of the other sizes at which another case is clearly faster than the fastest.
	Upset *Upset `json:"upset,omitempty"`
	// ClearAt is the largest size at which the fastest is clearly ahead of all others, if it is not at this one.
	ClearAt model.Bytes `json:"clear_at_bytes,omitempty"`
}

// Upset is a size at which another case wins.
type Upset struct {
	Bytes model.Bytes `json:"bytes"`
	Case  int         `json:"case"` // its index
}

// conclude leaves out an op that has no time in any case.
func (s *Study) conclude() {
	s.Conclusions = []Conclusion{}
	for _, mean := range s.Cases[0].Means {
		var c *Conclusion
		for _, point := range s.largestFirst(mean.Op) {
			at := s.measure(func(c *Case) predict.Estimate { return c.Points[point].estimate() })
			ranking, size := at.rank(s.Axes, s.Variants()), s.Cases[0].Points[point].Bytes
			switch {
			case ranking == nil:
			case c == nil:
				c = &Conclusion{Op: mean.Op, Bytes: size, Point: point, Ranking: *ranking, Together: s.rankTogether(mean.Op)}
			case c.Upset == nil && at.apart(ranking.Fastest, c.Fastest):
				c.Upset = &Upset{size, ranking.Fastest}
			case c.ClearAt == 0 && len(c.Alike) > 0 && ranking.Fastest == c.Fastest && len(ranking.Alike) == 0 && len(ranking.Slower) > 0:
				c.ClearAt = size
			}
		}
		if c != nil {
			s.Conclusions = append(s.Conclusions, *c)
		}
	}
}

func (s *Study) largestFirst(op model.Op) []int {
	indices, points := s.PointsOf(op), s.Cases[0].Points
	slices.SortStableFunc(indices, func(a, b int) int { return int(points[b].Bytes - points[a].Bytes) })
	return indices
}

// PointsOf gives the indices of an op's points, which are the same in every case.
func (s *Study) PointsOf(op model.Op) (indices []int) {
	for i, point := range s.Cases[0].Points {
		if point.Op == op {
			indices = append(indices, i)
		}
	}
	return indices
}

// Variants are the cases without their answers.
func (s *Study) Variants() (variants []*Variant) {
	for _, c := range s.Cases {
		variants = append(variants, c.Variant)
	}
	return variants
}

func (s *Study) measure(of func(*Case) predict.Estimate) measure {
	estimates := make([]predict.Estimate, len(s.Cases))
	for i, c := range s.Cases {
		estimates[i] = of(c)
	}
	return byRanges(estimates)
}

func (p Point) estimate() predict.Estimate {
	if p.Outcome == nil {
		return predict.Estimate{}
	}
	return p.Estimate
}

func (s *Study) rankTogether(op model.Op) *Ranking {
	if !slices.ContainsFunc(s.Cases, func(c *Case) bool { return c.Siblings.Of(op).Slowed() }) {
		return nil
	}
	largest := s.largestFirst(op)[0]
	return s.measure(func(c *Case) predict.Estimate { return c.Together(largest) }).rank(s.Axes, s.Variants())
}

// Together is the time of an op's largest call beside the group's siblings. It is zero if that is not known.
func (c *Case) Together(point int) predict.Estimate {
	if c.Siblings == nil {
		return c.Points[point].estimate()
	}
	return c.Siblings.Of(c.Points[point].Op).Estimate
}
