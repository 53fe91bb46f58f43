package flatgeobuf

import (
	"cmp"
	"fmt"
	"math"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/internal/wkb"
)

// shape passes on the geometry of a feature.
type shape struct {
	*features.Rows
	unread int // bytes of the feature: parts that shared theirs could multiply them without bound
}

// geometry is given a kind of 0 if g has its own.
func (s *shape) geometry(g object, kind wkb.Type, depth int) (err error) {
	xy, ends, parts := g.vector(geometryXY, 8), g.vector(geometryEnds, 4), g.tables(geometryParts)
	if s.unread -= 4 + len(xy) + len(ends); s.unread < 0 || len(xy)%wkb.VertexSize != 0 || depth > wkb.MaxDepth {
		return errDamaged
	}
	if kind == 0 {
		kind = wkb.Type(g.uint(geometryType, 1, 0))
	}
	var member wkb.Type
	switch kind {
	case wkb.TypePoint:
		s.point(g, xy, 0)
		return nil
	case wkb.TypeMultiPoint:
		s.Start(kind, len(xy)/wkb.VertexSize)
		for i := range len(xy) / wkb.VertexSize {
			s.point(g, xy, i)
		}
		return nil
	case wkb.TypeLineString:
		s.Start(kind, 1)
		s.Vertices(xy)
		return nil
	case wkb.TypeMultiLineString, wkb.TypePolygon, wkb.TypeTriangle, wkb.TypeTIN:
		return s.split(kind, xy, ends)
	case wkb.TypeMultiPolygon, wkb.TypePolyhedralSurface:
		member = wkb.TypePolygon
	}
	switch {
	case !kind.Known() && (kind != 0 || len(xy) > 0 || parts.len > 0):
		return fmt.Errorf("a %v is not supported", kind)
	case kind.Curved():
		return kind.Unsupported()
	case len(xy) > 0 && parts.len == 0:
		return fmt.Errorf("a %v has vertices but no parts; it is damaged", kind)
	}
	s.Start(cmp.Or(kind, wkb.TypeCollection), parts.len)
	for i := 0; i < parts.len && err == nil; i++ {
		err = s.geometry(parts.at(i), member, depth+1)
	}
	return err
}

func (s *shape) point(g object, xy []byte, i int) {
	z, m := math.NaN(), math.NaN()
	if g.find(geometryZ)|g.find(geometryM) != 0 {
		z, m = number(g.vector(geometryZ, 8), i), number(g.vector(geometryM, 8), i)
	}
	s.Point(number(xy, 2*i), number(xy, 2*i+1), z, m)
}

func number(numbers []byte, i int) float64 {
	if 8*i >= len(numbers) {
		return math.NaN()
	}
	return wkb.Float(numbers[8*i:])
}

// split passes on the rings of a polygon, the triangles of a TIN, or several lines.
func (s *shape) split(kind wkb.Type, xy, ends []byte) error {
	count := max(len(ends)/4, min(len(xy), 1)) // one needs no end
	s.Start(kind, count)
	for i, start := 0, uint64(0); i < count; i++ {
		end := uint64(len(xy))
		if count > 1 {
			end = wkb.VertexSize * littleEndian(ends[4*i:][:4])
		}
		if end < start || end > uint64(len(xy)) || i == count-1 && end < uint64(len(xy)) {
			return errDamaged
		}
		switch kind {
		case wkb.TypeTIN:
			s.Start(wkb.TypeTriangle, 1)
		case wkb.TypeMultiLineString:
			s.Start(wkb.TypeLineString, 1)
		}
		s.Vertices(xy[start:end])
		start = end
	}
	return nil
}
