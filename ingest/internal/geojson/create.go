package geojson

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	arrow15 "github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/wkb"
	"github.com/polyslab/polyslab/kernel"
)

// Create starts a file with a Point feature for each row. Rows that
// have no coordinates, such as results alone, get a null geometry.
func (f Form) Create(w io.Writer, schema *arrow.Schema) (format.Sink, error) {
	return f.CreateAt(coords.Names{}, "", "")(w, schema)
}

// CreateAt returns Create for points whose columns the user has named. Their
// coordinate system is the first that is given of: crs, the one that the columns
// declare, the points' SRID, and assumed.
func (f Form) CreateAt(names coords.Names, crs, assumed string) format.SinkCreator {
	return func(w io.Writer, schema *arrow.Schema) (format.Sink, error) {
		s := &sink{form: f, fields: schema.Fields(), geometry: -1, assumed: assumed}
		if points, err := coords.Find(arrow18.SchemaToV15(schema), names); err == nil {
			s.points, s.declared = points, cmp.Or(crs, points.CRS)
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
		s.list, s.featureStart = f.start(w, s.declared)
		return s, nil
	}
}

type sink struct {
	*list
	featureStart string
	points       *coords.Columns // nil if there are none
	geometry     int             // the column of WKB, or -1
	fields       []arrow.Field   // the others

	form              Form
	declared, assumed string
	found             string // if none is declared, the system of the points that have been written
}

func (s *sink) Encode(rows format.Rows) (func() error, error) {
	columns := rows.Record.Columns()
	var geometries interface{ Value(int) []byte }
	if s.geometry >= 0 {
		geometries = columns[s.geometry].(interface{ Value(int) []byte })
		columns = slices.Delete(slices.Clone(columns), s.geometry, s.geometry+1)
	}
	var (
		x, y         []float64
		system       string
		featureStart = s.featureStart
	)
	if s.points != nil {
		record := arrow18.ToV15(rows.Record)
		defer record.Release()
		var err error
		if x, y, err = s.points.XY(record); err != nil {
			return nil, fmt.Errorf("the points cannot be written as GeoJSON: %w", err)
		}
		if s.declared == "" && slices.ContainsFunc(x, func(x float64) bool { return !math.IsNaN(x) }) {
			system = s.systemOf(record)
			_, featureStart = s.form.start(nil, system)
		}
	}
	properties := text.Members(s.fields, func(i int) arrow.Array { return columns[i] })
	out := features.NewBuffer()
	for row := range int(rows.Record.NumRows()) {
		b := append(properties(append(out.Data, featureStart...), row), geometryStart...)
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
	return func() error {
		if err := s.settle(system); err != nil {
			return err
		}
		return s.writer(out)()
	}, nil
}

// systemOf returns the system of a batch of points whose columns declare none.
func (s *sink) systemOf(record arrow15.Record) string {
	var points coords.Points
	if points.Bind(s.points, record) == nil {
		if srid := points.SRID(int(record.NumRows())); srid != 0 {
			return fmt.Sprint("EPSG:", srid)
		}
	}
	return s.assumed
}

// settle takes the system of the first points for the file's, and refuses another.
func (s *sink) settle(system string) error {
	switch {
	case system == "" || system == s.found:
	case s.found == "":
		s.found = system
		s.members = crsMember(system)
	case joined(crsMember(system)) != joined(crsMember(s.found)):
		return fmt.Errorf("some points are in %.40s and others in %.40s, and GeoJSON has one coordinate system; convert them to one", s.found, system)
	}
	return nil
}
