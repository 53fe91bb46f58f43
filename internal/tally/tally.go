// Package tally is the last stage of a count: it adds each point to the group of its
// owner and its keys. All its arithmetic is exact, so no result depends on the order.
//
// It may import kernel, index, Arrow v15 and internal/{column,coords,crew,emit,intern,option,stage,value}.
package tally

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/internal/emit"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/value"
)

// Options is polyslab.CountOptions.
type Options struct {
	Sum, Mean, Min, Max []string
	By                  []string
	SkipEmpty           bool
}

// Layer is the polygons that points are counted in, and how.
type Layer struct {
	Polygons    int
	Selected    func(polygon int) bool
	Layout      *emit.Layout
	BadRowsNull bool
}

// Tally is a count under way. Blocks may be added from several goroutines, but not during Result.
type Tally struct {
	layer     Layer
	by        []string
	skipEmpty bool
	measures  []*measure
	outputs   []output

	// With keys there may be millions of groups, so each is kept once, in the shard that
	// its hash chooses. Without, workers would meet in a few, so each borrows a whole table.
	shards []table

	mu        sync.Mutex
	idle      []*table
	layout    *layout // of the latest batch; nil before the first
	discarded map[string]int64
}

// New starts a count.
func New(layer Layer, o Options) (*Tally, error) {
	t := &Tally{layer: layer, skipEmpty: o.SkipEmpty, discarded: map[string]int64{}}
	for s, names := range [][]string{o.Sum, o.Mean, o.Min, o.Max} {
		for _, name := range names {
			m := slices.IndexFunc(t.measures, func(m *measure) bool { return m.name == name })
			if m < 0 {
				m, t.measures = len(t.measures), append(t.measures, &measure{name: name})
			}
			if !t.measures[m].wants[s] {
				t.measures[m].wants[s], t.outputs = true, append(t.outputs, output{statistic(s), m})
			}
		}
	}
	for _, name := range o.By {
		if !slices.Contains(t.by, name) {
			t.by = append(t.by, name)
		}
	}
	if len(t.by) > 0 {
		t.shards = make([]table, shards)
		for i := range t.shards {
			t.shards[i].totals = make([]totals, len(t.measures))
		}
	}
	_, err := t.schema(t.emptyLayout())
	return t, err
}

// Discarded returns, for each column that had any, how many texts could not be read and were passed over.
func (t *Tally) Discarded() map[string]int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.discarded)
}

// discard passes over a row that cannot be read, if the layer allows it.
func (t *Tally) discard(column *value.Column, row int, kind value.Kind) error {
	if !t.layer.BadRowsNull {
		return column.BadRow(row, kind, "")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.discarded[column.Name]++
	return nil
}

// layout is where a schema has the columns of a count, and the types they get in the result.
type layout struct {
	schema   *arrow.Schema
	measures []value.Field
	keys     []key
}

// emptyLayout has the types to report if no batch has shown the true ones.
func (t *Tally) emptyLayout() *layout {
	l := new(layout)
	for _, m := range t.measures {
		l.measures = append(l.measures, value.Field{Name: m.name, Type: arrow.Null})
	}
	for _, by := range t.by {
		name, period := CutPeriod(nil, by)
		k, _ := newKey(value.Field{Name: name, Type: arrow.Null}, period) // Null suits every period.
		l.keys = append(l.keys, k)
	}
	return l
}

func (t *Tally) layoutFor(schema *arrow.Schema) (*layout, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.layout
	if last != nil && (last.schema == schema || last.schema.Equal(schema)) {
		return last, nil
	}
	next, err := t.find(schema)
	if err != nil {
		return nil, err
	}
	if last != nil {
		before := t.countedAs(last)
		for i, field := range t.countedAs(next) {
			if !arrow.TypeEqual(field.Type, before[i].Type) {
				return nil, fmt.Errorf("column %q is counted as %v in one batch and %v in another; give it one type", field.Name, before[i].Type, field.Type)
			}
		}
	}
	t.layout = next
	return next, nil
}

func (t *Tally) find(schema *arrow.Schema) (*layout, error) {
	l := &layout{schema: schema, measures: make([]value.Field, len(t.measures))}
	for _, o := range t.outputs {
		field, err := value.Find(schema, t.measures[o.measure].name)
		if err == nil && o.countedAs(field.Type) == nil {
			err = fmt.Errorf("column %q holds %v, which is no number; convert it or choose another", field.Name, field.Type)
		}
		if err != nil {
			return nil, option.Errorf("%v: %w", statisticOptions[o.statistic], err)
		}
		l.measures[o.measure] = field
	}
	for _, by := range t.by {
		name, period := CutPeriod(schema, by)
		field, err := value.Find(schema, name)
		var k key
		if err == nil {
			k, err = newKey(field, period)
		}
		if err != nil {
			return nil, option.Errorf("%v: %w", option.Name("By"), err)
		}
		l.keys = append(l.keys, k)
	}
	return l, nil
}

// countedAs lists what must be the same in every batch.
func (t *Tally) countedAs(l *layout) (fields []arrow.Field) {
	for _, o := range t.outputs {
		fields = append(fields, arrow.Field{Name: l.measures[o.measure].Name, Type: o.countedAs(l.measures[o.measure].Type)})
	}
	for _, k := range l.keys {
		fields = append(fields, arrow.Field{Name: k.Name, Type: k.resultType})
	}
	return fields
}
