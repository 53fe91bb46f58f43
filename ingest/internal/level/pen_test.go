package level

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// strayOf returns how far the curve gets from the ring.
func strayOf(ring []float64, curve func(t float64) Point) (worst float64) {
	for step := range 501 {
		p, nearest := curve(float64(step)/500), math.Inf(1)
		for i := 0; i < len(ring); i += 2 {
			a := Point{ring[i], ring[i+1]}
			d, v := Point{ring[(i+2)%len(ring)], ring[(i+3)%len(ring)]}.Sub(a), p.Sub(a)
			t := min(max((v.X*d.X+v.Y*d.Y)/(d.X*d.X+d.Y*d.Y), 0), 1)
			nearest = min(nearest, v.Sub(d.Mul(t)).Length())
		}
		worst = max(worst, nearest)
	}
	return worst
}

func TestCurvesStayWithinTheToleranceWithoutWaste(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	point := func() Point { return Point{random.Float64()*20 - 10, random.Float64()*20 - 10} }
	used := map[string]float64{}
	for trial := range 60 {
		m := Matrix{point(), point(), point()}
		pen := Pen{Tolerance: []float64{0.1, 0.01}[trial%2]}
		check := func(name string, curve func(t float64) Point) {
			rings, err := pen.Rings()
			if err != nil {
				t.Fatal(err)
			}
			stray := strayOf(rings[0], func(t float64) Point { return m.Apply(curve(t)) })
			if used[name] = max(used[name], stray/pen.Tolerance); stray > pen.Tolerance {
				t.Errorf("trial %d: the %s strays by %g with a tolerance of %g", trial, name, stray, pen.Tolerance)
			}
		}
		a, b, c, d := point(), point(), point(), point()
		pen.Begin(m)
		pen.MoveTo(a)
		pen.CubicTo(b, c, d)
		check("cubic", func(t float64) Point {
			mix := func(p, q Point) Point { return p.Add(q.Sub(p).Mul(t)) }
			return mix(mix(mix(a, b), mix(b, c)), mix(mix(b, c), mix(c, d)))
		})
		pen.Begin(m)
		pen.Box(1, 2, 12, 4, 6, 2)
		check("ellipse", func(t float64) Point { return Point{7 + 6*math.Cos(2*math.Pi*t), 4 + 2*math.Sin(2*math.Pi*t)} })
	}
	if used["cubic"] < 0.8 || used["ellipse"] < 0.8 {
		t.Errorf("curves use at most %v of the tolerance, so they have needless vertices", used)
	}
}

func TestQuarterTurnsAreExact(t *testing.T) {
	for degrees, want := range map[float64]Point{90: {-2, 1}, 180: {-1, -2}, -90: {2, -1}, 36000090: {-2, 1}} {
		if got := Rotate(degrees).Apply(Point{1, 2}); got != want {
			t.Errorf("(1, 2) turned by %v is %v, want %v", degrees, got, want)
		}
	}
}

func TestEndlessCurveIsRefusedBeforeItIsDrawn(t *testing.T) {
	pen := Pen{Tolerance: DefaultTolerance}
	pen.Begin(Scale(1, 1))
	pen.Box(0, 0, 1e18, 1e18, 1e18, 1e18)
	if _, err := pen.Rings(); err == nil || !strings.Contains(err.Error(), "Options.Tolerance") || len(pen.xy) > 8 {
		t.Errorf("drew %d numbers and gave the error %v", len(pen.xy), err)
	}
}
