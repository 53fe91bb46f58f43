package shapes

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/polyslab/polyslab/index"
)

// parallel is a ring round the Earth, eastward from a longitude.
func parallel(x, y float64) []float64 {
	return []float64{x, y, usual(x + 120), y, usual(x + 240), y}
}

func TestWrap(t *testing.T) {
	for name, tc := range map[string]struct {
		rings  [][]float64
		points string
	}{
		"across 180": {rings(box(176, -20, -178, -15)),
			"179 -17 interior, -179 -17 interior, 180 -17 interior, -180 -17 interior, 30 -17 exterior, 180 -15 boundary, -178 -17 boundary"},
		"a slanted edge stays exact": {rings([]float64{178, 0, -178, 4, -178, 0}), "179 1 boundary, 180 2 boundary, -179 3 boundary"},
		"holes on either side and across": {rings(box(170, 0, -170, 10), box(-175, 1, -174, 2), box(174, 1, 175, 2), box(-179, 4, 179, 6)),
			"-174.5 1.5 exterior, 174.5 1.5 exterior, 180 5 exterior, -180 5 exterior, 180 3 interior"},
		"vertices on both sides of 180": {rings([]float64{179, 0, 180, 0, -180, 0, -179, 0, -179, 1, -180, 1, 180, 1, 179, 1}),
			"180 0.5 interior, -179.5 0.5 interior, 0 0 exterior, 0 0.5 exterior"},
		"the world, with a hole across 180": {rings(box(-180, -60, 180, 60), box(179, 0, -179, 1)),
			"0 0 interior, 0 70 exterior, 179.5 0.5 exterior, -179.5 0.5 exterior"},
		"an islet on 180":  {rings(box(179.9995, 0, -179.9995, 0.001)), "180 0.0005 interior, 0 0.0005 exterior"},
		"from 0 to 360":    {rings(box(350, 0, 10, 1)), "0 0.5 interior, -5 0.5 interior, 100 0.5 exterior"},
		"the north pole":   {rings(parallel(10, 80)), "0 90 interior, 180 90 interior, 10 85 interior, -180 85 interior, 180 80 boundary, 0 70 exterior"},
		"the south pole":   {rings(parallel(10, -1)), "0 -90 interior, 0 0 exterior"},
		"from -180 to 180": {rings([]float64{-180, 80, -60, 80, 60, 80, 180, 80}), "0 90 interior, 180 85 interior, 0 70 exterior"},
		"a hole at the pole": {rings(parallel(10, 60), parallel(-100, 80), box(179, 65, -179, 66)),
			"0 90 exterior, 180 85 exterior, 180 70 interior, 180 65.5 exterior, 0 50 exterior"},
		"a band round the equator": {rings(parallel(0, -10), parallel(0, 20)), "0 0 interior, 180 0 interior, 0 30 exterior, 0 -20 exterior"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, indexOf(t, layer(t, tc.rings), Options{Edges: Wrap}), tc.points) })
	}
}

func TestOtherCopiesOfTheWorld(t *testing.T) {
	p := layer(t, rings(box(-215, -38, -214, -37)), rings(box(-434.5, 40, -433.5, 41)), rings(box(170, 0, 190, 1), box(184, 0.2, 186, 0.8)),
		rings(box(-190, 60, 190, 70)))
	expect(t, indexOf(t, p, Options{CRS: wgs84, Edges: Planar}),
		"145.5 -37.5 interior, -74 40.5 interior, 180 0.5 interior, -172 0.5 interior, -175 0.5 exterior, 175 65 interior, 0 65 interior, 100 0 exterior")
}

