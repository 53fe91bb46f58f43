package bench_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/bench"
	"github.com/polyslab/polyslab/bench/workload"
	"github.com/polyslab/polyslab/index"
)

const points = 1 << 21

func prepared(b *testing.B, p *index.Polygons, options polyslab.Options) *polyslab.Classifier {
	c, err := polyslab.New(&polyslab.Layer{Polygons: p}, options)
	if err == nil {
		err = c.Prepare(b.Context())
	}
	if err != nil {
		b.Fatal(err)
	}
	return c
}

// timeResults times the result columns of a record, cut into batches of the given size.
func timeResults(b *testing.B, c *polyslab.Classifier, all arrow.Record, rows int64) {
	var batches []arrow.Record
	for start := int64(0); start < all.NumRows(); start += rows {
		batches = append(batches, all.NewSlice(start, min(start+rows, all.NumRows())))
	}
	b.ReportAllocs()
	for b.Loop() {
		for _, batch := range batches {
			results, err := c.Results(b.Context(), batch)
			if err != nil {
				b.Fatal(err)
			}
			results.Release()
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(all.NumRows()), "ns/point")
}

func eachOrdinaryShape(b *testing.B, run func(b *testing.B, p *index.Polygons)) {
	for _, shape := range workload.Shapes {
		if !shape.Hard {
			b.Run(shape.Name, func(b *testing.B) { run(b, shape.Polygons()) })
		}
	}
}

func BenchmarkBuild(b *testing.B) {
	eachOrdinaryShape(b, func(b *testing.B, p *index.Polygons) {
		var c *polyslab.Classifier
		for b.Loop() {
			c = prepared(b, p, polyslab.Options{})
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(p.Edges()), "ns/edge")
		b.ReportMetric(float64(c.Index().Bytes())/float64(p.Edges()), "B/edge")
	})
}

func BenchmarkPoints(b *testing.B) {
	eachOrdinaryShape(b, func(b *testing.B, p *index.Polygons) {
		c := prepared(b, p, polyslab.Options{Workers: 1})
		for _, distribution := range []string{"uniform", "near", "clustered", "track", "grid"} {
			b.Run(distribution, func(b *testing.B) {
				x, y, _ := workload.Points(p, distribution, points, 1)
				timeResults(b, c, bench.Batch(x, y), points)
			})
		}
	})
}

func BenchmarkBatches(b *testing.B) {
	job := generate(b, "districts", 0, "uniform", points)
	for _, workers := range []int{1, 2} {
		c := prepared(b, job.Polygons, polyslab.Options{Workers: workers})
		for _, rows := range []int64{1 << 10, 1 << 16, points} {
			b.Run(fmt.Sprintf("workers=%d/rows=%d", workers, rows), func(b *testing.B) {
				timeResults(b, c, bench.Batch(job.X, job.Y), rows)
			})
		}
	}
}

func BenchmarkOptions(b *testing.B) {
	job := generate(b, "districts", 0, "uniform", points)
	for _, tc := range []struct {
		name string
		polyslab.Options
	}{
		{"plain", polyslab.Options{}},
		{"id", polyslab.Options{ID: true}},
		{"location", polyslab.Options{Location: true}},
		{"exclude", polyslab.Options{Boundary: polyslab.Exclude}},
		{"nonzero", polyslab.Options{Fill: polyslab.NonZero}},
		{"last", polyslab.Options{ID: true, Pick: polyslab.Last}},
		{"smallest", polyslab.Options{ID: true, Pick: polyslab.Smallest}},
		{"all", polyslab.Options{ID: true, Pick: polyslab.All}},
		{"nearest", polyslab.Options{ID: true, Nearest: "5"}},
	} {
		b.Run(tc.name, func(b *testing.B) {
			tc.Workers = 1
			timeResults(b, prepared(b, job.Polygons, tc.Options), bench.Batch(job.X, job.Y), points)
		})
	}
}

func BenchmarkColumns(b *testing.B) {
	job := generate(b, "districts", 0, "uniform", points)
	c := prepared(b, job.Polygons, polyslab.Options{Workers: 1})
	pair := func(t arrow.DataType) []arrow.Field { return []arrow.Field{{Name: "x", Type: t}, {Name: "y", Type: t}} }
	for _, tc := range []struct {
		name   string
		fields []arrow.Field
		add    func(columns []array.Builder, axis int, v float64)
	}{
		{"float64", pair(arrow.PrimitiveTypes.Float64), func(c []array.Builder, axis int, v float64) {
			c[axis].(*array.Float64Builder).Append(v)
		}},
		{"nulls", pair(arrow.PrimitiveTypes.Float64), func(c []array.Builder, axis int, v float64) {
			c[axis].(*array.Float64Builder).AppendValues([]float64{v}, []bool{rand.N(10) > 0})
		}},
		{"float32", pair(arrow.PrimitiveTypes.Float32), func(c []array.Builder, axis int, v float64) {
			c[axis].(*array.Float32Builder).Append(float32(v))
		}},
		{"int32", pair(arrow.PrimitiveTypes.Int32), func(c []array.Builder, axis int, v float64) {
			c[axis].(*array.Int32Builder).Append(int32(v))
		}},
		{"interleaved", []arrow.Field{{
			Name: "geometry", Type: arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Float64),
			Metadata: arrow.NewMetadata([]string{"ARROW:extension:name"}, []string{"geoarrow.point"}),
		}}, func(c []array.Builder, axis int, v float64) {
			list := c[0].(*array.FixedSizeListBuilder)
			if axis == 0 {
				list.Append(true)
			}
			list.ValueBuilder().(*array.Float64Builder).Append(v)
		}},
	} {
		b.Run(tc.name, func(b *testing.B) {
			builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(tc.fields, nil))
			for i := range job.X {
				tc.add(builder.Fields(), 0, job.X[i])
				tc.add(builder.Fields(), 1, job.Y[i])
			}
			timeResults(b, c, builder.NewRecord(), points)
		})
	}
}
