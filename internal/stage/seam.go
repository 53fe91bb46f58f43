package stage

import (
	"math"
	"slices"

	"github.com/polyslab/polyslab/index"
)

// matchTwins matches the points on the antimeridian at both their longitudes,
// and leaves each at the longitude of its owner.
func (m Matcher) matchTwins(in finder, b *Block) {
	twin := newBlock(b.Start, b.End)
	twin.X, twin.Y, twin.WantsMatches = b.twins, b.Y, b.WantsMatches
	for _, side := range []*Block{b, twin} {
		side.WantOwners()
		match(in, side)
	}
	if b.WantsMatches {
		b.Matches.merge(twin.Matches, b.swapTwin)
	} else {
		owners := b.Owner
		for i, other := range twin.Owner {
			if other >= 0 && (owners[i] == index.None || owners[i] >= 0 && m.Index.Rank(other) < m.Index.Rank(owners[i])) {
				owners[i] = other
				b.swapTwin(i)
			}
		}
	}
	twin.recycle()
}

// swapTwin writes only to the block's own memory, where placing has put any point that has a twin.
func (b *Block) swapTwin(i int) { b.X[i], b.twins[i] = b.twins[i], b.X[i] }

// merge adds another list for the same points, and tells which points have a new first match.
func (m *Matches) merge(other Matches, newFirst func(point int)) {
	var all []int32
	var start, otherStart int32
	for i, end := range m.Ends {
		own := m.Polygons[start:end]
		both := slices.Concat(own, other.Polygons[otherStart:other.Ends[i]])
		if slices.Sort(both); len(both) > 0 && (len(own) == 0 || both[0] < own[0]) {
			newFirst(i)
		}
		all = append(all, slices.Compact(both)...)
		start, otherStart, m.Ends[i] = end, other.Ends[i], int32(len(all))
	}
	m.Polygons = all
}

// LocateIn returns a point's place in one of its matches, which may be across the antimeridian.
func (b *Block) LocateIn(ix *index.Index, polygon int32, i int) index.Location {
	location := ix.LocateIn(polygon, b.X[i], b.Y[i])
	if location == index.Exterior && b.twins != nil && !math.IsNaN(b.twins[i]) {
		return ix.LocateIn(polygon, b.twins[i], b.Y[i])
	}
	return location
}
