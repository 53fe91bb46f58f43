package polyslab

import (
	"context"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/kernel"
)

// matches is every match of a block's points, for Pick All.
type matches struct {
	polygons []int32
	ends     []int32 // of each point's
}

func (m *matches) find(ix *index.Index, x, y []float64) {
	m.ends = resized(m.ends, len(x))
	m.polygons = ix.Matches(x, y, m.ends, m.polygons[:0])
}

// answer fills in what the index's Classify would, but for the locations.
func (m *matches) answer(x, y []float64, out index.Answers) {
	m.polygons = slices.Grow(m.polygons, 1) // so that the loop may read one past the last
	polygons, first := m.polygons[:len(m.polygons)+1], int32(0)
	for i, end := range m.ends {
		out.Owner[i] = (polygons[first] | -int32(bit(first == end))) - int32(bit(!kernel.Finite(x[i], y[i])))
		first = end
	}
	kernel.Above(out.Owner, None, out.Inside)
	kernel.Above(out.Owner, Invalid, out.Finite)
}

// addNearest gives each point that has an owner but no match that owner.
func (m *matches) addNearest(owners []int32) {
	all, found, first := m.polygons, len(m.polygons), int32(0)
	for i, end := range m.ends {
		if all = append(all, all[first:end]...); first == end && owners[i] >= 0 {
			all = append(all, owners[i])
		}
		first, m.ends[i] = end, int32(len(all)-found)
	}
	m.polygons = all[:copy(all, all[found:])]
}

// matchColumn joins the blocks' matches into one column, and makes the ends count from its start.
func (a answers) matchColumn(ctx context.Context) (*array.Data, error) {
	starts, total := make([]int32, 0, a.rows/blockRows+1), 0
	for _, block := range a.blockMatches[:(a.rows+blockRows-1)/blockRows] {
		starts = append(starts, int32(total))
		if total += len(block); total > math.MaxInt32 {
			return nil, errTooLong
		}
	}
	p := a.pass
	buffer, all := allocate[int32](p, total)
	err := p.each(ctx, p.rows, taskFunc(func(_ *workspace, start, end int) error {
		first, ends := starts[start/blockRows], p.ends[start:end]
		copy(all[first:], p.blockMatches[start/blockRows])
		for i := range ends {
			ends[i] += first
		}
		return nil
	}))
	return p.column(arrow.PrimitiveTypes.Int32, total, nil, nil, buffer), err
}
