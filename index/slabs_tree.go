package index

import (
	"slices"

	"github.com/tidwall/rtree"

	"github.com/polyslab/polyslab/kernel"
)

// tree finds parts by their boxes. The R-tree holds packs of neighbouring parts,
// as inserting each part would take longer than all the rest of a small job.
type tree struct {
	packs     rtree.RTreeG[pack]
	positions []position   // pack by pack
	boxes     []kernel.Box // in the same order
}

// pack is a range of tree.positions.
type pack struct {
	start, end int32
	least      position // of those
}

const packParts = 16

func (ix *Index) treeOf(g *group) *tree { return g.tree.get(func() *tree { return ix.plant(g) }) }

// plantAll plants the trees that points may need.
func (ix *Index) plantAll() {
	for i := range ix.groups {
		if g := &ix.groups[i]; len(ix.groups) == 1 || g.size() > fewParts {
			ix.treeOf(g)
		}
	}
}

func (ix *Index) plant(g *group) *tree {
	t := &tree{positions: make([]position, 0, g.size()), boxes: make([]kernel.Box, 0, g.size())}
	centres := make([]spot, g.size())
	for i, p := range ix.parts[g.first:g.end] {
		box := ix.box(p)
		centres[i] = spot{box.MinX/2 + box.MaxX/2, box.MinY/2 + box.MaxY/2, int32(g.first) + int32(i)}
	}
	cluster(centres, packParts, func(neighbours []spot) {
		start, all := len(t.positions), emptyBox
		for _, centre := range neighbours {
			box := ix.box(ix.parts[centre.id])
			t.positions, t.boxes = append(t.positions, position(centre.id)), append(t.boxes, kernel.Box{box.MinX, box.MinY, box.MaxX, box.MaxY})
			all = all.Union(*box)
		}
		t.packs.Insert([2]float64{all.MinX, all.MinY}, [2]float64{all.MaxX, all.MaxY}, pack{int32(start), int32(len(t.positions)), slices.Min(t.positions[start:])})
	})
	return t
}

// search visits, until visit returns false, the packs whose boxes meet a box.
func (t *tree) search(within Box, visit func(kernel.Box, pack) bool) {
	t.packs.Search([2]float64{within.MinX, within.MinY}, [2]float64{within.MaxX, within.MaxY}, func(lo, hi [2]float64, p pack) bool {
		return visit(kernel.Box{lo[0], lo[1], hi[0], hi[1]}, p)
	})
}

// partsMeeting visits, until visit returns false, the parts whose boxes meet a box.
func (ix *Index) partsMeeting(within Box, visit func(position, Box) bool) {
	t := ix.treeOf(ix.whole())
	t.search(within, func(_ kernel.Box, p pack) bool {
		for i := p.start; i < p.end; i++ {
			if b := &t.boxes[i]; within.meets(b) != 0 && !visit(t.positions[i], Box{b[0], b[1], b[2], b[3]}) {
				return false
			}
		}
		return true
	})
}

func (t *tree) bytes() int {
	// A node of the R-tree has room for 64 boxes and values, and is about half full.
	const perPack = 2 * (32 + 12)
	return perPack*t.packs.Len() + bytesOf(t.positions) + bytesOf(t.boxes)
}

// spot is where a point or a part lies.
type spot struct {
	x, y float64
	id   int32
}

// cluster reorders the spots, and yields them in runs of neighbours that are no larger than size.
func cluster(spots []spot, size int, yield func([]spot)) {
	for len(spots) > size {
		// A few spots show the longer side, and about where its middle is.
		const samples = 7
		var x, y [samples]float64
		var middle spot
		for i := range samples {
			s := &spots[(2*i+1)*len(spots)/(2*samples)]
			x[i], y[i], middle.x, middle.y = s.x, s.y, middle.x+s.x/samples, middle.y+s.y/samples
		}
		box := boxOf(x[:], y[:])
		n := partition(spots, middle, box.MaxX-box.MinX > box.MaxY-box.MinY)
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

// partition moves to the front the spots that are left of the middle, or else below it, and counts them.
func partition(spots []spot, middle spot, across bool) (n int) {
	for i, s := range spots {
		before := bit(s.y < middle.y)
		if across {
			before = bit(s.x < middle.x)
		}
		spots[i], spots[n] = spots[n], s
		n += int(before)
	}
	return n
}
