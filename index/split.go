package index

import (
	"math"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// This file holds the one geometric step of building cells: from what is known
// of a rectangle, what is known of each cell of a grid on it. All coordinates
// here are fixed-point.
//
// For a point in a cell, a part's winding number has three terms:
//
//   - the crossings of the edges that touch the cell, which the kernel tests;
//   - nothing for an edge that passes left of the cell;
//   - [a.y <= y] - [b.y <= y] for an edge a→b that passes right of it.
//
// In the last, a vertex in another row gives a constant, and their sum is the
// backdrop. A vertex in the cell's row cancels with its neighbouring edge's,
// unless that edge touches the cell; so each touching edge carries a step for
// each of its ends that is in the row and right of the cell.

// fixed is a vertex in fixed-point coordinates.
type fixed struct{ u, v int32 }

// fixedBox is the box around a part.
type fixedBox struct{ lo, hi fixed }

// piece is an edge that touches a cell, or a part that covers it.
type piece struct {
	edge     int32 // its first vertex, or noEdge
	part     int32 // a position in Index.parts
	backdrop int32 // the part's, on the first of its pieces
}

const noEdge = -1

// region is a rectangle and all that decides the points in it.
type region struct {
	lo, hi fixed   // both within it
	pieces []piece // by part, then by edge
	rest   int32   // the owner of a point that no listed part holds
}

// hasStep reports whether a vertex is in the region's row and right of it.
func (r *region) hasStep(p fixed) bool { return p.u > r.hi.u && r.lo.v <= p.v && p.v <= r.hi.v }

// firstPart splits the pieces after those of their first part.
func firstPart(pieces []piece) (first, others []piece) {
	n := 1
	for n < len(pieces) && pieces[n].part == pieces[0].part {
		n++
	}
	return pieces[:n], pieces[n:]
}

// division is a region cut into square cells. Its buffers are reused.
type division struct {
	parent        *region
	shift         uint // a cell's side is 1<<shift
	columns, rows int32

	// By cell, row by row:
	rest  []int32 // as region.rest
	cells []divided

	touched []touched // the cells that have pieces
	found   []placed  // in the order found
	pieces  []piece   // the same, by cell
}

// divided is what is being gathered for a cell. It is all zero between divisions.
type divided struct {
	count  int32
	head   int32 // 1 + where in found the current part's first piece is, or 0
	change int32 // the current part's backdrop, less that of the cell to the right
}

type touched struct{ cell, start, end int32 }

type placed struct {
	cell int32
	piece
}

func (d *division) region(t touched) region {
	lo := fixed{d.parent.lo.u + t.cell%d.columns<<d.shift, d.parent.lo.v + t.cell/d.columns<<d.shift}
	last := int32(1)<<d.shift - 1
	return region{lo, fixed{lo.u + last, lo.v + last}, d.pieces[t.start:t.end], d.rest[t.cell]}
}

// list adds a piece to a cell.
func (d *division) list(cell int32, p piece) {
	d.found = append(d.found, placed{cell, p})
	if d.cells[cell].count++; d.cells[cell].count == 1 {
		d.touched = append(d.touched, touched{cell: cell})
	}
}

// divide fills d with the cells of side 1<<shift that make up r.
func (g *geometry) divide(d *division, r *region, shift uint) {
	d.parent, d.shift = r, shift
	d.columns, d.rows = (r.hi.u-r.lo.u)>>shift+1, (r.hi.v-r.lo.v)>>shift+1
	n := int(d.columns * d.rows)
	d.rest, d.cells, d.touched, d.found = resize(d.rest, n), resize(d.cells, n), d.touched[:0], d.found[:0]
	for i := range d.rest {
		d.rest[i] = None
	}
	for others := r.pieces; len(others) > 0; {
		var part []piece
		part, others = firstPart(others)
		g.dividePart(d, part)
	}
	if r.rest != None {
		for i, rest := range d.rest {
			if rest == None {
				d.rest[i] = r.rest
			}
		}
	}

	// A counting sort, in which each count turns into the cell's next free place.
	total := int32(0)
	for i, t := range d.touched {
		c := &d.cells[t.cell]
		d.touched[i] = touched{t.cell, total, total + c.count}
		c.count, total = total, total+c.count
	}
	d.pieces = resize(d.pieces, len(d.found))
	for _, p := range d.found {
		c := &d.cells[p.cell]
		d.pieces[c.count] = p.piece
		c.count++
	}
	for _, t := range d.touched {
		d.cells[t.cell].count = 0
	}
}

// place returns the column and row of a vertex, which may lie beyond the grid.
func (d *division) place(p fixed) fixed {
	return fixed{(p.u - d.parent.lo.u) >> (d.shift & 31), (p.v - d.parent.lo.v) >> (d.shift & 31)}
}

// dividePart hands one part's pieces to the cells, and works out its backdrops.
func (g *geometry) dividePart(d *division, pieces []piece) {
	// Beyond its box a part has no edge and a winding number of zero.
	position := pieces[0].part
	lo, hi := d.place(g.boxes[position].lo), d.place(g.boxes[position].hi)
	lo, hi = fixed{max(lo.u, 0), max(lo.v, 0)}, fixed{min(hi.u, d.columns-1), min(hi.v, d.rows-1)}
	for _, p := range pieces {
		if p.edge != noEdge {
			g.divideEdge(d, piece{edge: p.edge, part: position}, lo, hi)
		}
	}

	polygon, interior := g.parts[position].polygon, interiorBits[g.parts[position].rule()]
	for row := lo.v; row <= hi.v && lo.u <= hi.u; row++ {
		first, backdrop := row*d.columns+lo.u, pieces[0].backdrop
		cells := d.cells[first : row*d.columns+hi.u+1]
		rest := d.rest[first:][:len(cells)]
		for i := len(cells) - 1; i >= 0; i-- {
			c := &cells[i]
			backdrop += c.change
			c.change = 0
			switch {
			case c.head != 0:
				d.found[c.head-1].backdrop, c.head = backdrop, 0
			case backdrop&interior == 0 || rest[i] != None:
			case g.keepHidden:
				d.list(first+int32(i), piece{noEdge, position, backdrop})
			default:
				rest[i] = polygon
			}
		}
	}
}

// divideEdge lists an edge in the cells from lo to hi that it touches, and adds
// it to the backdrop of those that it passes on the right.
func (g *geometry) divideEdge(d *division, p piece, lo, hi fixed) {
	a, b := g.vertices[p.edge], g.vertices[p.edge+1]
	from, to := d.place(a), d.place(b)

	// The parent's steps are constants in the rows above them.
	if d.parent.hasStep(a) {
		for row := from.v + 1; row <= hi.v; row++ {
			d.cells[row*d.columns+hi.u].change--
		}
	}
	if d.parent.hasStep(b) {
		for row := to.v + 1; row <= hi.v; row++ {
			d.cells[row*d.columns+hi.u].change++
		}
	}

	// An edge touches at most its box. Only if it slopes, and clamping moved
	// neither end, can its course through each row be trusted to say more.
	sloping := from.u != to.u && from.v != to.v && g.unclamped(a) && g.unclamped(b)
	var slope float64
	if sloping {
		slope = float64(b.u-a.u) / float64(b.v-a.v)
	}
	for row := max(min(from.v, to.v), lo.v); row <= min(max(from.v, to.v), hi.v); row++ {
		left, right := min(from.u, to.u), max(from.u, to.u)
		if sloping {
			// Rounding moved the edge's ends and the point by at most 0.51 each, on each axis.
			const pad = 2
			floor := float64(d.parent.lo.v + row<<d.shift - a.v)
			u0, u1 := (floor-pad)*slope, (floor+float64(int32(1)<<d.shift)+pad)*slope
			if slope < 0 {
				u0, u1 = u1, u0
			}
			start := int64(a.u - d.parent.lo.u)
			// One more unit, as the conversions round toward zero.
			left = int32(min(max(int64(left), (start+int64(u0)-pad-1)>>d.shift), int64(right)))
			right = int32(max(min(int64(right), (start+int64(u1)+pad+1)>>d.shift), int64(left)))
		}
		first := row * d.columns
		if left > lo.u {
			d.cells[first+min(left-1, hi.u)].change += bit(from.v < row) - bit(to.v < row)
		}
		for i := first + max(left, lo.u); i <= first+min(right, hi.u); i++ {
			if d.rest[i] == None {
				if d.list(i, p); d.cells[i].head == 0 {
					d.cells[i].head = int32(len(d.found))
				}
			}
		}
	}
}

// geometry is the polygons in fixed-point coordinates, shared by the builders.
type geometry struct {
	*Index
	vertices   []fixed
	boxes      []fixedBox // by position in parts
	last       fixed      // the greatest coordinates
	keepHidden bool       // list parts that an earlier one covers
}

func (ix *Index) geometry(x, y kernel.Axis) *geometry {
	p := ix.polygons
	g := &geometry{ix, make([]fixed, len(p.x)), make([]fixedBox, len(ix.parts)), fixed{int32(x.Last), int32(y.Last)}, ix.options.Overlaps}
	for position, part := range ix.parts {
		box := fixedBox{lo: fixed{math.MaxInt32, math.MaxInt32}}
		for first, end := range (Part{p, int(part.number)}).spans() {
			for i := first; i < end; i++ {
				v := fixed{int32(x.Fixed(p.x[i])), int32(y.Fixed(p.y[i]))}
				g.vertices[i] = v
				box = fixedBox{fixed{min(box.lo.u, v.u), min(box.lo.v, v.v)}, fixed{max(box.hi.u, v.u), max(box.hi.v, v.v)}}
			}
		}
		g.boxes[position] = box
	}
	return g
}

func (g *geometry) unclamped(p fixed) bool {
	return 0 < p.u && p.u < g.last.u && 0 < p.v && p.v < g.last.v
}

// resize returns a slice of length n that holds what s has held, or zeros.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
