package coords_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"
	"github.com/apache/arrow/go/v15/arrow/decimal256"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/internal/coords"
)

var float64s = arrow.PrimitiveTypes.Float64

func field(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

// schemaOf makes text columns, as a CSV has. "a:x:y" is a struct, and "g*" declares points.
func schemaOf(names string) *arrow.Schema {
	var fields []arrow.Field
	for name := range strings.SplitSeq(names, ",") {
		parts := strings.Split(name, ":")
		f := field(strings.TrimSuffix(parts[0], "*"), arrow.BinaryTypes.String)
		if len(parts) > 1 {
			f.Type = arrow.StructOf(schemaOf(strings.Join(parts[1:], ",")).Fields()...)
		}
		if f.Name != parts[0] {
			f.Metadata = arrow.MetadataFrom(map[string]string{"ARROW:extension:name": "geoarrow.wkt"})
		}
		fields = append(fields, f)
	}
	return arrow.NewSchema(fields, nil)
}

func TestFind(t *testing.T) {
	for _, tc := range []struct {
		columns string
		names   coords.Names
		want    string // the names found, or part of the error
	}{
		{"id,Y,X", coords.Names{}, "[X Y]"},
		{"LAT, Lng ", coords.Names{}, "[ Lng  LAT]"},
		{"tax,tay,flat,flon,pickup_latitude,pickup_longitude", coords.Names{}, "[pickup_longitude pickup_latitude]"},
		{"startLat,startLon", coords.Names{}, "[startLon startLat]"},
		{"t,pos:x:y:z", coords.Names{}, "[pos.x pos.y]"},
		{"lon,lat,pos:x:y", coords.Names{}, "[lon lat]"},
		{"lon,lat,where*", coords.Names{}, "[where]"},
		{"id,WKT", coords.Names{}, "[WKT]"},
		{"x,y,geometry", coords.Names{}, "[x y]"},
		{"x,y,z", coords.Names{Y: "z"}, "[x z]"},
		{"x,aim:x:y:z,pos:x:y:z", coords.Names{Y: "pos.z"}, "[pos.x pos.z]"},
		{"a_lon,a_lat,b_lon,b_lat", coords.Names{X: "b_lon"}, "[b_lon b_lat]"},
		{"e,E,North", coords.Names{X: "E", Y: "north"}, "[E North]"},
		{"a*,b*", coords.Names{Geometry: "b"}, "[b]"},
		{"id,LAT_DD,LONG_DD", coords.Names{}, "[LONG_DD LAT_DD]"},
		{"# Lat.,Long.", coords.Names{}, "[Long. # Lat.]"},
		{"Northing,Easting", coords.Names{}, "[Easting Northing]"},
		{"latitude (degrees_north),longitude (degrees_east)", coords.Names{}, "[longitude (degrees_east) latitude (degrees_north)]"},
		{"XCOORD,YCOORD,lat_error,lon_error", coords.Names{}, "[XCOORD YCOORD]"},
		{"easting,northing,lat,lon", coords.Names{}, "[lon lat]"},
		{"lat_dd,lon_dd,lat_dms,lon_dms", coords.Names{}, "several pairs"},
		{"x,y,at", coords.Names{LatLon: "At"}, "[at]"},
		{"x,y,at", coords.Names{LatLon: "at", X: "x"}, "names both"},
		{"a,b", coords.Names{}, `the columns are "a", "b"`},
		{"x,y,lon,lat", coords.Names{}, "several pairs"},
		{"x,y,Y", coords.Names{}, "several pairs"},
		{"a*,b*", coords.Names{}, "Options.Geometry"},
		{"x,y", coords.Names{X: "e", Y: "y"}, `no column is named "e"; the columns are "x", "y"`},
		{"x,x,y", coords.Names{X: "x", Y: "y"}, "2 columns are named"},
		{"x,y", coords.Names{Y: "x"}, "cannot tell"},
		{"x,y", coords.Names{X: "x", Y: "X"}, "both column"},
		{"x,y,g", coords.Names{X: "x", Geometry: "g"}, "not both"},
	} {
		found, err := coords.Find(schemaOf(tc.columns), tc.names)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(found.Names)
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%s with %+v: got %s, want %s", tc.columns, tc.names, got, tc.want)
		}
	}
}

func TestDeclaredSystem(t *testing.T) {
	for metadata, want := range map[string]string{
		``: "", `{}`: "", `{"crs": null}`: "", `{"crs": "EPSG:2263"}`: "EPSG:2263", `{"crs": {"type":"GeographicCRS"}}`: `{"type":"GeographicCRS"}`,
	} {
		f := field("g", arrow.BinaryTypes.Binary)
		f.Metadata = arrow.MetadataFrom(map[string]string{"ARROW:extension:name": "geoarrow.wkb", "ARROW:extension:metadata": metadata})
		if found, err := coords.Find(arrow.NewSchema([]arrow.Field{f}, nil), coords.Names{}); err != nil || found.CRS != want {
			t.Errorf("%s: got %+v, %v", metadata, found, err)
		}
	}
}

// read returns the points of one column of geometries, or of one column taken as both x and y.
func read(values arrow.Array, names ...string) (x, y []float64, err error) {
	var fields []arrow.Field
	var columns []arrow.Array
	for _, name := range names {
		fields, columns = append(fields, field(name, values.DataType())), append(columns, values)
	}
	batch := array.NewRecord(arrow.NewSchema(fields, nil), columns, -1)
	found, err := coords.Find(batch.Schema(), coords.Names{})
	if err != nil {
		return nil, nil, err
	}
	return found.XY(batch)
}

func TestEveryLayout(t *testing.T) {
	const (
		numbers = `[9, 1, null, 3, 4, 5, 6]`
		same    = "[1 NaN 3 4 5 6] [1 NaN 3 4 5 6]"
		points  = "[1 NaN NaN 5] [2 NaN NaN 6]"
		text    = `["?", " point(1 2) ", null, "POINT EMPTY", "010100000000000000000014400000000000001840"]`
	)
	separated := arrow.StructOf(field("x", float64s), field("y", float64s), field("z", float64s))
	for _, tc := range []struct {
		t                 arrow.DataType
		names, json, want string
	}{
		{float64s, "x y", numbers, same},
		{arrow.PrimitiveTypes.Float32, "x y", numbers, same},
		{arrow.FixedWidthTypes.Float16, "x y", numbers, same},
		{arrow.PrimitiveTypes.Int8, "x y", numbers, same},
		{arrow.PrimitiveTypes.Int16, "x y", numbers, same},
		{arrow.PrimitiveTypes.Int32, "x y", numbers, same},
		{arrow.PrimitiveTypes.Int64, "x y", numbers, same},
		{arrow.PrimitiveTypes.Uint8, "x y", numbers, same},
		{arrow.PrimitiveTypes.Uint16, "x y", numbers, same},
		{arrow.PrimitiveTypes.Uint32, "x y", numbers, same},
		{arrow.PrimitiveTypes.Uint64, "x y", numbers, same},
		{&arrow.Decimal128Type{Precision: 9, Scale: 3}, "x y", numbers, same},
		{arrow.Null, "x y", `[null, null]`, "[NaN] [NaN]"},
		{separated, "geometry", `[{}, {"x": 1, "y": 2}, null, {"x": 3}, {"x": 5, "y": 6}]`, points},
		{separated, "pos", `[{}, {"x": 1, "y": 2}, null, {"x": 3}, {"x": 5, "y": 6}]`, points},
		{arrow.FixedSizeListOf(2, float64s), "geometry", `[[0, 0], [1, 2], [null, 4], [3, null], [5, 6]]`, points},
		{arrow.FixedSizeListOf(3, arrow.PrimitiveTypes.Float32), "geometry", `[[0, 0, 0], [1, 2, null], null, [3, null, 0], [5, 6, 7]]`, points},
		{arrow.BinaryTypes.String, "geometry", text, points},
		{arrow.BinaryTypes.LargeString, "geometry", text, points},
		{arrow.BinaryTypes.StringView, "geometry", text, points},
		{arrow.BinaryTypes.String, "geometry", `["?", "", "NA"]`, "[NaN NaN] [NaN NaN]"},
		{arrow.BinaryTypes.Binary, "geometry", `["", "AQEAAAAAAAAAAAAUQAAAAAAAABhA", null]`, "[5 NaN] [6 NaN]"},
		{arrow.BinaryTypes.String, "geometry", `["", null, "0z"]`, `row 1: column "geometry": neither WKT nor`},
		{arrow.BinaryTypes.String, "x y", `["?", "2.5", " -1e1 ", "NA", "", null]`, "[2.5 -10 NaN NaN NaN] [2.5 -10 NaN NaN NaN]"},
		{arrow.BinaryTypes.LargeString, "x y", `["?", "2", "1,5", "1,500", "1°30'"]`, "[2 1.5 NaN 1.5] [2 1.5 NaN 1.5]"},
		{arrow.BinaryTypes.String, "geom", `["?", "{\"type\":\"Point\",\"coordinates\":[1,2]}"]`, "[1] [2]"},
		{arrow.BinaryTypes.Binary, "x y", `["", ""]`, `column "x" holds binary, not numbers`},
		{arrow.FixedWidthTypes.Boolean, "geom", `[true, true]`, `not points; convert it, or choose others with Options.X and Options.Y, or Options.Geometry; the columns are "geom"`},
	} {
		values, _, err := array.FromJSON(memory.DefaultAllocator, tc.t, strings.NewReader(tc.json))
		if err != nil {
			t.Fatal(tc.t, err)
		}
		// The first row is sliced off, so that every offset counts.
		x, y, err := read(array.NewSlice(values, 1, int64(values.Len())), strings.Fields(tc.names)...)
		if got := fmt.Sprint(x, y, err); !strings.Contains(got, tc.want) {
			t.Errorf("%v %s: got %s, want %s", tc.t, tc.json, got, tc.want)
		}
	}
}

