//go:build !race

// Under the race detector, pools drop what they are given.

package index_test

import (
	"testing"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/workload"
)

func TestLocateDoesNotAllocate(t *testing.T) {
	p := smallLevel(t)
	x, y, _ := workload.Points(p, "grid", 500, 1)
	for _, ix := range []*index.Index{index.New(p, index.Options{SlabsOnly: true}), withCells(t, p, index.Options{})} {
		if n := testing.AllocsPerRun(3, func() {
			for i := range x {
				ix.Locate(x[i], y[i])
			}
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	}
}
