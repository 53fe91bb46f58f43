package condition

import (
	"slices"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/value"
)

// Rows is what the conditions know of a block of points. Reading another reuses its memory.
type Rows struct {
	*grouping
	traits    index.Traits
	ranks     [][]int32 // by range, then by point
	room      []int32
	majors    [chunkRows]float64
	unmatched unmatched
}

// Read finds the group of each of a batch's rows from start to end.
func (r *Rows) Read(b *Batch, start, end int) error {
	r.grouping, r.room = b.grouping, resized(r.room, end-start)
	r.traits.Groups, r.traits.Values = resized(r.traits.Groups, end-start), r.traits.Values[:0]
	if err := r.readKeys(b, start); err != nil || len(r.ranges) == 0 {
		return err
	}
	r.ranks = resized(r.ranks, len(r.ranges))
	for c := range r.ranges {
		r.ranks[c] = resized(r.ranks[c], end-start)
		if err := r.readRange(b, c, start); err != nil {
			return err
		}
	}
	for _, c := range r.checked {
		r.traits.Values = append(r.traits.Values, r.ranks[c])
	}
	r.find(r.traits.Groups, r.ranks[r.cut], r.room)
	return nil
}

// Classify is the index's, among the polygons whose conditions each point meets.
func (r *Rows) Classify(x, y []float64, out index.Answers) { r.grouped.Classify(x, y, r.traits, out) }

// Matches is the index's, among the polygons whose conditions each point meets.
func (r *Rows) Matches(x, y []float64, ends, polygons []int32) []int32 {
	return r.grouped.Matches(x, y, r.traits, ends, polygons)
}

// MarkNulls makes Invalid the owner of each point that is null in a column of the conditions.
func (r *Rows) MarkNulls(owners []int32) {
	for i, group := range r.traits.Groups {
		if group == nullGroup {
			owners[i] = index.Invalid
		}
	}
}

// Forget lets go of the layer.
func (r *Rows) Forget() { r.grouping = nil }

func (r *Rows) readKeys(b *Batch, start int) error {
	keys := r.traits.Groups
	if len(r.keys) == 0 {
		clear(keys)
		return nil
	}
	for c, n := range r.numberings {
		numbers := keys
		if c > 0 {
			numbers = r.room
		}
		if b.entries[c] != nil {
			findIntegers(b.columns[c], start, numbers, 0, b.entries[c])
		} else {
			n.find(b.columns[c], start, numbers)
		}
		if n.kind == value.Other {
			if i := slices.Index(numbers, noGroup); i >= 0 {
				return incomparable(optionMatch, b.columns[c], start+i, r.example(c))
			}
		}
		if c > 0 {
			for i, number := range numbers {
				keys[i] = r.pairings[c-1].of(keys[i], number)
			}
		}
	}
	b.agreement.observe(b, start, keys)
	return nil
}

func (r *Rows) readRange(b *Batch, c, start int) error {
	column, kind, bounds := b.columns[len(r.keys)+c], b.kinds[len(r.keys)+c], &r.ranges[c]
	for at := 0; at < len(r.ranks[c]); at += chunkRows {
		ranks := r.ranks[c][at:min(at+chunkRows, len(r.ranks[c]))]
		majors := column.Majors(kind, r.majors[:len(ranks)], start+at)
		if bounds.ladder.rank(majors, ranks) {
			continue
		}
		for i, major := range majors {
			if !bounds.ladder.unsure(major, ranks[i]) {
				continue
			}
			var v [1]value.Scalar
			switch column.Read(kind, v[:], start+at+i); {
			case v[0].Valid():
				ranks[i] = bounds.ladder.rankOf(v[0])
			case v[0].Unreadable() && bounds.kind == value.Nothing:
				ranks[i] = 0 // Every bound is open, so any value will do.
			case v[0].Unreadable() && kind == value.Other:
				return incomparable(optionBetween, column, start+at+i, bounds.example)
			case v[0].Unreadable() && !b.badRowsNull:
				return column.BadRow(start+at+i, kind, bounds.example)
			default:
				r.traits.Groups[at+i] = nullGroup
			}
		}
	}
	return nil
}

func incomparable(of option.Name, column *value.Column, row int, polygons string) error {
	return option.Errorf("%v: the points have values such as %s (%v), which cannot be compared with the polygons', such as %s; "+
		"name other columns, or convert one side", of, describe(column, row), value.Decoded(column.Type), polygons)
}
