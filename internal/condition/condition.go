// Package condition matches points to polygons by more than position: by keys
// that must be equal, and by ranges that a value must lie in.
//
// The polygons are sorted into groups by key, and each key's by one of the ranges.
// A point's values lead to one group, and it is tested against that group alone.
//
// It may import kernel, index, Arrow v15 and internal/{attribute,intern,option,value}.
package condition

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/attribute"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/value"
)

const (
	optionMatch   option.Name = "Match"
	optionBetween option.Name = "Between"
)

// Key asks that a column of the points equal an attribute, by default of the same name.
type Key struct{ Column, Attribute string }

// Range asks that Low <= Column < High. A bound with no name is open.
type Range struct{ Column, Low, High string }

// Layer is the polygons that conditions choose among.
type Layer struct {
	Index      *index.Index
	Polygons   int
	Attributes arrow.Record
	Selected   func(polygon int) bool
	Nearest    func(*index.Index) *index.Nearest // nil if Rows.Adopt is not used
}

// Set is the conditions on one layer. It is safe for concurrent use.
type Set struct {
	layer      Layer
	keys       []Key
	attributes []*value.Column // of the keys
	ranges     []bounds

	mu sync.Mutex
	// groupings has one for each way of reading the keys: the texts "2" and "02"
	// are two keys to a column of text, and one to a column of numbers.
	groupings []*grouping
}

// bounds is a Range with each polygon's bounds.
type bounds struct {
	Range
	kind    value.Kind // Nothing if all are open
	example string
	ladder  *ladder
	ranges  []index.Range // by polygon, in ranks
}

// New reads the attributes that the conditions name.
func New(layer Layer, keys []Key, ranges []Range) (*Set, error) {
	s := &Set{layer: layer, keys: keys}
	var kinds []value.Kind
	for _, key := range keys {
		column, err := s.attribute(cmp.Or(key.Attribute, key.Column))
		if err != nil {
			return nil, option.Errorf("%v: %w", optionMatch, err)
		}
		s.attributes, kinds = append(s.attributes, column), append(kinds, commonKind(column.Kind(), value.Text))
	}
	for _, r := range ranges {
		b := bounds{Range: r, kind: value.Nothing}
		low, lowErr := s.readBound(&b, r.Low, openLow)
		high, highErr := s.readBound(&b, r.High, openHigh)
		if err := cmp.Or(lowErr, highErr); err != nil {
			return nil, option.Errorf("%v: %w", optionBetween, err)
		}
		b.ladder, b.ranges = newLadder(low, high)
		s.ranges = append(s.ranges, b)
	}
	s.groupingFor(kinds) // the likeliest, so that Expect and Prepare have something to grow
	return s, nil
}

// Notes tells of polygons whose range holds no value, as when the bounds are swapped or a last day is meant to count.
func (s *Set) Notes() (notes []string) {
	for _, b := range s.ranges {
		var empty []int
		for polygon, r := range b.ranges {
			if r.Low == r.High {
				empty = append(empty, polygon)
			}
		}
		if len(empty) > 0 {
			notes = append(notes, fmt.Sprintf("%q is not below %q in %d of the polygons, such as polygon %d, so no point matches those: "+
				"a range runs from its first bound up to, but not including, its second", b.Low, b.High, len(empty), empty[0]))
		}
	}
	return notes
}

func (s *Set) attribute(name string) (*value.Column, error) {
	a, err := attribute.Find(s.layer.Attributes, name)
	if err != nil {
		return nil, err
	}
	return a.Column(), nil
}

// readBound returns an attribute as numbers or times. The first value decides which, for both bounds.
func (s *Set) readBound(b *bounds, name string, open value.Scalar) ([]value.Scalar, error) {
	bound := slices.Repeat([]value.Scalar{open}, s.layer.Polygons)
	if name == "" {
		return bound, nil
	}
	column, err := s.attribute(name)
	if err != nil {
		return nil, err
	}
	numbers, times := s.read(column, value.Number), s.read(column, value.Time)
	for polygon := range bound {
		number, time := numbers[polygon], times[polygon]
		switch {
		case !s.layer.Selected(polygon):
		case math.IsInf(number.Major, 0): // which is also how databases write a time with no end
			bound[polygon] = number
		case number.Valid() && b.kind != value.Time:
			b.kind, bound[polygon] = value.Number, number
		case time.Valid() && b.kind != value.Number:
			b.kind, bound[polygon] = value.Time, time
		case number.Valid() || time.Valid():
			return nil, fmt.Errorf("polygon %d has %s in %q, which cannot be compared with %s; make all the bounds numbers, or all times",
				polygon, column.Show(polygon), column.Name, b.example)
		case number.Unreadable() && time.Unreadable():
			return nil, fmt.Errorf("polygon %d has %s in %q, which is neither a plain number nor a date or time in ISO 8601, such as 2025-03-01; "+
				"correct it, or leave it empty for an open bound", polygon, column.Show(polygon), column.Name)
		}
		if b.example == "" && b.kind != value.Nothing {
			b.example = describe(column, polygon)
		}
	}
	return bound, nil
}

