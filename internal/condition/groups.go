package condition

import (
	"sync"
	"sync/atomic"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/value"
)

// grouping is the polygons in groups, for one way of reading the keys.
type grouping struct {
	*Set
	kinds []value.Kind

	numberings []*numbering // by key
	pairings   []*pairing   // by key after the first

	windows
	checked  []int // the ranges that a group's polygons may still be out of
	grouped  index.Grouped
	searches func() []atomic.Pointer[index.Nearest] // by group, and one more for the whole layer
}

func (s *Set) group(kinds []value.Kind) *grouping {
	g := &grouping{Set: s, kinds: kinds}
	byKey := sortByKey(g.numberKeys())
	g.windows = byKey
	// The range that tells the polygons apart best is used, in whatever order they were named.
	for cut := range s.ranges {
		if cut > 0 && g.largest <= fewPolygons {
			break
		}
		if other := byKey.cutBy(cut, &s.ranges[cut], s.layer.Index.Parts); cut == 0 || other.largest < g.largest {
			g.windows = other
		}
	}
	var ranges [][]index.Range
	for c := range s.ranges {
		if c != g.cut || g.loose {
			g.checked, ranges = append(g.checked, c), append(ranges, s.ranges[c].ranges)
		}
	}
	g.grouped = s.layer.Index.Grouped(g.starts, g.polygons, ranges)
	g.searches = sync.OnceValue(func() []atomic.Pointer[index.Nearest] { return make([]atomic.Pointer[index.Nearest], len(g.starts)) })
	return g
}

// numberKeys returns the number of each polygon's keys together, or noGroup if it can match nothing.
func (g *grouping) numberKeys() (keyOf []int32, keys int32) {
	if len(g.keys) == 0 {
		keyOf = make([]int32, g.layer.Polygons)
		for polygon := range keyOf {
			if !g.layer.Selected(polygon) {
				keyOf[polygon] = noGroup
			}
		}
		return keyOf, 1
	}
	for c, attribute := range g.attributes {
		n, numbers := g.number(attribute, g.kinds[c])
		if g.numberings = append(g.numberings, n); c == 0 {
			keyOf, keys = numbers, n.count
			continue
		}
		p := pair(keyOf, numbers, keys, n.count)
		g.pairings, keys = append(g.pairings, p), p.count
	}
	return keyOf, keys
}

// sortByKey makes a group of each key's polygons.
func sortByKey(keyOf []int32, keys int32) (w windows) {
	// A counting sort. Each key's count is two places on, and its next free place then one.
	starts := make([]int32, keys+2)
	for _, key := range keyOf {
		if key >= 0 {
			starts[key+2]++
		}
	}
	for i := 2; i < len(starts); i++ {
		w.largest, starts[i] = max(w.largest, int(starts[i])), starts[i]+starts[i-1]
	}
	w.starts, w.polygons = starts[:keys+1], make([]int32, starts[keys+1])
	for polygon, key := range keyOf {
		if key >= 0 {
			w.polygons[starts[key+1]] = int32(polygon)
			starts[key+1]++
		}
	}
	return w
}
