package bench_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/bench"
	"github.com/polyslab/polyslab/internal/wkb"
)

var callRows = flag.Int("rows", points, "points for BenchmarkCalls")

// BenchmarkCalls times each call, option and type of column on one core. A third
// of the districts are left out, so that some points match nothing.
func BenchmarkCalls(b *testing.B) {
	type options = polyslab.Options
	cases := []struct {
		name    string
		options options
		do      call
		columns func(x, y []float64) arrow.Record
	}{
		{"Results", options{}, results, bench.Batch},
		{"Exclude,NonZero", options{Boundary: polyslab.Exclude, Fill: polyslab.NonZero}, results, bench.Batch},
		{"Scale", options{Scale: 1.0001}, results, bench.Batch},
		{"ID", options{ID: true}, results, bench.Batch},
		{"ID,Last", options{ID: true, Pick: polyslab.Last}, results, bench.Batch},
		{"ID,Smallest", options{ID: true, Pick: polyslab.Smallest}, results, bench.Batch},
		{"ID,All", options{ID: true, Pick: polyslab.All}, results, bench.Batch},
		{"ID,Nearest", options{ID: true, Nearest: "2"}, results, bench.Batch},
		{"ID,All,Explode", options{ID: true, Pick: polyslab.All, Explode: true}, appendTo, withTrips},
		{"Match", options{Match: []polyslab.Key{{Column: "kind"}}}, results, withTrips},
		{"Match:two", options{Match: []polyslab.Key{{Column: "kind"}, {Column: "floor"}}}, results, withTrips},
		{"Between", options{Between: []polyslab.Range{{Column: "fare", Low: "floor", High: "size"}}}, results, withTrips},
		{"Location", options{Location: true}, results, bench.Batch},
		{"Keep:number", options{Keep: []string{"size"}}, results, bench.Batch},
		{"Keep:text", options{Keep: []string{"name"}}, results, bench.Batch},
		{"Keep:text,Dictionary", options{Keep: []string{"name"}, Dictionary: true}, results, bench.Batch},
		{"Counter", options{}, count(polyslab.CountOptions{}), bench.Batch},
		{"Counter,Sum", options{}, count(polyslab.CountOptions{Sum: []string{"x"}}), bench.Batch},
		{"Counter,By", options{}, count(polyslab.CountOptions{By: []string{"kind"}}), withTrips},
		{"Counter,Min,Max", options{}, count(polyslab.CountOptions{Min: []string{"fare"}, Max: []string{"at"}}), withTrips},
		{"Counter,Mean,By:hour", options{}, count(polyslab.CountOptions{Mean: []string{"fare"}, By: []string{"at:hour"}}), withTrips},
		{"Counter,By:many", options{}, count(polyslab.CountOptions{By: []string{"rider"}}), withTrips},
		{"Stream", options{}, stream, bench.Batch},
		{"ClassifyXY", options{}, onSlices(classifyXY()), bench.Batch},
		{"Locate", options{}, onSlices(locateEach), bench.Batch},
		{"Place", options{}, place, bench.Batch},
		{"nulls", options{}, results, pair(arrow.PrimitiveTypes.Float64, func(b *array.Float64Builder, v float64) {
			b.AppendValues([]float64{v}, []bool{rand.N(10) > 0})
		})},
		{"float32", options{}, results, pair(arrow.PrimitiveTypes.Float32, func(b *array.Float32Builder, v float64) { b.Append(float32(v)) })},
		{"int32", options{}, results, pair(arrow.PrimitiveTypes.Int32, func(b *array.Int32Builder, v float64) { b.Append(int32(v)) })},
		{"interleaved", options{}, results, geometry("geoarrow.point", arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Float64), func(b *array.FixedSizeListBuilder, x, y float64) {
			b.Append(true)
			b.ValueBuilder().(*array.Float64Builder).AppendValues([]float64{x, y}, nil)
		})},
		{"LatLon", options{LatLon: "place", PointsCRS: "same"}, results, asText},
		{"WKB", options{}, results, geometry("geoarrow.wkb", arrow.BinaryTypes.Binary, func(b *array.BinaryBuilder, x, y float64) {
			b.Append(wkb.AppendPoint(nil, x, y))
		})},
	}
	for _, size := range []struct{ districts, rows int }{{2_500, 1000}, {2_500, *callRows}, {25_000, *callRows}} {
		b.Run(fmt.Sprintf("districts=%d/rows=%d", size.districts, size.rows), func(b *testing.B) {
			job := generate(b, "districts", size.districts, "uniform", size.rows)
			layer := polyslab.Layer{Polygons: job.Polygons.Select(func(i int) bool { return i%3 > 0 }), Attributes: attributes(job.Polygons.Len())}
			plain := prepared(b, layer, options{Workers: 1})
			for _, tc := range cases {
				b.Run(tc.name, func(b *testing.B) {
					c := plain
					if !reflect.ValueOf(tc.options).IsZero() {
						tc.options.Workers = 1
						c = prepared(b, layer, tc.options)
					}
					timeCalls(b, tc.do, c, tc.columns(job.X, job.Y), int64(size.rows))
				})
			}
		})
	}
}

