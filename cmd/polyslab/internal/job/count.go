package job

import (
	"context"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/option"
)

// Count writes a row for each polygon, with its shape if shapes is set or the format is one for maps.
func (j *Job) Count(ctx context.Context, o polyslab.CountOptions, shapes bool) error {
	can, always := j.target.HasShapes()
	if shapes && !can {
		return option.Errorf("%v %w to this format; write Parquet, Arrow or GeoJSON", option.Name("Shapes"), ingest.ErrInapplicable)
	}
	prefix := j.spec.Options.Prefix
	return j.output(ctx, []string{prefix + "polygon", prefix + "count"}, func(w io.Writer) error {
		counts, err := j.count(ctx, o)
		if err != nil {
			return err
		}
		defer counts.Release()
		if shapes || always {
			return j.target.WriteShapes(w, j.Layer, counts)
		}
		if j.guarded {
			counts = j.guardCounts(counts, o.By)
			defer counts.Release()
		}
		return j.target.WriteRows(w, arrow.NewSchema(j.declared(counts.Schema().Fields()), nil), counts)
	})
}

func (j *Job) count(ctx context.Context, o polyslab.CountOptions) (arrow.RecordBatch, error) {
	// The values to group by are written, so their type must suit every row.
	if err := j.need(ctx, slices.Concat(o.Sum, o.By), len(o.By) > 0); err != nil {
		return nil, err
	}
	request, err := j.countRequest(o)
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
	if err := j.run(ctx, request, func(ctx context.Context, t *task) error { return add(ctx, t.batch) }); err != nil {
		return nil, err
	}
	counts, err := counter.Result()
	if err != nil {
		return nil, j.inPoints(err)
	}
	defer counts.Release()
	return fromLibrary(counts), nil
}

// countRequest asks for the coordinates and the columns to sum and group by, and no others.
func (j *Job) countRequest(o polyslab.CountOptions) (ingest.Request, error) {
	schema, request := j.Schema(), j.coordinates()
	request.Whole = request.Whole || len(o.By) > 0
	for i, name := range slices.Concat(o.Sum, o.By) {
		summed := i < len(o.Sum)
		path, err := coords.Lookup(schema, name)
		switch {
		case err != nil && summed:
			return request, option.Errorf("%v: %w", option.Name("Sum"), err)
		case err != nil:
			return request, option.Errorf("%v: %w", option.Name("By"), err)
		case summed && !slices.ContainsFunc(request.Numbers, func(p []int) bool { return slices.Equal(p, path) }):
			request.Numbers = append(slices.Clip(request.Numbers), path)
		}
		request.Columns = append(request.Columns, path[0])
	}
	slices.Sort(request.Columns)
	request.Columns = slices.Compact(request.Columns)
	return request, nil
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
