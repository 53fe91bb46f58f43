package stage

import (
	"fmt"
	"math"
	"testing"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/crs"
)

// squares are from 0 to 4 and from 2 to 6, each way.
func squares(t *testing.T) *index.Index {
	var polygons index.Polygons
	for _, at := range []float64{0, 2} {
		polygons.AddPolygon()
		if err := polygons.AddRing([]float64{at, at, at + 4, at, at + 4, at + 4, at, at + 4}); err != nil {
			t.Fatal(err)
		}
	}
	return index.New(&polygons, index.Options{Pick: index.All})
}

// diagonal returns a block of points with x equal to y.
func diagonal(values ...float64) *Block {
	b := newBlock(0, len(values))
	b.X, b.Y = values, values
	b.WantOwners()
	return b
}

func want(t *testing.T, want string, got ...any) {
	t.Helper()
	if got := fmt.Sprint(got...); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReadTakesTheBlocksRows(t *testing.T) {
	b, r := newBlock(1, 3), Reader{X: []float64{1, 2, 3, 4}, Y: []float64{5, 6, 7, 8}}
	err := r.Read(b)
	want(t, "[2 3] [6 7] <nil>", b.X, b.Y, err)
}

func TestPlaceScalesThenFlipsThenOffsets(t *testing.T) {
	asTheyAre, err := crs.Align(crs.Points{}, "", crs.Extent{MaxX: 1, MaxY: 1})
	if err != nil {
		t.Fatal(err)
	}
	given := []float64{1, 2}
	b, p := diagonal(given...), Placer{Move: Move{Scale: 10, FlipY: true, Offset: [2]float64{1, 100}}, Alignment: asTheyAre}
	p.Place(b)
	want(t, "[11 21] [90 80] [1 2]", b.X, b.Y, given)
	want(t, "false false true", Move{}.Changes(), Move{Scale: 1}.Changes(), Move{FlipY: true}.Changes())
}

func TestMatchListsOnlyWhenAsked(t *testing.T) {
	b, m := diagonal(1, 3, 9, math.NaN()), Matcher{squares(t)}
	b.Matches = Matches{}
	m.Match(b)
	want(t, "[0 0 -1 -2] {[] []}", b.Owner, b.Matches)
	b.WantsMatches = true
	m.Match(b)
	want(t, "{[0 0 1] [1 3 3 3]}", b.Matches)
}

func TestPickTakesTheFirstMatchOrElseTheNearest(t *testing.T) {
	reach, err := NewReach("2", squares(t), crs.Extent{MaxX: 6, MaxY: 6}, "", "")
	if err != nil {
		t.Fatal(err)
	}
	b := diagonal(3, 7, 9, math.NaN())
	b.WantsMatches, b.Matches, b.Distance = true, Matches{[]int32{0, 1}, []int32{2, 2, 2, 2}}, make([]float64, 4)
	Picker{reach}.Pick(b)
	want(t, "[0 1 -1 -2] {[0 1 1] [2 3 3 3]} 1 7 1.41", b.Owner, b.Matches, b.Inside[0], b.Finite[0], math.Round(100*b.Distance[1])/100)
}

func TestUnitsOfLength(t *testing.T) {
	for text, metres := range map[string]float64{"2km": 2000, "5 M": 5, "10ft": 3.048, "2 mi": 3218.688} {
		if got, hasUnit, err := parseDistance(text); math.Abs(got-metres) > 1e-9 || !hasUnit || err != nil {
			t.Errorf("%s is %v, %v", text, got, err)
		}
	}
}
