package stage

import (
	"slices"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/kernel"
)

// Picker is the fourth stage. It completes a block's answers: the owner is the first
// of its Matches, if they were listed, or for an unmatched point the nearest in reach.
type Picker struct {
	Reach *Reach // nil if unmatched points stay so
}

// Pick has nothing to do for the plain boolean and owner.
func (p Picker) Pick(b *Block) {
	if b.WantsMatches {
		if b.Matches.first(b.X, b.Y, b.Owner); b.Conditions != nil {
			b.Conditions.MarkNulls(b.Owner)
		}
	}
	if b.WantsMatches || b.twins != nil {
		kernel.Above(b.Owner, index.None, b.Inside)
		kernel.Above(b.Owner, index.Invalid, b.Finite)
	}
	if p.Reach != nil && b.Owner != nil {
		p.adopt(b)
	}
}

func (p Picker) adopt(b *Block) {
	clear(b.Distance)
	if b.Conditions != nil {
		b.Conditions.Adopt(b.X, b.Y, b.Owner, b.Distance)
	} else {
		p.Reach.nearest().Adopt(b.X, b.Y, b.Owner, b.Distance)
	}
	if p.Reach.perUnit != 1 {
		affine(b.Distance, b.Distance, p.Reach.perUnit, 0)
	}
	if b.WantsMatches {
		b.Matches.Fill(b.Owner, 0)
	}
}

// first sets each owner to the point's first match, or None or Invalid. Whether a point
// has a match is hard to predict, so it has no branch: None is all ones, and Invalid one less.
func (m *Matches) first(x, y []float64, owners []int32) {
	m.Polygons = slices.Grow(m.Polygons, 1) // so that the loop may read one past the last
	polygons, first := m.Polygons[:len(m.Polygons)+1], int32(0)
	for i, end := range m.Ends {
		owners[i] = (polygons[first] | -bit(first == end)) - bit(!kernel.Finite(x[i], y[i]))
		first = end
	}
}

func bit(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

// Fill lists the owner of each point that has no match, unless that is below least, which is at most 0.
// The owner of any other is its first match.
func (m *Matches) Fill(owners []int32, least int32) {
	found := len(m.Polygons)
	all := slices.Grow(m.Polygons, found+len(m.Ends))[:2*found+len(m.Ends)]
	filled, n, first := all[found:], int32(0), int32(0)
	for i, end := range m.Ends {
		filled[n] = owners[i]
		n += bit(owners[i] >= least)
		for first++; first < end; first++ {
			filled[n] = all[first]
			n++
		}
		first, m.Ends[i] = end, n
	}
	m.Polygons = all[:copy(all, filled[:n])]
}
