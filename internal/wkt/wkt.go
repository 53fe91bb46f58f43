// Package wkt reads points and areas from well-known text, in any letter case,
// with or without PostGIS's SRID= prefix. Z and M are ignored, and rings need
// not be closed.
//
// The geometry libraries allocate an object for each point. Also, go-geom
// refuses the prefix and rings that are not closed.
//
// It may import index, internal/decimal, internal/wkb and the standard library.
package wkt

import (
	"fmt"
	"math"
	"strconv"
	"sync"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/decimal"
	"github.com/polyslab/polyslab/internal/wkb"
)

// Point returns the coordinates of a point, or of a multipoint of one point.
// They are NaN if it is empty, or if text is blank.
func Point(text []byte) (x, y float64, err error) {
	s := scanner{text: text}
	x, y = math.NaN(), math.NaN()
	if s.atEnd() {
		return x, y, nil
	}
	s.srid()
	x, y = s.point(true)
	return x, y, s.finish()
}

// SRID returns the number in a prefix such as "SRID=4326;", or 0.
func SRID(text []byte) int {
	s := scanner{text: text}
	return s.srid()
}

// AddParts adds each area of a geometry as a part of the last polygon, and each
// point or line as a mark. Blank text adds nothing. Curves are an error.
func AddParts(to *index.Polygons, text []byte) error {
	if s := (scanner{text: text}); s.atEnd() {
		return nil
	}
	n, err := AddNext(to, text)
	s := scanner{text: text, at: n, err: err}
	return s.finish()
}

var rings = sync.Pool{New: func() any { return new([]float64) }}

// AddNext is AddParts for the geometry at the start of text, which more may
// follow. It returns the offset of the geometry's end, or of the error.
func AddNext(to *index.Polygons, text []byte) (int, error) {
	ring := rings.Get().(*[]float64)
	defer rings.Put(ring)
	s := scanner{text: text}
	s.srid()
	s.geometry(to, ring, 0)
	return s.at, s.err
}

func (s *scanner) srid() int {
	if !s.keyword("SRID") {
		return 0
	}
	s.expect('=')
	srid := s.number()
	s.expect(';')
	return int(int32(srid))
}

// point reads a point, or if wrapped is set also a collection of one.
func (s *scanner) point(wrapped bool) (x, y float64) {
	x, y = math.NaN(), math.NaN()
	switch kind := s.tag(); {
	case kind == wkb.TypePoint:
		if s.open() {
			x, y = s.vertex()
			s.expect(')')
		}
	case wrapped && (kind == wkb.TypeMultiPoint || kind == wkb.TypeCollection):
		if !s.open() {
			break
		}
		if kind == wkb.TypeCollection {
			x, y = s.point(false)
		} else {
			x, y = s.member()
		}
		if s.more() {
			s.fail(kind.NotAPoint())
		}
	default:
		s.fail(kind.NotAPoint())
	}
	return x, y
}

// member reads a point of a multipoint, whose parentheses are optional.
func (s *scanner) member() (x, y float64) {
	switch {
	case s.keyword("EMPTY"):
		return math.NaN(), math.NaN()
	case s.accept('('):
		x, y = s.vertex()
		s.expect(')')
		return x, y
	}
	return s.vertex()
}

func (s *scanner) geometry(to *index.Polygons, ring *[]float64, depth int) {
	switch kind := s.tag(); {
	case kind.Curved():
		s.fail(kind.Unsupported())
	case depth == wkb.MaxDepth:
		s.fail(fmt.Errorf("collections nest deeper than the limit of %d", wkb.MaxDepth))
	case (kind == wkb.TypePolygon || kind == wkb.TypeMultiPolygon) && s.keyword("EMPTY"):
		to.AddPart(index.EvenOdd) // an area still, though it holds nothing
	case kind == wkb.TypePolygon || kind == wkb.TypeTriangle:
		s.polygon(to, ring)
	case kind == wkb.TypePoint || kind == wkb.TypeLineString:
		s.vertices(ring)
		wkb.AddMark(to, *ring)
	default:
		for more := s.open(); more; more = s.more() {
			switch {
			case kind == wkb.TypeMultiPoint:
				x, y := s.member()
				wkb.AddMark(to, []float64{x, y})
			case kind == wkb.TypeMultiLineString:
				s.vertices(ring)
				wkb.AddMark(to, *ring)
			case kind == wkb.TypeCollection, kind == wkb.TypeMultiSurface && s.atTag():
				s.geometry(to, ring, depth+1)
			default:
				s.polygon(to, ring)
			}
		}
	}
}

func (s *scanner) polygon(to *index.Polygons, ring *[]float64) {
	more := s.open()
	if more {
		to.AddPart(index.EvenOdd)
	}
	for ; more; more = s.more() {
		if s.vertices(ring); s.err == nil {
			s.fail(to.AddRing(*ring))
		}
	}
}

// vertices reads a list of vertices as x0, y0, x1, y1, ... over ring.
func (s *scanner) vertices(ring *[]float64) {
	xy := (*ring)[:0]
	for more := s.open(); more; more = s.more() {
		x, y := s.vertex()
		xy = append(xy, x, y)
	}
	*ring = xy
}

func (s *scanner) vertex() (x, y float64) {
	x, y = s.number(), s.number()
	for range 2 {
		if c := s.peek(); c == ',' || c == ')' {
			break
		}
		s.number()
	}
	return x, y
}

func (s *scanner) number() float64 {
	s.peek()
	rest := s.text[s.at:]
	v, n := decimal.Parse(rest)
	if n == 0 || n < len(rest) && !endsWord(rest[n]) {
		word := s.word() // it may still be NaN or Infinity
		var err error
		if v, err = strconv.ParseFloat(string(word), 64); err != nil || n > 0 {
			s.unexpected("a number")
			return math.NaN()
		}
		n = len(word)
	}
	s.at += n
	return v
}

// tag reads a type's name and its Z, M or ZM, which PostGIS joins to the name.
func (s *scanner) tag() wkb.Type {
	word := s.word()
	for kind := wkb.TypePoint; kind.Known(); kind++ {
		name := kind.String()
		if len(word) < len(name) || !equalFold(word[:len(name)], name) {
			continue
		}
		if suffix := word[len(name):]; len(suffix) == 0 || isDimensions(suffix) {
			s.at += len(word)
			if next := s.word(); isDimensions(next) {
				s.at += len(next)
			}
			return kind
		}
	}
	s.unexpected("a geometry such as POINT (1 2) or POLYGON ((0 0, 1 0, 0 1))")
	return wkb.TypePoint
}

func (s *scanner) atTag() bool {
	word := s.word()
	return len(word) > 0 && !equalFold(word, "EMPTY")
}

func isDimensions(word []byte) bool {
	return equalFold(word, "Z") || equalFold(word, "M") || equalFold(word, "ZM")
}
