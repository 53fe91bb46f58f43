package bench_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/bench"
	"github.com/polyslab/polyslab/index"
)

// BenchmarkKeys times whole jobs with a condition, in turns with the same job
// without it: a new classifier, and one call for the owners.
func BenchmarkKeys(b *testing.B) {
	for _, layout := range []struct {
		name, shape    string
		polygons, keys int
	}{
		{"3 keys side by side", "districts", 2_500, 3},
		{"3 keys piled up", "discs", 30, 3},
		{"1000 keys piled up", "discs", 1_000, 1_000},
		{"100000 keys of one polygon", "buildings", 100_000, 100_000},
	} {
		for _, rows := range []int{1000, *callRows} {
			b.Run(fmt.Sprintf("%s/rows=%d", layout.name, rows), func(b *testing.B) {
				polygons := generate(b, layout.shape, layout.polygons, "uniform", 1).Polygons
				layer := &polyslab.Layer{Polygons: polygons, Attributes: keyed(polygons.Len(), func(row int) (key int, x, y float64) { return row % layout.keys, 0, 0 })}
				batch := keyed(rows, nearOwnPolygon(polygons, layout.keys))
				for _, tc := range []struct {
					name    string
					options polyslab.Options
				}{
					{"Match:integer", polyslab.Options{Match: []polyslab.Key{{Column: "key"}}}},
					{"Match:text", polyslab.Options{Match: []polyslab.Key{{Column: "name"}}}},
					{"Between:time", polyslab.Options{Between: []polyslab.Range{{Column: "at", Low: "day", High: "next"}}}},
				} {
					b.Run(tc.name, func(b *testing.B) {
						var with, without []time.Duration
						for b.Loop() {
							with, without = append(with, wholeJob(b, layer, tc.options, batch)), append(without, wholeJob(b, layer, polyslab.Options{}, batch))
						}
						b.ReportMetric(float64(bench.Median(with)), "ns/op")
						b.ReportMetric(float64(bench.Median(with))/float64(bench.Median(without)), "×without")
					})
				}
			})
		}
	}
}

func wholeJob(b *testing.B, layer *polyslab.Layer, options polyslab.Options, batch arrow.Record) time.Duration {
	start := time.Now()
	c, err := polyslab.New(layer, options)
	if err != nil {
		b.Fatal(err)
	}
	owners, err := c.Owners(b.Context(), batch)
	if err != nil {
		b.Fatal(err)
	}
	owners.Release()
	return time.Since(start)
}

// nearOwnPolygon draws points within or just beside the box of a random polygon, with its key.
func nearOwnPolygon(polygons *index.Polygons, keys int) func(int) (key int, x, y float64) {
	return func(int) (key int, x, y float64) {
		polygon := rand.N(polygons.Len())
		for part := range polygons.Parts(polygon) {
			box := part.Bounds()
			x, y = box.MinX+(box.MaxX-box.MinX)*(1.5*rand.Float64()-0.25), box.MinY+(box.MaxY-box.MinY)*(1.5*rand.Float64()-0.25)
		}
		return polygon % keys, x, y
	}
}

// keyed returns rows that have a key as a number, as a name, and as a day with a moment in it.
func keyed(n int, draw func(row int) (key int, x, y float64)) arrow.Record {
	const newYear, day = 1_735_689_600e6, 86_400e6
	float, moment := arrow.PrimitiveTypes.Float64, arrow.FixedWidthTypes.Timestamp_us
	fields := []arrow.Field{{Name: "x", Type: float}, {Name: "y", Type: float}, {Name: "key", Type: arrow.PrimitiveTypes.Int64},
		{Name: "name", Type: arrow.BinaryTypes.String}, {Name: "day", Type: moment}, {Name: "at", Type: moment}, {Name: "next", Type: moment}}
	return build(fields, n, func(c []array.Builder, row int) {
		key, x, y := draw(row)
		c[0].(*array.Float64Builder).Append(x)
		c[1].(*array.Float64Builder).Append(y)
		c[2].(*array.Int64Builder).Append(int64(key))
		c[3].(*array.StringBuilder).Append(fmt.Sprint("van ", key))
		for i, since := range []int{0, rand.N(int(day)), day} {
			c[4+i].(*array.TimestampBuilder).Append(arrow.Timestamp(newYear + key*day + since))
		}
	})
}

// BenchmarkManyGroups times a whole count with a sum, by a key that has three values for every ten rows.
func BenchmarkManyGroups(b *testing.B) {
	for _, rows := range []int{1000, *callRows} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			job := generate(b, "squares", 1, "uniform", rows) // which holds every point
			batch := withTrips(job.X, job.Y)
			for b.Loop() {
				c, err := polyslab.New(&polyslab.Layer{Polygons: job.Polygons}, polyslab.Options{})
				if err != nil {
					b.Fatal(err)
				}
				counter, err := c.NewCounter(polyslab.CountOptions{By: []string{"rider"}, Sum: []string{"fare"}})
				if err != nil {
					b.Fatal(err)
				}
				addErr := counter.Add(b.Context(), batch)
				result, err := counter.Result()
				if err := cmp.Or(addErr, err); err != nil {
					b.Fatal(err)
				}
				result.Release()
			}
		})
	}
}
