package topology

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"hcclsim/internal/input"
	"hcclsim/model"
)

var degradedItem = regexp.MustCompile(`^degraded\[(\d+)\]\.(.+)$`)

// With is the spec with one key of the file set to a value, which is YAML. The key is a dotted path, such as
// "links.roce.bandwidth" or "degraded[0].factor". As with Parse, whether the shape is possible is left to Build.
//
// "servers" is the total. Where the spec has superpods, they keep their size and are filled in order.
func (s Spec) With(key, value string) (Spec, error) {
	if match := degradedItem.FindStringSubmatch(key); match != nil {
		return s.withDegradation(match[1], match[2], value)
	}
	if input.Key(key) == "version" {
		return Spec{}, &input.Error{Problem: "is the file's format, and says nothing of the cluster", Fix: "vary another key"}
	}
	edited := s
	if err := input.SetYAML(&edited, key, value); err != nil {
		return Spec{}, err
	}
	switch {
	case key == "servers" && (len(s.ServersPerSuperpod) > 0 || s.Superpods > 0):
		edited.fillSuperpods()
	case (key == "superpods" || key == "servers_per_superpod") && len(s.ServersPerSuperpod) > 0:
		edited.Servers = 0 // it only restated the old total
	}
	return edited, edited.checkOutranked(s)
}

func (s Spec) withDegradation(index, key, value string) (Spec, error) {
	i, err := strconv.Atoi(index)
	if err != nil || i >= len(s.Degraded) {
		return Spec{}, &input.Error{
			Problem: fmt.Sprintf("the topology lists %d degraded links, counted from 0", len(s.Degraded)),
			Fix:     "add one to the file, or give `degraded` a whole list, such as [{rank: 3, link: roce, factor: 0.5}]",
		}
	}
	s.Degraded = slices.Clone(s.Degraded)
	return s, input.SetYAML(&s.Degraded[i], key, value)
}

// fillSuperpods shares Servers among superpods of the spec's sizes. Any further ones are as large as its last.
func (s *Spec) fillSuperpods() {
	sizes := s.ServersPerSuperpod
	s.Superpods, s.ServersPerSuperpod = 0, nil
	if s.Servers > maxRanks || loadPreset(s.Product).largestSuperpod == 0 {
		return
	}
	for left, size := s.Servers, 1; left > 0; left -= size {
		if i := len(s.ServersPerSuperpod); i < len(sizes) {
			size = max(sizes[i], 1)
		}
		s.ServersPerSuperpod = append(s.ServersPerSuperpod, min(size, left))
	}
}

// checkOutranked refuses an edit that the user's fitted costs would silently undo, or do not fit.
func (s Spec) checkOutranked(old Spec) error {
	if s.Calibration == nil {
		return nil
	}
	if s.Product != old.Product {
		return &input.Error{Problem: "the costs file is for " + old.Product.String(), Fix: "leave out --costs"}
	}
	for _, link := range model.Links() {
		now, before := s.Links[link], old.Links[link]
		for _, cost := range s.Calibration.Costs {
			if cost.Key == link.EfficiencyKey() && now.Efficiency != before.Efficiency ||
				cost.Key == link.LatencyKey() && now.Latency != before.Latency {
				return &input.Error{
					Problem: "the costs file has fitted " + cost.Key + ", and outranks the topology",
					Fix:     "leave out --costs, or remove that cost from the file",
				}
			}
		}
	}
	return nil
}