func (s *Set) read(attribute *value.Column, kind value.Kind) []value.Scalar {
	values := make([]value.Scalar, s.layer.Polygons)
	attribute.Read(kind, values, 0)
	return values
}

func describe(column *value.Column, row int) string {
	return fmt.Sprintf("%s in %q", column.Show(row), column.Name)
}

// commonKind returns the kind in which two are compared, or Other if they cannot be.
// Text and Binary are both compared as bytes, which is called Text.
func commonKind(a, b value.Kind) value.Kind {
	switch a, b = min(a, b), max(a, b); {
	case a == value.Other:
		return value.Other
	case b <= value.Binary:
		return value.Text
	case a <= value.Text || a == b:
		return b
	}
	return value.Other
}

func (s *Set) groupingFor(kinds []value.Kind) *grouping {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.groupings {
		if slices.Equal(g.kinds, kinds) {
			return g
		}
	}
	g := s.group(kinds)
	s.groupings = append(s.groupings, g)
	return g
}

// latest returns the grouping that points are likeliest to use.
func (s *Set) latest() *grouping {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.groupings[len(s.groupings)-1]
}

// MostMatches returns the most polygons that one point is tested against.
func (s *Set) MostMatches() int { return s.latest().largest }

// Grouped returns the index that points are likeliest to go to.
func (s *Set) Grouped() index.Grouped { return s.latest().grouped }

// Plan is the conditions for points of one schema.
type Plan struct {
	*grouping
	fields []value.Field // of the keys, and then of the ranges
	kinds  []value.Kind  // in which each is read; Other if it cannot be compared
}

// For finds the conditions' columns in a schema. Types that cannot be compared are
// reported by Rows.Read, which has a value to show.
func (s *Set) For(schema *arrow.Schema) (*Plan, error) {
	p := new(Plan)
	for i, key := range s.keys {
		field, err := value.Find(schema, key.Column)
		if err != nil {
			return nil, option.Errorf("%v: %w", optionMatch, err)
		}
		kind := commonKind(s.attributes[i].Kind(), value.KindOf(field.Type))
		if kind >= value.Number && s.attributes[i].Kind() == value.Text {
			if values := s.read(s.attributes[i], kind); !slices.ContainsFunc(values, value.Scalar.Valid) && slices.ContainsFunc(values, value.Scalar.Unreadable) {
				kind = value.Other
			}
		}
		p.fields, p.kinds = append(p.fields, field), append(p.kinds, kind)
	}
	p.grouping = s.groupingFor(slices.Clone(p.kinds))
	for _, b := range s.ranges {
		field, err := value.Find(schema, b.Column)
		if err != nil {
			return nil, option.Errorf("%v: %w", optionBetween, err)
		}
		p.fields, p.kinds = append(p.fields, field), append(p.kinds, commonKind(b.kind, value.KindOf(field.Type)))
	}
	return p, nil
}

// Grouped returns the index that the points go to.
func (p *Plan) Grouped() index.Grouped { return p.grouped }

// Batch is the conditions' columns in one batch.
type Batch struct {
	*Plan
	columns     []*value.Column
	entries     [][]int32 // by key: the numbers of its dictionary's entries, or nil
	badRowsNull bool
	agreement   *Agreement
}

// In returns the columns in a batch, whose keys are shown to the agreement. With
// badRowsNull, text that is no number or time is null instead of an error.
func (p *Plan) In(batch arrow.Record, badRowsNull bool, agreement *Agreement) *Batch {
	b := &Batch{Plan: p, badRowsNull: badRowsNull, agreement: agreement}
	for _, field := range p.fields {
		b.columns = append(b.columns, field.In(batch))
	}
	b.entries = make([][]int32, len(p.keys))
	for c, n := range p.numberings {
		if dictionary := b.columns[c].Dictionary(); dictionary != nil && dictionary.Data.Len() <= int(batch.NumRows()) {
			b.entries[c] = make([]int32, dictionary.Data.Len())
			n.find(dictionary, 0, b.entries[c])
		}
	}
	return b
}
