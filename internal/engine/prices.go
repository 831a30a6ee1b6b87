package engine

import (
	"cmp"
	"fmt"
	"math"

	"hcclsim/model"
)

// Inside a run, times are microseconds and rates are bytes a microsecond, as bare numbers.
const perMicrosecond = float64(model.Microsecond / model.Second)

// unlimited is above any link's rate, and yet far from overflowing in the solver's sums.
const unlimited model.Rate = 1e30

// priceList is a cost model applied to a replay.
type priceList struct {
	efficiency [model.LinkCount]float64 // for inflowLink, the rate of one rank
	terms      []terms                  // by transfer.firstPrice plus kind
	alone      []float64                // likewise: a flow's whole time if it shares nothing
}

type terms struct{ wait, bytes, cap float64 }

func (p *priceList) set(r *Replay, costModel CostModel) error {
	for link := range model.LinkCount {
		if !r.links.has(link) {
			continue
		}
		if link == inflowLink {
			p.efficiency[link] = float64(cmp.Or(costModel.Inflow(), unlimited))
		} else {
			p.efficiency[link] = costModel.Efficiency(link)
		}
		if !(p.efficiency[link] > 0) {
			return fmt.Errorf("engine: the efficiency of %s is %v", link, p.efficiency[link])
		}
	}
	p.terms, p.alone = resized(p.terms, r.prices), resized(p.alone, r.prices)
	for _, l := range r.transfers {
		if err := p.setTransfer(l, r.tables[l.pattern].kinds, costModel); err != nil {
			return err
		}
	}
	return nil
}

func (p *priceList) setTransfer(l transfer, kinds []kind, costModel CostModel) error {
	var price Price
	for i := range kinds {
		k := &kinds[i]
		if i == 0 || k.path != kinds[i-1].path {
			price = costModel.Price(l.Transfer, k.path)
		}
		t := terms{float64(price.Wait), float64(l.Bytes) * k.share * (1 + price.Slowdown), math.MaxFloat64}
		if price.Cap != 0 {
			t.cap = float64(price.Cap) * perMicrosecond
		}
		if price.Least > 0 && t.bytes > 0 {
			t.cap = min(t.cap, t.bytes/float64(price.Least))
		} else {
			t.wait += float64(price.Least)
		}
		rate := p.rateAlone(k, t.cap)
		alone := t.wait + t.bytes/rate
		if !(t.wait >= 0 && t.bytes >= 0 && rate > 0 && alone <= math.MaxFloat64) {
			return fmt.Errorf("engine: a transfer of %v bytes over %s at %v, priced %+v, has no valid time",
				t.bytes, k.path.Link, k.narrowest, price)
		}
		p.terms[int(l.firstPrice)+i], p.alone[int(l.firstPrice)+i] = t, alone
	}
	return nil
}

// rateAlone is that of a flow which shares nothing, and has a cap.
func (p *priceList) rateAlone(k *kind, most float64) float64 {
	rate := min(most, p.capacity(Resource{k.path.Link, k.narrowest}))
	if k.inflow > 0 {
		rate = min(rate, p.capacity(Resource{inflowLink, k.inflow}))
	}
	return rate
}

func (p *priceList) capacity(r Resource) float64 {
	return float64(r.Nominal) * perMicrosecond * p.efficiency[r.Link]
}
