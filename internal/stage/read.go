package stage

import (
	"github.com/polyslab/polyslab/internal/condition"
	"github.com/polyslab/polyslab/internal/coords"
)

// Reader is the first stage. It sets a block's X, Y and Conditions.
type Reader struct {
	Points     *coords.Points // nil if the points are in X and Y
	X, Y       []float64
	Conditions *condition.Batch // nil if there are none
}

// Read leaves the points in the batch's own memory if it can. A null point has NaN for x.
func (r *Reader) Read(b *Block) (err error) {
	if r.Points == nil {
		b.X, b.Y = r.X[b.Start:b.End], r.Y[b.Start:b.End]
	} else if b.X, b.Y, err = r.Points.Read(&b.room, b.Start, b.End); err != nil {
		return err
	}
	if r.Conditions == nil {
		return nil
	}
	b.Conditions = &b.rows
	return b.Conditions.Read(r.Conditions, b.Start, b.End)
}
