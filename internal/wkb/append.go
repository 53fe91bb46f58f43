package wkb

import (
	"encoding/binary"
	"math"
)

// Sizes in bytes, without Z or M.
const (
	PointSize  = 21
	VertexSize = 16
)

// AppendPoint appends a little-endian point.
func AppendPoint(b []byte, x, y float64) []byte {
	return AppendVertex(AppendType(b, TypePoint), x, y)
}

// AppendVertex appends a pair of little-endian numbers.
func AppendVertex(b []byte, x, y float64) []byte { return appendFloat(appendFloat(b, x), y) }

// AppendPointZM appends an ISO point that has whichever of z and m is not NaN.
func AppendPointZM(b []byte, x, y, z, m float64) []byte {
	start, code := len(b), uint32(TypePoint)
	b = AppendPoint(b, x, y)
	if !math.IsNaN(z) {
		b, code = appendFloat(b, z), code+1000
	}
	if !math.IsNaN(m) {
		b, code = appendFloat(b, m), code+2000
	}
	binary.LittleEndian.PutUint32(b[start+1:], code)
	return b
}

// AppendType starts a little-endian geometry.
func AppendType(b []byte, t Type) []byte { return append(b, 1, byte(t), 0, 0, 0) }

// AppendCount appends the number of the vertices, rings or members that follow.
func AppendCount(b []byte, n int) []byte { return binary.LittleEndian.AppendUint32(b, uint32(n)) }

// appendFloat appends a little-endian number.
func appendFloat(b []byte, v float64) []byte {
	return binary.LittleEndian.AppendUint64(b, math.Float64bits(v))
}

// Float returns the little-endian number at the start of b.
func Float(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }
