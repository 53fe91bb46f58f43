package parquet

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
	"github.com/polyslab/polyslab/internal/geometa"
	"github.com/polyslab/polyslab/internal/wkt"
)

// geometries returns a file with an attribute and a geometry column: a triangle and a null.
func geometries(t *testing.T, encoding, metadata string, dataType arrow.DataType, triangle string) []byte {
	names, shapes := formattest.OneColumn(t, category, `["a", "b"]`), formattest.OneColumn(t, dataType, "["+triangle+", null]")
	shape := geometa.WithExtension(arrow.Field{Name: "shape", Type: dataType, Nullable: true}, "geoarrow."+encoding, metadata)
	schema := arrow.NewSchema([]arrow.Field{names.Schema().Field(0), shape}, nil)
	file, err := formattest.WriteBatches(Create, array.NewRecordBatch(schema, []arrow.Array{names.Column(0), shapes.Column(0)}, 2))
	formattest.Must(t, err)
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
		formattest.Must(t, err)
		p := layer.Polygons
		if p.Len() != 2 || p.Edges() != 3 || p.Bounds() != (index.Box{MaxX: 4, MaxY: 2}) || !strings.Contains(layer.CRS, "3857") {
			t.Errorf("%s: %d polygons of %d edges in %v, %s", tc.encoding, p.Len(), p.Edges(), p.Bounds(), layer.CRS)
		}
		if got := layer.Attributes.Column(0).String(); layer.Attributes.NumCols() != 1 || got != `["a" "b"]` {
			t.Errorf("%s: the attributes are %v", tc.encoding, layer.Attributes)
		}
		source, err := Open(formattest.Stream(file), format.Options{})
		formattest.Must(t, err)
		if listed := geometa.Primary(source.Schema()) == "shape"; listed != (tc.encoding != "wkt") {
			t.Errorf("%s: GeoParquet metadata is %v", tc.encoding, source.Schema().Metadata())
		}
	}
}

func TestCurvedEdges(t *testing.T) {
	read := func(edges string, o format.Options) (*polyslab.Layer, error) {
		return ReadLayer(formattest.Stream(geometries(t, "wkt", `{"edges": "`+edges+`"}`, text, `"POLYGON((0 0, 4 0, 0 2))"`)), o)
	}
	if layer, err := read("spherical", format.Options{}); err != nil || layer.Edges != polyslab.Spherical {
		t.Errorf("got %v, %v, want spherical edges", layer, err)
	}
	_, err := read("karney", format.Options{})
	formattest.Refused(t, err, "Edges to spherical")
	_, err = read("karney", format.Options{Edges: polyslab.Spherical})
	formattest.Must(t, err)
}

func TestPointsAndLinesAreMarks(t *testing.T) {
	vertex := arrow.FixedSizeListOf(2, double)
	for _, tc := range []struct {
		encoding    string
		dataType    arrow.DataType
		shape, want string
	}{
		{"point", vertex, `[1, 2]`, "[{0 [1 2]}]"},
		{"point", vertex, `["NaN", "NaN"]`, "[]"},
		{"multipoint", arrow.ListOf(vertex), `[[1, 2], [3, 4]]`, "[{0 [1 2]} {0 [3 4]}]"},
		{"linestring", arrow.ListOf(vertex), `[]`, "[]"},
		{"multilinestring", arrow.ListOf(arrow.ListOf(vertex)), `[[[0, 0], [1, 1]], [[0, 0], [1, 0], [0, 1], [0, 0]]]`, "[{0 []} {0 [0 0 1 0 0 1 0 0]}]"},
	} {
		layer, err := ReadLayer(formattest.Stream(geometries(t, tc.encoding, "{}", tc.dataType, tc.shape)), format.Options{})
		formattest.Must(t, err)
		if got := fmt.Sprint(slices.Collect(layer.Polygons.Marks())); got != tc.want {
			t.Errorf("%s %s: got %s, want %s", tc.encoding, tc.shape, got, tc.want)
		}
	}
}

