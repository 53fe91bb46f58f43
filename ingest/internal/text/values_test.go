package text

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestValuesOfEveryType(t *testing.T) {
	number, str := arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String
	x, y, m := arrow.Field{Name: "x", Type: number}, arrow.Field{Name: "y", Type: number}, arrow.Field{Name: "m", Type: number}
	for _, tc := range []struct {
		kind                  arrow.DataType
		extension, from, want string
	}{
		{arrow.Null, "", `null`, `null`},
		{arrow.FixedWidthTypes.Boolean, "", `true,false`, `true false`},
		{arrow.PrimitiveTypes.Int8, "", `-128`, `-128`},
		{arrow.PrimitiveTypes.Uint64, "", `"18446744073709551615"`, `18446744073709551615`},
		{number, "", `0.1,3,1e21,1e-7,"NaN","+Inf","-Inf"`, `0.1 3.0 1e+21 1e-07 null 1e999 -1e999`},
		{arrow.PrimitiveTypes.Float32, "", `0.1`, `0.1`},
		{arrow.FixedWidthTypes.Float16, "", `1.5`, `1.5`},
		{&arrow.Decimal64Type{Precision: 9, Scale: 3}, "", `"-0.005","12.5"`, `-0.005 12.500`},
		{&arrow.Decimal128Type{Precision: 38, Scale: 2}, "", `"-1.25","123456789012345678901234567890.12"`, `-1.25 123456789012345678901234567890.12`},
		{&arrow.Decimal256Type{Precision: 50, Scale: 0}, "", `"-7"`, `-7`},
		{str, "", `"a\"\\\n\u0001é",""`, `"a\"\\\n\u0001é" ""`},
		{arrow.BinaryTypes.StringView, "", `"more than twelve bytes"`, `"more than twelve bytes"`},
		{arrow.BinaryTypes.LargeBinary, "", `"AP8="`, `"00ff"`},
		{arrow.FixedWidthTypes.Date32, "", `-1,19782,-719162`, `"1969-12-31" "2024-02-29" "0001-01-01"`},
		{arrow.FixedWidthTypes.Date64, "", `86400000`, `"1970-01-02"`},
		{arrow.FixedWidthTypes.Time32ms, "", `3723004`, `"01:02:03.004"`},
		{&arrow.TimestampType{Unit: arrow.Microsecond}, "", `-1`, `"1969-12-31T23:59:59.999999"`},
		{&arrow.TimestampType{Unit: arrow.Second, TimeZone: "UTC"}, "", `1700000000`, `"2023-11-14T22:13:20Z"`},
		{arrow.FixedWidthTypes.Duration_ms, "", `-1500`, `"-PT1.500S"`},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: str}, "", `"a","b","a"`, `"a" "b" "a"`},
		{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, str), "", `"a","a","b"`, `"a" "a" "b"`},
		{arrow.ListOf(str), "", `["a",null],[]`, `["a",null] []`},
		{arrow.FixedSizeListOf(2, number), "", `[1,2],[3,4]`, `[1.0,2.0] [3.0,4.0]`},
		{arrow.MapOf(str, number), "", `[{"key":"a","value":1}]`, `[{"key":"a","value":1.0}]`},
		{arrow.StructOf(x, y), "", `{"x":1,"y":null}`, `{"x":1.0,"y":null}`},
		{arrow.StructOf(x, y, m), "geoarrow.point", `{"x":1,"y":2.5,"m":3},{"x":"NaN","y":"NaN","m":"NaN"}`, `"POINT M (1 2.5 3)" "POINT M EMPTY"`},
		{arrow.FixedSizeListOf(2, number), "geoarrow.point", `[1,2],[3,4]`, `"POINT (1 2)" "POINT (3 4)"`},
		{arrow.BinaryTypes.Binary, "geoarrow.wkb", `"AQEAAAAAAAAAAAA+QAAAAAAAACRA","AQMAAAAAAAAA"`, `"POINT (30 10)" "010300000000000000"`},
		{&arrow.FixedSizeBinaryType{ByteWidth: 16}, "arrow.uuid", `"AAECAwQFBgcICQoLDA0ODw=="`, `"00010203-0405-0607-0809-0a0b0c0d0e0f"`},
	} {
		// The first null is sliced off, to give the array an offset.
		whole, _, err := array.FromJSON(memory.DefaultAllocator, tc.kind, strings.NewReader("[null,"+tc.from+",null]"))
		if err != nil {
			t.Fatalf("%v: %v", tc.kind, err)
		}
		column := array.NewSlice(whole, 1, int64(whole.Len()))
		var field arrow.Field
		if tc.extension != "" {
			field.Metadata = arrow.MetadataFrom(map[string]string{"ARROW:extension:name": tc.extension})
		}
		values := ValuesOf(field, column)
		var got []string
		for row := range column.Len() {
			value := values.AppendJSON(nil, row)
			if got = append(got, string(value)); !json.Valid(value) {
				t.Errorf("%v: %s is not JSON", tc.kind, value)
			}
		}
		if got, want := strings.Join(got, " "), tc.want+" null"; got != want {
			t.Errorf("%v: got %s, want %s", tc.kind, got, want)
		}
	}
}

func TestSubnormalHalves(t *testing.T) {
	bits := memory.NewBufferBytes(arrow.GetBytes([]uint16{0x0001, 0x83ff, 0x8000, 0x0400}))
	values := ValuesOf(arrow.Field{}, array.MakeFromData(array.NewData(arrow.FixedWidthTypes.Float16, 4, []*memory.Buffer{nil, bits}, nil, 0, 0)))
	for row, want := range []string{"5.9604645e-08", "-0.00006097555", "-0.0", "0.000061035156"} {
		if got := string(values.Append(nil, row)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
