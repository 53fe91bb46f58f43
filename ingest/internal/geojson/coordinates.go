package geojson

import (
	"bytes"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/jsonscan"
	"github.com/polyslab/polyslab/internal/wkb"
)

// coordinates is the value of a "coordinates" member, or a piece of one, as its
// positions and the brackets around them. This form needs no knowledge of the
// nesting, so a huge value can be cut anywhere between positions.
type coordinates struct {
	xy       []float64
	brackets []bracket // all but those of the positions themselves
}

type bracket struct {
	numbers int // in xy before it
	opens   bool
}

// scan reads the arrays, separated by commas, up to the end of the cursor's data.
func (k *coordinates) scan(c *jsonscan.Cursor) {
	for {
		start := c.At
		if c.Accept('[') && (c.Peek() == '[' || c.Peek() == ']') {
			if k.brackets = append(k.brackets, bracket{len(k.xy), true}); c.Peek() == '[' {
				continue
			}
		} else {
			c.At = start
			x, y := c.Position()
			k.xy = append(k.xy, x, y)
		}
		for c.Accept(']') {
			k.brackets = append(k.brackets, bracket{len(k.xy), false})
		}
		if !c.Accept(',') {
			if !c.AtEnd() {
				c.Unexpected(`"," or "]"`)
			}
			return
		}
	}
}

// read is scan for a whole value. It shares a long one among the workers.
func (k *coordinates) read(c *jsonscan.Cursor, workers int) {
	k.xy, k.brackets = k.xy[:0], k.brackets[:0]
	if len(c.Data)-c.At < 2*chunkSize {
		k.scan(c)
		return
	}
	cursors := cut(c)
	pieces := make([]coordinates, len(cursors))
	var group errgroup.Group
	group.SetLimit(workers)
	for i := range cursors {
		group.Go(func() error {
			// Copies, because neighbours in a slice share a cache line.
			c, piece := cursors[i], coordinates{}
			piece.xy = make([]float64, 0, bytes.Count(c.Data[c.At:], []byte{','})+1)
			piece.scan(&c)
			cursors[i], pieces[i] = c, piece
			return nil
		})
	}
	_ = group.Wait() // the errors are in the cursors, where the first can be told
	numbers := 0
	for i, piece := range pieces {
		if *c = cursors[i]; c.Err != nil {
			return
		}
		numbers += len(piece.xy)
	}
	if cap(k.xy) < numbers {
		k.xy = make([]float64, 0, numbers)
	}
	for _, piece := range pieces {
		for _, b := range piece.brackets {
			k.brackets = append(k.brackets, bracket{len(k.xy) + b.numbers, b.opens})
		}
		k.xy = append(k.xy, piece.xy...)
	}
}

// cut divides the rest of a cursor's data at commas that follow a closing bracket.
func cut(whole *jsonscan.Cursor) (pieces []jsonscan.Cursor) {
	start := whole.At
	for c := *whole; c.At+chunkSize < len(c.Data); {
		c.At += chunkSize
		c.At += bytes.IndexByte(c.Data[c.At:], ']') // the value ends with one
		for c.Accept(']') {
		}
		if c.Accept(',') {
			pieces = append(pieces, jsonscan.Cursor{Data: c.Data[:c.At-1], At: start})
			start = c.At
		}
	}
	return append(pieces, jsonscan.Cursor{Data: whole.Data, At: start})
}

// nesting returns how many arrays lie around each position of a geometry.
func nesting(kind wkb.Type) int {
	switch kind {
	case wkb.TypeLineString, wkb.TypeMultiPoint:
		return 1
	case wkb.TypePolygon, wkb.TypeMultiLineString:
		return 2
	case wkb.TypeMultiPolygon:
		return 3
	}
	return 0
}

// addParts checks the nesting and, if kind is an area, adds its parts to the last polygon.
func (k *coordinates) addParts(to *index.Polygons, kind wkb.Type) error {
	isArea := kind == wkb.TypePolygon || kind == wkb.TypeMultiPolygon
	want, depth, from, hasPart := nesting(kind), 0, 0, false
	if want == 0 && (len(k.xy) == 2 && len(k.brackets) == 0 || len(k.xy) == 0 && len(k.brackets) == 2) {
		wkb.AddMark(to, k.xy)
		return nil
	}
	for i, b := range k.brackets {
		ring := k.xy[from:b.numbers]
		if len(ring) > 0 && depth != want || b.opens && depth == want || i > 0 && depth <= 0 {
			return misnested(kind)
		}
		if from = b.numbers; b.opens {
			depth++
			continue
		}
		if isArea && len(ring) > 0 {
			if !hasPart {
				to.AddPart(index.EvenOdd)
			}
			if err := to.AddRing(ring); err != nil {
				return err
			}
			hasPart = true
		} else if kind == wkb.TypeMultiPoint {
			for i := 0; i < len(ring); i += 2 {
				wkb.AddMark(to, ring[i:i+2])
			}
		} else {
			wkb.AddMark(to, ring)
		}
		hasPart = hasPart && depth == want
		depth--
	}
	if depth != 0 || from != len(k.xy) {
		return misnested(kind)
	}
	return nil
}

func misnested(kind wkb.Type) error {
	const opening, closing = "[[[", "]]]"
	n := nesting(kind)
	return fmt.Errorf("the coordinates are not nested as those of a %s are: %s[x, y]%s", kind, opening[:n], closing[:n])
}
