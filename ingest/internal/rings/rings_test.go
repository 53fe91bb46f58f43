package rings

import (
	"fmt"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/index"
)

// square runs anticlockwise if size is positive, and clockwise if it is negative.
func square(x, y, size float64) []float64 {
	if size < 0 {
		return []float64{x, y, x, y - size, x - size, y - size, x - size, y}
	}
	return []float64{x, y, x + size, y, x + size, y + size, x, y + size}
}

// ell is clockwise, and leaves free the upper right of its box, 0..10 squared.
var ell = []float64{0, 0, 0, 10, 3, 10, 3, 3, 10, 3, 10, 0}

func group(rings [][]float64, how func(*Set) ([]*Ring, error)) string {
	var set Set
	for _, xy := range rings {
		set.Add(xy)
	}
	shells, err := how(&set)
	if err != nil {
		return err.Error()
	}
	var groups []string
	for _, shell := range shells {
		numbers := fmt.Sprint(shell.Number)
		for _, hole := range shell.Holes {
			numbers += fmt.Sprint("-", hole.Number)
		}
		groups = append(groups, numbers)
	}
	return strings.Join(groups, " ")
}

func TestGrouping(t *testing.T) {
	evenOdd := func(s *Set) ([]*Ring, error) { return s.ByFill(index.EvenOdd) }
	nonZero := func(s *Set) ([]*Ring, error) { return s.ByFill(index.NonZero) }
	var row, onion [][]float64
	var rowWant []string
	for i := range 40 {
		row = append(row, square(float64(4*i)+1, 1, 1), square(float64(4*i), 0, -3))
		rowWant = append(rowWant, fmt.Sprint(2*i+1, "-", 2*i))
	}
	for i := range maxNesting + 2 {
		onion = append(onion, square(float64(-i), float64(-i), float64(2*i+1)))
	}
	for _, tc := range []struct {
		name  string
		rings [][]float64
		how   func(*Set) ([]*Ring, error)
		want  string
	}{
		{"hole before its shell", [][]float64{square(1, 1, 1), square(0, 0, -9)}, (*Set).ByDirection, "1-0"},
		{"shells that overlap", [][]float64{square(0, 0, -4), square(2, 2, -4)}, (*Set).ByDirection, "0 1"},
		{"shell within a shell", [][]float64{square(0, 0, -9), square(2, 2, -4)}, (*Set).ByDirection, "0 1"},
		{"pond on an island in a lake", [][]float64{square(0, 0, -9), square(3, 3, 1), square(2, 2, -4), square(1, 1, 7)}, (*Set).ByDirection, "0-3 2-1"},
		{"hole in the box of a smaller shell", [][]float64{ell, square(4, 4, -20), square(5, 5, 1)}, (*Set).ByDirection, "0 1-2"},
		{"only holes", [][]float64{square(0, 0, 9), square(2, 2, 4)}, (*Set).ByDirection, "0 1"},
		{"directions reversed", [][]float64{square(0, 0, 9), square(1, 1, -1), square(20, 0, 1)}, (*Set).ByDirection, "0-1 2"},
		{"enough for a tree", row, (*Set).ByDirection, strings.Join(rowWant, " ")},
		{"island in a bay", [][]float64{ell, square(5, 5, 1)}, evenOdd, "0 1"},
		{"island whose vertices all touch the bay", [][]float64{ell, {3, 3, 10, 3, 3, 10}}, evenOdd, "0 1"},
		{"hole that touches its shell", [][]float64{square(0, 0, 9), {0, 4, 3, 2, 3, 6}}, evenOdd, "0-1"},
		{"same direction, even-odd", [][]float64{square(0, 0, 9), square(1, 1, 7), square(2, 2, 5)}, evenOdd, "0-1 2"},
		{"winding 1, 2, 1, 0", [][]float64{square(0, 0, 9), square(1, 1, 7), square(2, 2, -5), square(3, 3, -3)}, nonZero, "0-3"},
		{"too deep", onion, evenOdd, "its rings nest deeper than the limit of 1024"},
	} {
		if got := group(tc.rings, tc.how); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, got, tc.want)
		}
	}
}
