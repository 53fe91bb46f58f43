package csv

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/coords"
)

// outline is the vertices of one polygon, with NaN where a row has none.
type outline struct {
	name  []byte
	piece *piece
	row   int // its first, in piece
	xy    []float64
}

// ReadVertices reads a table of vertices in order: one polygon for each value of
// its first other column, which becomes an attribute, or else a single one.
func ReadVertices(in format.Input, options format.Options) (*polyslab.Layer, error) {
	s, err := Commas.open(in, options)
	if err != nil {
		return nil, err
	}
	var names coords.Names
	if n := s.schema.NumFields(); options.Header == format.NoHeader && n >= 2 {
		names.X, names.Y = s.schema.Field(n-2).Name, s.schema.Field(n-1).Name
	}
	found, err := text.FindPoints(s.schema.Fields(), names)
	if err != nil || len(found.Paths) != 2 {
		return nil, fmt.Errorf("a table of vertices needs one pair of columns named like x and y, or lon and lat; the columns are %q", s.names())
	}
	request := format.Request{Columns: found.Columns(), Numbers: found.Paths, Points: found.Paths, Whole: true}
	key := 0
	for slices.Contains(request.Columns, key) {
		key++
	}
	if key < s.schema.NumFields() {
		request.Columns = slices.Sorted(slices.Values(append(request.Columns, key)))
	}
	pieces, err := s.readPieces(request, options.Workers)
	defer release(pieces)
	if err != nil {
		return nil, err
	}
	at := func(column int) int { return slices.Index(request.Columns, column) }
	x, y := at(found.Paths[0][0]), at(found.Paths[1][0])
	outlines, runs := gather(pieces, x, y, at(key))
	// A value that no neighbouring rows share names a vertex, not a polygon.
	if len(outlines) > 1 && !runs {
		if s.schema.NumFields() > 3 || slices.ContainsFunc(outlines, func(o outline) bool { return len(o.xy) > 2 }) {
			return nil, fmt.Errorf("column %q changes with every row, so it does not name polygons; put the column that does before it, with each polygon's rows together, or keep only the coordinates",
				s.schema.Field(key).Name)
		}
		outlines, _ = gather(pieces, x, y, -1)
	}
	layer, builder := &polyslab.Layer{Polygons: new(index.Polygons)}, &table.Builder{Wanted: options.Attributes}
	for _, o := range outlines {
		if err := o.addTo(layer.Polygons); err != nil {
			return nil, fmt.Errorf("%s: %w", o.piece.Place(o.row), err)
		}
		if builder.AddRow(); o.name != nil {
			builder.Put([]byte(s.schema.Field(key).Name), table.Text(o.name))
		}
	}
	if found.LonLat {
		layer.CRS = "EPSG:4326"
	}
	layer.Attributes, err = builder.Record()
	return layer, err
}

// gather sorts the rows by their key, if its column is not -1. A row without one
// goes with the row above, as in a spreadsheet that names each polygon once.
// It reports whether any row has the polygon of the one above.
func gather(pieces []*piece, x, y, key int) (outlines []outline, runs bool) {
	numbers, current := map[string]int{}, -1
	for _, p := range pieces {
		xs, ys := p.batch.Column(x).(*array.Float64), p.batch.Column(y).(*array.Float64)
		for row := range p.spans {
			var name []byte
			if key >= 0 && p.batch.Column(key).IsValid(row) {
				name = p.value(key, row)
			}
			above := current
			if name != nil || current < 0 {
				var known bool
				if current, known = numbers[string(name)]; !known {
					current, numbers[string(name)] = len(outlines), len(outlines)
					outlines = append(outlines, outline{name: name, piece: p, row: row})
				}
			}
			runs = runs || current == above
			vertex := [2]float64{math.NaN(), math.NaN()}
			if xs.IsValid(row) {
				vertex[0] = xs.Value(row)
			}
			if ys.IsValid(row) {
				vertex[1] = ys.Value(row)
			}
			outlines[current].xy = append(outlines[current].xy, vertex[:]...)
		}
	}
	return outlines, runs
}

// addTo adds a polygon. A ring ends where it returns to its start, or at a row
// with no coordinates, and one within another is a hole.
func (o outline) addTo(polygons *index.Polygons) error {
	polygons.AddPolygon()
	for xy := o.xy; len(xy) > 0; {
		end, closed := 0, false
		for ; end < len(xy) && !closed && !(math.IsNaN(xy[end]) && math.IsNaN(xy[end+1])); end += 2 {
			if math.IsNaN(xy[end]) || math.IsNaN(xy[end+1]) {
				return errors.New("the polygon that starts here has a vertex with only one coordinate; add the other")
			}
			closed = end >= 6 && xy[end] == xy[0] && xy[end+1] == xy[1]
		}
		if end > 0 && end < 6 {
			return errors.New("the polygon that starts here has a ring of fewer than 3 vertices; the first column besides the coordinates must name each vertex's polygon")
		} else if end > 0 {
			if err := polygons.AddRing(xy[:end]); err != nil {
				return err
			}
		}
		xy = xy[max(end, 2):]
	}
	return nil
}
