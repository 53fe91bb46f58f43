package index

import (
	"cmp"
	"context"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// Grouped is an index of polygons in groups, in which each point is tested against one
// group alone. Each group has its own R-tree and top grid, but all share the tables of
// finer cells, so points of a thousand groups go through in one block as they came.
type Grouped struct{ ix *Index }

// Range is the integers from Low up to, but not including, High, which is no less.
type Range struct{ Low, High int32 }

// Holds reports whether an integer is in the range.
func (r Range) Holds(n int32) bool { return uint32(n-r.Low) < uint32(r.High-r.Low) }

// Traits is what is known of some points beside their position.
type Traits struct {
	Groups []int32   // each point's group, or else its owner: None or Invalid
	Values [][]int32 // by range, and then by point
}

// Grouped returns an index whose group i has polygons[starts[i]:starts[i+1]], which
// keep their numbers and their rules. A polygon matches only the points whose every
// value is in its range; ranges lists those by range, and then by polygon.
func (ix *Index) Grouped(starts, polygons []int32, ranges [][]Range) Grouped {
	grouped := ix.index(len(starts)-1, len(polygons))
	grouped.ranges, grouped.overlaps = ranges, grouped.overlaps || len(ranges) > 0
	var byRank []int32
	for i := range grouped.groups {
		byRank = append(byRank[:0], polygons[starts[i]:starts[i+1]]...)
		slices.SortFunc(byRank, func(a, b int32) int { return cmp.Compare(ix.Rank(a), ix.Rank(b)) })
		g := &grouped.groups[i]
		g.first, g.bounds = position(len(grouped.parts)), emptyBox
		for _, polygon := range byRank {
			grouped.addParts(polygon)
		}
		for _, p := range grouped.parts[g.first:] {
			g.bounds.include(ix.box(p))
			g.edges += ix.source(p).edges()
		}
		g.end, grouped.edges = position(len(grouped.parts)), grouped.edges+g.edges
	}
	return Grouped{grouped}
}

// Among returns an index of some of the polygons, which keep their numbers and their rules.
func (ix *Index) Among(polygons []int32) *Index {
	return ix.Grouped([]int32{0, int32(len(polygons))}, polygons, nil).ix
}

// Classify is that of Index, for points with traits.
func (g Grouped) Classify(x, y []float64, t Traits, out Answers) { g.ix.classify(x, y, t, out) }

// Matches is that of Index, for points with traits.
func (g Grouped) Matches(x, y []float64, t Traits, ends, polygons []int32) []int32 {
	return g.ix.listMatches(x, y, t, ends, polygons)
}

// Expect is that of Index.
func (g Grouped) Expect(ctx context.Context, points int64, workers int) error {
	return g.ix.Expect(ctx, points, workers)
}

// Prepare is that of Index.
func (g Grouped) Prepare(ctx context.Context, workers int) error { return g.ix.Prepare(ctx, workers) }

// admits reports whether a point of a block lies in all of a polygon's ranges.
func (ix *Index) admits(b *block, i, polygon int32) bool {
	for r, ranges := range ix.ranges {
		if !ranges[polygon].Holds(b.Values[r][i]) {
			return false
		}
	}
	return true
}

// dropOutOfRange takes from each point an owner that does not admit it. Cells give
// an owner without a test only when no later polygon holds the point.
func (ix *Index) dropOutOfRange(b *block) {
	for r, ranges := range ix.ranges {
		values := b.Values[r][:len(b.words)]
		for i, word := range b.words {
			owned := bit(word >= 0)
			b.words[i] = either(word, kernel.Outside, owned&^bit(ranges[int32(word)&-owned].Holds(values[i])))
		}
	}
}

// fewParts is the most parts of a group that are quicker to try in turn than to find in an R-tree.
const fewParts = 2 * packParts

// pairInGroups pairs some points of a block with the parts of their groups.
func (ix *Index) pairInGroups(b *block, points []int32) {
	inLarge := b.inGrids[:0]
	// Each loop waits for one kind of cache miss, so that those of many points overlap.
	for some := range slices.Chunk(points, 256) {
		fetchGroups(ix.groups, b.Groups, some)
		near := b.inLeaves[:0]
		for _, i := range some {
			near = append(near, i)[:len(near)+int(ix.groups[b.Groups[i]].bounds.holds(b.x[i], b.y[i]))]
		}
		for _, i := range near {
			g := &ix.groups[b.Groups[i]]
			if g.size() > fewParts {
				inLarge = append(inLarge, i)
				continue
			}
			for at := g.first; at < g.end; at++ {
				p := extended(&b.pairs)
				p.point, p.part, p.number, p.winding = i, at, ix.parts[at].number, 0
				if g.size() > 1 {
					b.pairs = b.pairs[:len(b.pairs)-1+int(ix.box(ix.parts[at]).holds(b.x[i], b.y[i]))]
				}
			}
			b.effort += 2 * g.size()
		}
		ix.polygons.fetchParts(b.pairs)
		ix.testPairs(b)
	}
	slices.SortFunc(inLarge, func(i, j int32) int { return int(b.Groups[i] - b.Groups[j]) })
	for len(inLarge) > 0 {
		n, group := 1, b.Groups[inLarge[0]]
		for n < len(inLarge) && b.Groups[inLarge[n]] == group {
			n++
		}
		ix.pairByTiles(b, &ix.groups[group], inLarge[:n])
		inLarge = inLarge[n:]
	}
}

// fetchGroups does nothing but read the groups of some points, so that their cache misses overlap.
//
//go:noinline
func fetchGroups(groups []group, numbers, points []int32) (sum position) {
	for _, i := range points {
		sum += groups[numbers[i]].first
	}
	return sum
}

// fetchParts does nothing but read what the pairs will need, so that their cache misses overlap.
//
//go:noinline
func (p *Polygons) fetchParts(pairs []pair) (sum uint32) {
	for i := range pairs {
		sum += p.rings[p.parts[pairs[i].number]]
	}
	return sum
}
