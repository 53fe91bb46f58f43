package arrow18

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	array15 "github.com/apache/arrow/go/v15/arrow/array"
)

func batchOf(t *testing.T, mem memory.Allocator, dataType arrow.DataType, values string) arrow.RecordBatch {
	t.Helper()
	column, _, err := array.FromJSON(mem, dataType, strings.NewReader(values))
	if err != nil {
		t.Fatal(err)
	}
	defer column.Release()
	metadata := arrow.NewMetadata([]string{"k"}, []string{"v"})
	schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: dataType, Nullable: true, Metadata: metadata}}, &metadata)
	return array.NewRecordBatch(schema, []arrow.Array{column}, int64(column.Len()))
}

func TestSlicesOfEveryTypeCrossAndComeBack(t *testing.T) {
	f64, text := arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String
	pair := []arrow.Field{{Name: "x", Type: f64, Nullable: true}, {Name: "s", Type: text, Nullable: true}}
	for _, tc := range []struct {
		dataType arrow.DataType
		values   string
	}{
		{arrow.Null, `[null, null, null]`},
		{arrow.FixedWidthTypes.Boolean, `[true, null, false]`},
		{f64, `[1.5, null, 3]`},
		{arrow.PrimitiveTypes.Uint16, `[1, null, 3]`},
		{text, `["a", null, "ccc"]`},
		{arrow.BinaryTypes.StringView, `["a", null, "longer than twelve bytes"]`},
		{&arrow.FixedSizeBinaryType{ByteWidth: 1}, `["YQ==", null, "Yg=="]`},
		{&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}, `[1, null, 3]`},
		{arrow.FixedWidthTypes.Time32ms, `[1, null, 3]`},
		{arrow.FixedWidthTypes.Time64ns, `[1, null, 3]`},
		{arrow.FixedWidthTypes.Duration_ms, `[1, null, 3]`},
		{&arrow.Decimal128Type{Precision: 9, Scale: 2}, `["1.25", null, "-3.5"]`},
		{&arrow.Decimal256Type{Precision: 50, Scale: 2}, `["1.25", null, "-3.5"]`},
		{arrow.ListOf(f64), `[[1], null, [2, 3]]`},
		{arrow.LargeListOf(f64), `[[1], null, [2, 3]]`},
		{arrow.ListViewOf(f64), `[[1], null, [2, 3]]`},
		{arrow.FixedSizeListOf(2, f64), `[[0, 1], null, [2, 3]]`},
		{arrow.StructOf(pair...), `[{"x": 1, "s": "a"}, null, {"x": 2, "s": null}]`},
		{arrow.MapOf(text, f64), `[[], null, [{"key": "a", "value": 1}]]`},
		{arrow.DenseUnionOf(pair, []arrow.UnionTypeCode{3, 5}), `[[3, 1], [5, "a"], [3, 2]]`},
		{arrow.SparseUnionOf(pair, []arrow.UnionTypeCode{3, 5}), `[[3, 1], [5, "a"], [3, 2]]`},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}, `["a", null, "b"]`},
		{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, text), `["a", "a", "b"]`},
	} {
		t.Run(tc.dataType.String(), func(t *testing.T) {
			mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
			defer mem.AssertSize(t, 0)
			whole := batchOf(t, mem, tc.dataType, tc.values)
			batch := whole.NewSlice(1, 3)
			want, _ := json.Marshal(batch)
			schema, held := batch.Schema(), mem.CurrentAlloc()
			record := ToV15(batch)
			whole.Release()
			batch.Release()
			back := FromV15(record)
			record.Release()
			defer back.Release()
			if mem.CurrentAlloc() != held {
				t.Errorf("%d of %d bytes are still held", mem.CurrentAlloc(), held)
			}
			if got, _ := json.Marshal(back); string(got) != string(want) {
				t.Errorf("got %s, want %s", got, want)
			}
			if !back.Schema().Equal(schema) || !back.Schema().Metadata().Equal(schema.Metadata()) {
				t.Errorf("got %v, want %v", back.Schema(), schema)
			}
		})
	}
}

func TestValuesAreNotCopied(t *testing.T) {
	batch := batchOf(t, memory.DefaultAllocator, arrow.PrimitiveTypes.Float64, `[1, 2]`)
	ours, theirs := batch.Column(0).(*array.Float64), ToV15(batch).Column(0).(*array15.Float64)
	if &ours.Float64Values()[0] != &theirs.Float64Values()[0] {
		t.Error("the values were copied")
	}
}

func TestNarrowDecimalsWiden(t *testing.T) {
	for _, narrow := range []arrow.DataType{&arrow.Decimal32Type{Precision: 9, Scale: 2}, &arrow.Decimal64Type{Precision: 9, Scale: 2}} {
		mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
		batch := batchOf(t, mem, narrow, `["1.25", null, "-3.5"]`)
		record := ToV15(batch)
		got := record.Column(0).(*array15.Decimal128)
		if got.Value(0).ToFloat64(2) != 1.25 || got.IsValid(1) || got.Value(2).ToFloat64(2) != -3.5 {
			t.Errorf("%v: got %v", narrow, got)
		}
		batch.Release()
		record.Release()
		mem.AssertSize(t, 0)
	}
}
