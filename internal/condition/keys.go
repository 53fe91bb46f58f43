package condition

import (
	"math"
	"slices"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/intern"
	"github.com/polyslab/polyslab/internal/value"
)

// These take the place of the number of a key or a group.
const (
	noGroup   = index.None    // no polygon has such values
	nullGroup = index.Invalid // a value is null
)

// chunkRows is how many values are converted at a time, so that they stay in the nearest cache.
const chunkRows = 256

// numbering numbers the values that the polygons have in one attribute, from 0.
type numbering struct {
	kind  value.Kind
	count int32

	table  intern.Table // of texts
	finder *intern.Finder

	least    int64
	integers []int32 // from the least on, if the values are nearby integers, as levels and customers' numbers are
	scalars  map[value.Scalar]int32
}

// number returns the numbering of an attribute, and the number of each polygon's value or else noGroup.
func (s *Set) number(attribute *value.Column, kind value.Kind) (*numbering, []int32) {
	n, numbers := &numbering{kind: kind}, slices.Repeat([]int32{noGroup}, s.layer.Polygons)
	if kind == value.Text {
		for polygon := range numbers {
			if text, ok := attribute.At(polygon); ok && s.layer.Selected(polygon) {
				numbers[polygon] = n.table.Add(intern.Hash(text), text)
			}
		}
		n.count, n.finder = int32(n.table.Len()), intern.NewFinder(&n.table)
		return n, numbers
	}
	values := s.read(attribute, kind)
	if least, most, ok := integerRange(values); ok && kind == value.Number && isDense(most-least, len(values)) {
		n.least, n.integers = least, slices.Repeat([]int32{noGroup}, int(most-least+1))
	} else {
		n.scalars = map[value.Scalar]int32{}
	}
	for polygon, v := range values {
		if !v.Valid() || !s.layer.Selected(polygon) {
			continue
		}
		if numbers[polygon] = n.ofScalar(v); numbers[polygon] != noGroup {
			continue
		}
		if numbers[polygon], n.count = n.count, n.count+1; n.integers != nil {
			n.integers[int64(v.Major)-n.least] = numbers[polygon]
		} else {
			n.scalars[v] = numbers[polygon]
		}
	}
	return n, numbers
}

// isDense reports whether a table with so many places is small enough for so many polygons.
func isDense(places int64, polygons int) bool { return places <= 8*int64(polygons)+1<<16 }

// integerRange returns the least and the most of the valid values, if there are some and all are modest integers.
func integerRange(values []value.Scalar) (least, most int64, ok bool) {
	least, most = math.MaxInt64, math.MinInt64
	for _, v := range values {
		if !v.Valid() {
			continue
		}
		if v.Major != math.Trunc(v.Major) || math.Abs(v.Major) > 1<<52 {
			return 0, 0, false
		}
		least, most = min(least, int64(v.Major)), max(most, int64(v.Major))
	}
	return least, most, least <= most
}

// numberIn returns an integer's number in a table that lists them from the least on.
func numberIn(table []int32, least, integer int64) int32 {
	if place := uint64(integer - least); place < uint64(len(table)) {
		return table[place]
	}
	return noGroup
}

func (n *numbering) ofScalar(s value.Scalar) int32 {
	if i := int64(s.Major); n.integers != nil && float64(i) == s.Major {
		return numberIn(n.integers, n.least, i)
	}
	if number, ok := n.scalars[s]; ok {
		return number
	}
	if s.Valid() || s.Unreadable() {
		return noGroup
	}
	return nullGroup
}

// find sets the numbers of a column's rows from start.
func (n *numbering) find(column *value.Column, start int, numbers []int32) {
	offsets, text := column.Texts(start, start+len(numbers))
	switch {
	case n.kind == value.Text && offsets != nil:
		n.finder.FindAll(offsets, text, numbers)
		setNulls(column, start, numbers)
	case n.kind == value.Text:
		for i := range numbers {
			numbers[i] = nullGroup
			if text, ok := column.At(start + i); ok {
				numbers[i] = n.table.Find(intern.Hash(text), text)
			}
		}
	case n.integers != nil && column.FitsInt64():
		findIntegers(column, start, numbers, n.least, n.integers)
	default:
		var room [chunkRows]value.Scalar
		for some := range slices.Chunk(numbers, chunkRows) {
			column.Read(n.kind, room[:len(some)], start)
			for i := range some {
				some[i] = n.ofScalar(room[i])
			}
			start += len(some)
		}
	}
}

// findIntegers is find for integers, or a dictionary's codes, whose numbers a table lists from the least on.
func findIntegers(column *value.Column, start int, numbers []int32, least int64, table []int32) {
	var room [chunkRows]int64
	for at := 0; at < len(numbers); at += chunkRows {
		some := numbers[at:min(at+chunkRows, len(numbers))]
		for i, integer := range column.Integers(room[:len(some)], start+at)[:len(some)] {
			some[i] = numberIn(table, least, integer)
		}
	}
	setNulls(column, start, numbers)
}

func setNulls(column *value.Column, start int, numbers []int32) {
	for row := range column.NullRows(start, start+len(numbers)) {
		numbers[row] = nullGroup
	}
}

// pairing numbers the pairs of numbers that the polygons have: that of their earlier keys together, and that of the next.
type pairing struct {
	count, width int32
	dense        []int32 // by first*width + second, if that is small
	sparse       map[[2]int32]int32
}

// pair returns the pairing of two lists of numbers, below so many each, and puts the pairs' numbers in the first.
func pair(firsts, seconds []int32, height, width int32) *pairing {
	p := &pairing{width: width}
	if places := int64(height) * int64(width); isDense(places, len(firsts)) && places <= math.MaxInt32 {
		p.dense = slices.Repeat([]int32{noGroup}, int(places))
	} else {
		p.sparse = map[[2]int32]int32{}
	}
	for i, second := range seconds {
		first := firsts[i]
		if firsts[i] = p.of(first, second); firsts[i] != noGroup || min(first, second) < 0 {
			continue
		}
		if firsts[i], p.count = p.count, p.count+1; p.sparse == nil {
			p.dense[first*width+second] = firsts[i]
		} else {
			p.sparse[[2]int32{first, second}] = firsts[i]
		}
	}
	return p
}

func (p *pairing) of(first, second int32) int32 {
	if first|second < 0 {
		return min(first, second)
	}
	if p.sparse == nil {
		return p.dense[first*p.width+second]
	}
	if number, ok := p.sparse[[2]int32{first, second}]; ok {
		return number
	}
	return noGroup
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