func TestASeamIsNeverNearest(t *testing.T) {
	const degree = 111_400 // metres, to within 1%
	for name, tc := range map[string]struct {
		rings         [][]float64
		x, y, degrees float64
	}{
		"in a bay across 180":   {rings([]float64{170, -9, -170, -9, -170, 9, 170, 9, 170, 3, -175, 3, -175, -3, 170, -3}), 179.9, 0, 3},
		"in a hole across 180":  {rings(box(170, -9, -170, 9), box(175, -2, -175, 2)), -179.9, 0, 2},
		"in a hole at the pole": {rings(parallel(10, 60), parallel(-100, 80)), 179, 89, 9},
	} {
		_, got := indexOf(t, layer(t, tc.rings), Options{Edges: Wrap}).NearestOnEarth(5e6, 1).Find(tc.x, tc.y)
		if math.Abs(got/(tc.degrees*degree)-1) > 0.01 {
			t.Errorf("%s: the distance is %v m, want about %v", name, got, tc.degrees*degree)
		}
	}
}

// windingToPole counts the edges, each taken the short way, that cross the meridian from a point to a pole.
func windingToPole(rings [][]float64, x, y, pole float64) (winding int) {
	for _, xy := range rings {
		for i := 0; i < len(xy); i += 2 {
			j := (i + 2) % len(xy)
			a, span := math.Remainder(xy[i]-x, 360), math.Remainder(xy[j]-xy[i], 360)
			if (a < 0) != (a+span < 0) && (xy[i+1]-a/span*(xy[j+1]-xy[i+1])-y)*pole > 0 {
				winding += int(math.Copysign(1, span))
			}
		}
	}
	return winding
}

// Random rings cross themselves, each other and 180°, and go round the pole in either direction, some more than once.
func TestWrapAgreesWithCountingCrossings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 600 {
		pole, fill := float64(trial%2*2-1), []index.Fill{index.EvenOdd, index.NonZero}[trial/2%2]
		var part [][]float64
		for len(part) <= trial%3 {
			var x, y, xy []float64
			for range 3 + random.IntN(9) {
				x, y = append(x, random.Float64()*360-180), append(y, pole*(10+70*random.Float64()))
				xy = append(xy, x[len(x)-1], y[len(y)-1])
			}
			// A ring that overlaps its own copy is their union, which is not what counting gives.
			r := ringOf(append(x, x[0]), append(y, y[0])).unwrap()
			if west, east := r.span(); r.laps() != 0 || east-west < 360 {
				part = append(part, xy)
			}
		}
		settled := mustSettle(t, layer(t, part), Options{Edges: Wrap, Fill: fill}).Polygons
		trimmed, err := Trim(settled)
		if b := trimmed.Bounds(); err != nil || max(-b.MinX, b.MaxX) > 180 || max(-b.MinY, b.MaxY) > 90 {
			t.Fatalf("%v trims to %v, %v", part, b, err)
		}
		ix, trimmedIx := index.New(settled, index.Options{Fill: fill}), index.New(trimmed, index.Options{Fill: fill})
		for i := range 100 {
			x, y := random.Float64()*360-180, pole*90*random.Float64()
			if i < 20 {
				x = math.Copysign(180, x)
			}
			want := index.Exterior
			if winding := windingToPole(part, x, y, -pole); winding%2 != 0 || winding != 0 && fill == index.NonZero {
				want = index.Interior
			}
			_, got := ix.Locate(x, y)
			if _, inTrimmed := trimmedIx.Locate(x, y); got != want || i >= 20 && inTrimmed != want {
				t.Fatalf("%v, %v is %v (%v once trimmed) in %v by rule %d, want %v", x, y, got, inTrimmed, part, fill, want)
			}
		}
	}
}

func TestARingFromSideToSideHoldsItsPoleByDefault(t *testing.T) {
	p := layer(t, rings([]float64{-180, 70, -60, 75, 60, 65, 180, 70}), rings(box(-180, -70, 180, -60)))
	expect(t, indexOf(t, p, Options{CRS: wgs84}), "0 90 interior, 180 80 interior, -60 72 exterior, 0 -65 interior, 0 -80 exterior")
	expect(t, indexOf(t, p, Options{CRS: wgs84, Edges: Planar}), "0 90 exterior, -60 72 interior")
	if s := mustSettle(t, p, Options{}); s.Polygons != p || !s.ChangesFor(wgs84) {
		t.Error("a layer with no system must wait for the points")
	}
}
