package shapefile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/polyslab/polyslab/ingest/internal/rings"
	"github.com/polyslab/polyslab/internal/wkb"
)

// The shape types. Adding withZ or withM gives the others.
const (
	nullShape  = 0
	point      = 1
	polyLine   = 3
	polygon    = 5
	multiPoint = 8
	multiPatch = 31

	withZ = 10
	withM = 20
)

const (
	boxSize    = 32
	vertexSize = 16
)

var errDamaged = errors.New("its shape is damaged: a count or an offset is out of range")

// converter turns shapes into WKB, reusing its memory.
type converter struct {
	wkb    []byte
	xy     []float64
	rings  rings.Set
	pieces [][]byte // each ring's vertices, as they are in the file
}

// toWKB converts a record. Lines lose their vertices, since neither polygons nor points have a use for them.
func (c *converter) toWKB(record []byte) (_ []byte, err error) {
	if len(record) < prefixSize+4 {
		return nil, errDamaged
	}
	kind, body := binary.LittleEndian.Uint32(record[prefixSize:]), record[prefixSize+4:]
	c.wkb = c.wkb[:0]
	switch kind {
	case nullShape:
	case point, point + withZ, point + withM:
		err = c.point(body, kind-point, 0)
	case multiPoint, multiPoint + withZ, multiPoint + withM:
		err = c.multiPoint(body, kind-multiPoint)
	case polyLine, polyLine + withZ, polyLine + withM:
		c.wkb = wkb.AppendStart(c.wkb, wkb.TypeLineString, 0)
	case polygon, polygon + withZ, polygon + withM:
		err = c.polygon(body)
	case multiPatch:
		err = errors.New("a MultiPatch is a surface in three dimensions, which is not supported; convert it, as ogr2ogr -nlt MULTIPOLYGON does")
	default:
		err = fmt.Errorf("its shape is damaged: there is no type %d", kind)
	}
	return c.wkb, err
}

// point converts x and y and then whatever extra says, with gap bytes before each.
func (c *converter) point(body []byte, extra uint32, gap int) error {
	if len(body) < vertexSize {
		return errDamaged
	}
	x, y, z, m := wkb.Float(body), wkb.Float(body[8:]), math.NaN(), math.NaN()
	if body = body[vertexSize:]; extra == withZ && len(body) >= gap+8 {
		z, body = wkb.Float(body[gap:]), body[gap+8:]
	}
	const noData = -1e38 // and anything below
	if extra != 0 && len(body) >= gap+8 && wkb.Float(body[gap:]) > noData {
		m = wkb.Float(body[gap:])
	}
	if x == -math.MaxFloat64 && y == x { // how ArcGIS writes an empty point
		x, y = math.NaN(), math.NaN()
	}
	c.wkb = wkb.AppendPointZM(c.wkb, x, y, z, m)
	return nil
}

func (c *converter) multiPoint(body []byte, extra uint32) error {
	if len(body) < boxSize+4 {
		return errDamaged
	}
	n, xy := int64(binary.LittleEndian.Uint32(body[boxSize:])), body[boxSize+4:]
	if n*vertexSize > int64(len(xy)) {
		return errDamaged
	}
	if c.wkb = wkb.AppendStart(c.wkb, wkb.TypeMultiPoint, int(n)); n == 1 {
		const rangeSize = 16 // comes before the heights, and before the measures
		return c.point(xy, extra, rangeSize)
	}
	for i := range n {
		c.wkb = wkb.AppendPoint(c.wkb, wkb.Float(xy[i*vertexSize:]), wkb.Float(xy[i*vertexSize+8:]))
	}
	return nil
}

func (c *converter) polygon(body []byte) error {
	if err := c.split(body); err != nil {
		return err
	}
	if len(c.pieces) == 1 {
		c.wkb = wkb.AppendRing(wkb.AppendStart(c.wkb, wkb.TypePolygon, 1), c.pieces[0])
		return nil
	}
	c.rings.Reset()
	c.xy = slices.Grow(c.xy[:0], len(body)/8)
	for _, piece := range c.pieces {
		start := len(c.xy)
		for i := 0; i < len(piece); i += 8 {
			c.xy = append(c.xy, wkb.Float(piece[i:]))
		}
		if c.rings.Add(c.xy[start:]); slices.ContainsFunc(c.xy[start:], math.IsNaN) {
			return errors.New("a vertex is NaN; every vertex must be finite")
		}
	}
	shells, err := c.rings.ByDirection()
	c.wkb = wkb.AppendStart(slices.Grow(c.wkb, len(body)), wkb.TypeMultiPolygon, len(shells))
	for _, shell := range shells {
		c.wkb = wkb.AppendRing(wkb.AppendStart(c.wkb, wkb.TypePolygon, 1+len(shell.Holes)), c.pieces[shell.Number])
		for _, hole := range shell.Holes {
			c.wkb = wkb.AppendRing(c.wkb, c.pieces[hole.Number])
		}
	}
	return err
}

// split finds the rings of a polygon that have any vertex.
func (c *converter) split(body []byte) error {
	if len(body) < boxSize+8 {
		return errDamaged
	}
	count := func(b []byte) int64 { return int64(binary.LittleEndian.Uint32(b)) }
	parts, vertices, starts := count(body[boxSize:]), count(body[boxSize+4:]), body[boxSize+8:]
	if 4*parts+vertexSize*vertices > int64(len(starts)) || parts == 0 && vertices > 0 {
		return errDamaged
	}
	c.pieces = c.pieces[:0]
	for i := range parts {
		start, end := count(starts[4*i:]), vertices
		if i+1 < parts {
			end = count(starts[4*i+4:])
		}
		if start > end || end > vertices {
			return errDamaged
		}
		if start < end {
			c.pieces = append(c.pieces, starts[4*parts:][start*vertexSize:end*vertexSize])
		}
	}
	return nil
}