func TestNullsAtEveryOffset(t *testing.T) {
	const rows = coords.BlockRows + 200
	r, b := rand.New(rand.NewPCG(1, 1)), array.NewFloat64Builder(memory.DefaultAllocator)
	for i := range rows {
		b.AppendValues([]float64{float64(i)}, []bool{r.IntN(4) > 0})
	}
	values := b.NewFloat64Array()
	for start := range 70 {
		x, _, err := read(array.NewSlice(values, int64(start), int64(rows-2*start)), "x", "y")
		for i := range rows - 3*start {
			if err != nil || math.IsNaN(x[i]) != values.IsNull(start+i) || values.Value(start+i) != float64(start+i) {
				t.Fatalf("from row %d, row %d is wrong or was overwritten: %v", start, i, err)
			}
		}
	}
}

func TestFloat64IsNotCopied(t *testing.T) {
	b := array.NewFloat64Builder(memory.DefaultAllocator)
	b.AppendValues([]float64{1, 2}, nil)
	values := b.NewFloat64Array()
	batch := array.NewRecord(arrow.NewSchema([]arrow.Field{field("x", float64s), field("y", float64s)}, nil), []arrow.Array{values, values}, -1)
	var points coords.Points
	if err := points.Bind(&coords.Columns{Paths: [][]int{{0}, {1}}, Names: []string{"x", "y"}}, batch); err != nil {
		t.Fatal(err)
	}
	if x, y, _ := points.Read(new(coords.Block), 1, 2); &x[0] != &values.Float64Values()[1] || &y[0] != &x[0] {
		t.Error("the points are not in the batch's own memory")
	}
}

func TestDecimalsRoundCorrectly(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		digits, scale := 1+r.IntN(76), int32(r.IntN(50)-5)
		n := new(big.Int)
		for range digits {
			n.Mul(n, big.NewInt(10)).Add(n, big.NewInt(r.Int64N(10)))
		}
		if r.IntN(2) == 0 {
			n.Neg(n)
		}
		var values arrow.Array
		if digits <= 38 {
			b := array.NewDecimal128Builder(memory.DefaultAllocator, &arrow.Decimal128Type{Precision: 38, Scale: scale})
			b.Append(decimal128.FromBigInt(n))
			values = b.NewArray()
		} else {
			b := array.NewDecimal256Builder(memory.DefaultAllocator, &arrow.Decimal256Type{Precision: 76, Scale: scale})
			b.Append(decimal256.FromBigInt(n))
			values = b.NewArray()
		}
		exact, _ := new(big.Rat).SetString(fmt.Sprintf("%ve%d", n, -scale))
		want, _ := exact.Float64()
		if x, _, err := read(values, "x", "y"); err != nil || x[0] != want {
			t.Fatalf("%v at scale %d: got %v, %v; want %v", n, scale, x, err, want)
		}
	}
}

func TestHalfPrecision(t *testing.T) {
	bits := memory.NewBufferBytes(arrow.Uint16Traits.CastToBytes([]uint16{0x0001, 0xbc01, 0x7bff, 0x7c00}))
	x, _, err := read(array.MakeFromData(array.NewData(arrow.FixedWidthTypes.Float16, 4, []*memory.Buffer{nil, bits}, nil, 0, 0)), "x", "y")
	if want := []float64{0x1p-24, -1 - 0x1p-10, 65504, math.NaN()}; fmt.Sprint(x) != fmt.Sprint(want) {
		t.Errorf("got %v, %v; want %v", x, err, want)
	}
}

func TestLatitudeAndLongitudeInOneColumn(t *testing.T) {
	schema := schemaOf("at")
	found, err := coords.Find(schema, coords.Names{LatLon: "at"})
	if err != nil || !found.LonLat || found.Reason != "chosen by name" {
		t.Fatalf("got %+v, %v", found, err)
	}
	for rows, want := range map[string]string{
		`[{"at": "(40.75, -74)"}, {}, {"at": "1,NA"}]`: "[-74 NaN NaN] [40.75 NaN NaN] <nil>",
		`[{"at": "40.75"}]`:                            `row 0: column "at": "40.75" is not a latitude and a longitude`,
	} {
		batch, _, _ := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
		if x, y, err := found.XY(batch); !strings.Contains(fmt.Sprint(x, y, err), want) {
			t.Errorf("%s: got %v, %v, %v; want %s", rows, x, y, err, want)
		}
	}
}
