package polyslab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/option"
)

// CountOptions names columns of the points.
type CountOptions struct {
	Sum []string // numbers to add up, passing over null and NaN
	By  []string // values that split each polygon's row
}

// Counter counts the points that each polygon owns; with Pick All, a point
// counts in each of its matches. It is safe for concurrent use, and its result
// does not depend on how the points were divided or in what order they came.
type Counter struct {
	classifier *Classifier
	opts       CountOptions

	adding sync.RWMutex // shared by calls of Add
	mu     sync.Mutex
	layout *layout  // of the latest batch; nil before the first
	idle   []*tally // one for each worker that there has been at once
	err    error    // of a batch that was counted in part
}

// layout is where a schema has the columns of CountOptions, and the types they get in the result.
type layout struct {
	schema            *arrow.Schema
	sumPaths, byPaths [][]int
	sumTypes, byTypes []arrow.DataType
}

// NewCounter starts a count. Options.Keep, Prefix, Pick and Nearest apply to it.
func (c *Classifier) NewCounter(opts CountOptions) (*Counter, error) {
	k := &Counter{classifier: c, opts: CountOptions{unique(opts.Sum), unique(opts.By)}}
	if _, err := k.resultSchema(k.emptyLayout()); err != nil {
		return nil, err
	}
	return k, nil
}

func unique(names []string) (once []string) {
	for _, name := range names {
		if !slices.Contains(once, name) {
			once = append(once, name)
		}
	}
	return once
}

// emptyLayout has the types to report if no batch has shown the true ones.
func (k *Counter) emptyLayout() *layout {
	return &layout{
		sumTypes: slices.Repeat([]arrow.DataType{arrow.PrimitiveTypes.Float64}, len(k.opts.Sum)),
		byTypes:  slices.Repeat([]arrow.DataType{arrow.BinaryTypes.String}, len(k.opts.By)),
	}
}

func (k *Counter) layoutFor(schema *arrow.Schema) (*layout, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	last := k.layout
	if last != nil && (last.schema == schema || last.schema.Equal(schema)) {
		return last, nil
	}
	next := &layout{schema: schema}
	var sumErr, byErr error
	next.sumPaths, next.sumTypes, sumErr = findColumns(schema, "Sum", k.opts.Sum, sumType, "cannot be added up")
	next.byPaths, next.byTypes, byErr = findColumns(schema, "By", k.opts.By, keyType, "rows cannot be grouped by")
	if err := cmp.Or(sumErr, byErr); err != nil {
		return nil, err
	}
	if last != nil {
		names, before := slices.Concat(k.opts.Sum, k.opts.By), slices.Concat(last.sumTypes, last.byTypes)
		for i, t := range slices.Concat(next.sumTypes, next.byTypes) {
			if !arrow.TypeEqual(t, before[i]) {
				return nil, fmt.Errorf("column %q is counted as %v in one batch and %v in another; give it one type", names[i], before[i], t)
			}
		}
	}
	k.layout = next
	return next, nil
}

func findColumns(schema *arrow.Schema, of option.Name, names []string, resultType func(arrow.DataType) arrow.DataType, refusal string) (paths [][]int, types []arrow.DataType, err error) {
	for _, name := range names {
		path, err := coords.Lookup(schema, name)
		if err != nil {
			return nil, nil, option.Errorf("%v: %w", of, err)
		}
		t := schema.Field(path[0]).Type
		for _, field := range path[1:] {
			t = coords.Storage(t).(*arrow.StructType).Field(field).Type
		}
		if resultType(t) == nil {
			return nil, nil, option.Errorf("%v: column %q holds %v, which %s; convert it or choose another", of, name, t, refusal)
		}
		paths, types = append(paths, path), append(types, resultType(t))
	}
	return paths, types, nil
}

// Add counts a batch. If that fails part of the way through, so does Result.
func (k *Counter) Add(ctx context.Context, batch arrow.Record) error {
	k.adding.RLock()
	defer k.adding.RUnlock()
	return k.classifier.during(batch, func(p *pass, _ *plan) error {
		layout, err := k.layoutFor(batch.Schema())
		if err != nil {
			return err
		}
		sums, keys := make([]coords.Values, len(layout.sumPaths)), make([]keyColumn, len(layout.byPaths))
		for i, path := range layout.sumPaths {
			sums[i].Bind(batch, path)
		}
		for i, path := range layout.byPaths {
			keys[i].bind(batch, path)
		}
		p.findsAll = p.opts.Pick == All
		p.visit = func(w *workspace, start int, _, _ []float64, owners []int32) {
			t := k.borrow()
			defer k.giveBack(t)
			if t.addOwners(owners); p.findsAll {
				t.addOthers(&w.matches)
			}
			t.count(w, start, start+len(owners), sums, keys)
		}
		if err = p.run(ctx); err != nil {
			k.mu.Lock()
			defer k.mu.Unlock()
			k.err = cmp.Or(k.err, err)
		}
		return err
	})
}

func (k *Counter) borrow() (t *tally) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.idle) == 0 {
		return k.newTally()
	}
	t, k.idle = k.idle[len(k.idle)-1], k.idle[:len(k.idle)-1]
	return t
}

func (k *Counter) giveBack(t *tally) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.idle = append(k.idle, t)
}
