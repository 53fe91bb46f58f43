// Package wkb reads points and areas from well-known binary, in its ISO and
// PostGIS (EWKB) dialects. Z and M are ignored, and rings need not be closed.
//
// The geometry libraries allocate an object for each point, and none reads both
// dialects with one decoder: go-geom has two, simplefeatures lacks EWKB, and
// orb misreads EWKB with Z.
//
// It may import index and the standard library.
package wkb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// MaxDepth is the deepest that collections may nest.
const MaxDepth = 256

var errShort = errors.New("the WKB ends before its geometry does; it is cut short or damaged")

// Point returns the coordinates of a point, or of a multipoint of one point.
// They are NaN if it is empty, or if b is.
func Point(b []byte) (x, y float64, err error) {
	if len(b) == PointSize && b[0] == 1 && Type(binary.LittleEndian.Uint32(b[1:])) == TypePoint {
		return Float(b[5:]), Float(b[13:]), nil
	}
	x, y, _, err = PointZ(b)
	return x, y, err
}

// PointZ is Point with the height, which is NaN if there is none.
func PointZ(b []byte) (x, y, z float64, err error) {
	x, y, z = math.NaN(), math.NaN(), math.NaN()
	if len(b) == 0 {
		return x, y, z, nil
	}
	r := reader{rest: b}
	h := r.header()
	if h.kind == TypeMultiPoint || h.kind == TypeCollection {
		switch r.count(1) {
		case 0:
			return x, y, z, r.finish()
		case 1:
			h = r.header()
		}
	}
	if h.kind != TypePoint {
		r.fail(h.kind.NotAPoint())
	}
	vertex := r.take(h.stride)
	if err := r.finish(); err != nil {
		return x, y, z, err
	}
	if h.hasZ {
		z = r.float(vertex[16:])
	}
	return r.float(vertex), r.float(vertex[8:]), z, nil
}

// SRID returns the coordinate system's number that EWKB may carry, or 0.
func SRID(b []byte) int {
	r := reader{rest: b}
	return r.header().srid
}

// reader keeps its first error, after which it reads only zeros.
type reader struct {
	rest      []byte
	bigEndian bool
	err       error
}

type header struct {
	kind   Type
	stride int // bytes in a vertex
	hasZ   bool
	srid   int
}

func (r *reader) geometry(to *Rings, depth int) {
	switch h := r.header(); h.kind {
	case TypePoint:
		to.List = append(to.List, Ring{XY: r.vertices(to, 1, h.stride), Mark: true})
	case TypeLineString:
		to.List = append(to.List, Ring{XY: r.vertices(to, r.count(h.stride), h.stride), Mark: true})
	case TypePolygon, TypeTriangle:
		for i := range r.count(4) {
			to.List = append(to.List, Ring{XY: r.vertices(to, r.count(h.stride), h.stride), First: i == 0})
		}
	default:
		if h.kind.Curved() {
			r.fail(h.kind.Unsupported())
		} else if depth == MaxDepth {
			r.fail(fmt.Errorf("collections nest deeper than the limit of %d", MaxDepth))
		}
		for n := r.count(1); n > 0 && r.err == nil; n-- {
			r.geometry(to, depth+1)
		}
	}
}

func (r *reader) header() header {
	const ewkbZ, ewkbM, ewkbSRID = 1 << 31, 1 << 30, 1 << 29
	order := r.take(1)
	if order == nil {
		return header{}
	}
	r.bigEndian = order[0] == 0
	word := r.uint32()
	code := word &^ (ewkbZ | ewkbM | ewkbSRID)
	h := header{kind: Type(code % 1000), stride: VertexSize}
	if order[0] > 1 || code >= 4000 || !h.kind.Known() {
		r.fail(fmt.Errorf("not WKB: it starts with byte order %d and geometry type %d", order[0], word))
	}
	// ISO's thousands are 1 for Z, 2 for M and 3 for both.
	if h.hasZ = word&ewkbZ != 0 || code/1000&1 != 0; h.hasZ {
		h.stride += 8
	}
	if word&ewkbM != 0 || code/1000&2 != 0 {
		h.stride += 8
	}
	if word&ewkbSRID != 0 {
		h.srid = int(int32(r.uint32()))
	}
	return h
}

// vertices reads n vertices as pairs of little-endian numbers.
func (r *reader) vertices(to *Rings, n, stride int) []byte {
	b := r.take(n * stride)
	if stride == VertexSize && !r.bigEndian {
		return b
	}
	start := len(to.converted)
	for ; len(b) > 0; b = b[stride:] {
		to.converted = AppendVertex(to.converted, r.float(b), r.float(b[8:]))
	}
	return to.converted[start:]
}

// count reads a number of items, and checks that so many of the given least size can follow.
func (r *reader) count(size int) int {
	n := r.uint32()
	if uint64(n)*uint64(size) > uint64(len(r.rest)) {
		r.fail(errShort)
		return 0
	}
	return int(n)
}

func (r *reader) uint32() uint32 {
	switch b := r.take(4); {
	case b == nil:
		return 0
	case r.bigEndian:
		return binary.BigEndian.Uint32(b)
	default:
		return binary.LittleEndian.Uint32(b)
	}
}

func (r *reader) float(b []byte) float64 {
	word := binary.LittleEndian.Uint64(b)
	if r.bigEndian {
		word = bits.ReverseBytes64(word)
	}
	return math.Float64frombits(word)
}

func (r *reader) take(n int) (b []byte) {
	if n > len(r.rest) {
		r.fail(errShort)
		return nil
	}
	b, r.rest = r.rest[:n], r.rest[n:]
	return b
}

func (r *reader) fail(err error) {
	if err != nil && r.err == nil {
		r.err, r.rest = err, nil
	}
}

// finish returns the first error. Bytes left over mean that a count was damaged.
func (r *reader) finish() error {
	if len(r.rest) > 0 {
		return fmt.Errorf("%d bytes follow the geometry in the WKB; it is damaged", len(r.rest))
	}
	return r.err
}
