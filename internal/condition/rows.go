package condition

import (
	"slices"

	"github.com/polyslab/polyslab/internal/intern"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/value"
)

// Rows is what the conditions know of a block of points. Reading another reuses its memory.
type Rows struct {
	*grouping
	groups []int32          // by point, or noGroup or nullGroup
	values [][]value.Scalar // by range, then by point
	reader keyReader
	bucketed
}

// Read finds the group of each of a batch's rows from start to end.
func (r *Rows) Read(b *Batch, start, end int) error {
	r.grouping, r.groups = b.grouping, resized(r.groups, end-start)
	if err := r.readKeys(b, start); err != nil {
		return err
	}
	r.values = resized(r.values, len(r.ranges))
	for c := range r.ranges {
		r.values[c] = resized(r.values[c], end-start)
		if err := r.readRange(b, c, start); err != nil {
			return err
		}
	}
	if len(r.from) > len(r.firstGroup)-1 { // Otherwise a key's number is its group's.
		r.find(r.groups, r.values[r.cut], &r.listed)
	}
	return nil
}

// Null reports whether a point is null in a column of the conditions.
func (r *Rows) Null(point int) bool { return r.groups[point] == nullGroup }

// AnyNull reports whether any point is.
func (r *Rows) AnyNull() bool { return slices.Contains(r.groups, nullGroup) }

// Forget lets go of the batch and the layer.
func (r *Rows) Forget() { r.grouping, r.reader.columns = nil, nil }

func (r *Rows) readKeys(b *Batch, start int) error {
	if len(r.keys) == 0 {
		clear(r.groups)
		return nil
	}
	r.reader.read(b.columns[:len(r.keys)], r.kinds, start, len(r.groups))
	for c, kind := range r.kinds {
		if kind != value.Other {
			continue
		}
		if i := slices.IndexFunc(r.reader.scalars[c], value.Scalar.Unreadable); i >= 0 {
			return incomparable(optionMatch, b.columns[c], start+i, r.example(c))
		}
	}
	if r.compact.keys != nil {
		for i, s := range r.reader.scalars[0] {
			r.groups[i] = r.compact.find(s)
		}
	} else if offsets, text := b.columns[0].Texts(start, start+len(r.groups)); offsets != nil && len(r.keys) == 1 && r.kinds[0] == value.Text {
		r.table.FindAll(offsets, text, r.groups)
	} else {
		for i := range r.groups {
			key, number := r.reader.key(i)
			if number == 0 {
				number = r.table.Find(intern.Hash(key), key)
			}
			r.groups[i] = number
		}
	}
	b.agreement.observe(b, start, r.groups)
	return nil
}

func (r *Rows) readRange(b *Batch, c, start int) error {
	column, kind, values := b.columns[len(r.keys)+c], b.kinds[len(r.keys)+c], r.values[c]
	column.Read(kind, values, start)
	for i, v := range values {
		switch {
		case v.Valid():
		case v.Unreadable() && r.ranges[c].kind == value.Nothing:
			values[i] = value.Scalar{} // Every bound is open, so any value will do.
		case v.Unreadable() && kind == value.Other:
			return incomparable(optionBetween, column, start+i, r.ranges[c].example)
		case v.Unreadable() && !b.badRowsNull:
			return column.BadRow(start+i, kind, r.ranges[c].example)
		default:
			r.groups[i] = nullGroup
		}
	}
	return nil
}

func incomparable(of option.Name, column *value.Column, row int, polygons string) error {
	return option.Errorf("%v: the points have values such as %s (%v), which cannot be compared with the polygons', such as %s; "+
		"name other columns, or convert one side", of, describe(column, row), value.Decoded(column.Type), polygons)
}

// admits reports whether a point lies in all of a polygon's ranges.
func (r *Rows) admits(point, polygon int32) bool {
	for c := range r.ranges {
		if b, v := &r.ranges[c], r.values[c][point]; v.Less(b.low[polygon]) || !v.Less(b.high[polygon]) {
			return false
		}
	}
	return true
}
