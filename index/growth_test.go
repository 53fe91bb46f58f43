package index_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/workload"
)

// crowd returns a set, a few points with their exact owners, and many copies of those in random order.
func crowd(t *testing.T, options index.Options, n int) (p *index.Polygons, x, y []float64, owners []int32) {
	t.Helper()
	p = generated(t, "districts", 36)
	var fewX, fewY []float64
	var few []int32
	for _, distribution := range []string{"uniform", "near", "clustered", "vertex"} {
		px, py, _ := workload.Points(p, distribution, 50, 1)
		for i := range px {
			fewX, fewY, few = append(fewX, px[i]), append(fewY, py[i]), append(few, exactAnswer(p, options, px[i], py[i]).owner)
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range n {
		i := r.IntN(len(few))
		x, y, owners = append(x, fewX[i]), append(y, fewY[i]), append(owners, few[i])
	}
	return p, x, y, owners
}

func ownersOf(ix *index.Index, x, y []float64) []int32 {
	owners := make([]int32, len(x))
	ix.Classify(x, y, index.Answers{Owner: owners})
	return owners
}

func TestTheGradeChangesInTheMiddleOfABatch(t *testing.T) {
	p, x, y, want := crowd(t, index.Options{}, 100_000)
	ix := index.New(p, index.Options{})
	if ix.Locate(x[0], y[0]); ix.Grade() != "slabs" {
		t.Fatalf("one point grew the index to %s", ix.Grade())
	}
	if got := ownersOf(ix, x, y); !slices.Equal(got, want) || ix.Grade() != "finer" {
		t.Errorf("right answers: %v, with the index at %s", slices.Equal(got, want), ix.Grade())
	}
}

func TestConcurrentCallsSeeEveryGrade(t *testing.T) {
	for _, options := range []index.Options{{}, {Boundary: index.Exclude, Pick: index.All}} {
		p, x, y, want := crowd(t, options, 30_000)
		ix := index.New(p, options)
		var callers sync.WaitGroup
		for _, size := range []int{1, 37, 1000, 9000} {
			callers.Go(func() {
				for start := 0; start+size <= min(len(x), 1000*size); start += size {
					got := ownersOf(ix, x[start:][:size], y[start:][:size])
					if owner, _ := ix.Locate(x[start], y[start]); owner != want[start] || !slices.Equal(got, want[start:][:size]) {
						t.Errorf("wrong owners for %d points from %d, with the index at %s", size, start, ix.Grade())
						return
					}
					if size == 37 && start == 37*600 {
						callers.Go(func() {
							if err := ix.Prepare(t.Context(), 2); err != nil {
								t.Error(err)
							}
						})
					}
				}
			})
		}
		if callers.Wait(); ix.Grade() != "full" {
			t.Errorf("the index ended at %s", ix.Grade())
		}
	}
}

func TestCallsCarryOnWhileTheIndexGrows(t *testing.T) {
	p, x, y, want := crowd(t, index.Options{}, 20_000)
	ix := index.New(p, index.Options{})
	defer ix.HoldTurn()()
	err := ix.Expect(t.Context(), 1e12, 0)
	if owner, _ := ix.Locate(x[0], y[0]); err != nil || owner != want[0] || !slices.Equal(ownersOf(ix, x, y), want) || ix.Grade() != "slabs" {
		t.Errorf("error %v, with the index at %s", err, ix.Grade())
	}
}

func TestAPanicWhileGrowingIsAnError(t *testing.T) {
	ix := index.New(generated(t, "level", 2500), index.Options{}) // enough for several workers
	ix.Damage()
	for call, err := range map[string]error{"Prepare": ix.Prepare(t.Context(), 2), "Expect": ix.Expect(t.Context(), 1e8, 2)} {
		if err == nil || !strings.Contains(err.Error(), "internal fault") {
			t.Errorf("%s gave %v", call, err)
		}
	}
}

// One test serves both sides of a border only if they share every vertex exactly.
func TestBordersThatAreNearlyShared(t *testing.T) {
	border := [][2]float64{{4, 0}, {5, 1}, {3.5, 2}, {5, 3}, {4, 4}}
	for vertex := range border {
		for _, by := range [][2]float64{{0x1p-30, 0}, {-0x1p-30, 0}, {0, 0x1p-30}, {0, -0x1p-30}} {
			other := slices.Clone(border)
			other[vertex] = [2]float64{border[vertex][0] + by[0], border[vertex][1] + by[1]}
			left, right := "POLYGON((0 0", "POLYGON((9 4"
			var x, y []float64
			for i, v := range border {
				left, right = left+fmt.Sprintf(",%v %v", v[0], v[1]), right+fmt.Sprintf(",%v %v", other[4-i][0], other[4-i][1])
				for along := 0.125; along < 1 && i > 0; along += 0.125 { // halfway between the two borders
					x = append(x, (border[i-1][0]+other[i-1][0])/2*(1-along)+(v[0]+other[i][0])/2*along)
					y = append(y, (border[i-1][1]+other[i-1][1])/2*(1-along)+(v[1]+other[i][1])/2*along)
				}
			}
			p := polygons(t, left+",0 4))", right+",9 0))")
			want := make([]answer, len(x))
			for i := range x {
				want[i] = exactAnswer(p, index.Options{}, x[i], y[i])
			}
			checkAnswers(t, fmt.Sprint("vertex ", vertex, " moved by ", by), index.New(p, index.Options{Pick: index.All}).WithPlan(1, 1024, 50_000), x, y, want)
		}
	}
}