// The rows fill several blocks, and some share a polygon.
func TestWrittenLayerComesBackWithTheWantedAttributes(t *testing.T) {
	layer := &polyslab.Layer{Polygons: new(index.Polygons), CRS: "EPSG:3857"}
	formattest.Must(t, wkt.AddParts(layer.Polygons, []byte("MULTIPOLYGON(((1 1,2 1,1 2),(0 0,9 0,0 9)),((20 0,21 0,20 1)))")))
	layer.Polygons.AddPolygon()
	const rows = 2*blockRows + 2
	schema := arrow.NewSchema([]arrow.Field{{Name: "polygon", Type: arrow.PrimitiveTypes.Int32}, {Name: "name", Type: text, Nullable: true}, {Name: "geometry", Type: text}}, nil)
	counts := array.NewRecordBuilder(allocator, schema)
	for row := range rows {
		counts.Field(0).(*array.Int32Builder).Append(int32(row / 3 % 2))
		counts.Field(1).(*array.StringBuilder).AppendValues([]string{fmt.Sprint(row)}, []bool{row%5 != 0})
		counts.Field(2).AppendEmptyValue()
	}
	var file bytes.Buffer
	formattest.Must(t, WriteLayer(&file, layer, counts.NewRecordBatch()))
	got, err := ReadLayer(formattest.Stream(file.Bytes()), format.Options{Attributes: func(name string) bool { return name != "geometry" }})
	formattest.Must(t, err)
	if got.Polygons.Len() != rows || !strings.Contains(got.CRS, "3857") || got.Attributes.Column(2).DataType().Name() != "null" {
		t.Fatalf("%d polygons in %s, with %v", got.Polygons.Len(), got.CRS, got.Attributes.Schema())
	}
	for row := range rows {
		var sizes []float64
		for part := range got.Polygons.Parts(row) {
			for x := range part.Rings() {
				sizes = append(sizes, slices.Max(x))
			}
		}
		name, want := fmt.Sprint(row), [][]float64{{9, 2, 21}, nil}[row/3%2]
		if row%5 == 0 {
			name = array.NullValueStr
		}
		if a := got.Attributes; !slices.Equal(sizes, want) || a.Column(0).ValueStr(row) != fmt.Sprint(row/3%2) || a.Column(1).ValueStr(row) != name {
			t.Fatalf("row %d has rings that reach %v, polygon %s and name %s", row, sizes, a.Column(0).ValueStr(row), a.Column(1).ValueStr(row))
		}
	}
}

func TestUnmarkedColumnIsChosenByName(t *testing.T) {
	file, err := formattest.WriteBatches(Create, formattest.OneColumn(t, text, `["POLYGON((0 0, 4 0, 0 2))", "POLYGON(("]`))
	formattest.Must(t, err)
	for layer, want := range map[string]string{"": `Layer to the one with the polygons, of "c"`, "c": `row 2: column "c"`} {
		if _, err := ReadLayer(formattest.Stream(file), format.Options{Layer: layer}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDictionaryArraysMayStandForPlainColumns(t *testing.T) {
	coded := formattest.OneColumn(t, category, `["a", null, "b", "a"]`)
	file, err := formattest.WriteBatches(func(w io.Writer, _ *arrow.Schema) (format.Sink, error) {
		return Create(w, formattest.OneColumn(t, text, `[]`).Schema())
	}, coded)
	formattest.Must(t, err)
	schema, rows := formattest.ReadBatches(t, Open, formattest.Stream(file))
	if formattest.EqualRows(t, rows, formattest.BatchRows(t, coded)); schema.Field(0).Type.ID() != arrow.STRING {
		t.Errorf("came back as %v", schema.Field(0).Type)
	}
}

func TestShapesOfTwoSystemsAreRefused(t *testing.T) {
	shapes := formattest.OneColumn(t, text, `["SRID=4326;POLYGON ((0 0, 1 0, 0 1))", "POLYGON EMPTY", "SRID=3857;POLYGON ((0 0, 1 0, 0 1))"]`)
	file, err := formattest.WriteBatches(Create, shapes)
	formattest.Must(t, err)
	_, err = ReadLayer(formattest.Stream(file), format.Options{Layer: "c"})
	if want := `row 3: column "c": some shapes have SRID 4326 and others 3857`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
