package shapes

import (
	"cmp"
	"sort"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/ordered"
)

// layOut returns the polygons and discs with every place that they cover present between -180 and 180.
func layOut(p *index.Polygons, discs []disc, o Options) (*index.Polygons, error) {
	o.Tolerance = cmp.Or(o.Tolerance, defaultTolerance)
	arcs := newFlattener(o.Tolerance)
	added := discVertices(discs, func(float64) float64 { return o.Tolerance })
	if o.Edges == Spherical {
		added += arcs.estimate(p)
	}
	if added > maxFlattened {
		return nil, tooFine(o.Tolerance)
	}
	all := new(index.Polygons)
	all.Grow(p.Vertices() + int(added))
	// Curves are mostly trigonometry, so workers share the polygons.
	const shares = 32
	runs := func(yield func(run, error) bool) {
		for first, size := 0, 1+p.Len()/shares; first < p.Len() && yield(run{first, min(first+size, p.Len())}, nil); {
			first += size
		}
	}
	return all, ordered.Each(runs, o.Workers, func(r run) (*index.Polygons, error) {
		firstDisc := sort.Search(len(discs), func(i int) bool { return discs[i].polygon >= r.first })
		return layOutRun(p, r, discs[firstDisc:], arcs, o)
	}, func(some *index.Polygons) error { return all.Append(some) })
}

func layOutRun(p *index.Polygons, polygons run, discs []disc, arcs *flattener, o Options) (*index.Polygons, error) {
	c := cutter{to: new(index.Polygons), override: o.Fill}
	addPart := func(part index.Part) (err error) {
		if box := part.Bounds(); box.Empty() || o.Edges != Spherical && max(-box.MinX, box.MaxX) < half && width(box) <= half {
			c.xy, err = copyPart(c.to, part, c.xy)
			return err
		}
		var rings []ring
		for x, y := range part.Rings() {
			r := ringOf(x, y)
			if o.Edges == Spherical {
				if r, err = arcs.flatten(r); err != nil {
					return err
				}
			}
			if o.curves() {
				r.unwrap()
			}
			rings = append(rings, r)
		}
		return c.add(rings, part.Fill(), o.curves())
	}
	return rebuild(c.to, p, polygons, discs, addPart, func(d disc) error {
		r, err := d.onEarth(o.Tolerance)
		if err != nil {
			return err
		}
		return c.add([]ring{r.unwrap()}, index.EvenOdd, true)
	})
}
