package bench_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/bench"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/workload"
)

const points = 1 << 21

func prepared(b *testing.B, layer polyslab.Layer, options polyslab.Options) *polyslab.Classifier {
	c, err := polyslab.New(&layer, options)
	if err == nil {
		err = c.Prepare(b.Context())
	}
	if err != nil {
		b.Fatal(err)
	}
	return c
}

// A call is one way of using a classifier on a batch.
type call func(ctx context.Context, c *polyslab.Classifier, batch arrow.Record) error

func results(ctx context.Context, c *polyslab.Classifier, batch arrow.Record) error {
	record, err := c.Results(ctx, batch)
	if err == nil {
		record.Release()
	}
	return err
}

// timeCalls times a call on a record, cut into batches of the given size.
func timeCalls(b *testing.B, do call, c *polyslab.Classifier, all arrow.Record, rows int64) {
	var batches []arrow.Record
	for start := int64(0); start < all.NumRows(); start += rows {
		batches = append(batches, all.NewSlice(start, min(start+rows, all.NumRows())))
	}
	b.ReportAllocs()
	for b.Loop() {
		for _, batch := range batches {
			if err := do(b.Context(), c, batch); err != nil {
				b.Fatal(err)
			}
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
			c = prepared(b, polyslab.Layer{Polygons: p}, polyslab.Options{})
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(p.Edges()), "ns/edge")
		b.ReportMetric(float64(c.Index().Bytes())/float64(p.Edges()), "B/edge")
	})
}

func BenchmarkPoints(b *testing.B) {
	eachOrdinaryShape(b, func(b *testing.B, p *index.Polygons) {
		c := prepared(b, polyslab.Layer{Polygons: p}, polyslab.Options{Workers: 1})
		for _, distribution := range []string{"uniform", "near", "clustered", "track", "grid"} {
			b.Run(distribution, func(b *testing.B) {
				x, y, _ := workload.Points(p, distribution, points, 1)
				timeCalls(b, results, c, bench.Batch(x, y), points)
			})
		}
	})
}

func BenchmarkBatches(b *testing.B) {
	job := generate(b, "districts", 0, "uniform", points)
	for _, workers := range []int{1, 2} {
		c := prepared(b, polyslab.Layer{Polygons: job.Polygons}, polyslab.Options{Workers: workers})
		for _, rows := range []int64{1 << 10, 1 << 16, points} {
			b.Run(fmt.Sprintf("workers=%d/rows=%d", workers, rows), func(b *testing.B) {
				timeCalls(b, results, c, bench.Batch(job.X, job.Y), rows)
			})
		}
	}
}
