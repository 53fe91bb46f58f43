package shapefile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/polyslab/polyslab/ingest/internal/features"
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
	vertexSize = wkb.VertexSize
)

var errDamaged = errors.New("its shape is damaged: a count or an offset is out of range")

// shapeReader passes on shapes, reusing its memory.
type shapeReader struct {
	*features.Rows
	rings  rings.Set
	pieces [][]byte // the vertices of each ring or line, as they are in the file
}

func (c *shapeReader) read(record []byte) error {
	if len(record) < prefixSize+4 {
		return errDamaged
	}
	kind, body := binary.LittleEndian.Uint32(record[prefixSize:]), record[prefixSize+4:]
	switch kind {
	case nullShape:
		return nil
	case point, point + withZ, point + withM:
		return c.point(body, kind-point, 0)
	case multiPoint, multiPoint + withZ, multiPoint + withM:
		return c.multiPoint(body, kind-multiPoint)
	case polyLine, polyLine + withZ, polyLine + withM:
		return c.polyLine(body)
	case polygon, polygon + withZ, polygon + withM:
		return c.polygon(body)
	case multiPatch:
		return errors.New("a MultiPatch is a surface in three dimensions, which is not supported; convert it, as ogr2ogr -nlt MULTIPOLYGON does")
	}
	return fmt.Errorf("its shape is damaged: there is no type %d", kind)
}

// point reads x and y and then whatever extra says, with gap bytes before each.
func (c *shapeReader) point(body []byte, extra uint32, gap int) error {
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
	c.Point(x, y, z, m)
	return nil
}

func (c *shapeReader) multiPoint(body []byte, extra uint32) error {
	if len(body) < boxSize+4 {
		return errDamaged
	}
	n, xy := int64(binary.LittleEndian.Uint32(body[boxSize:])), body[boxSize+4:]
	if n*vertexSize > int64(len(xy)) {
		return errDamaged
	}
	if c.Start(wkb.TypeMultiPoint, int(n)); n == 1 {
		const rangeSize = 16 // comes before the heights, and before the measures
		return c.point(xy, extra, rangeSize)
	}
	for vertex := range slices.Chunk(xy[:n*vertexSize], vertexSize) {
		c.Point(wkb.Float(vertex), wkb.Float(vertex[8:]), math.NaN(), math.NaN())
	}
	return nil
}

func (c *shapeReader) polyLine(body []byte) error {
	if err := c.split(body); err != nil {
		return err
	}
	if len(c.pieces) != 1 {
		c.Start(wkb.TypeMultiLineString, len(c.pieces))
	}
	for _, piece := range c.pieces {
		c.Start(wkb.TypeLineString, 1)
		c.Vertices(piece)
	}
	return nil
}

func (c *shapeReader) polygon(body []byte) error {
	if err := c.split(body); err != nil {
		return err
	}
	if len(c.pieces) == 1 {
		c.Start(wkb.TypePolygon, 1)
		c.Vertices(c.pieces[0])
		return nil
	}
	c.rings.Reset()
	for _, piece := range c.pieces {
		xy := wkb.Floats(piece)
		if c.rings.Add(xy); slices.ContainsFunc(xy, math.IsNaN) {
			return errors.New("a vertex is NaN; every vertex must be finite")
		}
	}
	shells, err := c.rings.ByDirection()
	c.Start(wkb.TypeMultiPolygon, len(shells))
	for _, shell := range shells {
		c.Start(wkb.TypePolygon, 1+len(shell.Holes))
		c.Vertices(c.pieces[shell.Number])
		for _, hole := range shell.Holes {
			c.Vertices(c.pieces[hole.Number])
		}
	}
	return err
}

// split finds the rings or lines of a shape that have any vertex.
func (c *shapeReader) split(body []byte) error {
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
