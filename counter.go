package polyslab

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/internal/column"
	"github.com/polyslab/polyslab/internal/crew"
	"github.com/polyslab/polyslab/internal/tally"
)

// CountOptions names columns of the points.
type CountOptions struct {
	// Sum, Mean, Min and Max pass over null and NaN. They take numbers, or text that
	// holds them; Min and Max take dates and timestamps too, typed or in ISO 8601, which
	// is read to the microsecond. Other text is a RowError, or with Options.BadRowsNull
	// is counted in Discarded.
	Sum, Mean, Min, Max []string
	// By splits each polygon's row by values. "at:hour", "at:day" and "at:month"
	// split it by the period of a time, in a column named as in "at_hour".
	By []string
	// SkipEmpty leaves out the rows whose count is 0.
	SkipEmpty bool
}

// Columns names what a count reads of points with a schema: numbers, and the keys of By.
func (o CountOptions) Columns(points *arrow.Schema) (numbers, keys []string) {
	for _, by := range o.By {
		name, _ := tally.CutPeriod(points, by)
		keys = append(keys, name)
	}
	return slices.Concat(o.Sum, o.Mean, o.Min, o.Max), keys
}

// Counter counts the points that each polygon owns; with Pick All, a point
// counts in each of its matches. It is safe for concurrent use, and its result
// does not depend on how the points were divided or in what order they came.
type Counter struct {
	classifier *Classifier
	tally      *tally.Tally

	adding sync.RWMutex // shared by calls of Add
	failed sync.Once
	err    error // of a batch that was counted in part
}

// NewCounter starts a count. Options.Keep, Prefix, Pick, Nearest, Match and Between apply to it.
func (c *Classifier) NewCounter(opts CountOptions) (*Counter, error) {
	given := &c.given
	t, err := tally.New(tally.Layer{Polygons: given.Polygons.Len(), Selected: given.Selected, Layout: &c.layout, BadRowsNull: c.opts.BadRowsNull}, tally.Options(opts))
	if err != nil {
		return nil, err
	}
	return &Counter{classifier: c, tally: t}, nil
}

// Add counts a batch. If that fails part of the way through, so does Result.
func (k *Counter) Add(ctx context.Context, batch arrow.Record) error {
	k.adding.RLock()
	defer k.adding.RUnlock()
	return k.classifier.withPass(batch, func(p *pass) error {
		emitter, err := k.tally.Emitter(batch)
		if err != nil {
			return err
		}
		if err = p.run(ctx, emitter); err != nil {
			k.failed.Do(func() { k.err = err })
		}
		return err
	})
}

// Result returns the count so far, with the columns "polygon", the kept attributes,
// those of By, "count", and then "sum_", "mean_", "min_" and "max_" with each name.
//
// There is a row for each polygon, and a last one, with a null polygon, for the
// unmatched points. With By, each becomes a row for every value among its points,
// ascending, or one row with null if it has none. A sum of floats is the true sum,
// rounded once. Other sums are exact, and one that does not fit is an error.
// Of no values, the sum is 0 and the rest are null.
func (k *Counter) Result() (result arrow.Record, err error) {
	defer crew.Catch(&err)
	k.adding.Lock()
	defer k.adding.Unlock()
	if err := cmp.Or(k.err, k.classifier.Check()); err != nil {
		return nil, err
	}
	maker := column.Maker{Allocator: k.classifier.opts.Allocator, Crew: &k.classifier.crew}
	defer maker.Release()
	return k.tally.Result(&maker)
}

// Discarded returns how many texts of each column were passed over, under
// Options.BadRowsNull, for being no number or no time. Blanks are not counted.
func (k *Counter) Discarded() map[string]int64 { return k.tally.Discarded() }
