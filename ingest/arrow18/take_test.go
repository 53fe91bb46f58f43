package arrow18

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
)

func TestAppendRepeatsRowsInTheirOwnTypes(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	squares := new(index.Polygons)
	for _, side := range []float64{2, 4} {
		squares.AddPolygon()
		must(squares.AddRing([]float64{0, 0, side, 0, side, side, 0, side}))
	}
	c, err := polyslab.New(&polyslab.Layer{Polygons: squares}, polyslab.Options{ID: true, Pick: polyslab.All, Explode: true})
	must(err)
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "x", Type: arrow.PrimitiveTypes.Float64},
		{Name: "y", Type: arrow.PrimitiveTypes.Float64},
		{Name: "fares", Type: arrow.ListOf(&arrow.Decimal32Type{Precision: 5, Scale: 1})},
		{Name: "nothing", Type: arrow.Null, Nullable: true},
	}, nil)
	const twice, never = `{"x": 1, "y": 1, "fares": ["-1.5", null], "nothing": null}`, `{"x": 9, "y": 1, "fares": ["2.5"], "nothing": null}`
	points, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+twice+","+never+"]"))
	must(err)
	want, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+twice+","+twice+","+never+"]"))
	must(err)
	got, err := Append(t.Context(), c, points)
	must(err)
	if !array.Equal(got.Column(2), want.Column(2)) || got.Column(5).String() != "[0 1 (null)]" {
		t.Errorf("got %v", got)
	}
}
