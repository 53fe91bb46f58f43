package geojson

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/ingest/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/wkb"
	"github.com/polyslab/polyslab/kernel"
)

// Create starts a file with a Point feature for each row. Rows that
// have no coordinates, such as results alone, get a null geometry.
func (f Form) Create(w io.Writer, schema *arrow.Schema) (format.Sink, error) {
	return f.CreateAt(coords.Names{}, "")(w, schema)
}

// CreateAt returns Create for points whose columns the user has named. Their
// coordinate system is crs or, if that is empty, the one that the columns declare.
func (f Form) CreateAt(names coords.Names, crs string) format.SinkCreator {
	return func(w io.Writer, schema *arrow.Schema) (format.Sink, error) {
		s := &sink{fields: schema.Fields(), geometry: -1}
		system := ""
		if points, err := coords.Find(arrow18.SchemaToV15(schema), names); err == nil {
			s.points, system = points, cmp.Or(crs, points.CRS)
			// Only WKB's height is carried over, so other columns of points stay as properties too.
			if path := points.Paths[0]; len(points.Paths) == 1 && len(path) == 1 && s.fields[path[0]].Type.ID() == arrow.BINARY {
				s.geometry = path[0]
				s.fields = slices.Delete(s.fields, s.geometry, s.geometry+1)
			}
		}
		for _, field := range s.fields {
			if len(schema.FieldIndices(field.Name)) > 1 {
				return nil, fmt.Errorf("several columns are named %q, and a feature can keep only one; rename them", field.Name)
			}
		}
		s.list, s.featureStart = f.start(w, system)
		return s, nil
	}
}

type sink struct {
	*list
	featureStart string
	points       *coords.Columns // nil if there are none
	geometry     int             // the column of WKB, or -1
	fields       []arrow.Field   // the others
}

func (s *sink) Encode(rows format.Rows) (func() error, error) {
	columns := rows.Record.Columns()
	var geometries interface{ Value(int) []byte }
	if s.geometry >= 0 {
		geometries = columns[s.geometry].(interface{ Value(int) []byte })
		columns = slices.Delete(slices.Clone(columns), s.geometry, s.geometry+1)
	}
	var x, y []float64
	if s.points != nil {
		record := arrow18.ToV15(rows.Record)
		defer record.Release()
		var err error
		if x, y, err = s.points.XY(record); err != nil {
			return nil, fmt.Errorf("the points cannot be written as GeoJSON: %w", err)
		}
	}
	properties := text.Members(s.fields, func(i int) arrow.Array { return columns[i] })
	out := text.NewBuffer()
	for row := range int(rows.Record.NumRows()) {
		b := append(properties(append(out.Data, s.featureStart...), row), geometryStart...)
		if x == nil || !kernel.Finite(x[row], y[row]) {
			out.Data = append(append(b, "null}"...), s.terminator...)
			continue
		}
		z := math.NaN()
		if geometries != nil {
			_, _, z, _ = wkb.PointZ(geometries.Value(row)) // XY has checked it
		}
		b = appendPosition(append(b, `{"type":"Point","coordinates":`...), x[row], y[row], z)
		out.Data = append(append(b, "}}"...), s.terminator...)
	}
	return s.writer(out), nil
}
