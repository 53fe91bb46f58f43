package index

import "github.com/polyslab/polyslab/kernel"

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

// fixed is a vertex in fixed-point coordinates, or the column and row of a cell.
type fixed struct{ u, v int32 }

// piece is a run of consecutive edges that touch a cell or, if it has no edges, a part that covers the cell.
type piece struct {
	first    int32 // vertex
	part     position
	backdrop int32 // the part's, on the first of its pieces
	edges    uint16
	steps    uint8
	small    quarters // of its top cell, that the box of a small part meets; else 0
}

// The steps of a piece. Those of the vertices between its edges cancel.
const (
	stepAtFirst = 1 << iota
	stepAtLast
)

// pieceEdges is the most edges in a piece.
const pieceEdges = 1024

// region is a rectangle and all that decides the points in it.
type region struct {
	lo, hi fixed       // both within it
	pieces []piece     // by part, then by edge
	rest   kernel.Word // the owner of a point that no listed part holds
}

// firstPart splits the pieces after those of their first part.
func firstPart(pieces []piece) (first, others []piece) {
	n := 1
	for n < len(pieces) && pieces[n].part == pieces[0].part {
		n++
	}
	return pieces[:n], pieces[n:]
}

// divided is a region cut into square cells.
type divided struct {
	lo      fixed
	shift   uint // a cell's side is 1<<shift
	columns int32
	sites   []site  // the cells that have pieces
	pieces  []piece // cell by cell
}

// site is a cell that has pieces.
type site struct {
	cell          int32 // counted row by row
	start, end    int32 // of its pieces
	rest          kernel.Word
	edges, chains int32 // in its pieces
}

// describe sets r to a site's region.
func (d *divided) describe(s *site, r *region) {
	row, column, last := uint32(s.cell)/uint32(d.columns), uint32(s.cell)%uint32(d.columns), int32(1)<<d.shift-1
	u, v := d.lo.u+int32(column)<<d.shift, d.lo.v+int32(row)<<d.shift
	r.lo, r.hi, r.pieces, r.rest = fixed{u, v}, fixed{u + last, v + last}, d.pieces[s.start:s.end], s.rest
}

// divider divides one region at a time, reusing its buffers.
type divider struct {
	divided
	*Index
	x, y *kernel.Axis
	rows int32

	// By cell:
	words    []kernel.Word // as region.rest
	gathered []gathering

	found   []placed // in the order found
	touched []int32  // the cells that have pieces

	// The part in hand, and the cells that its box reaches.
	part      position
	low, high fixed
}

// gathering is what is being gathered for a cell. It is all zero between divisions.
type gathering struct {
	count      int32
	head, tail int32 // 1 + where in found the current part's first and last pieces are; head is 0 if it has none
	change     int32 // the current part's backdrop, less that of the cell to the right
}

type placed struct {
	cell int32
	piece
}

// fixedVertices is room for a piece's vertices.
type fixedVertices struct{ u, v [pieceEdges + 1]uint32 }

// divide cuts r into cells of side 1<<shift.
func (d *divider) divide(r *region, shift uint, room *fixedVertices) {
	d.lo, d.shift = r.lo, shift
	d.columns, d.rows = (r.hi.u-r.lo.u)>>shift+1, (r.hi.v-r.lo.v)>>shift+1
	n := int(d.columns * d.rows)
	d.words, d.gathered, d.touched, d.found = resize(d.words, n), resize(d.gathered, n), d.touched[:0], d.found[:0]
	d.words[0] = kernel.Outside
	for filled := 1; filled < n; filled *= 2 {
		copy(d.words[filled:], d.words[:filled])
	}
	for others, unfetched := r.pieces, r.pieces; len(others) > 0; {
		own, later := firstPart(others)
		if own[0].small != 0 && shift == kernel.CellBits {
			d.listSmall(own)
		} else {
			if len(unfetched) >= len(others) && len(d.parts) > manyParts {
				n := min(len(others), 64)
				d.fetch(others[:n])
				unfetched = others[n:]
			}
			d.dividePart(own, room)
		}
		others = later
	}
	if r.rest != kernel.Outside {
		for i, word := range d.words {
			d.words[i] = either(word, r.rest, bit(word == kernel.Outside))
		}
	}

	// A counting sort, in which each count turns into the cell's next free place.
	total := int32(0)
	d.sites = resize(d.sites, len(d.touched))
	for i, cell := range d.touched {
		s, c := &d.sites[i], &d.gathered[cell]
		s.cell, s.start, s.end, s.rest, s.edges, s.chains = cell, total, total+c.count, d.words[cell], 0, 0
		c.count, c.tail, total = total, int32(i), s.end
	}
	d.pieces = resize(d.pieces, len(d.found))
	for i := range d.found {
		p := &d.found[i]
		c := &d.gathered[p.cell]
		s := &d.sites[c.tail]
		d.pieces[c.count] = p.piece
		c.count++
		s.edges += int32(p.edges)
		s.chains += max(int32(p.edges+kernel.ChainEdges-1)/kernel.ChainEdges, 1)
	}
	for _, cell := range d.touched {
		d.gathered[cell] = gathering{}
	}
}

