package shapes

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/polyslab/polyslab/index"
)

// Shapes are cut a tenth of a micrometre beyond the map's edges, where no point
// can lie, so a seam is never a boundary. A seam also runs only through its own
// shape, so a point outside is always at least as near to a true edge.
const (
	seamX = half + 0x1p-40
	seamY = quarter + 0x1p-40
)

// IsSeam reports whether an edge is one that Settle added to close a cut, and so is no outline.
func IsSeam(ax, ay, bx, by float64) bool {
	return ax == bx && math.Abs(ax) == seamX || ay == by && math.Abs(ay) == seamY
}

// Trim returns settled polygons as other programs expect them: cut at exactly 180° and the poles.
func Trim(p *index.Polygons) (*index.Polygons, error) {
	if b := p.Bounds(); max(-b.MinX, b.MaxX) != seamX {
		return p, nil
	}
	trimmed := new(index.Polygons)
	var xy []float64
	return rebuild(trimmed, p, run{0, p.Len()}, nil, func(part index.Part) error {
		trimmed.AddPart(part.Fill())
		for x, y := range part.Rings() {
			if slices.Min(x) >= half || slices.Max(x) <= -half {
				continue
			}
			xy = xy[:0]
			for i := range x {
				xy = append(xy, min(max(x[i], -half), half), min(max(y[i], -quarter), quarter))
			}
			if err := trimmed.AddRing(xy); err != nil {
				return err
			}
		}
		return nil
	}, nil)
}

// cutter adds parts to a set, cut to the map between the two seams.
type cutter struct {
	to       *index.Polygons
	override index.Fill

	chains [][]float64 // of the part in hand, each from a seam to a seam
	xy     []float64
}

// add adds what the map shows of every copy of a part. If the part wraps, a
// hole may have been written on any copy of the world.
func (c *cutter) add(rings []ring, fill index.Fill, wraps bool) error {
	west, east, widest := math.Inf(1), math.Inf(-1), 0.0
	laps, pole := 0, 0.0
	for _, r := range rings {
		w, e := r.span()
		if west, east = min(west, w), max(east, e); r.laps() == 0 {
			widest = max(widest, e-w)
		} else if laps += r.laps(); pole == 0 {
			pole = r.nearerPole() // for holes too, so that two rings give the band between them
		}
	}
	if east-west > 2*farthest {
		return fmt.Errorf("a ring winds round the Earth more than the limit of %v times", 2*farthest/turn)
	}
	// Copies that may overlap are parts of their own, so that they do not cancel.
	together := pole != 0 || wraps && len(rings) > 1 && widest <= turn
	first, last := int(math.Ceil((-seamX-east)/turn)), int(math.Floor((seamX-west)/turn))
	for turns := first; turns <= last; turns++ {
		if !together || turns == first {
			c.to.AddPart(fill)
		}
		for _, r := range rings {
			if r.laps() == 0 {
				if err := c.addClosed(r, turns); err != nil {
					return err
				}
			}
		}
		if !together {
			if err := c.join(fill); err != nil {
				return err
			}
		}
	}
	for _, r := range rings {
		if r.laps() != 0 {
			c.addEndless(r)
		}
	}
	if cmp.Or(c.override, fill) == index.EvenOdd {
		laps %= 2
	}
	for range max(laps, -laps) {
		x := math.Copysign(seamX, float64(laps))
		c.chains = append(c.chains, []float64{x, pole * seamY, -x, pole * seamY})
	}
	return c.join(fill)
}

// addClosed takes one copy of a ring that goes round no pole.
func (c *cutter) addClosed(r ring, turns int) error {
	if start := slices.IndexFunc(r, func(v vertex) bool { return math.Abs(v.at(turns)) >= seamX }); start >= 0 {
		c.clip(slices.Concat(r[start:], r[1:start+1]), turns)
		return nil
	}
	c.xy = c.xy[:0]
	for _, v := range r {
		c.xy = append(c.xy, v.at(turns), v.y)
	}
	return c.to.AddRing(c.xy)
}

