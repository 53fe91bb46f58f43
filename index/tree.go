package index

import (
	"github.com/tidwall/rtree"
)

// tree finds parts by their boxes. The R-tree holds packs of neighbouring parts,
// as inserting each part would take longer than all the rest of a small job.
type tree struct {
	packs     rtree.RTreeG[pack]
	positions []position // pack by pack
	boxes     []Box      // in the same order
}

// pack is a range of tree.positions.
type pack struct{ start, end int32 }

const packParts = 16

func (ix *Index) plant() *tree {
	t := &tree{positions: make([]position, 0, len(ix.parts)), boxes: make([]Box, 0, len(ix.parts))}
	centres := make([]spot, len(ix.parts))
	for i, p := range ix.parts {
		box, origin := ix.box(p), ix.box(ix.parts[0])
		centres[i] = spot{[2]float32{float32(box.MinX - origin.MinX + box.MaxX - origin.MinX), float32(box.MinY - origin.MinY + box.MaxY - origin.MinY)}, int32(i)}
	}
	cluster(centres, packParts, func(group []spot) {
		start, all := len(t.positions), emptyBox
		for _, centre := range group {
			box := ix.box(ix.parts[centre.id])
			t.positions, t.boxes = append(t.positions, position(centre.id)), append(t.boxes, *box)
			all = all.Union(*box)
		}
		t.packs.Insert([2]float64{all.MinX, all.MinY}, [2]float64{all.MaxX, all.MaxY}, pack{int32(start), int32(len(t.positions))})
	})
	return t
}

// search visits, until visit returns false, the packs whose boxes meet a box.
func (t *tree) search(within Box, visit func(Box, pack) bool) {
	t.packs.Search([2]float64{within.MinX, within.MinY}, [2]float64{within.MaxX, within.MaxY}, func(lo, hi [2]float64, p pack) bool {
		return visit(Box{lo[0], lo[1], hi[0], hi[1]}, p)
	})
}

// partsMeeting visits, until visit returns false, the parts whose boxes meet a box.
func (ix *Index) partsMeeting(within Box, visit func(position, *Box) bool) {
	t := ix.tree.get(ix.plant)
	t.search(within, func(_ Box, p pack) bool {
		for i := p.start; i < p.end; i++ {
			if box := &t.boxes[i]; box.meets(&within) != 0 && !visit(t.positions[i], box) {
				return false
			}
		}
		return true
	})
}

func (t *tree) bytes() int {
	// A node of the R-tree has room for 64 boxes and values, and is about half full.
	const perPack = 2 * (32 + 8)
	return perPack*t.packs.Len() + bytesOf(t.positions) + bytesOf(t.boxes)
}

// spot is roughly where something lies. It decides only what is grouped with what.
type spot struct {
	at [2]float32
	id int32
}

// cluster reorders the spots, and yields them in groups of neighbours that are no larger than size.
func cluster(spots []spot, size int, yield func([]spot)) {
	for len(spots) > size {
		// A few spots show the longer side, and about where its middle is.
		const samples = 5
		var sum, squares [2]float64
		for i := range samples {
			for axis, v := range spots[(2*i+1)*len(spots)/(2*samples)].at {
				sum[axis], squares[axis] = sum[axis]+float64(v), squares[axis]+float64(v)*float64(v)
			}
		}
		axis := bit(samples*squares[1]-sum[1]*sum[1] > samples*squares[0]-sum[0]*sum[0]) & 1
		n := partition(spots, axis, float32(sum[axis]/samples))
		if n == 0 || n == len(spots) {
			n = len(spots) / 2
		}
		cluster(spots[:n], size, yield)
		spots = spots[n:]
	}
	if len(spots) > 0 {
		yield(spots)
	}
}

// partition moves the spots that are below a pivot to the front, and counts them.
func partition(spots []spot, axis int32, pivot float32) (n int) {
	for i := range spots {
		below := bit(spots[i].at[axis&1] < pivot)
		spots[i], spots[n] = spots[n], spots[i]
		n += int(below)
	}
	return n
}