// manyParts is more than stay in the caches.
const manyParts = 1 << 16

// fetch does nothing but read what some pieces will need, so that their cache misses overlap.
//
//go:noinline
func (ix *Index) fetch(pieces []piece) (sum float64) {
	set := ix.polygons
	for i := range pieces {
		p := &pieces[i]
		sum += set.x[p.first] + set.y[p.first] + float64(ix.parts[p.part].number)
	}
	for i := range pieces {
		sum += ix.box(ix.parts[pieces[i].part]).MinX
	}
	return sum
}

// place returns the column and row of a vertex, which may lie beyond the grid.
func (d *divider) place(p fixed) fixed {
	return fixed{(p.u - d.lo.u) >> (d.shift & 31), (p.v - d.lo.v) >> (d.shift & 31)}
}

// dividePart hands one part's pieces to the cells, and works out its backdrops.
func (d *divider) dividePart(pieces []piece, room *fixedVertices) {
	// Beyond its box a part has no edge and a winding number of zero.
	d.part = pieces[0].part
	part := d.parts[d.part]
	box := d.box(part)
	lo := d.place(fixed{int32(d.x.Fixed(box.MinX)), int32(d.y.Fixed(box.MinY))})
	hi := d.place(fixed{int32(d.x.Fixed(box.MaxX)), int32(d.y.Fixed(box.MaxY))})
	if lo == hi && pieces[0].edges > 0 && uint32(lo.u) < uint32(d.columns) && uint32(lo.v) < uint32(d.rows) {
		// It lies within one cell, so its pieces are whole rings.
		for _, p := range pieces {
			d.list(lo.v*d.columns+lo.u, p.first, p.edges, 0)
		}
		d.gathered[lo.v*d.columns+lo.u].head = 0
		return
	}
	lo, hi = fixed{max(lo.u, 0), max(lo.v, 0)}, fixed{min(hi.u, d.columns-1), min(hi.v, d.rows-1)}
	if d.low, d.high = lo, hi; lo.u > hi.u || lo.v > hi.v {
		return
	}
	for _, p := range pieces {
		if p.edges > 0 {
			d.dividePiece(p, room)
		}
	}

	interior := d.fill(part).rule().InteriorBits()
	for row := lo.v; row <= hi.v; row++ {
		first, backdrop := row*d.columns+lo.u, pieces[0].backdrop
		cells := d.gathered[first : row*d.columns+hi.u+1]
		words := d.words[first:][:len(cells)]
		for i := len(cells) - 1; i >= 0; i-- {
			c := &cells[i]
			backdrop += c.change
			c.change = 0
			switch {
			case c.head != 0:
				d.found[c.head-1].backdrop, c.head = backdrop, 0
			case backdrop&interior == 0 || words[i] != kernel.Outside:
			case d.overlaps:
				p := d.add(first + int32(i))
				p.first, p.backdrop, p.edges, p.steps = 0, backdrop, 0, 0
			default:
				words[i] = kernel.Word(part.polygon)
			}
		}
	}
}

// dividePiece hands on a piece's edges: a run at a time to each cell that they pass through.
func (d *divider) dividePiece(p piece, room *fixedVertices) {
	n := int(p.edges)
	u, v := room.u[:n+1], room.v[:n+1]
	d.x.FixAll(d.polygons.x[p.first:][:n+1], u)
	d.y.FixAll(d.polygons.y[p.first:][:n+1], v)
	vertex := func(i int) fixed { return fixed{int32(u[i]), int32(v[i])} }

	// The region's steps are constants in the rows above them.
	if p.steps&stepAtFirst != 0 {
		d.addAbove(d.place(vertex(0)).v, -1)
	}
	if p.steps&stepAtLast != 0 {
		d.addAbove(d.place(vertex(n)).v, +1)
	}
	side, at := uint32(1)<<(d.shift&31), d.place(vertex(0))
	// The run in hand begins at vertex first, and from vertex start on it is in the cell at.
	for first, start, steps := 0, 0, int32(0); ; {
		end, startU, startV := start+1, u[start], v[start]
		for end < len(u) && (u[end]^startU)|(v[end]^startV) < side {
			end++
		}
		if end > n {
			d.listWithin(at, p.first+int32(first), n-first, steps)
			return
		}
		next := d.place(vertex(end))
		if across, up := next.u-at.u, next.v-at.v; max(across, -across)+max(up, -up) == 1 {
			// An edge to the next cell, as most are, ends one run and begins another.
			d.listWithin(at, p.first+int32(first), end-first, steps|bit(across > 0)*stepAtLast)
			if row := max(at.v, next.v); d.low.v <= row && row <= d.high.v && at.u > d.low.u {
				d.gathered[row*d.columns+min(at.u-1, d.high.u)].change += up
			}
			first, steps = end-1, bit(across < 0)*stepAtFirst
		} else {
			d.listWithin(at, p.first+int32(first), end-1-first, steps)
			d.divideEdge(p.first+int32(end-1), vertex(end-1), vertex(end))
			first, steps = end, 0
		}
		start, at = end, next
	}
}

