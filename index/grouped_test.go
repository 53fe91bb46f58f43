package index_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/oracle"
	"github.com/polyslab/polyslab/internal/workload"
)

// grouping is random groups and ranges, and points' traits to go with them.
type grouping struct {
	starts, members []int32
	ranges          [][]index.Range
	traits          index.Traits
}

func randomGrouping(r *rand.Rand, polygons, groups, points int) (g grouping) {
	g.starts = []int32{0}
	for range groups {
		for polygon := range int32(polygons) {
			if r.IntN(3) > 0 {
				g.members = append(g.members, polygon)
			}
		}
		g.starts = append(g.starts, int32(len(g.members)))
	}
	for range points {
		g.traits.Groups = append(g.traits.Groups, max(r.Int32N(int32(groups)), r.Int32N(int32(groups))))
		if r.IntN(10) == 0 {
			g.traits.Groups[len(g.traits.Groups)-1] = []int32{index.None, index.Invalid}[r.IntN(2)]
		}
	}
	for range r.IntN(3) {
		ranges, values := make([]index.Range, polygons), make([]int32, points)
		for i := range ranges {
			low := r.Int32N(2)
			ranges[i] = index.Range{Low: low, High: low + r.Int32N(5)}
		}
		for i := range values {
			values[i] = r.Int32N(4)
		}
		g.ranges, g.traits.Values = append(g.ranges, ranges), append(g.traits.Values, values)
	}
	return g
}

// want returns the exact answers, each among the polygons that its point is eligible for.
func (g *grouping) want(p *index.Polygons, options index.Options, x, y []float64) (want []answer) {
	for i, group := range g.traits.Groups {
		want = append(want, exactAnswer(p.Select(func(polygon int) bool {
			for c, ranges := range g.ranges {
				if v := g.traits.Values[c][i]; v < ranges[polygon].Low || v >= ranges[polygon].High {
					return false
				}
			}
			return group >= 0 && slices.Contains(g.members[g.starts[group]:g.starts[group+1]], int32(polygon))
		}), options, x[i], y[i]))
		if group == index.Invalid {
			want[i].owner = index.Invalid
		}
	}
	return want
}

// checkEveryGrade takes a grouped index through its steps.
func (g *grouping) checkEveryGrade(t *testing.T, name string, r *rand.Rand, p *index.Polygons, options index.Options, x, y []float64) {
	want, ix := g.want(p, options, x, y), index.New(p, options).Grouped(g.starts, g.members, g.ranges)
	check := func() {
		eachKernel(t, func(kernelName string) {
			got, inside, ends := index.Answers{Owner: make([]int32, len(x)), Location: make([]index.Location, len(x))}, make([]byte, len(x)/8+1), make([]int32, len(x)+1)
			ix.Classify(x, y, g.traits, got)
			ix.Classify(x, y, g.traits, index.Answers{Inside: inside})
			owners := make([]int32, len(x))
			ix.Classify(x, y, g.traits, index.Answers{Owner: owners})
			matches := ix.Matches(x, y, g.traits, ends[1:], nil)
			for i, w := range want {
				all := matches[ends[i]:ends[i+1]]
				if got.Owner[i] != w.owner || owners[i] != w.owner || got.Location[i] != w.location || (inside[i/8]>>(i%8)&1 == 1) != (w.owner >= 0) || !slices.Equal(all, w.matches) {
					t.Fatalf("%s, %s, %s: (%v, %v): %d %v, matches %v; want %+v", name, ix.Index().Grade(), kernelName, x[i], y[i], got.Owner[i], got.Location[i], all, w)
				}
			}
		})
	}
	check()
	var sizes []int
	for range g.starts[1:] {
		sizes = append(sizes, []int{0, 16, 50, 1000}[r.IntN(4)])
	}
	ix.GrowTop(sizes, r.IntN(4) == 0)
	check()
	ix.Index().GrowFiner(100)
	check()
	if err := ix.Prepare(t.Context(), 2); err != nil {
		t.Fatal(err)
	}
	check()
}

func TestGroupsAgreeWithRationals(t *testing.T) {
	for seed := range uint64(*seeds) {
		r, draw := rand.New(rand.NewPCG(seed, 9)), families["large grid"]
		p := randomSet(t, r, draw)
		x, y := hardPoints(r, p, draw, 100)
		g := randomGrouping(r, p.Len(), 1+r.IntN(4), len(x))
		options := index.Options{Boundary: index.Boundary(r.IntN(2)), Pick: []index.Pick{index.First, index.Last, index.All}[r.IntN(3)]}
		g.checkEveryGrade(t, fmt.Sprint("seed ", seed), r, p, options, x, y)
	}
}

// These groups have R-trees, and neighbours that share their borders.
func TestLargeGroupsAgreeWithRationals(t *testing.T) {
	p := generated(t, "level", 64)
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 10))
		x, y, _ := workload.Points(p, "grid", 100, seed)
		g := randomGrouping(r, p.Len(), 3, len(x))
		g.checkEveryGrade(t, fmt.Sprint("seed ", seed), r, p, index.Options{Boundary: index.Boundary(seed % 2)}, x, y)
	}
}

func TestAmongAndLocateInAgreeWithRationals(t *testing.T) {
	for seed := range uint64(20) {
		r, draw := rand.New(rand.NewPCG(seed, 9)), families["large grid"]
		p, options := randomSet(t, r, draw), index.Options{Pick: index.Pick(r.IntN(2))}
		ix, some := index.New(p, options), randomGrouping(r, p.Len(), 1, 0).members
		kept := p.Select(func(polygon int) bool { return slices.Contains(some, int32(polygon)) })
		x, y := hardPoints(r, p, draw, 60)
		want := make([]answer, len(x))
		for i := range x {
			if want[i] = exactAnswer(kept, options, x[i], y[i]); want[i].owner == index.Invalid {
				continue
			}
			for _, polygon := range some {
				if got, want := ix.LocateIn(polygon, x[i], y[i]), oracle.Locate(p, int(polygon), 0, x[i], y[i]); got != want {
					t.Fatalf("seed %d: (%v, %v) is at %v in polygon %d, want %v", seed, x[i], y[i], got, polygon, want)
				}
			}
		}
		checkAnswers(t, fmt.Sprint("seed ", seed), ix.Among(some), x, y, want)
	}
}

func TestAPolygonInManyGroupsKeepsTheSizeLimit(t *testing.T) {
	p := generated(t, "coast", 5000)
	for _, groups := range []int{5, 20, 1000} {
		var starts []int32
		for i := range int32(groups + 1) {
			starts = append(starts, i)
		}
		ix := index.New(p, index.Options{}).Grouped(starts, make([]int32, groups), nil)
		for _, grow := range []func() error{func() error { return ix.Expect(t.Context(), 1e8, 2) }, func() error { return ix.Prepare(t.Context(), 2) }} {
			if limit := 100*p.Edges() + 4_000_000; grow() != nil || ix.Index().Bytes() > limit {
				t.Errorf("%d groups take %d bytes; the limit is %d", groups, ix.Index().Bytes(), limit)
			}
		}
	}
}
