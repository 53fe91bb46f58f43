package kernel

import "math"

// Bounds returns the least and greatest of x and of y, which hold no NaN. Of
// nothing, the least is +Inf and the greatest -Inf.
func Bounds(x, y []float64) (minX, minY, maxX, maxY float64) { return bounds(x, y[:len(x)]) }

func boundsGo(x, y []float64) (minX, minY, maxX, maxY float64) {
	minX, minY, maxX, maxY = math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
	for i := range x {
		minX, minY, maxX, maxY = min(minX, x[i]), min(minY, y[i]), max(maxX, x[i]), max(maxY, y[i])
	}
	return minX, minY, maxX, maxY
}

// Box is a closed rectangle: its least x and y, and then its greatest.
type Box = [4]float64

// Points holds a few points, to be tested against boxes.
type Points struct {
	X, Y [64]float64
	N    int
}

// Within sets bit j of masks[i] to whether point j is in boxes[i].
func (p *Points) Within(boxes []Box, masks []uint64) {
	if masks = masks[:len(boxes)]; len(p.X[:p.N]) == 0 {
		clear(masks)
	} else if len(boxes) > 0 {
		p.within(boxes, masks)
	}
}

func (p *Points) withinGo(boxes []Box, masks []uint64) {
	for i := range boxes {
		b, mask := &boxes[i], uint64(0)
		for j, x := range p.X[:p.N] {
			mask |= uint64(bit(b[0] <= x)&bit(x <= b[2])&bit(b[1] <= p.Y[j])&bit(p.Y[j] <= b[3])) << (j & 63)
		}
		masks[i] = mask
	}
}
