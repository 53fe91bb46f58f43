package bench_test

import (
	"strings"
	"testing"
	"time"

	"github.com/polyslab/polyslab/bench"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/workload"
)

func generate(t testing.TB, name string, size int, distribution string, n int) bench.Job {
	t.Helper()
	shape, err := workload.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	if size > 0 {
		shape.Size = size
	}
	job := bench.Job{Polygons: shape.Polygons(), Runs: 1, Verify: true}
	if job.X, job.Y, err = workload.Points(job.Polygons, distribution, n, 1); err != nil {
		t.Fatal(err)
	}
	return job
}

func TestMethodsAgreeAwayFromEdges(t *testing.T) {
	for name, methods := range map[string][]bench.Method{
		"holes":   {bench.Cells, bench.Auto, bench.Slabs, bench.Crossing, bench.AngleSum},
		"squares": {bench.Cells, bench.Convex},
	} {
		job, want := generate(t, name, 25, "near", 501), 0
		for i, method := range methods {
			job.Method = method
			r, err := bench.Run(t.Context(), job)
			if err != nil {
				t.Fatal(err)
			}
			if i == 0 {
				want = r.Inside
			}
			if r.Inside != want || want == 0 || want == 501 || *r.Verified != (bench.Verification{Points: 501}) || method != bench.Cells && method != bench.Auto && *r.Wrong != 0 {
				t.Errorf("%s: want %d inside and none wrong:\n%v", name, want, r)
			}
		}
	}
}

func TestOwnersCountTheSamePoints(t *testing.T) {
	for _, distribution := range []string{"uniform", "clustered", "near", "track", "grid", "vertex"} {
		job := generate(t, "level", 25, distribution, 77)
		job.Method, job.Owners = bench.Cells, true
		if r, err := bench.Run(t.Context(), job); err != nil || r.Verified.Wrong != 0 || r.Inside > 77 {
			t.Errorf("%s: %v\n%v", distribution, err, r)
		}
	}
}

func TestWrongAnswersAreCounted(t *testing.T) {
	job := generate(t, "level", 25, "vertex", 10)
	job.Method, job.Rules.Boundary = bench.Crossing, index.Exclude // which the method cannot do
	if r, err := bench.Run(t.Context(), job); err != nil || *r.Wrong != 10 || r.Verified.Wrong != 10 {
		t.Errorf("%v\n%v", err, r)
	}
}

func TestConvexRefusesOtherShapes(t *testing.T) {
	for name, want := range map[string]string{"star": "left and right", "holes": "it has 5 rings"} {
		job := generate(t, name, 4, "uniform", 1)
		job.Method = bench.Convex
		if _, err := bench.Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), "polygon 0") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestMedianAndSpread(t *testing.T) {
	times := []time.Duration{900, 100, 80, 120, 70}
	if m, s := bench.Median(times), bench.Spread(times); m != 100 || s != 0.2 {
		t.Errorf("got %d ± %v", m, s)
	}
}
