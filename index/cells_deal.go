package index

import "github.com/polyslab/polyslab/kernel"

// dealer gives the edges of parts to the bands of a top grid. A band may get some that miss it.
type dealer struct {
	top       *kernel.Plane
	rows      int32 // in a band
	bandOfRow []int32
	bands     [][]piece
}

func newDealer(top *kernel.Plane, rows int) *dealer {
	d := &dealer{top, int32(rows), make([]int32, top.Y.Cells()), make([][]piece, (top.Y.Cells()+rows-1)/rows)}
	for row := range d.bandOfRow {
		d.bandOfRow[row] = int32(row / rows)
	}
	return d
}

// deal returns each band's pieces of a range of the parts. With small, it tells those apart that are.
func (d *dealer) deal(ix *Index, first, end position, small bool) [][]piece {
	for at := first; at < end; at++ {
		if source := ix.source(ix.parts[at]); !small || !d.dealSmall(at, source) {
			d.dealPart(at, source)
		}
	}
	return d.bands
}

func (d *dealer) dealPart(at position, source Part) {
	// A large part that spans bands is dealt in short runs, so that each band looks at few edges of others.
	stride := pieceEdges
	first, last := d.bandsOf(source.Bounds())
	if first != last && source.edges() > fewEdges {
		stride = fewEdges
	}
	for start, end := range source.spans() {
		for ; start < end-1; start += stride {
			edges := min(stride, end-1-start)
			if stride == fewEdges {
				first, last = d.bandsOf(source.set.boxOf(run{uint32(start), uint32(start + edges + 1)}))
			}
			for i := first; i <= last; i++ {
				extend(&d.bands[i], at, int32(start), uint16(edges))
			}
		}
	}
}

func (d *dealer) bandsOf(box Box) (first, last int32) {
	return d.bandOfRow[d.top.Y.Fixed(box.MinY)>>kernel.CellBits], d.bandOfRow[d.top.Y.Fixed(box.MaxY)>>kernel.CellBits]
}

// extend adds a piece without steps, as more of the last if it carries on from it.
func extend(pieces *[]piece, at position, first int32, edges uint16) {
	if n := len(*pieces); n > 0 {
		if last := &(*pieces)[n-1]; last.first+int32(last.edges) == first && last.edges+edges <= pieceEdges {
			last.edges += edges
			return
		}
	}
	p := extended(pieces)
	p.first, p.part, p.backdrop, p.edges, p.steps, p.small = first, at, 0, edges, 0, 0
}
