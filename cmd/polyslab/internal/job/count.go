package job

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrow15 "github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/shapes"
	"github.com/polyslab/polyslab/internal/value"
)

// Count writes a row for each polygon, with its shape if withShapes is set or the format is one for maps.
func (j *Job) Count(ctx context.Context, o polyslab.CountOptions, withShapes bool) error {
	can, always := j.target.HasShapes()
	if withShapes && !can {
		return option.Errorf("%v %w to this format; write Parquet, Arrow or GeoJSON", option.Name("Shapes"), ingest.ErrInapplicable)
	}
	prefix := j.spec.Options.Prefix
	return j.output(ctx, []string{prefix + "polygon", prefix + "count"}, func(w io.Writer) error {
		counts, err := j.count(ctx, o)
		if err != nil {
			return err
		}
		defer counts.Release()
		if withShapes || always {
			layer := *j.Layer
			if layer.Polygons, err = shapes.Trim(layer.Polygons); err != nil {
				return err
			}
			return j.target.WriteShapes(w, &layer, counts)
		}
		if j.guarded {
			counts = j.guardCounts(counts, o.By)
			defer counts.Release()
		}
		return j.target.WriteRows(w, arrow.NewSchema(j.declared(counts.Schema().Fields()), nil), counts)
	})
}

func (j *Job) count(ctx context.Context, o polyslab.CountOptions) (arrow.RecordBatch, error) {
	request, err := j.countRequest(ctx, o)
	if err != nil {
		return nil, j.inPoints(err)
	}
	counter, err := j.Classifier.NewCounter(o)
	if err != nil {
		return nil, err
	}
	add := func(ctx context.Context, batch arrow.RecordBatch) error {
		points := toLibrary(batch)
		defer points.Release()
		return counter.Add(ctx, points)
	}
	// An empty batch shows the columns' types even if there are no rows.
	if err := add(ctx, emptyBatch(arrow.NewSchema(j.Points.Decoded(request), nil))); err != nil {
		return nil, j.inPoints(err)
	}
	if err := j.run(ctx, request, 0, func(ctx context.Context, t *task) error { return add(ctx, t.batch) }); err != nil {
		return nil, err
	}
	counts, err := counter.Result()
	if err != nil {
		return nil, j.inPoints(err)
	}
	defer counts.Release()
	j.notes = append(j.notes, Discards(counter)...)
	return fromLibrary(counts), nil
}

// Discards returns a note for each column of which a counter could not read some values.
func Discards(counter *polyslab.Counter) (notes []error) {
	discarded := counter.Discarded()
	for _, name := range slices.Sorted(maps.Keys(discarded)) {
		notes = append(notes, fmt.Errorf("column %q: discarded %d of its values, which could not be read", name, discarded[name]))
	}
	return notes
}

// countRequest asks for what the classifier reads, and the columns to summarise and group by.
func (j *Job) countRequest(ctx context.Context, o polyslab.CountOptions) (request ingest.Request, err error) {
	// The library must see values as the file has them to count those it discards,
	// to tell times from numbers, and to give an integer's extremes exactly.
	exact := func(name string) bool {
		field, err := value.Find(j.Schema(), name)
		return j.spec.Options.BadRowsNull || err == nil && (slices.Contains(o.Min, name) || slices.Contains(o.Max, name)) && !arrow15.IsFloating(field.Type.ID())
	}
	// Those, and keys, need a type that suits every row.
	numbers, keys := o.Columns(j.Schema())
	if err := j.need(ctx, slices.Concat(numbers, keys), len(keys) > 0 || slices.ContainsFunc(numbers, exact)); err != nil {
		return request, err
	}
	numbers, asWritten := o.Columns(j.Schema())
	if err := j.has(slices.Concat(numbers, asWritten)); err != nil {
		return request, err
	}
	for _, name := range numbers {
		if exact(name) {
			asWritten = append(asWritten, name)
		}
	}
	return j.request(numbers, asWritten), nil
}

func emptyBatch(schema *arrow.Schema) arrow.RecordBatch {
	var columns []arrow.Array
	for _, field := range schema.Fields() {
		columns = append(columns, array.MakeArrayOfNull(memory.DefaultAllocator, field.Type, 0))
	}
	return array.NewRecordBatch(schema, columns, 0)
}

// guardCounts guards every column but those grouped by, which are the points' own.
func (j *Job) guardCounts(counts arrow.RecordBatch, by []string) arrow.RecordBatch {
	fields, columns := counts.Schema().Fields(), slices.Clone(counts.Columns())
	for i := range fields {
		if !slices.Contains(by, fields[i].Name) {
			fields[i].Name, columns[i] = j.guard.name(fields[i].Name), j.guard.column(columns[i], nil)
			defer columns[i].Release()
		}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, counts.NumRows())
}
