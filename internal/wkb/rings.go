package wkb

import (
	"math"
	"runtime"
	"sync"
	"unsafe"

	"github.com/polyslab/polyslab/index"
)

// Ring is a ring, a line or a point as it lies in a file.
type Ring struct {
	XY    []byte // pairs of little-endian numbers
	First bool   // it starts a part
	Mark  bool   // it is a point or a line
}

// Rings lists the rings of areas without copying them. The zero value is empty.
type Rings struct {
	List      []Ring
	converted []byte // the XY of those that are big-endian, or have Z or M
}

// Reset empties the list and keeps its memory.
func (r *Rings) Reset() {
	clear(r.List)
	r.List, r.converted = r.List[:0], r.converted[:0]
}

// Read lists the rings, lines and points of a geometry. An empty b has none. Curves are an error.
func (r *Rings) Read(b []byte) error {
	if len(b) == 0 {
		return nil
	}
	in := reader{rest: b}
	in.geometry(r, 0)
	return in.finish()
}

// AddRings adds rings to the last polygon.
func AddRings(to *index.Polygons, rings []Ring) error {
	for _, ring := range rings {
		if ring.Mark {
			AddMark(to, Floats(ring.XY))
			continue
		}
		if ring.First {
			to.AddPart(index.EvenOdd)
		}
		if err := to.AddRing(Floats(ring.XY)); err != nil {
			return err
		}
	}
	return nil
}

// AddMark adds a point or a line to the last polygon, unless it is empty. An empty point is NaN.
func AddMark(to *index.Polygons, xy []float64) {
	if len(xy) > 2 || len(xy) == 2 && !math.IsNaN(xy[0]) && !math.IsNaN(xy[1]) {
		to.AddMark(xy)
	}
}

var spareRings = sync.Pool{New: func() any { return new(Rings) }}

// AddParts adds each area of a geometry as a part of the last polygon, and each point or line as a mark.
func AddParts(to *index.Polygons, b []byte) error {
	rings := spareRings.Get().(*Rings)
	defer spareRings.Put(rings)
	defer rings.Reset()
	if err := rings.Read(b); err != nil {
		return err
	}
	return AddRings(to, rings.List)
}

// Floats returns the little-endian numbers in b, and may share its memory.
func Floats(b []byte) []float64 {
	// These processors are little-endian, and load numbers from any address.
	if (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64") && len(b) >= 8 {
		return unsafe.Slice((*float64)(unsafe.Pointer(&b[0])), len(b)/8)
	}
	numbers := make([]float64, len(b)/8)
	for i := range numbers {
		numbers[i] = Float(b[8*i:])
	}
	return numbers
}
