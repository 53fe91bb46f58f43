// Package apitest tests package polyslab as its users see it, through exported names alone.
package apitest

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
)

var (
	float64s = arrow.PrimitiveTypes.Float64
	int64s   = arrow.PrimitiveTypes.Int64
	texts    = arrow.BinaryTypes.String
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// box is a rectangle, whose answers a test can work out without the index.
type box struct{ minX, minY, maxX, maxY float64 }

func (b box) holds(x, y float64) bool {
	return b.minX <= x && x <= b.maxX && b.minY <= y && y <= b.maxY
}

func (b box) distance(x, y float64) float64 {
	return math.Hypot(max(b.minX-x, x-b.maxX, 0), max(b.minY-y, y-b.maxY, 0))
}

func layerOf(boxes ...box) *polyslab.Layer {
	polygons := new(index.Polygons)
	for _, b := range boxes {
		polygons.AddPolygon()
		if err := polygons.AddRing([]float64{b.minX, b.minY, b.maxX, b.minY, b.maxX, b.maxY, b.minX, b.maxY}); err != nil {
			panic(err)
		}
	}
	return &polyslab.Layer{Polygons: polygons}
}

// rooms overlap, share an edge and leave gaps, within 0..100 each way.
var rooms = []box{{10, 10, 60, 60}, {40, 40, 55, 55}, {60, 10, 90, 30}, {30, 30, 80, 80}, {200, 200, 201, 201}}

func roomLayer() *polyslab.Layer {
	layer := layerOf(rooms...)
	layer.Attributes = table(column{"name", texts, `["hall", "", null, "a garden with a name of more than thirty-two bytes", "shed"]`},
		column{"floor", int64s, `[1, 2, 1, null, 0]`})
	return layer
}

type column struct {
	name string
	t    arrow.DataType
	json string
}

func fromJSON(t arrow.DataType, json string) arrow.Array {
	values, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(json), array.WithUseNumber())
	return must(values, err)
}

func table(columns ...column) arrow.Record {
	var names []string
	var arrays []arrow.Array
	for _, c := range columns {
		names, arrays = append(names, c.name), append(arrays, fromJSON(c.t, c.json))
	}
	return recordOf(names, arrays...)
}

func recordOf(names []string, arrays ...arrow.Array) arrow.Record {
	var fields []arrow.Field
	for i, name := range names {
		fields = append(fields, arrow.Field{Name: name, Type: arrays[i].DataType(), Nullable: true})
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, -1)
}

func xy(x, y string) arrow.Record { return table(column{"x", float64s, x}, column{"y", float64s, y}) }

func floats(mem memory.Allocator, values []float64, valid []bool) arrow.Array {
	b := array.NewFloat64Builder(mem)
	defer b.Release()
	b.AppendValues(values, valid)
	return b.NewArray()
}

// scatter returns points on a grid of halves, so that many are on edges. Some
// are null and some NaN; the slices have NaN for both.
func scatter(mem memory.Allocator, n int) (batch arrow.Record, x, y []float64) {
	r := rand.New(rand.NewPCG(1, 2))
	x, y = make([]float64, n), make([]float64, n)
	valid := make([]bool, n)
	for i := range n {
		x[i], y[i], valid[i] = float64(r.IntN(200))/2, float64(r.IntN(200))/2, r.IntN(20) > 0
		if r.IntN(100) == 0 {
			x[i] = math.NaN()
		}
	}
	xs, ys := floats(mem, x, nil), floats(mem, y, valid)
	defer xs.Release()
	defer ys.Release()
	for i := range n {
		if !valid[i] {
			x[i] = math.NaN()
		}
	}
	return recordOf([]string{"x", "y"}, xs, ys), x, y
}

// dirty gives memory that is not zero, as a pooling allocator does.
type dirty struct{ memory.Allocator }

func (d dirty) Allocate(size int) []byte {
	b := d.Allocator.Allocate(size)
	memory.Set(b, 0xa5)
	return b
}

// checked returns an allocator that fails the test if anything is left unreleased.
func checked(t *testing.T) memory.Allocator {
	mem := memory.NewCheckedAllocator(dirty{memory.NewGoAllocator()})
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	return mem
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// wantColumns compares a record, which it releases, with its columns as printed.
func wantColumns(t *testing.T, record arrow.Record, want ...string) {
	t.Helper()
	defer record.Release()
	var got []string
	for i, values := range record.Columns() {
		got = append(got, record.ColumnName(i)+" "+values.String())
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// spread returns points in general position over the rooms, with a number and a category each.
func spread(n int) arrow.Record {
	r := rand.New(rand.NewPCG(3, 4))
	var columns []arrow.Array
	for _, draw := range []func() float64{r.Float64, r.Float64, r.ExpFloat64, func() float64 { return float64(r.IntN(10)) }} {
		values := make([]float64, n)
		for i := range values {
			values[i] = 100 * draw()
		}
		columns = append(columns, floats(memory.DefaultAllocator, values, nil))
	}
	return recordOf([]string{"x", "y", "fare", "kind"}, columns...)
}
