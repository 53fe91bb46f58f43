package condition

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/intern"
	"github.com/polyslab/polyslab/internal/value"
)

const (
	// fewPolygons is the most that are tested one by one, without an index of their own.
	fewPolygons = 8
	// fewGroups is the most for which a block has enough points in each to repay an index, however small.
	fewGroups = 256
)

// grouping is the polygons in groups, for one way of reading the keys.
type grouping struct {
	*Set
	kinds []value.Kind

	table   intern.Table // numbers the keys
	compact compactKeys

	windows
	indexes  []*index.Index                  // by group; nil where the polygons are tested one by one
	searches []atomic.Pointer[index.Nearest] // by group, and one more for the whole layer
}

// windows is each key's polygons, cut into groups along one range.
type windows struct {
	cut        int            // which range that is
	firstGroup []int32        // by key, and one more
	from       []value.Scalar // by group: the least value of the range that leads to it
	starts     []int32        // by group, and one more: where in polygons its own are
	polygons   []int32        // ascending within a group
	largest    int            // the most polygons in a group
}

func (g *windows) members(group int32) []int32 { return g.polygons[g.starts[group]:g.starts[group+1]] }

func (s *Set) group(kinds []value.Kind) *grouping {
	g := &grouping{Set: s, kinds: kinds}
	keyOf := g.numberKeys()
	byKey := make([]int32, 0, len(keyOf))
	for polygon, key := range keyOf {
		if key >= 0 {
			byKey = append(byKey, int32(polygon))
		}
	}
	slices.SortFunc(byKey, func(a, b int32) int { return int(keyOf[a] - keyOf[b]) })
	// The range that tells the polygons apart best is used, in whatever order they were named.
	g.windows = g.cutBy(0, byKey, keyOf)
	for cut := 1; cut < len(s.ranges) && g.largest > fewPolygons; cut++ {
		if other := g.cutBy(cut, byKey, keyOf); other.largest < g.largest {
			g.windows = other
		}
	}
	g.indexes = make([]*index.Index, len(g.from))
	g.searches = make([]atomic.Pointer[index.Nearest], len(g.from)+1)
	for group := range g.indexes {
		if members := g.members(int32(group)); len(members) > fewPolygons || len(members) > 0 && len(g.indexes) <= fewGroups {
			g.indexes[group] = s.layer.Index.Among(members)
		}
	}
	return g
}

func (g *grouping) cutBy(cut int, byKey, keyOf []int32) windows {
	made, byKey := windows{cut: cut, firstGroup: []int32{0}, starts: []int32{0}}, slices.Clone(byKey)
	for key := range int32(max(g.table.Len(), 1)) {
		n := 0
		for n < len(byKey) && keyOf[byKey[n]] == key {
			n++
		}
		made.addKey(byKey[:n], g.ranges)
		byKey, made.firstGroup = byKey[n:], append(made.firstGroup, int32(len(made.from)))
	}
	return made
}

// numberKeys returns the number of each polygon's key, or noGroup if it can match nothing.
func (g *grouping) numberKeys() []int32 {
	keyOf, keys := make([]int32, g.layer.Polygons), new(keyReader)
	for polygon := range keyOf {
		i := polygon % coords.BlockRows
		if i == 0 {
			keys.read(g.attributes, g.kinds, polygon, min(coords.BlockRows, len(keyOf)-polygon))
		}
		key, state := keys.key(i)
		if keyOf[polygon] = noGroup; state == 0 && g.layer.Selected(polygon) {
			keyOf[polygon] = g.table.Add(intern.Hash(key), key)
		}
	}
	if len(g.kinds) == 1 && g.kinds[0] == value.Number {
		g.compact = compactKeysOf(&g.table)
	}
	return keyOf
}

// addKey adds the groups of one key's polygons. Fences for each day of a year may
// lie on top of one another, so a range is cut into windows, each with the
// polygons that reach into it.
//
// A window ends before it has twice as many as are valid at once, at the fewest. So
// the polygons that start or end within it pay for those it shares with the next,
// and all windows together hold each a few times (Chazelle's filtering search).
func (g *windows) addKey(polygons []int32, ranges []bounds) {
	from := openLow
	if len(ranges) == 0 || len(polygons) <= fewPolygons {
		g.addGroup(from, polygons)
		return
	}
	low, high := ranges[g.cut].low, ranges[g.cut].high
	byLow := slices.DeleteFunc(polygons, func(p int32) bool { return !low[p].Less(high[p]) })
	byHigh := slices.Clone(byLow)
	slices.SortFunc(byLow, func(a, b int32) int { return value.Compare(low[a], low[b]) })
	slices.SortFunc(byHigh, func(a, b int32) int { return value.Compare(high[a], high[b]) })
	var window []int32
	fewest := len(byLow)
	for started, ended := 0, 0; started < len(byLow); {
		first, at := started, low[byLow[started]]
		for started < len(byLow) && !at.Less(low[byLow[started]]) {
			started++
		}
		for !at.Less(high[byHigh[ended]]) {
			ended++
		}
		fewest = min(fewest, started-ended)
		if size := len(window) + started - first; len(window) > 0 && size >= 2*fewest {
			g.addGroup(from, window)
			window = slices.DeleteFunc(window, func(p int32) bool { return !at.Less(high[p]) })
			from, fewest = at, started-ended
		}
		window = append(window, byLow[first:started]...)
	}
	g.addGroup(from, window)
}

func (g *windows) addGroup(from value.Scalar, polygons []int32) {
	slices.Sort(polygons)
	g.from, g.polygons = append(g.from, from), append(g.polygons, polygons...)
	g.starts, g.largest = append(g.starts, int32(len(g.polygons))), max(g.largest, len(polygons))
}

// find replaces each key by its group that a value of the range leads to. It bisects
// for all the points a step at a time, so that none waits on its own last step.
func (g *windows) find(groups []int32, values []value.Scalar, room *[]int32) {
	*room = resized(*room, len(groups))
	lasts, most := *room, int32(0)
	for i, key := range groups {
		if lasts[i] = 0; key >= 0 {
			groups[i], lasts[i] = g.firstGroup[key], g.firstGroup[key+1]-1
			most = max(most, lasts[i]-groups[i])
		}
	}
	from, values := g.from, values[:len(groups)]
	for step := int32(1) << bits.Len32(uint32(most)) / 2; step > 0; step /= 2 {
		for i, group := range groups {
			if next := min(group+step, lasts[i]); group >= 0 {
				groups[i] += (next - group) & (values[i].Below(from[next]) - 1)
			}
		}
	}
}

// ownSearches is the most groups that each get a search for the nearest polygon,
// even with few polygons. Past that, the small ones share one, to save memory.
const ownSearches = 4096

// search returns a search for the nearest that covers a group's polygons, and whether it covers others too.
func (g *grouping) search(group int32) (search *index.Nearest, shared bool) {
	ix, slot := g.indexes[group], &g.searches[group]
	if shared = ix == nil && len(g.indexes) > ownSearches; shared {
		ix, slot = g.layer.Index, &g.searches[len(g.indexes)]
	}
	if slot.Load() == nil {
		if ix == nil {
			ix = g.layer.Index.Among(g.members(group))
		}
		slot.CompareAndSwap(nil, g.layer.Nearest(ix))
	}
	return slot.Load(), shared
}
