package stage

import (
	"cmp"

	"github.com/polyslab/polyslab/internal/crs"
)

// Move scales a point, negates its y and adds an offset, in that order. The zero Move does nothing.
type Move struct {
	Scale  float64 // 0 means 1
	FlipY  bool
	Offset [2]float64
}

// Changes reports whether any point moves.
func (m Move) Changes() bool { return cmp.Or(m.Scale, 1) != 1 || m.FlipY || m.Offset != [2]float64{} }

// apply returns the moved points, in toX and toY.
func (m Move) apply(toX, toY, x, y []float64) (_, _ []float64) {
	scaleX := cmp.Or(m.Scale, 1)
	scaleY := scaleX
	if m.FlipY {
		scaleY = -scaleY
	}
	return affine(toX, x, scaleX, m.Offset[0]), affine(toY, y, scaleY, m.Offset[1])
}

func affine(to, from []float64, scale, offset float64) []float64 {
	to = to[:len(from)]
	for i, v := range from {
		to[i] = float64(v*scale) + offset // not fused, so every CPU rounds alike
	}
	return to
}

// Placer is the second stage. It brings a block's X and Y into the polygons' coordinates.
type Placer struct {
	Move      Move
	Alignment *crs.Alignment
	Survey    *crs.Survey // is shown the points, unless nil
}

// Place never writes to the batch.
func (p *Placer) Place(b *Block) {
	if p.Move.Changes() {
		b.X, b.Y = p.Move.apply(b.room.X[:], b.room.Y[:], b.X, b.Y)
	}
	b.X, b.Y = p.Alignment.Apply(b.X, b.Y, b.room.X[:], b.room.Y[:], p.Survey)
	if b.WantsMatches || b.Conditions != nil { // Otherwise the side that Apply chose has the owner.
		b.twins = p.Alignment.Twins(b.X)
	}
}

// PlaceOne places one point, without allocating.
func (p *Placer) PlaceOne(x, y float64) (_, _ float64) {
	b := newBlock(0, 1)
	b.X, b.Y = append(b.room.X[:0], x), append(b.room.Y[:0], y)
	p.Place(b)
	x, y = b.X[0], b.Y[0]
	b.recycle()
	return x, y
}
