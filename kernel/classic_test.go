package kernel_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/internal/oracle"
	"github.com/polyslab/polyslab/kernel"
)

// star returns the closed ring that joins every step-th of n points on a circle.
func star(n, step int) (xs, ys []float64) {
	for i := range n + 1 {
		y, x := math.Sincos(2 * math.Pi * float64(i*step%n) / float64(n))
		xs, ys = append(xs, x), append(ys, y)
	}
	return xs, ys
}

func TestClassicMethodsAgreeAwayFromEdges(t *testing.T) {
	for _, tc := range []struct {
		name    string
		n, step int
		convex  bool
	}{
		{"counter-clockwise heptagon", 7, 1, true},
		{"clockwise heptagon", 7, 6, true},
		{"pentagram, whose middle is wound twice", 5, 2, false},
		{"star wound three times", 7, 3, false},
	} {
		xs, ys := star(tc.n, tc.step)
		convex, err := kernel.NewConvex(xs, ys)
		if (err == nil) != tc.convex {
			t.Fatalf("%s: NewConvex: %v", tc.name, err)
		}
		r := rand.New(rand.NewPCG(1, 2))
		for range 500 {
			x, y := r.NormFloat64()/2, r.NormFloat64()/2
			winding, _ := oracle.Winding(xs, ys, x, y)
			want := winding%2 != 0
			odd, onEdge := kernel.Crossing(xs, ys, x, y)
			if odd != want || onEdge || kernel.AngleSum(xs, ys, x, y) != want || tc.convex && convex.Contains(x, y) != want {
				t.Fatalf("%s: the methods disagree at (%v, %v), where the winding number is %d", tc.name, x, y, winding)
			}
		}
	}
}

func TestCrossingFindsTheBoundaryOnAGrid(t *testing.T) {
	xs, ys := []float64{0, 8, 8, 4, 0, 0}, []float64{0, 0, 4, 8, 4, 0}
	for range 2 {
		for i := range 11 * 11 {
			x, y := float64(i%11-1), float64(i/11-1)
			winding, touches := oracle.Winding(xs, ys, x, y)
			if odd, onEdge := kernel.Crossing(xs, ys, x, y); onEdge != touches || odd != (winding != 0) {
				t.Errorf("Crossing(%v, %v) = %v, %v", x, y, odd, onEdge)
			}
		}
		slices.Reverse(xs)
		slices.Reverse(ys)
	}
}

func TestNewConvexSaysWhatIsWrong(t *testing.T) {
	for want, ring := range map[string][2][]float64{
		"left and right": {{0, 4, 4, 2, 0, 0}, {0, 0, 4, 1, 4, 0}},
		"no area":        {{0, 1, 2, 0}, {0, 1, 2, 0}},
		"more than once": {{0, 4, 0, 0, 4, 0, 0}, {0, 0, 4, 0, 0, 4, 0}},
	} {
		if _, err := kernel.NewConvex(ring[0], ring[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := kernel.NewConvex([]float64{0, 2, 2, 4, 0, 0}, []float64{0, 0, 0, 0, 4, 0}); err != nil {
		t.Errorf("a repeated vertex and a straight corner: %v", err)
	}
}
