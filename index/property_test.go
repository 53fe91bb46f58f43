package index_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/oracle"
	"github.com/polyslab/polyslab/kernel"
)

var seeds = flag.Int("seeds", 60, "random sets for each family of the property test")

// families draw the coordinates that break inexact classifiers.
var families = map[string]func(*rand.Rand) float64{
	"random":       func(r *rand.Rand) float64 { return r.NormFloat64() },
	"small grid":   func(r *rand.Rand) float64 { return float64(r.IntN(7) - 3) },
	"large grid":   func(r *rand.Rand) float64 { return float64(r.IntN(65)) },
	"tenths":       func(r *rand.Rand) float64 { return float64(r.IntN(11)) / 10 },
	"a few ulps":   func(r *rand.Rand) float64 { return nudge(-73.98, r.IntN(9)) },
	"subnormal":    func(r *rand.Rand) float64 { return float64(r.IntN(17)-8) * math.SmallestNonzeroFloat64 },
	"near the top": func(r *rand.Rand) float64 { return float64(r.IntN(17)-8) / 8 * math.MaxFloat64 },
	"all scales":   func(r *rand.Rand) float64 { return math.Ldexp(float64(r.IntN(7)-3), r.IntN(2090)-1070) },
	"far outliers": func(r *rand.Rand) float64 {
		if r.IntN(60) == 0 {
			return r.NormFloat64() * 1e9
		}
		return float64(r.IntN(20))
	},
}

func nudge(v float64, ulps int) float64 {
	toward := math.Copysign(math.MaxFloat64, float64(ulps))
	for range max(ulps, -ulps) {
		v = math.Nextafter(v, toward)
	}
	return v
}

// randomSet returns overlapping, self-crossing polygons, some of which share a border.
func randomSet(t *testing.T, r *rand.Rand, draw func(*rand.Rand) float64) *index.Polygons {
	var p index.Polygons
	var last []float64
	for range 1 + r.IntN(5) {
		p.AddPolygon()
		for range r.IntN(3) {
			p.AddPart([]index.Fill{index.EvenOdd, index.EvenOdd, index.NonZero}[r.IntN(3)])
			for range 1 + r.IntN(3)/2 {
				var ring []float64
				if r.IntN(2) == 0 {
					for i := len(last) - 2; i >= 2; i -= 2 {
						ring = append(ring, last[i], last[i+1])
					}
				}
				for range 1 + r.IntN([]int{3, 8, 40}[r.IntN(3)]) {
					ring = append(ring, draw(r), draw(r))
				}
				if err := p.AddRing(ring); err != nil {
					t.Fatal(err)
				}
				last = ring
			}
		}
	}
	return &p
}

// hardPoints returns points on, level with and within a few ulps of vertices and edges.
func hardPoints(r *rand.Rand, p *index.Polygons, draw func(*rand.Rand) float64, n int) (x, y []float64) {
	var edges [][4]float64
	for polygon := range p.Len() {
		for part := range p.Parts(polygon) {
			for xs, ys := range part.Rings() {
				for i := 1; i < len(xs); i++ {
					edges = append(edges, [4]float64{xs[i-1], ys[i-1], xs[i], ys[i]})
				}
			}
		}
	}
	for range n {
		px, py := draw(r), draw(r)
		if len(edges) > 0 && r.IntN(4) > 0 {
			e := edges[r.IntN(len(edges))]
			along := []float64{0, 0.5, 0.25, r.Float64()}[r.IntN(4)]
			py = e[1]*(1-along) + e[3]*along
			if r.IntN(4) > 0 {
				px = e[0]*(1-along) + e[2]*along
			}
			if r.IntN(2) == 0 {
				px, py = nudge(px, r.IntN(5)-2), nudge(py, r.IntN(5)-2)
			}
		}
		if r.IntN(50) == 0 {
			px = []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), math.MaxFloat64}[r.IntN(5)]
			if r.IntN(2) == 0 {
				px, py = py, px
			}
		}
		x, y = append(x, px), append(y, py)
	}
	return x, y
}

type answer struct {
	owner    int32
	location index.Location
	matches  []int32
}

