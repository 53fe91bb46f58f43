package index_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/wkt"
)

func polygons(t *testing.T, texts ...string) *index.Polygons {
	t.Helper()
	var p index.Polygons
	for _, text := range texts {
		p.AddPolygon()
		if err := wkt.AddParts(&p, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return &p
}

// checkCases runs a file of polygons, points and wanted locations through both routes.
func checkCases(t *testing.T, path string) {
	data, err := os.ReadFile(path)
	if err != nil || len(data) == 0 {
		t.Fatalf("no cases in %s: %v", path, err)
	}
	for line := range bytes.Lines(data) {
		var c struct {
			WKT, Want string
			X, Y      float64
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		want := map[string]answer{
			"exterior": {index.None, index.Exterior, nil},
			"boundary": {0, index.OnBoundary, []int32{0}},
			"interior": {0, index.Interior, []int32{0}},
		}[c.Want]
		// Enough copies to fill a vector and leave a remainder.
		x, y, wants := slices.Repeat([]float64{c.X}, 17), slices.Repeat([]float64{c.Y}, 17), slices.Repeat([]answer{want}, 17)
		slabs := index.New(polygons(t, c.WKT), index.Options{SlabsOnly: true})
		checkAnswers(t, c.WKT+", slabs", slabs, x, y, wants)
		checkAnswers(t, c.WKT+", cells", slabs.WithPlan(1, 1024, 50_000), x, y, wants)
	}
}

func TestTraps(t *testing.T) {
	if testing.Short() {
		t.Skip("reads testdata")
	}
	checkCases(t, "../testdata/traps.jsonl")
}

func TestSmallestCountsHolesWhateverTheirDirection(t *testing.T) {
	p := polygons(t,
		"POLYGON((0 0,7 0,7 7,0 7))",
		"POLYGON((1 1,9 1,9 9,1 9),(0 0,10 0,10 10,0 10))", // a frame of area 36, hole first
		"POLYGON((0 0,0 6,6 6,6 0))",                       // the same area, and a higher number
	)
	ix := index.New(p, index.Options{Pick: index.Smallest})
	for _, tc := range []struct {
		x, y float64
		want int32
	}{{0.5, 0.5, 1}, {3, 3, 2}, {6.5, 6.5, 0}} {
		if got, _ := ix.Locate(tc.x, tc.y); got != tc.want {
			t.Errorf("(%v, %v) is owned by %d, want %d", tc.x, tc.y, got, tc.want)
		}
	}
}

func TestABackdropBeyondOneByte(t *testing.T) {
	p := polygons(t, "POLYGON(("+strings.Repeat("0 0,9 0,9 9,0 9,", 256)+"0 0),(4 4,4 5,5 5,5 4))")
	options := index.Options{Fill: index.NonZero}
	x, y := []float64{3.999, 4.001, 4.5, 5, 5.001}, slices.Repeat([]float64{4.5}, 5)
	var want []answer
	for i := range x {
		want = append(want, exactAnswer(p, options, x[i], y[i]))
	}
	checkAnswers(t, "256 laps", withCells(t, p, options), x, y, want)
}

func TestExplainListsEachPartWhoseBoxHoldsThePoint(t *testing.T) {
	p := polygons(t, "POLYGON((0 0,0 4,4 4,4 0))", "POLYGON((9 9,9 8,8 8))", "POLYGON((0 0,4 0,0 4))", "POLYGON((3 3,5 3,5 5))")
	want := []index.Candidate{{Polygon: 0, Winding: -1, Location: index.Interior}, {Polygon: 2}, {Polygon: 3, Location: index.OnBoundary}}
	if got := index.New(p, index.Options{}).Explain(3, 3); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAddRingRefusesBadVertices(t *testing.T) {
	for _, ring := range [][]float64{{0, 0, 1}, {0, 0, 1, math.NaN()}, {math.Inf(-1), 0}} {
		var p index.Polygons
		if err := p.AddRing(ring); err == nil || p.Vertices() != 0 {
			t.Errorf("%v: error %v, %d vertices kept", ring, err, p.Vertices())
		}
	}
}