func count(options polyslab.CountOptions) call {
	counters := map[*polyslab.Classifier]*polyslab.Counter{}
	return func(ctx context.Context, c *polyslab.Classifier, batch arrow.Record) (err error) {
		if counters[c] == nil {
			if counters[c], err = c.NewCounter(options); err != nil {
				return err
			}
		}
		return counters[c].Add(ctx, batch)
	}
}

func appendTo(ctx context.Context, c *polyslab.Classifier, batch arrow.Record) error {
	record, err := c.Append(ctx, batch)
	if err == nil {
		record.Release()
	}
	return err
}

func stream(ctx context.Context, c *polyslab.Classifier, batch arrow.Record) error {
	batches, _ := array.NewRecordReader(batch.Schema(), []arrow.Record{batch})
	appended, err := c.Stream(ctx, batches)
	if err != nil {
		return err
	}
	defer appended.Release()
	for appended.Next() {
	}
	return appended.Err()
}

func place(ctx context.Context, c *polyslab.Classifier, batch arrow.Record) error {
	_, _, _, err := c.Place(ctx, batch)
	return err
}

type sliceCall func(ctx context.Context, c *polyslab.Classifier, x, y []float64) error

func onSlices(do sliceCall) call {
	return func(ctx context.Context, c *polyslab.Classifier, batch arrow.Record) error {
		return do(ctx, c, batch.Column(0).(*array.Float64).Float64Values(), batch.Column(1).(*array.Float64).Float64Values())
	}
}

func classifyXY() sliceCall {
	var owners []int32
	return func(ctx context.Context, c *polyslab.Classifier, x, y []float64) error {
		owners = slices.Grow(owners[:0], len(x))[:len(x)]
		return c.ClassifyXY(ctx, x, y, owners)
	}
}

func locateEach(_ context.Context, c *polyslab.Classifier, x, y []float64) error {
	for i := range x {
		c.Locate(x[i], y[i])
	}
	return nil
}

// build returns a record of n rows, each appended by add.
func build(fields []arrow.Field, n int, add func(columns []array.Builder, row int)) arrow.Record {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	builder.Reserve(n)
	for row := range n {
		add(builder.Fields(), row)
	}
	return builder.NewRecord()
}

var kinds = []string{"cash", "card", "voucher"}

func attributes(n int) arrow.Record {
	text, integer := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64
	fields := []arrow.Field{{Name: "name", Type: text}, {Name: "size", Type: arrow.PrimitiveTypes.Float64}, {Name: "kind", Type: text}, {Name: "floor", Type: integer}}
	return build(fields, n, func(c []array.Builder, row int) {
		c[0].(*array.StringBuilder).Append(fmt.Sprint("District ", row))
		c[1].(*array.Float64Builder).Append(float64(row % 100))
		c[2].(*array.StringBuilder).Append(kinds[row/3%3])
		c[3].(*array.Int64Builder).Append(int64(row % 4))
	})
}

// withTrips adds the columns of a day's trips, with about three riders for every ten.
func withTrips(x, y []float64) arrow.Record {
	integer := arrow.PrimitiveTypes.Int64
	fields := []arrow.Field{{Name: "kind", Type: arrow.BinaryTypes.String}, {Name: "floor", Type: integer}, {Name: "rider", Type: integer},
		{Name: "fare", Type: arrow.PrimitiveTypes.Float64}, {Name: "at", Type: arrow.FixedWidthTypes.Timestamp_us}}
	trips := build(fields, len(x), func(c []array.Builder, row int) {
		c[0].(*array.StringBuilder).Append(kinds[rand.N(3)])
		c[1].(*array.Int64Builder).Append(rand.Int64N(4))
		c[2].(*array.Int64Builder).Append(int64(rand.N(len(x) * 313 / 1000)))
		c[3].(*array.Float64Builder).Append(12 * rand.ExpFloat64())
		c[4].(*array.TimestampBuilder).Append(arrow.Timestamp(row) * 86_400e6 / arrow.Timestamp(len(x)))
	})
	xy := bench.Batch(x, y)
	schema := arrow.NewSchema(slices.Concat(xy.Schema().Fields(), fields), nil)
	return array.NewRecord(schema, slices.Concat(xy.Columns(), trips.Columns()), xy.NumRows())
}

func asText(x, y []float64) arrow.Record {
	return build([]arrow.Field{{Name: "place", Type: arrow.BinaryTypes.String}}, len(x), func(c []array.Builder, row int) {
		c[0].(*array.StringBuilder).Append(fmt.Sprintf("%.4f, %.4f", y[row], x[row]))
	})
}

func pair[B array.Builder](t arrow.DataType, add func(B, float64)) func(x, y []float64) arrow.Record {
	return func(x, y []float64) arrow.Record {
		return build([]arrow.Field{{Name: "x", Type: t}, {Name: "y", Type: t}}, len(x), func(c []array.Builder, row int) {
			add(c[0].(B), x[row])
			add(c[1].(B), y[row])
		})
	}
}

func geometry[B array.Builder](extension string, t arrow.DataType, add func(b B, x, y float64)) func(x, y []float64) arrow.Record {
	field := arrow.Field{Name: "geometry", Type: t, Metadata: arrow.NewMetadata([]string{"ARROW:extension:name"}, []string{extension})}
	return func(x, y []float64) arrow.Record {
		return build([]arrow.Field{field}, len(x), func(c []array.Builder, row int) { add(c[0].(B), x[row], y[row]) })
	}
}