func exactAnswer(p *index.Polygons, o index.Options, x, y float64) answer {
	if math.IsNaN(x-x) || math.IsNaN(y-y) {
		return answer{owner: index.Invalid}
	}
	want := answer{owner: index.None}
	for i := range p.Len() {
		if o.Pick == index.Last {
			i = p.Len() - 1 - i
		}
		location := oracle.Locate(p, i, o.Fill, x, y)
		if want.location == index.Exterior {
			want.location = location
		}
		if location == index.Interior || location == index.OnBoundary && o.Boundary == index.Include {
			want.matches = append(want.matches, int32(i))
		}
	}
	if len(want.matches) > 0 {
		want.owner = want.matches[0]
	}
	slices.Sort(want.matches)
	return want
}

// eachKernel runs check under every implementation that this CPU has.
func eachKernel(t *testing.T, check func(name string)) {
	before, _ := kernel.Active()
	defer kernel.Use(before)
	for _, name := range kernel.Available() {
		if err := kernel.Use(name); err != nil {
			t.Fatal(err)
		}
		check(name)
	}
}

// checkAnswers compares every kind of query with the wanted answers.
func checkAnswers(t *testing.T, name string, ix *index.Index, x, y []float64, want []answer) {
	t.Helper()
	n := len(x)
	eachKernel(t, func(kernelName string) {
		got := index.Answers{Finite: make([]byte, (n+7)/8), Owner: make([]int32, n), Location: make([]index.Location, n)}
		ix.Classify(x, y, got)
		inside := make([]byte, (n+7)/8)
		ix.Classify(x, y, index.Answers{Inside: inside})
		owners, ends := make([]int32, n), make([]int32, n+1)
		ix.Classify(x, y, index.Answers{Owner: owners})
		matches := ix.Matches(x, y, ends[1:], nil)
		for i, w := range want {
			owner, location := ix.Locate(x[i], y[i])
			all := matches[ends[i]:ends[i+1]]
			if got.Owner[i] != w.owner || owners[i] != w.owner || got.Location[i] != w.location || owner != w.owner || location != w.location ||
				(inside[i/8]>>(i%8)&1 == 1) != (w.owner >= 0) || (got.Finite[i/8]>>(i%8)&1 == 1) != (w.owner != index.Invalid) ||
				!slices.Equal(all, w.matches) {
				t.Fatalf("%s, %s: (%v, %v): in a batch %d %v, alone %d %v, matches %v, inside bit %d; want %+v",
					name, kernelName, x[i], y[i], got.Owner[i], got.Location[i], owner, location, all, inside[i/8]>>(i%8)&1, w)
			}
		}
	})
}

func TestEveryRouteAgreesWithRationals(t *testing.T) {
	count := *seeds
	if testing.Short() {
		count = 4
	}
	for family, draw := range families {
		extreme := family == "all scales" || family == "near the top" || family == "subnormal"
		for seed := range count {
			r := rand.New(rand.NewPCG(uint64(seed), 1))
			p := randomSet(t, r, draw)
			options := index.Options{
				Boundary: index.Boundary(r.IntN(2)),
				Fill:     []index.Fill{0, 0, index.EvenOdd, index.NonZero}[r.IntN(4)],
				Pick:     []index.Pick{index.First, index.Last, index.All}[r.IntN(3)],
			}
			points := 100 + r.IntN(50)
			if extreme {
				points = 20 // each takes big numbers
			}
			x, y := hardPoints(r, p, draw, points)
			want := make([]answer, len(x))
			for i := range want {
				want[i] = exactAnswer(p, options, x[i], y[i])
			}
			options.SlabsOnly = true
			slabs := index.New(p, options)
			checkAnswers(t, fmt.Sprintf("%s, seed %d, slabs", family, seed), slabs, x, y, want)
			for i, topCells := range []int{16, 1000, 16, 50} {
				small := i >= 2
				growing := slabs.WithTop(1+seed%3, topCells, small)
				for _, factor := range []float64{0, 4, 100} {
					growing.GrowFiner(factor)
					checkAnswers(t, fmt.Sprintf("%s, seed %d, top %d, small %v, factor %v", family, seed, topCells, small, factor), growing, x, y, want)
				}
			}
			// From no room for any leaf to cells that are a few fixed-point units wide.
			for _, plan := range [][2]int{{16, 0}, {16, 3000}, {100, 30_000}, {4096, 200_000}} {
				cells := slabs.WithPlan(1+seed%3, plan[0], plan[1])
				name := fmt.Sprintf("%s, seed %d, plan %v", family, seed, plan)
				if cells.CellBytes() > plan[1] {
					t.Errorf("%s: spent %d bytes", name, cells.CellBytes())
				}
				checkAnswers(t, name, cells, x, y, want)
			}
		}
	}
}
