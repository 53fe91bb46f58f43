package apitest

import (
	"runtime"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/internal/value"
)

// pile returns n squares on top of one another, with the attributes that some functions give.
func pile(n int, attributes map[string]func(polygon int) int) *polyslab.Layer {
	layer := layerOf(slices.Repeat([]box{{0, 0, 1, 1}}, n)...)
	var columns []column
	for name, of := range attributes {
		values := make([]int, n)
		for polygon := range values {
			values[polygon] = of(polygon)
		}
		columns = append(columns, numbers[0].column(name, values))
	}
	layer.Attributes = table(columns...)
	return layer
}

func TestTheOrderOfRangesDoesNotChangeTheWork(t *testing.T) {
	layer := pile(1000, map[string]func(int) int{"zero": func(int) int { return 0 }, "low": func(i int) int { return i }, "high": func(i int) int { return i + 1 }})
	loose, tight := polyslab.Range{Column: "y", Low: "zero"}, polyslab.Range{Column: "z", Low: "low", High: "high"}
	points := table(column{"x", float64s, `[0.5]`}, column{"y", float64s, `[0.5]`}, column{"z", float64s, `[700.5]`})
	for _, ranges := range [][]polyslab.Range{{loose, tight}, {tight, loose}} {
		c := must(polyslab.New(layer, polyslab.Options{Between: ranges, ID: true}))
		if most := c.MostMatches(); most > 8 {
			t.Errorf("%v: a point is tested against %d polygons", ranges, most)
		}
		wantColumns(t, must(c.Results(t.Context(), points)), "inside [true]", "polygon [700]")
	}
}

func TestPreparingManyKeysTakesLittleMemory(t *testing.T) {
	layer := pile(10_000, map[string]func(int) int{"key": func(i int) int { return i / 10 }})
	c := must(polyslab.New(layer, polyslab.Options{Match: []polyslab.Key{{Column: "key"}}}))
	must(c.ResultSchema(table(column{"x", float64s, `[]`}, column{"y", float64s, `[]`}, column{"key", int64s, `[]`}).Schema()))
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	if err := c.Prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	if grown := heap() - before; grown > 100e6 {
		t.Errorf("1,000 keys of 40 edges took %d MB", grown/1e6)
	}
	runtime.KeepAlive(c)
}

func TestBoundsAreReadInTheirNotation(t *testing.T) {
	layer := layerOf(box{0, 0, 1, 1})
	field := arrow.Field{Name: "high", Type: texts, Metadata: arrow.MetadataFrom(map[string]string{value.DecimalComma: "", value.GroupedDigits: ""})}
	layer.Attributes = array.NewRecord(arrow.NewSchema([]arrow.Field{field}, nil), table(column{"high", texts, `["1.500"]`}).Columns(), 1)
	c := must(polyslab.New(layer, polyslab.Options{Between: []polyslab.Range{{Column: "z", High: "high"}}, Keep: []string{"high"}}))
	results := must(c.Results(t.Context(), table(column{"x", float64s, `[0.5, 0.5]`}, column{"y", float64s, `[0.5, 0.5]`}, column{"z", int64s, `[1499, 1500]`})))
	wantColumns(t, results, "inside [true false]", `high ["1.500" (null)]`)
	if kept := results.Schema().Field(1); kept.HasMetadata() {
		t.Errorf("the kept column has %v", kept.Metadata)
	}
}