// listWithin is list for any number of edges, and a cell that may lie beyond the grid.
func (d *divider) listWithin(at fixed, first int32, edges int, steps int32) {
	if edges > 0 && uint32(at.u) < uint32(d.columns) && uint32(at.v) < uint32(d.rows) {
		d.list(at.v*d.columns+at.u, first, uint16(edges), uint8(steps))
	}
}

// addAbove adds to the backdrop of every cell above a row.
func (d *divider) addAbove(row, change int32) {
	for row++; row <= d.high.v; row++ {
		d.gathered[row*d.columns+d.high.u].change += change
	}
}

// divideEdge lists an edge in the cells that it touches, and adds it to the
// backdrop of those that it passes on the right.
func (d *divider) divideEdge(edge int32, a, b fixed) {
	from, to, lo, hi := d.place(a), d.place(b), d.low, d.high

	// An edge touches at most its box. Only if it slopes, and clamping moved
	// neither end, can its course through each row be trusted to say more.
	sloping := from.u != to.u && from.v != to.v && d.unclamped(a) && d.unclamped(b)
	var slope float64
	if sloping {
		slope = float64(b.u-a.u) / float64(b.v-a.v)
	}
	for row := max(min(from.v, to.v), lo.v); row <= min(max(from.v, to.v), hi.v); row++ {
		left, right := min(from.u, to.u), max(from.u, to.u)
		if sloping {
			// Rounding moved the edge's ends and the point by at most 0.51 each, on each axis.
			const pad = 2
			floor := float64(d.lo.v + row<<d.shift - a.v)
			u0, u1 := (floor-pad)*slope, (floor+float64(int32(1)<<d.shift)+pad)*slope
			if slope < 0 {
				u0, u1 = u1, u0
			}
			start := int64(a.u - d.lo.u)
			// One more unit, as the conversions round toward zero.
			left = int32(min(max(int64(left), (start+int64(u0)-pad-1)>>d.shift), int64(right)))
			right = int32(max(min(int64(right), (start+int64(u1)+pad+1)>>d.shift), int64(left)))
		}
		first := row * d.columns
		if left > lo.u {
			d.gathered[first+min(left-1, hi.u)].change += bit(from.v < row) - bit(to.v < row)
		}
		for column := max(left, lo.u); column <= min(right, hi.u); column++ {
			steps := bit(from.v == row)&bit(from.u > column)*stepAtFirst | bit(to.v == row)&bit(to.u > column)*stepAtLast
			d.list(first+column, edge, 1, uint8(steps))
		}
	}
}

func (d *divider) unclamped(p fixed) bool {
	return 0 < p.u && p.u < int32(d.x.Last) && 0 < p.v && p.v < int32(d.y.Last)
}

// list gives a cell some edges of the part in hand, unless an earlier part covers it.
func (d *divider) list(cell, first int32, edges uint16, steps uint8) {
	if d.words[cell] != kernel.Outside {
		return
	}
	c := &d.gathered[cell]
	if c.head == 0 {
		c.head = int32(len(d.found)) + 1
	} else if last := &d.found[c.tail-1]; last.first+int32(last.edges) == first && last.edges+edges <= pieceEdges {
		last.edges, last.steps = last.edges+edges, last.steps&stepAtFirst|steps&stepAtLast
		return
	}
	p := d.add(cell)
	p.first, p.backdrop, p.edges, p.steps = first, 0, edges, steps
}

// add gives a cell one more piece of the part in hand, for the caller to fill in.
func (d *divider) add(cell int32) *piece {
	p, c := extended(&d.found), &d.gathered[cell]
	p.cell, p.part, p.small = cell, d.part, 0
	*extended(&d.touched) = cell
	d.touched = d.touched[:len(d.touched)-int(bit(c.count > 0))]
	c.count, c.tail = c.count+1, int32(len(d.found))
	return &p.piece
}
