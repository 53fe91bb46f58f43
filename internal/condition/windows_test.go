package condition

import (
	"testing"

	"github.com/polyslab/polyslab/index"
)

// Polygon 0 is always valid, and each other for one day.
func TestWindowsCopyFewParts(t *testing.T) {
	const days = 4000
	polygons, ranges := []int32{0}, []index.Range{{Low: 0, High: days}}
	for day := range int32(days) {
		polygons, ranges = append(polygons, day+1), append(ranges, index.Range{Low: day, High: day + 1})
	}
	for _, tc := range []struct{ lastingParts, largest int }{{1, 3}, {20_000, days}} {
		parts := func(polygon int32) int { return []int{tc.lastingParts, 1}[min(polygon, 1)] }
		w := windows{starts: []int32{0}, ranks: days}
		w.addKey(append([]int32(nil), polygons...), ranges, parts)
		copied := 0
		for _, p := range w.polygons {
			copied += parts(p)
		}
		if copied > 4*(days+tc.lastingParts) || w.largest > tc.largest {
			t.Errorf("with %d lasting parts, the windows hold %d parts, and one has %d polygons", tc.lastingParts, copied, w.largest)
		}
	}
}
