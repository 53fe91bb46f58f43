//go:build !race

// Under the race detector, pools drop what they are given.

package apitest

import (
	"testing"

	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
)

func TestAllocationsDoNotGrowWithTheRows(t *testing.T) {
	c := must(polyslab.New(roomLayer(), polyslab.Options{Workers: 1, ExpectedPoints: 1e9, Scale: 2}))
	batch, _, _ := scatter(memory.DefaultAllocator, 200_000)
	if n := testing.AllocsPerRun(20, func() { must(c.Owners(t.Context(), batch)).Release() }); n > 12 {
		t.Errorf("%v allocations for a batch", n)
	}
	if n := testing.AllocsPerRun(200, func() { c.Locate(7, 8) }); n > 0 {
		t.Errorf("%v allocations for a point", n)
	}
}