// addEndless takes a ring round a pole, which is a line that repeats for ever.
func (c *cutter) addEndless(r ring) {
	laps := r.laps()
	west, east := r.span()
	period := max(laps, -laps)
	// These copies lie wholly beyond the seams, however the line is shifted within its period.
	first, last := int(math.Floor((-seamX-east)/turn))-2*(period-1), int(math.Ceil((seamX-west)/turn))+2*(period-1)
	if laps < 0 {
		first, last = last, first
	}
	var line ring
	for turns := first; (last-turns)*laps >= 0; turns += laps {
		for _, v := range r[1:] {
			line = append(line, vertex{v.x, v.y, v.turns + turns})
		}
	}
	for turns := range period {
		c.clip(line, turns)
	}
}

// side returns -1 or 1 for a vertex beyond the west or the east seam, and 0 for one between them.
func side(v vertex, turns int) float64 {
	if x := v.at(turns); math.Abs(x) >= seamX {
		return math.Copysign(1, x)
	}
	return 0
}

// clip keeps the chains of a line that lie between the seams. The line starts and ends beyond them.
func (c *cutter) clip(line ring, turns int) {
	var chain []float64
	for i := 1; i < len(line); i++ {
		a, b := line[i-1], line[i]
		from, to := side(a, turns), side(b, turns)
		if from != 0 && from != to {
			chain = []float64{from * seamX, crossing(a, b, turns, from*seamX)}
		}
		if to == 0 {
			chain = append(chain, b.at(turns), b.y)
		} else if from != to {
			c.chains = append(c.chains, append(chain, to*seamX, crossing(a, b, turns, to*seamX)))
		}
	}
}

// crossing returns the latitude of an edge at x. It is the same in either
// direction and on every CPU, so neighbours still share their border.
func crossing(a, b vertex, turns int, x float64) float64 {
	if b.at(turns) < a.at(turns) {
		a, b = b, a
	}
	y := a.y + float64((x-a.at(turns))*(b.y-a.y))/(b.at(turns)-a.at(turns))
	return min(max(y, min(a.y, b.y)), max(a.y, b.y))
}

// join makes rings of the chains, by linking their ends along the seams wherever the part is filled.
func (c *cutter) join(fill index.Fill) error {
	// Chain i starts at end 2i and stops at end 2i+1.
	place := func(end int) []float64 {
		chain := c.chains[end/2]
		return chain[end%2*(len(chain)-2):]
	}
	ends, partner := make([]int, 2*len(c.chains)), make([]int, 2*len(c.chains))
	for end := range ends {
		ends[end] = end
	}
	slices.SortStableFunc(ends, func(a, b int) int { return slices.Compare(place(a)[:2], place(b)[:2]) })
	// Going up a seam, ends open and close as brackets do. By the even-odd rule any end closes.
	var open []int
	for _, end := range ends {
		if n := len(open) - 1; n >= 0 && (cmp.Or(c.override, fill) == index.EvenOdd || open[n]%2 != end%2) {
			partner[end], partner[open[n]], open = open[n], end, open[:n]
		} else {
			open = append(open, end)
		}
	}
	for i := range c.chains {
		c.xy = c.xy[:0]
		for end := 2 * i; c.chains[end/2] != nil; end = partner[end^1] {
			chain := c.chains[end/2]
			if c.chains[end/2] = nil; end%2 == 0 {
				c.xy = append(c.xy, chain...)
				continue
			}
			for at := len(chain) - 2; at >= 0; at -= 2 {
				c.xy = append(c.xy, chain[at:at+2]...)
			}
		}
		if len(c.xy) > 0 {
			if err := c.to.AddRing(c.xy); err != nil {
				return err
			}
		}
	}
	c.chains = c.chains[:0]
	return nil
}
