package job

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/option"
)

// Count writes a row for each polygon, with its shape if the format has shapes.
func (j *Job) Count(ctx context.Context, o polyslab.CountOptions) error {
	prefix := j.spec.Options.Prefix
	return j.output(ctx, []string{prefix + "polygon", prefix + "count"}, func(out destination) error {
		counts, err := j.count(ctx, o)
		if err != nil {
			return err
		}
		defer counts.Release()
		if out.format.WriteLayer != nil {
			return out.format.WriteLayer(out.Writer, j.Layer, counts)
		}
		if out.guarded {
			counts = j.guardCounts(counts, o.By)
			defer counts.Release()
		}
		return out.writeTable(j.spec.Output.Path, j.declared(counts.Schema(), int(counts.NumCols())), counts)
	})
}

func (j *Job) count(ctx context.Context, o polyslab.CountOptions) (arrow.RecordBatch, error) {
	// The values to group by are written, so their type must suit every row.
	if len(o.By) > 0 {
		if err := j.survey(ctx); err != nil {
			return nil, err
		}
	}
	j.Points.Assume(slices.Concat(o.Sum, o.By)...)
	request, err := j.countRequest(o)
	if err != nil {
		return nil, j.inPoints(err)
	}
	counter, err := j.Classifier.NewCounter(o)
	if err != nil {
		return nil, err
	}
	add := func(ctx context.Context, batch arrow.RecordBatch) error {
		points := arrow18.ToV15(batch)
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
	return arrow18.FromV15(counts), nil
}

// countRequest asks for the coordinates and the columns to sum and group by, and no others.
func (j *Job) countRequest(o polyslab.CountOptions) (ingest.Request, error) {
	schema, request := arrow18.SchemaToV15(j.Points.Schema()), j.coordinates()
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
