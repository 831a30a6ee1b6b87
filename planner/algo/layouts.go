package algo

import (
	"cmp"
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
	gain := LayoutGain{Op: c.op, Bytes: now.Call.Bytes, Now: now.Time, Time: there.Time, Gain: saving(there.Time, now.Time)}
	return gain, gain.Gain >= worthMoving && there.Time < c.trials[best][size].Time, nil
}

// placement lists a group's ranks by superpod and server.
type placement [][][]int

func placementOf(group *topology.Group) (pods placement) {
	var last topology.Place
	for rank := range group.Ranks() {
		at := group.Place(rank)
		if rank == 0 || at.Superpod != last.Superpod {
			pods = append(pods, nil)
		}
		pod := &pods[len(pods)-1]
		if rank == 0 || at.Server != last.Server {
			*pod = append(*pod, nil)
		}
		server := &(*pod)[len(*pod)-1]
		*server, last = append(*server, at.Rank), at
	}
	return pods
}

func (s placement) ranks() []int { return slices.Concat(slices.Concat(s...)...) }

func (s placement) servers() int { return len(slices.Concat(s...)) }

func (s placement) equalPods() bool {
	return !slices.ContainsFunc(s, func(pod [][]int) bool { return len(pod) != len(s[0]) })
}

func (s placement) String() string {
	counts := make([]string, len(s))
	for i, pod := range s {
		counts[i] = fmt.Sprint(len(pod))
	}
	if len(s) > 4 && s.equalPods() {
		return fmt.Sprintf("%d x %d", len(s), len(s[0]))
	}
	return strings.Join(counts, "+")
}

// keeping edits each superpod's servers, and drops a superpod that has none left.
func (s placement) keeping(keep func(pod [][]int) [][]int) (kept placement) {
	for _, pod := range s {
		if servers := keep(slices.Clone(pod)); len(servers) > 0 {
			kept = append(kept, servers)
		}
	}
	return kept
}

// regularLayouts lists the cures of unequal servers or superpods: the same servers in equal superpods, and the
// largest part of the group that is regular. A job's own layout must allow either, which only its user knows.
func regularLayouts(group *topology.Group) (layouts []otherLayout) {
	cluster, all := group.Cluster(), placementOf(group)
	fullest := len(slices.MaxFunc(slices.Concat(all...), func(a, b []int) int { return cmp.Compare(len(a), len(b)) }))
	full := all.keeping(func(pod [][]int) [][]int {
		return slices.DeleteFunc(pod, func(server []int) bool { return len(server) < fullest })
	})
	if group.Ranks() == cluster.Ranks() && full.servers() == all.servers() && !all.equalPods() {
		pods := len(all)
		for all.servers()%pods != 0 {
			pods--
		}
		if regrouped, err := cluster.Regrouped(all.servers() / pods); err == nil { // a superpod holds only so many
			cure := fmt.Sprintf("the same servers as superpods of %v", placementOf(regrouped.All()))
			if pods == 1 {
				cure = "the same servers in one superpod"
			}
			layouts = append(layouts, otherLayout{cure, regrouped.All()})
		}
	}
	for size := full.servers(); size > 0 && (full.servers() < all.servers() || !all.equalPods()); size-- {
		kept := full.keeping(func(pod [][]int) [][]int { return pod[:len(pod)/size*size] })
		if float64(len(kept.ranks())) < leastKept*float64(group.Ranks()) && (size > 1 || len(all) > 1) {
			continue
		}
		if part, err := cluster.GroupOf(kept.ranks()); err == nil && kept.servers() < all.servers() {
			layouts = append(layouts, otherLayout{leavingOut(all, kept), part})
		}
		break
	}
	return layouts
}

func leavingOut(all, kept placement) string {
	cure := "leaving out one server"
	if count := all.servers() - kept.servers(); count > 1 {
		cure = fmt.Sprintf("leaving out %d servers", count)
	}
	if len(all) == 1 {
		return strings.Replace(cure, " server", " smaller server", 1)
	}
	return fmt.Sprintf("%s to get superpods of %v", cure, kept)
}
