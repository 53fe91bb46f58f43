package index_test

import (
	"context"
	"errors"
	"testing"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/workload"
)

func generated(t *testing.T, name string, size int) *index.Polygons {
	t.Helper()
	shape, err := workload.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	shape.Size = size
	return shape.Polygons()
}

// withCells returns a new index at full size.
func withCells(t *testing.T, p *index.Polygons, options index.Options) *index.Index {
	t.Helper()
	ix := index.New(p, options)
	if err := ix.Prepare(t.Context(), 0); err != nil {
		t.Fatal(err)
	}
	return ix
}

// The generated sets are large enough for deep cells, shared borders and many blocks.
func TestGeneratedSetsStayExactAndWithinTheSizeLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("the property test covers the kernels")
	}
	for _, shape := range workload.Shapes {
		shape.Size = min(shape.Size/25, 4000)
		p := shape.Polygons()
		var x, y []float64
		for _, distribution := range []string{"uniform", "near", "grid", "vertex"} {
			if px, py, err := workload.Points(p, distribution, 300, 1); err == nil {
				x, y = append(x, px...), append(y, py...)
			}
		}
		for _, options := range []index.Options{{}, {Boundary: index.Exclude, Pick: index.All}} {
			slabs := index.New(p, index.Options{Boundary: options.Boundary, Pick: options.Pick, SlabsOnly: true})
			want := make([]answer, len(x))
			for i := range want {
				if i%40 == 0 {
					want[i] = exactAnswer(p, options, x[i], y[i])
					continue
				}
				want[i].owner, want[i].location = slabs.Locate(x[i], y[i])
				want[i].matches = slabs.Matches(x[i:i+1], y[i:i+1], make([]int32, 1), nil)
			}
			growing := index.New(p, options)
			for _, ix := range []*index.Index{slabs, growing, growing, growing, withCells(t, p, options)} {
				checkAnswers(t, shape.Name+", "+ix.Grade(), ix, x, y, want)
				ix.GrowFiner(30)
				if limit := 100*p.Edges() + 4_000_000; ix.Bytes() > limit {
					t.Errorf("%s, %s: %d bytes, over the limit of %d", shape.Name, ix.Grade(), ix.Bytes(), limit)
				}
			}
		}
	}
}

func TestVeryManySmallPartsAgreeWithTheSlabs(t *testing.T) {
	p := generated(t, "buildings", 70_000)
	for _, options := range []index.Options{{}, {Boundary: index.Exclude, Pick: index.All}} {
		ix := index.New(p, options)
		if err := ix.Expect(t.Context(), 200_000, 2); err != nil || ix.Grade() != "top, with small parts" {
			t.Fatalf("the index grew to %q, with the error %v", ix.Grade(), err)
		}
		options.SlabsOnly = true
		slabs := index.New(p, options)
		for _, distribution := range []string{"near", "vertex", "clustered"} {
			x, y, _ := workload.Points(p, distribution, 2000, 1)
			want := make([]answer, len(x))
			for i := range want {
				want[i].owner, want[i].location = slabs.Locate(x[i], y[i])
				want[i].matches = slabs.Matches(x[i:i+1], y[i:i+1], make([]int32, 1), nil)
			}
			checkAnswers(t, distribution, ix, x, y, want)
			ix.GrowFiner(1000)
			checkAnswers(t, distribution+", finer", ix, x, y, want)
		}
	}
}

func smallLevel(t *testing.T) *index.Polygons {
	t.Helper()
	return generated(t, "level", 400)
}

func TestPrepareStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if err := index.New(smallLevel(t), index.Options{}).Prepare(ctx, 2); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
