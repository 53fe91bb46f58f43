package main

import (
	"context"
	"log"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/bench"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/workload"
	"github.com/polyslab/polyslab/kernel"
)

// tidy is for a contender to set to what must be done after its run, off the clock.
var tidy = func() {}

// race returns each contender's median time in nanoseconds. They take turns, so
// that a machine whose speed drifts treats them alike. A turn repeats a quick
// contender for a while, and counts as its median.
func race(rounds int, contenders ...func()) []float64 {
	turn := time.Duration(*scale * float64(60*time.Millisecond))
	turns := make([][]time.Duration, len(contenders))
	for range rounds {
		for i, run := range contenders {
			var times []time.Duration
			for begun := time.Now(); len(times) == 0 || time.Since(begun) < turn; {
				start := time.Now()
				run()
				times = append(times, time.Since(start))
				tidy()
				tidy = func() {}
			}
			turns[i] = append(turns[i], bench.Median(times))
		}
	}
	medians := make([]float64, len(turns))
	for i := range turns {
		medians[i] = float64(bench.Median(turns[i]))
	}
	return medians
}

// A classifier returns a bit for each point: whether any polygon matches it.
type classifier func(x, y []float64) []byte

type points struct{ x, y []float64 }

func generate(p *index.Polygons, distribution string, n int) points {
	x, y, err := workload.Points(p, distribution, n, 1)
	check(err)
	return points{x, y}
}

// usual returns the points of the headline workloads.
func usual(p *index.Polygons, distribution string) points {
	if distribution == "near" {
		return generate(p, distribution, scaled(500_000))
	}
	return generate(p, distribution, scaled(2_000_000))
}

func (p points) count() float64     { return float64(len(p.x)) }
func (p points) first(n int) points { return points{p.x[:min(n, len(p.x))], p.y[:min(n, len(p.x))]} }

// on returns a contender that classifies the points.
func (c classifier) on(p points) func() { return func() { c(p.x, p.y) } }

// agree ends the program unless each classifier gives the wanted answers.
func agree(name string, p points, want []byte, classifiers ...classifier) {
	for _, classify := range classifiers {
		if n := bench.Differences(want, classify(p.x, p.y)); n > 0 {
			log.Fatalf("%s: %d of %d answers differ from GEOS's", name, n, len(p.x))
		}
	}
}

// ours is polyslab through its public Arrow calls.
type ours struct{ *polyslab.Classifier }

// newOurs leaves it to the classifier how far to grow its index.
func newOurs(p *index.Polygons, workers int) ours {
	return ours{must(polyslab.New(&polyslab.Layer{Polygons: p}, polyslab.Options{Workers: workers}))}
}

func (o ours) prepared() ours {
	check(o.Prepare(context.Background()))
	return o
}

func (o ours) classify(x, y []float64) []byte {
	return must(bench.Matched(o.Classify(context.Background(), bench.Batch(x, y))))
}

func (o ours) owners(x, y []float64) []byte {
	return must(bench.Matched(o.Owners(context.Background(), bench.Batch(x, y))))
}

// inBatches returns a contender that makes one call for each batch of so many rows.
func inBatches[T arrow.Array](p points, rows int64, call func(context.Context, arrow.Record) (T, error)) func() {
	var batches []arrow.Record
	for all, start := bench.Batch(p.x, p.y), int64(0); start < all.NumRows(); start += rows {
		batches = append(batches, all.NewSlice(start, min(start+rows, all.NumRows())))
	}
	return func() {
		for _, batch := range batches {
			must(call(context.Background(), batch)).Release()
		}
	}
}

func (o ours) withKernel(name string) classifier {
	return func(x, y []float64) []byte {
		defer kernel.Use(must(kernel.Active()))
		check(kernel.Use(name))
		return o.classify(x, y)
	}
}

func newSlabs(p *index.Polygons) classifier {
	ix := index.New(p, index.Options{SlabsOnly: true})
	return func(x, y []float64) []byte {
		inside := make([]byte, (len(x)+7)/8)
		ix.Classify(x, y, index.Answers{Inside: inside})
		return inside
	}
}
