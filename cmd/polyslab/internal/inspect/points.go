package inspect

import (
	"context"
	"math"
	"strings"

	"github.com/polyslab/polyslab/cmd/polyslab/internal/job"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/kernel"
)

// Points describes the points of a job, which it reads.
func Points(ctx context.Context, j *job.Job) ([]Fact, error) {
	var rows, null int64
	box := index.Box{MinX: math.Inf(1), MinY: math.Inf(1), MaxX: math.Inf(-1), MaxY: math.Inf(-1)}
	err := j.Scan(ctx, func(xs, ys []float64) error {
		for i, x := range xs {
			if y := ys[i]; kernel.Finite(x, y) {
				box = box.Union(index.Box{MinX: x, MinY: y, MaxX: x, MaxY: y})
			} else {
				null++
			}
		}
		rows += int64(len(xs))
		return nil
	})
	if err != nil {
		return nil, err
	}
	var r report
	columns, system := j.Coordinates()
	r.add("points", "%d (null %d)", rows, null)
	r.add("columns", "%s", fields(j.Schema()))
	r.add("coordinates", "%s: %s", strings.Join(columns.Names, ", "), columns.Reason)
	r.extent(box)
	r.system(system, "unknown")
	return r, nil
}
