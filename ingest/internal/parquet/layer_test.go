package parquet

import (
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
	table "github.com/polyslab/polyslab/ingest/internal/tabletest"
	"github.com/polyslab/polyslab/internal/geometa"
)

// geometries returns a file with an attribute and a geometry column: a triangle and a null.
func geometries(t *testing.T, encoding, metadata string, dataType arrow.DataType, triangle string) []byte {
	names, shapes := table.Column(t, category, `["a", "b"]`), table.Column(t, dataType, "["+triangle+", null]")
	shape := geometa.WithExtension(arrow.Field{Name: "shape", Type: dataType, Nullable: true}, "geoarrow."+encoding, metadata)
	schema := arrow.NewSchema([]arrow.Field{names.Schema().Field(0), shape}, nil)
	file, err := table.Write(Create, array.NewRecordBatch(schema, []arrow.Array{names.Column(0), shapes.Column(0)}, 2))
	table.Must(t, err)
	return file
}

const wkbTriangle = "\x00\x00\x00\x00\x03\x00\x00\x00\x01\x00\x00\x00\x03" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" + // 0 0
	"\x40\x10\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" + // 4 0
	"\x00\x00\x00\x00\x00\x00\x00\x00\x40\x00\x00\x00\x00\x00\x00\x00" // 0 2

func TestPolygonsInEveryEncoding(t *testing.T) {
	separated := arrow.StructOf(arrow.Field{Name: "x", Type: double}, arrow.Field{Name: "y", Type: double})
	for _, tc := range []struct {
		encoding string
		dataType arrow.DataType
		triangle string
	}{
		{"wkb", arrow.BinaryTypes.Binary, fmt.Sprintf("%q", base64.StdEncoding.EncodeToString([]byte(wkbTriangle)))},
		{"wkt", text, `"POLYGON((0 0, 4 0, 0 2))"`},
		{"polygon", arrow.ListOf(arrow.ListOf(separated)), `[[{"x":0,"y":0}, {"x":4,"y":0}, {"x":0,"y":2}]]`},
		{"multipolygon", arrow.ListOf(arrow.ListOf(arrow.ListOf(arrow.FixedSizeListOf(3, double)))), `[[[[0,0,9], [4,0,9], [0,2,9]]]]`},
	} {
		file := geometries(t, tc.encoding, `{"crs": "EPSG:3857"}`, tc.dataType, tc.triangle)
		layer, err := ReadLayer(formattest.Stream(file), format.Options{})
		table.Must(t, err)
		p := layer.Polygons
		if p.Len() != 2 || p.Edges() != 3 || p.Bounds() != (index.Box{MaxX: 4, MaxY: 2}) || !strings.Contains(layer.CRS, "3857") {
			t.Errorf("%s: %d polygons of %d edges in %v, %s", tc.encoding, p.Len(), p.Edges(), p.Bounds(), layer.CRS)
		}
		if got := layer.Attributes.Column(0).String(); layer.Attributes.NumCols() != 1 || got != `["a" "b"]` {
			t.Errorf("%s: the attributes are %v", tc.encoding, layer.Attributes)
		}
		source, err := Open(formattest.Stream(file), format.Options{})
		table.Must(t, err)
		if listed := geometa.Primary(source.Schema()) == "shape"; listed != (tc.encoding != "wkt") {
			t.Errorf("%s: GeoParquet metadata is %v", tc.encoding, source.Schema().Metadata())
		}
	}
}

func TestCurvedEdgesNeedConsent(t *testing.T) {
	file := geometries(t, "wkt", `{"edges": "spherical"}`, text, `"POLYGON((0 0, 4 0, 0 2))"`)
	if _, err := ReadLayer(formattest.Stream(file), format.Options{}); err == nil || !strings.Contains(err.Error(), "PlanarEdges") {
		t.Errorf("got %v, want an error that names the option", err)
	}
	_, err := ReadLayer(formattest.Stream(file), format.Options{PlanarEdges: true})
	table.Must(t, err)
}

func TestUnmarkedColumnIsChosenByName(t *testing.T) {
	file, err := table.Write(Create, table.Column(t, text, `["POLYGON((0 0, 4 0, 0 2))", "POLYGON(("]`))
	table.Must(t, err)
	for layer, want := range map[string]string{"": `Layer to the one with the polygons, of "c"`, "c": `row 2: column "c"`} {
		if _, err := ReadLayer(formattest.Stream(file), format.Options{Layer: layer}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDictionaryArraysMayStandForPlainColumns(t *testing.T) {
	coded := table.Column(t, category, `["a", null, "b", "a"]`)
	file, err := table.Write(func(w io.Writer, _ *arrow.Schema) (format.Sink, error) {
		return Create(w, table.Column(t, text, `[]`).Schema())
	}, coded)
	table.Must(t, err)
	schema, rows := table.Read(t, Open, formattest.Stream(file))
	if table.Equal(t, rows, table.Rows(t, coded)); schema.Field(0).Type.ID() != arrow.STRING {
		t.Errorf("came back as %v", schema.Field(0).Type)
	}
}

func TestShapesOfTwoSystemsAreRefused(t *testing.T) {
	shapes := table.Column(t, text, `["SRID=4326;POLYGON ((0 0, 1 0, 0 1))", "POLYGON EMPTY", "SRID=3857;POLYGON ((0 0, 1 0, 0 1))"]`)
	file, err := table.Write(Create, shapes)
	table.Must(t, err)
	_, err = ReadLayer(formattest.Stream(file), format.Options{Layer: "c"})
	if want := `row 3: column "c": some shapes have SRID 4326 and others 3857`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
