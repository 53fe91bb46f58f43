// Package rings sorts loose rings into shells and their holes.
//
// It may import index and the R-tree.
package rings

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tidwall/rtree"

	"github.com/polyslab/polyslab/index"
)

// maxNesting is the most rings whose boxes may lie around another's. It bounds the work for each ring.
const maxNesting = 1 << 10

// Ring is one ring of a Set.
type Ring struct {
	XY     []float64 // x0, y0, x1, y1, ...
	Number int       // in the order of adding
	Area   float64   // twice the signed area: positive if it runs anticlockwise
	Holes  []*Ring   // of a shell

	min, max [2]float64
	parent   *Ring // the smallest ring around it
	shell    *Ring // of the area just inside it, or nil if that is not filled
	winding  int   // just inside it
	index    *index.Index
}

// Set is the rings of one shape. The zero value is empty.
type Set struct {
	rings  []Ring
	shells []*Ring
}

// Reset empties the set and keeps its memory.
func (s *Set) Reset() { s.rings = s.rings[:0] }

// Add adds a ring of at least one vertex, and keeps xy.
func (s *Set) Add(xy []float64) {
	r := Ring{XY: xy, Number: len(s.rings), min: [2]float64(xy), max: [2]float64(xy)}
	for i := 2; i < len(xy); i += 2 {
		x, y := xy[i], xy[i+1]
		// Measured from the first vertex, so that a small ring far from the origin keeps its sign.
		r.Area += float64((xy[i-2]-xy[0])*(y-xy[1])) - float64((x-xy[0])*(xy[i-1]-xy[1]))
		r.min, r.max = [2]float64{min(r.min[0], x), min(r.min[1], y)}, [2]float64{max(r.max[0], x), max(r.max[1], y)}
	}
	s.rings = append(s.rings, r)
}

// ByDirection returns the shells of a Shapefile's polygon: the clockwise rings,
// each with the anticlockwise rings that it is the smallest to enclose. If all
// rings run the same way, each is a shell. Otherwise a hole without a shell
// means that the directions cannot be trusted, and it returns ByFill's.
func (s *Set) ByDirection() ([]*Ring, error) {
	var holes []*Ring
	s.shells = s.shells[:0]
	for i := range s.rings {
		if r := &s.rings[i]; r.Area > 0 {
			holes = append(holes, r)
		} else {
			s.shells = append(s.shells, r)
		}
	}
	if len(s.shells) == 0 {
		return holes, nil
	}
	// With one shell to choose from there is no need to look closer: under the
	// even-odd rule, a supposed hole that lies beside its shell is an area anyway.
	if err := findParents(holes, s.shells, true); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(holes, func(r *Ring) bool { return r.parent == nil }) {
		return s.ByFill(index.EvenOdd)
	}
	for _, hole := range holes {
		hole.parent.Holes = append(hole.parent.Holes, hole)
	}
	return s.shells, nil
}

// ByFill returns the shells and holes of the area that a fill rule gives to
// rings that do not cross. It leaves out rings with the same fill on both sides.
func (s *Set) ByFill(fill index.Fill) ([]*Ring, error) {
	all := make([]*Ring, len(s.rings))
	for i := range all {
		all[i] = &s.rings[i]
	}
	slices.SortFunc(all, largestFirst)
	if err := findParents(all, all, false); err != nil {
		return nil, err
	}
	s.shells = s.shells[:0]
	for _, r := range all {
		outside := cmp.Or(r.parent, &Ring{})
		r.winding = outside.winding + int(math.Copysign(1, r.Area))
		switch filled := r.winding%2 != 0 || fill == index.NonZero && r.winding != 0; {
		case filled && outside.shell == nil:
			r.shell, s.shells = r, append(s.shells, r)
		case filled:
			r.shell = outside.shell
		case outside.shell != nil:
			outside.shell.Holes = append(outside.shell.Holes, r)
		}
	}
	return s.shells, nil
}

// Shells arranges a polygon's rings as GeoJSON and WKB need them. A part may hold its
// rings in any order, and several shells.
func Shells(polygons *index.Polygons, polygon int) (shells []*Ring, err error) {
	for part := range polygons.Parts(polygon) {
		var set Set
		for x, y := range part.Rings() {
			if len(x) < 4 {
				continue // it has no area, and both forbid it
			}
			xy := make([]float64, 2*len(x))
			for i := range x {
				xy[2*i], xy[2*i+1] = x[i], y[i]
			}
			set.Add(xy)
		}
		more, err := set.ByFill(part.Fill())
		if err != nil {
			return nil, err
		}
		shells = append(shells, more...)
	}
	return shells, nil
}

func largestFirst(a, b *Ring) int {
	return cmp.Or(cmp.Compare(math.Abs(b.Area), math.Abs(a.Area)), cmp.Compare(a.Number, b.Number))
}

// findParents gives each ring the smallest of the candidates that encloses it.
// If trusting, a ring that lies in the box of just one is taken to lie in it.
func findParents(rings, candidates []*Ring, trusting bool) error {
	if len(rings) == 0 {
		return nil
	}
	var tree rtree.RTreeG[*Ring]
	const few = 16 // that are quicker to scan than to put in a tree
	if len(candidates) > few && len(rings) > few {
		for _, c := range candidates {
			tree.Insert(c.min, c.max, c)
		}
	}
	around := make([]*Ring, 0, few)
	for _, r := range rings {
		around = around[:0]
		consider := func(_, _ [2]float64, c *Ring) bool {
			if c.max[0] >= r.max[0] && c.max[1] >= r.max[1] && c.min[0] <= r.min[0] && c.min[1] <= r.min[1] && largestFirst(c, r) < 0 {
				around = append(around, c)
			}
			return len(around) <= maxNesting
		}
		if tree.Search(r.min, r.min, consider); tree.Len() == 0 {
			for _, c := range candidates {
				consider(c.min, c.max, c)
			}
		}
		if len(around) > maxNesting {
			return fmt.Errorf("its rings nest deeper than the limit of %d", maxNesting)
		}
		slices.SortFunc(around, largestFirst)
		r.parent = nil
		for _, c := range slices.Backward(around) {
			if trusting && len(around) == 1 || c.encloses(r) {
				r.parent = c
				break
			}
		}
	}
	return nil
}

// encloses goes by the first vertex, or else the first middle of an edge, that is not on r.
func (r *Ring) encloses(other *Ring) bool {
	if r.index == nil {
		var alone index.Polygons
		if alone.AddRing(r.XY) != nil {
			return false // not finite, which is reported when the ring is used
		}
		r.index = index.New(&alone, index.Options{})
	}
	xy := other.XY
	for _, step := range [...]int{0, 2} {
		for i := 0; i+step < len(xy); i += 2 {
			if _, at := r.index.Locate(xy[i]/2+xy[i+step]/2, xy[i+1]/2+xy[i+step+1]/2); at != index.OnBoundary {
				return at == index.Interior
			}
		}
	}
	return true
}
