package wkb

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/polyslab/polyslab/index"
)

// Ring is a ring as it lies in a file.
type Ring struct {
	XY    []byte // pairs of little-endian numbers
	First bool   // it starts a part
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

// Read lists the rings of a geometry. Points, lines and an empty b have none. Curves are an error.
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
		if ring.First {
			to.AddPart(index.EvenOdd)
		}
		if err := to.AddRing(Floats(ring.XY)); err != nil {
			return err
		}
	}
	return nil
}

var spareRings = sync.Pool{New: func() any { return new(Rings) }}

// AddParts adds each area of a geometry as a part of the last polygon.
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
