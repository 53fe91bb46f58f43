package index_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/polyslab/polyslab/index"
)

func TestAreaFollowsTheFillRule(t *testing.T) {
	for _, tc := range []struct {
		name, wkt        string
		evenOdd, nonZero float64
	}{
		{"bow tie", "POLYGON((0 0,10 10,10 0,0 10))", 50, 50},
		{"lopsided bow tie", "POLYGON((0 0,6 6,0 6,3 0))", 15, 15},
		{"ring in the box of an L", "POLYGON((0 0,10 0,10 1,1 1,1 10,0 10),(3 3,7 3,7 7,3 7))", 35, 35},
		{"island in a lake", "POLYGON((0 0,10 0,10 10,0 10),(1 1,1 9,9 9,9 1),(2 2,8 2,8 8,2 8))", 72, 72},
		{"ring within a ring, the same way round", "POLYGON((0 0,4 0,4 4,0 4),(1 1,3 1,3 3,1 3))", 12, 16},
		{"overlapping parts", "MULTIPOLYGON(((0 0,2 0,2 2,0 2)),((1 1,3 1,3 3,1 3)))", 7, 7},
		{"flat", "POLYGON((0 0,1 0,2 0))", 0, 0},
	} {
		for fill, want := range map[index.Fill]float64{index.EvenOdd: tc.evenOdd, index.NonZero: tc.nonZero} {
			if got := index.New(polygons(t, tc.wkt), index.Options{Fill: fill}).Area(0); got != want {
				t.Errorf("%s, fill %d: got %v, want %v", tc.name, fill, got, want)
			}
		}
	}
}

func TestAreaAgreesWithCountingPoints(t *testing.T) {
	const side, step = 256, 0.25
	var x, y []float64
	for i := range side * side {
		x, y = append(x, (float64(i%side)+0.37)*step), append(y, (float64(i/side)+0.53)*step)
	}
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 3))
		p := randomSet(t, r, families["large grid"])
		ix, counted := index.New(p, index.Options{Pick: index.All}), make([]float64, p.Len())
		for _, polygon := range ix.Matches(x, y, make([]int32, len(x)), nil) {
			counted[polygon] += step * step
		}
		for polygon, want := range counted {
			if got := ix.Area(polygon); math.Abs(got-want) > 4+want/200 {
				t.Errorf("seed %d, polygon %d: got %v, and points cover %v", seed, polygon, got, want)
			}
		}
	}
}

// A star has too many edges at each height to be measured strip by strip.
func TestAreaOfAStarIsClose(t *testing.T) {
	want := 5000 * 10 * 1000 * math.Sin(math.Pi/5000)
	if got := index.New(generated(t, "star", 5000), index.Options{}).Area(0); math.Abs(got/want-1) > 0.02 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAreaEndsOnAnyCoordinates(t *testing.T) {
	for family, draw := range families {
		for seed := range uint64(10) {
			p := randomSet(t, rand.New(rand.NewPCG(seed, 4)), draw)
			for polygon := range p.Len() {
				if area := index.New(p, index.Options{}).Area(polygon); !(area >= 0) {
					t.Errorf("%s, seed %d: the area is %v", family, seed, area)
				}
			}
		}
	}
}

// One tall spike must not hide that every other height has thousands of edges across it.
func TestAreaOfACombWithASpikeIsClose(t *testing.T) {
	const teeth = 4000
	ring, want := []float64{-2, 0, -2, 1e6, -2, 0}, 0.0
	for i := range teeth {
		height := 1 + float64(i)/teeth
		ring, want = append(ring, float64(i), 0, float64(i)+0.5, height), want+height/2
	}
	var p index.Polygons
	if err := p.AddRing(append(ring, teeth, 0)); err != nil {
		t.Fatal(err)
	}
	if got := index.New(&p, index.Options{}).Area(0); math.Abs(got/want-1) > 0.001 {
		t.Errorf("got %v, want %v", got, want)
	}
}
