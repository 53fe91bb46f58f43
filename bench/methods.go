package bench

import (
	"context"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"golang.org/x/sync/errgroup"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/kernel"
)

// Method is a way to classify points.
type Method string

// The first three are exact. The others are the classic ones, which test every
// edge of each part whose box holds the point.
const (
	Auto     Method = "auto"      // the public Arrow call on a new classifier, which grows as the points repay
	Cells    Method = "cells"     // the same, with the index at full size
	Slabs    Method = "slabs"     // the R-tree and the slabs alone
	Crossing Method = "crossing"  // kernel.Crossing
	AngleSum Method = "angle-sum" // kernel.AngleSum
	Convex   Method = "convex"    // kernel.Convex
)

// Exact reports whether the method is never wrong.
func (m Method) Exact() bool { return m == Auto || m == Cells || m == Slabs }

// MaxPoints is the most points to time, which take 16 bytes each.
const MaxPoints = 500_000_000

// Affordable returns how many points to give the method: for a classic one, a second's worth at worst.
func (m Method) Affordable(p *index.Polygons) int {
	if m.Exact() {
		return MaxPoints
	}
	edgesPerSecond := 1_000_000_000
	if m == AngleSum {
		edgesPerSecond /= 20
	}
	return max(edgesPerSecond/(p.Edges()+1), 100)
}

// subject is a method, built and ready to be timed.
type subject struct {
	classify func() (inside []byte, err error)
	bytes    func() int
}

func (m Method) build(ctx context.Context, job Job) (*subject, error) {
	switch m {
	case Auto, Cells:
		return buildClassifier(ctx, job)
	case Slabs:
		job.Rules.SlabsOnly = true
		ix := index.New(job.Polygons, job.Rules)
		return inChunks(ctx, job, ix.Bytes, func(x, y []float64, inside []byte) {
			out := index.Answers{Inside: inside}
			if job.Owners {
				out.Owner = make([]int32, len(x))
			}
			ix.Classify(x, y, out)
		}), nil
	}
	if job.Owners {
		return nil, option.Errorf("the %s method finds no owners; leave out %v", m, option.Name("ID"))
	}
	parts, err := m.classicParts(job.Polygons)
	return inChunks(ctx, job, func() int { return 0 }, func(xs, ys []float64, inside []byte) {
		for i, x := range xs {
			for _, p := range parts {
				if y := ys[i]; p.MinX <= x && x <= p.MaxX && p.MinY <= y && y <= p.MaxY && p.contains(x, y) {
					inside[i/8] |= 1 << (i % 8)
					break
				}
			}
		}
	}), err
}

func buildClassifier(ctx context.Context, job Job) (*subject, error) {
	c, err := polyslab.New(&polyslab.Layer{Polygons: job.Polygons},
		polyslab.Options{Boundary: job.Rules.Boundary, Fill: job.Rules.Fill, Pick: job.Rules.Pick, Workers: job.Workers})
	if err != nil {
		return nil, err
	}
	if job.Method == Cells {
		err = c.Prepare(ctx)
	} else {
		err = c.Expect(ctx, int64(len(job.X)))
	}
	if err != nil {
		return nil, err
	}
	batch := Batch(job.X, job.Y)
	// The columns are left to the garbage collector, as their bitmaps are returned.
	return &subject{bytes: c.Index().Bytes, classify: func() ([]byte, error) {
		if job.Owners {
			return Matched(c.Owners(ctx, batch))
		}
		return Matched(c.Classify(ctx, batch))
	}}, nil
}

// Matched returns the bitmap of the points that a boolean or an owner column says are inside.
func Matched(column arrow.Array, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	data := column.Data()
	if data.DataType().ID() == arrow.BOOL {
		return data.Buffers()[1].Bytes(), nil
	}
	if validity := data.Buffers()[0]; validity != nil {
		return validity.Bytes(), nil
	}
	all := make([]byte, (data.Len()+7)/8)
	bitutil.SetBitsTo(all, 0, int64(data.Len()), true)
	return all, nil
}

// inChunks shares the points among the workers.
func inChunks(ctx context.Context, job Job, bytes func() int, classify func(x, y []float64, inside []byte)) *subject {
	n := len(job.X)
	chunk := min(n/job.Workers/64*8+8, 1<<14)
	return &subject{bytes: bytes, classify: func() ([]byte, error) {
		inside := make([]byte, (n+7)/8)
		var group errgroup.Group
		group.SetLimit(job.Workers)
		for start := 0; start < n && ctx.Err() == nil; start += chunk {
			group.Go(func() error {
				end := min(start+chunk, n)
				classify(job.X[start:end], job.Y[start:end], inside[start/8:])
				return nil
			})
		}
		group.Wait()
		return inside, ctx.Err()
	}}
}

type classicPart struct {
	index.Box
	contains func(x, y float64) bool
}

type ring struct{ x, y []float64 }

func (m Method) classicParts(p *index.Polygons) (parts []classicPart, err error) {
	for polygon := range p.Len() {
		for part := range p.Parts(polygon) {
			var rings []ring
			for x, y := range part.Rings() {
				rings = append(rings, ring{x, y})
			}
			if len(rings) == 0 {
				continue
			}
			contains, err := m.classic(rings)
			if err != nil {
				return nil, option.Errorf("polygon %d: %w; choose another %v", polygon, err, option.Name("Method"))
			}
			parts = append(parts, classicPart{part.Bounds(), contains})
		}
	}
	return parts, nil
}

// classic applies a method to the rings of one part, under the even-odd rule.
func (m Method) classic(rings []ring) (func(x, y float64) bool, error) {
	switch m {
	case Crossing:
		return func(x, y float64) (inside bool) {
			for _, r := range rings {
				odd, onEdge := kernel.Crossing(r.x, r.y, x, y)
				if onEdge {
					return true
				}
				inside = inside != odd
			}
			return inside
		}, nil
	case AngleSum:
		return func(x, y float64) (inside bool) {
			for _, r := range rings {
				inside = inside != kernel.AngleSum(r.x, r.y, x, y)
			}
			return inside
		}, nil
	case Convex:
		convex, err := kernel.NewConvex(rings[0].x, rings[0].y)
		if len(rings) > 1 {
			err = fmt.Errorf("it has %d rings", len(rings))
		}
		if err != nil {
			return nil, fmt.Errorf("it is not convex: %w", err)
		}
		return convex.Contains, nil
	}
	return nil, fmt.Errorf("no method is called %q", m)
}
