package shapes

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"

	"github.com/polyslab/polyslab/index"
)

func onSphere(x, y float64) s2.Point { return s2.PointFromLatLng(s2.LatLngFromDegrees(y, x)) }

func degrees(p s2.Point) (x, y float64) {
	ll := s2.LatLngFromPoint(p)
	return ll.Lng.Degrees(), ll.Lat.Degrees()
}

// star returns a ring whose vertices are from half a size to a size, in radians, from a centre.
func star(random *rand.Rand, centre s2.Point, size float64) (xy []float64, loop *s2.Loop) {
	var vertices []s2.Point
	for _, direction := range s2.RegularLoop(centre, 1, 5+random.IntN(6)).Vertices() {
		x, y := degrees(s2.InterpolateAtDistance(s1.Angle(size*(1+random.Float64())/2), centre, direction))
		xy, vertices = append(xy, x, y), append(vertices, onSphere(x, y))
	}
	return xy, s2.LoopFromPoints(vertices)
}

func TestSphericalAgreesWithS2(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for trial := range 120 {
		centre := onSphere(random.Float64()*360-180, random.Float64()*180-90)
		switch trial % 4 {
		case 0:
			centre = onSphere(180, random.Float64()*180-90)
		case 1:
			centre = onSphere(random.Float64()*360, math.Copysign(90-math.Pow(10, 1-5*random.Float64()), random.NormFloat64()))
		}
		size := 1.5 * math.Pow(10, -4*random.Float64()*random.Float64())
		tolerance := max(0.01, 5*size)
		shell, outer := star(random, centre, size)
		hole, inner := star(random, centre, size/3)
		want := s2.PolygonFromLoops([]*s2.Loop{outer, inner})
		ix := indexOf(t, layer(t, rings(shell, hole)), Options{Edges: Spherical, Tolerance: tolerance})
		check := func(p s2.Point) {
			x, y := degrees(p)
			if _, got := ix.Locate(x, y); (got == index.Interior) != want.ContainsPoint(p) {
				t.Fatalf("%v, %v is %v in %v less %v, to within %v m", x, y, got, shell, hole, tolerance)
			}
		}
		check(onSphere(0, 90))
		check(onSphere(0, -90))
		for range 100 {
			anywhere := onSphere(random.Float64()*360, random.Float64()*180-90)
			check(s2.InterpolateAtDistance(s1.Angle(2*size*random.Float64()), centre, anywhere))
			// Just over the tolerance from an edge, on both sides.
			edge := want.Edge(random.IntN(want.NumEdges()))
			on := s2.Interpolate(0.01+0.98*random.Float64(), edge.V0, edge.V1)
			aside := edge.V0.PointCross(edge.V1).Normalize().Mul(1.01 * tolerance / earthRadius)
			check(s2.Point{Vector: on.Add(aside).Normalize()})
			check(s2.Point{Vector: on.Sub(aside).Normalize()})
		}
	}
}

func TestSphericalEdgesAtThePoles(t *testing.T) {
	for name, tc := range map[string]struct {
		ring   []float64
		points string
	}{
		"a vertex on the pole":  {[]float64{0, 0, 90, 0, -120, 90}, "45 89 interior, -45 89 exterior, -120 89 exterior, 0 45 boundary"},
		"a notch to the pole":   {[]float64{0, -60, 90, -60, 180, -60, -90, -60, 33, -90}, "-45 -89 exterior, 45 -89 interior, 180 -89 interior, -100 -89 interior"},
		"an edge over the pole": {[]float64{-10, 60, 80, 60, 170, 60}, "80 89.9 interior, -100 89.9 exterior, 170 80 boundary"},
		"a millimetre from it":  {[]float64{-10, 1, 80, 1, 169.9999999999, 1}, "80 89.9 interior, -100 89.9 exterior"},
		"a kilometre from it":   {[]float64{-10, 1, 80, 1, 169.9997, 1}, "80 89.9 interior, 80 89.999 exterior"},
	} {
		t.Run(name, func(t *testing.T) {
			p := mustSettle(t, layer(t, rings(tc.ring)), Options{Edges: Spherical}).Polygons
			if expect(t, index.New(p, index.Options{}), tc.points); p.Vertices() > 100_000 {
				t.Errorf("there are %d vertices", p.Vertices())
			}
		})
	}
}

func TestSphericalNeighboursShareTheirBorder(t *testing.T) {
	south, north := []float64{170, 50, -160, 55, -175, 40}, []float64{200, 55, 170, 50, 185, 70}
	p := mustSettle(t, layer(t, rings(south), rings(north)), Options{Edges: Spherical, Tolerance: 10}).Polygons
	ix := index.New(p, index.Options{})
	for i := 1; i < 1000; i++ {
		x, y := degrees(s2.Interpolate(float64(i)/1000, onSphere(170, 50), onSphere(-160, 55)))
		// Close in on the south's last float, from a point inside it and one outside.
		low, high := y-0.001, y+0.001
		for mid := y; low < mid && mid < high; mid = (low + high) / 2 {
			if owner, _ := ix.Locate(x, mid); owner == 0 {
				low = mid
			} else {
				high = mid
			}
		}
		if ix.LocateIn(1, x, low) == index.Interior || ix.LocateIn(1, x, high) != index.Interior {
			t.Fatalf("the polygons overlap or leave a gap at %v, %v", x, low)
		}
	}
}

func TestSphericalRefusals(t *testing.T) {
	expectError(t, layer(t, rings([]float64{10, 20, -170, -20, 50, 50})), Options{Edges: Spherical}, "feature 0: no one great circle")
	expectError(t, layer(t, rings(box(0, 80, 1, 90.5))), Options{Edges: Spherical}, "beyond a pole")
	expectError(t, layer(t, rings(box(0, 40, 90, 50))), Options{Edges: Spherical, Tolerance: 1e-12}, "set a larger Options.Tolerance")
}
