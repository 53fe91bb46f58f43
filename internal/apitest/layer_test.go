package apitest

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
)

func TestKeepPreservesEveryKindOfAttribute(t *testing.T) {
	const numbers, words = `[9, 1, null, 3]`, `["skipped", "a text that is too long to be inline in a view", null, "b"]`
	point := arrow.StructOf(arrow.Field{Name: "n", Type: int64s, Nullable: true}, arrow.Field{Name: "s", Type: texts, Nullable: true})
	points := xy(`[2.5, 9, 0.5, 1.5, null, 0.5, 2.5, 2.5, 0.5]`, `[0, 0, 0, 0, 0, 0, 0, 0, 0]`)
	owners := []int64{2, -1, 0, 1, -1, 0, 2, 2, 0}
	for _, attribute := range []column{
		{t: arrow.FixedWidthTypes.Boolean, json: `[false, true, null, false]`},
		{t: arrow.PrimitiveTypes.Int8, json: numbers},
		{t: arrow.PrimitiveTypes.Uint16, json: numbers},
		{t: arrow.PrimitiveTypes.Float32, json: `[9, 1, 2, 3]`},
		{t: arrow.FixedWidthTypes.Timestamp_ms, json: numbers},
		{t: &arrow.Decimal128Type{Precision: 9, Scale: 2}, json: numbers},
		{t: &arrow.Decimal256Type{Precision: 50, Scale: 2}, json: numbers},
		{t: arrow.Null, json: `[null, null, null, null]`},
		{t: texts, json: words},
		{t: texts, json: `["", "", "", ""]`},
		{t: arrow.BinaryTypes.LargeString, json: words},
		{t: arrow.BinaryTypes.StringView, json: words},
		{t: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: texts}, json: words},
		{t: arrow.ListOf(texts), json: `[["z"], ["a", null], null, ["c"]]`},
		{t: arrow.LargeListOf(int64s), json: `[[], [], null, []]`},
		{t: arrow.FixedSizeListOf(2, int64s), json: `[[0, 0], [1, 2], [3, null], [5, 6]]`},
		{t: point, json: `[{"n": 0}, {"n": 1, "s": "a"}, null, {"s": "c"}]`},
		{t: arrow.MapOf(texts, int64s), json: `[[], [{"key": "a", "value": 1}], null, [{"key": "b", "value": 2}]]`},
	} {
		values := array.NewSlice(fromJSON(attribute.t, attribute.json), 1, 4)
		layer := layerOf(box{0, 0, 1, 1}, box{1, 0, 2, 1}, box{2, 0, 3, 1})
		layer.Attributes = recordOf([]string{"a"}, values)
		results := must(must(polyslab.New(layer, polyslab.Options{Keep: []string{"a"}, Allocator: checked(t)})).Results(t.Context(), points))
		got := results.Column(1)
		for row, owner := range owners {
			one := array.NewSlice(got, int64(row), int64(row+1))
			if owner < 0 && one.NullN() != 1 || owner >= 0 && !array.Equal(one, array.NewSlice(values, owner, owner+1)) {
				t.Errorf("%v: row %d of %v is not row %d of %v", attribute.t, row, got, owner, values)
			}
			one.Release()
		}
		results.Release()
	}
}

func TestWhere(t *testing.T) {
	layer := roomLayer()
	for _, tc := range []struct {
		name   string
		values []string
		want   []int
	}{
		{"name", []string{"hall", "shed"}, []int{0, 4}},
		{"NAME", []string{""}, []int{1, 2}},
		{"floor", []string{"1.0"}, []int{0, 2}},
		{"floor", []string{" 02"}, []int{1}},
	} {
		var got []int
		selected := must(layer.Where(tc.name, tc.values...))
		for i := range selected.Polygons.Len() {
			if selected.Selected(i) {
				got = append(got, i)
			}
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s in %q selects %v, want %v", tc.name, tc.values, got, tc.want)
		}
	}

	c := must(polyslab.New(must(must(layer.Where("floor", "1", "2")).Where("name", "")), polyslab.Options{ID: true}))
	points := xy(`[20, 50, 70]`, `[20, 50, 20]`)
	wantColumns(t, must(c.Results(t.Context(), points)), "inside [false true true]", "polygon [(null) 1 2]")
	wantColumns(t, count(t, c, polyslab.CountOptions{}, points), "polygon [1 2 (null)]", "count [1 1 1]")

	_, err := layer.Where("name", "Hall")
	wantError(t, err, "no feature", `"hall"`)
	_, err = layer.Where("name", "hall", "shde")
	wantError(t, err, `equal to ["shde"]`)
	_, err = layer.Where("colour", "red")
	wantError(t, err, `["name" "floor"]`)
}

func TestWhereComparesTimestampsByValue(t *testing.T) {
	layer := roomLayer()
	schema := arrow.NewSchema([]arrow.Field{{Name: "built", Type: &arrow.TimestampType{Unit: arrow.Second}, Nullable: true}}, nil)
	rows := `[{"built": "2020-01-01"}` + strings.Repeat(`, {"built": "2020-01-01 12:00:00"}`, layer.Polygons.Len()-1) + `]`
	var err error
	if layer.Attributes, _, err = array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows)); err != nil {
		t.Fatal(err)
	}
	for _, value := range []string{"2020-01-01", "2020-01-01T00:00:00", "2020-01-01 01:00:00+01:00"} {
		if selected := must(layer.Where("built", value)); !selected.Selected(0) || selected.Selected(1) {
			t.Errorf("%s does not select polygon 0 alone", value)
		}
	}
	_, err = layer.Where("built", "", "2020", "2020-01-01T")
	wantError(t, err, "no feature")
}

func TestKeepEverythingAndNestedAttributes(t *testing.T) {
	layer := layerOf(box{0, 0, 1, 1}, box{2, 0, 3, 1})
	owner := arrow.StructOf(arrow.Field{Name: "id", Type: int64s, Nullable: true})
	layer.Attributes = table(column{"a.b", int64s, `[1, 2]`}, column{"owner", owner, `[null, {"id": 7}]`},
		column{"class", texts, `["{\"name\": \"tumour\", \"n\": 1, \"rgb\": {\"r\": 0.5}}", "{\"name\": null, \"n\": 2, \"ok\": true}"]`})
	points := xy(`[0.5, 2.5]`, `[0.5, 0.5]`)
	keep := func(names ...string) (arrow.Record, error) {
		c, err := polyslab.New(layer, polyslab.Options{Keep: names})
		if err != nil {
			return nil, err
		}
		return c.Results(t.Context(), points)
	}
	wantColumns(t, must(keep("a.b", "Owner.ID", "class.name", "class.n", "class.rgb.r", "class.ok", "class.rgb")), "inside [true true]", "a.b [1 2]",
		"owner.id [(null) 7]", `class.name ["tumour" (null)]`, "class.n [1 2]", "class.rgb.r [0.5 (null)]", "class.ok [(null) true]", `class.rgb ["{\"r\": 0.5}" (null)]`)
	if all := must(keep("owner", "*")); all.NumCols() != 4 || all.ColumnName(1) != "owner" || all.ColumnName(3) != "class" {
		t.Errorf("* keeps %v", all.Schema())
	}
	if selected := must(layer.Where("class.name", "tumour")); !selected.Selected(0) || selected.Selected(1) {
		t.Error("Where does not reach into an attribute")
	}
	for name, want := range map[string]string{"class.nmae": `["n" "name" "ok" "rgb"]`, "owner.name": `["owner.id"]`, "a.b.c": "has no members"} {
		_, err := keep(name)
		wantError(t, err, want)
	}
}
