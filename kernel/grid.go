package kernel

import "math"

const (
	// CellBits is how many low bits of a fixed-point coordinate lie within one cell of a Grid.
	CellBits = 19
	// MaxCells is the most cells along an axis.
	MaxCells = 1 << (31 - CellBits)
)

// Axis maps a coordinate to a fixed-point integer from 0 to Last.
type Axis struct {
	Origin, Scale float64 // both finite, and Scale positive
	Last          uint32  // below 2^31
}

// Fixed returns (v - Origin) * Scale, rounded to the nearest and clamped.
//
// Rounding and overflow may merge two values but never swap them, so a smaller
// result proves a smaller v. An unclamped result is within 0.51 of the exact one.
func (a Axis) Fixed(v float64) uint32 {
	// From 2^52 up, floats are the integers, in the order of their bit patterns;
	// everything smaller, negative floats too, has a smaller pattern as an int64.
	const zero = 0x433 << 52
	pattern := int64(math.Float64bits(float64((v-a.Origin)*a.Scale) + 0x1p52))
	return uint32(min(max(pattern, zero), zero+int64(a.Last)))
}

// FixAll sets out[i] to Fixed(values[i]), or for NaN to anything up to Last.
func (a *Axis) FixAll(values []float64, out []uint32) {
	out = out[:len(values)]
	for i := a.fix(values, out); i < len(values); i++ {
		out[i] = a.Fixed(values[i])
	}
}

// Cells returns the number of cells along the axis.
func (a Axis) Cells() int { return int(a.Last>>CellBits) + 1 }

// Grid holds one word for each cell of the plane. The outermost cells reach to infinity.
type Grid struct {
	X, Y  Axis
	Words []Word // row by row
}

// Lookup sets words[i] to the word of the cell that holds x[i], y[i]. For a
// finite point, u[i] and v[i] get its fixed-point coordinates.
func (g *Grid) Lookup(x, y []float64, u, v []uint32, words []Word) {
	n := len(x)
	y, u, v, words = y[:n], u[:n], v[:n], words[:n]
	if g.X.Cells() > MaxCells || g.Y.Cells() > MaxCells || len(g.Words) < g.X.Cells()*g.Y.Cells() {
		panic("kernel: a grid's axes do not fit its words")
	}
	done := g.lookup(x, y, u, v, words)
	g.lookupGo(x[done:], y[done:], u[done:], v[done:], words[done:])
}

func (g *Grid) lookupGo(x, y []float64, u, v []uint32, words []Word) {
	across, up, columns := g.X, g.Y, uint32(g.X.Cells())
	y, u, v, words = y[:len(x)], u[:len(x)], v[:len(x)], words[:len(x)]
	for i, px := range x {
		fx, fy := across.Fixed(px), up.Fixed(y[i])
		u[i], v[i], words[i] = fx, fy, Word(fy>>CellBits*columns+fx>>CellBits)
		if !Finite(px, y[i]) {
			words[i] = NotFinite
		}
	}
	fetchCells(g.Words, words)
}

// fetchCells replaces each offset by the word there. In a loop of their own, many more cache misses overlap.
func fetchCells(cells, words []Word) {
	for i, cell := range words {
		if uint(cell) < uint(len(cells)) {
			words[i] = cells[cell]
		}
	}
}
