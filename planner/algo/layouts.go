package algo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

const (
	// leastKept is the share of the ranks that a more regular layout must keep.
	leastKept = 0.75
	// worthMoving is the least gain for which another layout is worth a word.
	worthMoving = 0.1
)

// otherLayout is a more regular group than the one that was asked about.
type otherLayout struct {
	cure  string
	group *topology.Group
}

// betterLayouts times more regular layouts under the default, and keeps those that beat every setting on the present one.
func (s *search) betterLayouts(ctx context.Context) ([]Layout, error) {
	layouts := []Layout{}
	for _, other := range regularLayouts(s.cache.Group()) {
		layout, cache := Layout{Cure: other.cure, Ranks: other.group.Ranks()}, s.cache.For(predict.New(other.group, predict.Options{}))
		for _, c := range s.common() {
			gain, better, err := s.onLayout(ctx, c, cache)
			if err != nil {
				return nil, err
			}
			if better {
				layout.Ops = append(layout.Ops, gain)
			}
		}
		if layout.Ops != nil {
			layouts = append(layouts, layout)
		}
	}
	return layouts, nil
}

// onLayout compares the op's largest headline size.
func (s *search) onLayout(ctx context.Context, c *contest, cache *predict.Cache) (_ LayoutGain, better bool, _ error) {
	size := len(c.calls) - 1
	for !c.isHeadline(size) {
		size--
	}
	call, now := c.calls[size], c.defaults()[size]
	if call.Counts != nil || call.Pairs != nil {
		return LayoutGain{}, false, nil
	}
	if call.Op.Shared() && cache.FeelsAlignment() { // as well aligned as it is now
		share := call.Share(s.cache.Ranks())
		call.Bytes = call.Bytes.RoundUp(model.Bytes(cache.Ranks()) * min(share&-share, 16*model.KiB))
	}
	there := cache.Ask(predict.Query{Call: call, Settings: s.base})
	if err := cache.Time(ctx, there); err != nil || there.Refusal != nil {
		return LayoutGain{}, false, err
	}
	_, best := c.rivalsAt(size)
	gain := LayoutGain{Op: c.op, Bytes: now.Call.Bytes, Now: now.Time, Time: there.Time, Gain: model.Saving(now.Time, there.Time)}
	return gain, gain.Gain >= worthMoving && there.Time < c.trials[best][size].Time, nil
}

// superpodSizes writes the servers of each superpod as "3+2", or as "8 x 16" if they are many and equal.
func superpodSizes(layout topology.Layout) string {
	if len(layout) > 4 && layout.EqualSuperpods() {
		return fmt.Sprintf("%d x %d", len(layout), len(layout[0]))
	}
	counts := make([]string, len(layout))
	for i, pod := range layout {
		counts[i] = fmt.Sprint(len(pod))
	}
	return strings.Join(counts, "+")
}

// keeping edits each superpod's servers, and drops a superpod that has none left.
func keeping(layout topology.Layout, keep func(topology.Superpod) topology.Superpod) (kept topology.Layout) {
	for _, pod := range layout {
		if servers := keep(slices.Clone(pod)); len(servers) > 0 {
			kept = append(kept, servers)
		}
	}
	return kept
}

// regularLayouts lists the cures of unequal servers or superpods: the same servers in equal superpods, and the
// largest part of the group that is regular. A job's own layout must allow either, which only its user knows.
func regularLayouts(group *topology.Group) (layouts []otherLayout) {
	cluster, all := group.Cluster(), group.Layout()
	fullest := slices.Max(all.RanksPerServer())
	full := keeping(all, func(pod topology.Superpod) topology.Superpod {
		return slices.DeleteFunc(pod, func(server topology.Server) bool { return len(server) < fullest })
	})
	servers, fullServers := len(all.Servers()), len(full.Servers())
	if group.Ranks() == cluster.Ranks() && fullServers == servers && !all.EqualSuperpods() {
		pods := len(all)
		for servers%pods != 0 {
			pods--
		}
		if regrouped, err := cluster.Regrouped(servers / pods); err == nil { // a superpod holds only so many
			cure := fmt.Sprintf("the same servers as superpods of %v", superpodSizes(regrouped.All().Layout()))
			if pods == 1 {
				cure = "the same servers in one superpod"
			}
			layouts = append(layouts, otherLayout{cure, regrouped.All()})
		}
	}
	for size := fullServers; size > 0 && (fullServers < servers || !all.EqualSuperpods()); size-- {
		kept := keeping(full, func(pod topology.Superpod) topology.Superpod { return pod[:len(pod)/size*size] })
		if float64(len(kept.Ranks())) < leastKept*float64(group.Ranks()) && (size > 1 || len(all) > 1) {
			continue
		}
		if part, err := cluster.GroupOf(kept.Ranks()); err == nil && len(kept.Servers()) < servers {
			layouts = append(layouts, otherLayout{leavingOut(all, kept), part})
		}
		break
	}
	return layouts
}

func leavingOut(all, kept topology.Layout) string {
	cure := "leaving out one server"
	if count := len(all.Servers()) - len(kept.Servers()); count > 1 {
		cure = fmt.Sprintf("leaving out %d servers", count)
	}
	if len(all) == 1 {
		return strings.Replace(cure, " server", " smaller server", 1)
	}
	return fmt.Sprintf("%s to get superpods of %v", cure, superpodSizes(kept))
}
