package bench

import (
	"context"
	"math/bits"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/oracle"
	"github.com/polyslab/polyslab/kernel"
)

// Verification is the outcome of checking a sample against rational arithmetic on every edge.
type Verification struct {
	Points int `json:"points"`
	Wrong  int `json:"wrong"`
}

func verify(ctx context.Context, job Job, inside []byte) (*Verification, error) {
	const edgeTests = 500_000_000 // a second or two
	sample := min(max(edgeTests/(job.Polygons.Edges()+20*job.Polygons.Len()+1), 50), 20_000, len(job.X))
	v := &Verification{Points: sample}
	for n := 0; n < sample && ctx.Err() == nil; n++ {
		i := n * len(job.X) / sample
		x, y, want := job.X[i], job.Y[i], false
		for polygon := 0; polygon < job.Polygons.Len() && !want && kernel.Finite(x, y); polygon++ {
			location := oracle.Locate(job.Polygons, polygon, job.Rules.Fill, x, y)
			want = location == index.Interior || location == index.OnBoundary && job.Rules.Boundary == index.Include
		}
		if want != (inside[i/8]>>(i%8)&1 != 0) {
			v.Wrong++
		}
	}
	return v, ctx.Err()
}

// Differences counts the bits of a that differ in b, which is at least as long.
func Differences(a, b []byte) (n int) {
	for i := range a {
		n += bits.OnesCount8(a[i] ^ b[i])
	}
	return n
}
