package job

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func parse(t *testing.T, of arrow.DataType, values ...string) arrow.Array {
	t.Helper()
	column, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader("["+strings.Join(values, ",")+"]"))
	if err != nil {
		t.Fatal(of, err)
	}
	return column
}

func TestKeepRowsOfEveryKindOfType(t *testing.T) {
	const wanted, secret = `"a text too long to lie inline"`, `"a secret that the filter drops"`
	view, text, number := arrow.BinaryTypes.StringView, arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int8
	// The answers are sliced, as the columns are, to start off a byte's edge.
	answers := array.NewSlice(parse(t, arrow.FixedWidthTypes.Boolean, "false", "false", "true", "false", "null", "false"), 1, 6)
	for _, tc := range []struct {
		of            arrow.DataType
		kept, dropped string
	}{
		{number, "1", "2"},
		{arrow.FixedWidthTypes.Boolean, "true", "false"},
		{arrow.FixedWidthTypes.Float16, "1.5", "2"},
		{arrow.FixedWidthTypes.Duration_ms, "1", "2"},
		{arrow.Null, "null", "null"},
		{&arrow.Decimal64Type{Precision: 9, Scale: 2}, `"1.25"`, `"2"`},
		{arrow.ListOf(&arrow.Decimal32Type{Precision: 9, Scale: 2}), `["-1.25"]`, `["2"]`},
		{text, wanted, secret},
		{view, wanted, secret},
		{&arrow.DictionaryType{IndexType: number, ValueType: text}, `"a"`, `"b"`},
		{arrow.LargeListOf(view), "[null," + wanted + "]", "[" + secret + "]"},
		{arrow.FixedSizeListOf(2, number), "[1,2]", "[3,4]"},
		{arrow.StructOf(arrow.Field{Name: "v", Type: view, Nullable: true}), `{"v":` + wanted + "}", `{"v":` + secret + "}"},
		{arrow.StructOf(arrow.Field{Name: "v", Type: text, Nullable: true}), `{"v":` + wanted + "}", `{"v":` + secret + "}"},
		{arrow.MapOf(text, number), `[{"key":` + wanted + `,"value":1}]`, `[{"key":` + secret + `,"value":2}]`},
	} {
		column := array.NewSlice(parse(t, tc.of, tc.dropped, tc.kept, tc.dropped, "null", tc.dropped, tc.kept), 1, 6)
		schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: tc.of, Nullable: true}}, nil)
		got, err := keepRows(t.Context(), array.NewRecordBatch(schema, []arrow.Array{column}, 5), where(answers.(*array.Boolean), false))
		if err != nil {
			t.Errorf("%v: %v", tc.of, err)
			continue
		}
		if want := parse(t, tc.of, tc.kept, "null", tc.kept); got.Column(0).Len() != 3 || !sameValues(got.Column(0), want) {
			t.Errorf("%v: got %v, want %v", tc.of, got.Column(0), want)
		}
		var file bytes.Buffer
		if err := ipc.NewWriter(&file, ipc.WithSchema(schema)).Write(got); err != nil || bytes.Contains(file.Bytes(), []byte("secret")) {
			t.Errorf("%v: a dropped row is in the output, or %v", tc.of, err)
		}
	}
}

func sameValues(a, b arrow.Array) bool {
	for i := range b.Len() {
		if a.ValueStr(i) != b.ValueStr(i) {
			return false
		}
	}
	return true
}
