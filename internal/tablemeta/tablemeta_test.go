package tablemeta

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

var inside = []arrow.Field{{Name: "inside", Type: arrow.FixedWidthTypes.Boolean}}

func pandas(text string) arrow.Metadata {
	return arrow.MetadataFrom(map[string]string{pandasKey: text})
}

func TestCopiesOfTheSchemaAreExtendedOrDropped(t *testing.T) {
	metadata := arrow.MetadataFrom(map[string]string{
		SparkKey: `{"type":"struct","fields":[{"name":"x"}]}`, "parquet.avro.schema": "{}", "iceberg.schema": "{}", "owner": "me",
	})
	if got := Extended(metadata, nil); !got.Equal(metadata) {
		t.Errorf("with no new column: %v", got)
	}
	want := arrow.MetadataFrom(map[string]string{
		SparkKey: `{"type":"struct","fields":[{"name":"x"},{"metadata":{},"name":"inside","nullable":true,"type":"boolean"}]}`, "owner": "me",
	})
	if got := Extended(metadata, inside); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := Rewritten(arrow.NewSchema(inside, &metadata)); !slices.Equal(got.Keys(), []string{"owner"}) {
		t.Errorf("rewritten: %v", got)
	}
}

func TestNamesOfNewColumnsAreNotNumbers(t *testing.T) {
	const numbered = `{"column_indexes":[{"pandas_type":"int64"}],"columns":[{"field_name":"0"}]}`
	own := arrow.NewSchema([]arrow.Field{{Name: "0", Type: arrow.Null}}, new(pandas(numbered)))
	if got := Rewritten(own); !got.Equal(pandas(numbered)) {
		t.Errorf("with no new column: %v", got)
	}
	if got := Extended(pandas(numbered), inside); !got.Equal(pandas(`{"column_indexes":[],"columns":[{"field_name":"0"}]}`)) {
		t.Errorf("got %v", got)
	}
}

func TestRanges(t *testing.T) {
	for _, tc := range []struct {
		index, column string
		ids           []int64
		lasts         bool // when rows are dropped
	}{
		{`"name":"id","start":100,"stop":105,"step":2`, "id", []int64{100, 102, 104}, false},
		{`"name":7,"start":3,"stop":-1,"step":-2`, "7", []int64{3, 1}, false},
		{`"name":"inside","start":0,"stop":0,"step":1`, "__index_level_0__", nil, false},
		{`"name":null,"start":5,"stop":9,"step":1`, "", nil, false},
		{`"name":null,"start":0,"stop":9,"step":1`, "", nil, true},
	} {
		metadata := pandas(`{"index_columns":[{"kind":"range",` + tc.index + `}]}`)
		if lasts := Renumbered(metadata).Equal(metadata); lasts != tc.lasts {
			t.Errorf("%s: renumbered, it is %v", tc.index, Renumbered(metadata))
		}
		r := NamedRange(metadata)
		if (r == nil) != (tc.column == "") {
			t.Fatalf("%s: got %v", tc.index, r)
		} else if r == nil {
			continue
		}
		ids, field := make([]int64, r.Len()), r.Field(inside)
		if r.Fill(ids, 0); !slices.Equal(ids, tc.ids) || field.Name != tc.column {
			t.Errorf("%s: got %v in %q", tc.index, ids, field.Name)
		}
		if got := r.StoredAs(field, metadata).Values()[0]; !strings.Contains(got, `"index_columns":["`+tc.column+`"]`) {
			t.Errorf("%s: stored as %s", tc.index, got)
		}
	}
}
