package index

import (
	"context"
	"math"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// This file takes the steps of growth. Their caller has the turn.

// maxExtra is the most bytes beyond plain leaves. It keeps every grid's offset within its word.
const maxExtra = 2 * kernel.MaxFinerWords

// growFull builds cells afresh, and shares the whole budget among them by their edges.
func (ix *Index) growFull(ctx context.Context, workers int, p plan) error {
	c, err := ix.surveyed(ctx, workers, p.tops, false)
	if err != nil {
		return err
	}
	all := purse{left: p.budget}
	for _, b := range c.survey.bands {
		for i := range b.sites {
			all.need, all.weight = all.need+b.need(&b.sites[i]), all.weight+b.sites[i].weight()
		}
	}
	leaves, extra := min(all.need, p.budget), min(max(p.budget-all.need, 0), maxExtra)
	commissions := commissionsFor(c.survey, func(b *band, i int) (order, bool) {
		s := &b.sites[i]
		return order{need: int32(share(leaves, b.need(s), all.need)), extra: int32(share(extra, s.weight(), all.weight)), visits: float32(math.Inf(1))}, true
	})
	c.survey = nil
	return ix.publish(ix.refined(ctx, workers, *c, commissions))
}

func (b *band) need(s *site) int { return min(s.need(b.slabsCost(s)), maxExtra) }

// growTop builds top grids, with plain leaves. It may change the sizes.
func (ix *Index) growTop(ctx context.Context, workers int, sizes topSizes, small bool) error {
	for asked := sizes.total(); ; sizes.quarter() {
		c, err := ix.surveyed(ctx, workers, sizes, small)
		if err != nil {
			return err
		}
		// The sample of edges may have made them seem shorter than they are.
		if 2*c.bytes() > ix.limit() && slices.Max(sizes) > fewestCells*fewestCells {
			continue
		}
		c.survey.asked, c.survey.visits = asked, make([]float32, len(c.top.Words))
		commissions := commissionsFor(c.survey, func(b *band, i int) (order, bool) { return order{need: int32(b.need(&b.sites[i]))}, true })
		return ix.publish(ix.refined(ctx, workers, *c, commissions))
	}
}

// growFiner cuts the top cells finer whose visits, times a factor, repay it.
func (ix *Index) growFiner(ctx context.Context, workers int, c *cells, factor float64) error {
	// Room is kept for the tables' spare capacity.
	room := min((ix.limit()-c.survey.bytes-bytesOf(c.top.Words))*2/3-testBytes*len(c.tests), maxExtra) - 4*len(c.grids)
	commissions := commissionsFor(c.survey, func(b *band, i int) (order, bool) {
		s := &b.sites[i]
		visits, chains := factor*float64(c.survey.visits[b.firstCell+s.cell]), float64(s.chains)
		// Cutting a cell again throws away what it had, so that waits for many more visits.
		if visits <= 16*float64(b.builtFor[i]) || s.bitsRepaid(visits) == 0 {
			return order{}, false
		}
		// This only caps the bytes. How finely to cut is up to bitsRepaid.
		need, extra := b.need(s), int(min(2*testBytes*chains+100+40*math.Sqrt(visits*chains), maxExtra))
		if need+extra > room {
			return order{}, false
		}
		b.builtFor[i], room = float32(visits), room-need-extra
		return order{need: int32(need), extra: int32(extra), visits: float32(visits)}, true
	})
	if len(commissions) == 0 {
		return nil
	}
	next := *c
	next.top.Words = slices.Clone(c.top.Words)
	return ix.publish(ix.refined(ctx, workers, next, commissions))
}

// commissionsFor gathers the orders that choose gives for each site of each band.
func commissionsFor(s *survey, choose func(b *band, site int) (order, bool)) (commissions []commission) {
	var orders []order
	for i := range s.bands {
		b := &s.bands[i]
		orders = slices.Grow(orders[:0], len(b.sites))
		for j := range b.sites {
			if o, ok := choose(b, j); ok {
				orders = append(orders, order{int32(j), o.need, o.extra, o.visits})
			}
		}
		if len(orders) > 0 {
			commissions = append(commissions, commission{band: b, orders: slices.Clone(orders)})
		}
	}
	return commissions
}

func (ix *Index) publish(c *cells, err error) error {
	if err == nil {
		ix.cells.Store(c)
	}
	return err
}
