package job

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/internal/geometa"
)

// Classify writes the points with the result columns added, or those columns alone.
func (j *Job) Classify(ctx context.Context, resultsOnly bool) error {
	return j.write(ctx, &writer{own: !resultsOnly})
}

// Filter writes the points that are inside, or else those that are outside, with
// every result column but the boolean one.
func (j *Job) Filter(ctx context.Context, inside bool) error {
	return j.write(ctx, &writer{own: true, filter: true, inside: inside})
}

// writer takes blocks to a sink.
type writer struct {
	own    bool // write the points' own columns
	filter bool // write only the rows whose answer equals inside
	inside bool

	*Job
	out     destination
	added   []arrow.Field // the result columns that are written
	schema  *arrow.Schema // of the records that the sink is given
	request ingest.Request
	sink    ingest.Sink
	copies  bool // the sink takes the points' own columns from the block
}

func (j *Job) write(ctx context.Context, w *writer) error {
	w.Job = j
	if err := w.nameResults(); err != nil {
		return err
	}
	var marks []string
	if len(w.added) > 0 {
		marks = []string{w.added[0].Name}
	}
	return j.output(ctx, marks, func(out destination) error {
		w.out = out
		if err := w.start(ctx); err != nil {
			return err
		}
		if err := j.run(ctx, w.request, w.encode); err != nil {
			return err
		}
		return w.sink.Close()
	})
}

// start makes the sink: one that copies the points' own columns, if their format has one.
func (w *writer) start(ctx context.Context) (err error) {
	if err := w.nameResults(); err != nil {
		return err
	}
	w.schema, w.request = arrow.NewSchema(w.added, nil), w.coordinates()
	create := w.out.format.Create
	if w.own {
		w.sink, err = w.Points.Copy(w.out.Writer, w.spec.Output.Path, w.out.format, w.declared(w.schema, len(w.added)), w.filter)
		if w.copies = !errors.Is(err, errors.ErrUnsupported); w.copies {
			return err
		}
		if err := w.decodeAll(ctx); err != nil {
			return err
		}
		if at := w.out.format.CreateAt; at != nil {
			known, assumed := w.pointsCRS()
			create = at(w.names(), known, assumed)
		}
	}
	w.sink, err = ingest.Create(w.out.Writer, w.spec.Output.Path, create, w.declared(w.schema, len(w.added)))
	return err
}

// decodeAll plans to decode every column. The survey may find more of them, so
// what followed from the first schema is worked out again.
func (w *writer) decodeAll(ctx context.Context) error {
	if err := w.survey(ctx); err != nil {
		return err
	}
	if err := w.nameResults(); err != nil {
		return err
	}
	w.request = ingest.Everything(w.Points.Schema(), w.columns.Numbers()...)
	w.request.Points = w.columns.Paths
	metadata := w.Points.Schema().Metadata()
	// GeoPandas reads an Arrow file only with GeoParquet's metadata. Arrow input keeps its own.
	if w.out.format.Name == "arrow" && !strings.HasPrefix(w.Points.Format().Name, "arrow") && metadata.FindKey(geometa.FileKey) < 0 {
		geo, err := geometa.FileMetadata(w.Points.Schema())
		if err != nil {
			return w.inPoints(err)
		}
		metadata = geometa.Set(metadata, geometa.FileKey, geo)
	}
	w.schema = arrow.NewSchema(append(w.Points.Decoded(w.request), w.added...), &metadata)
	return nil
}

func (w *writer) nameResults() error {
	points := w.Points.Schema().Fields()
	for i, field := range points {
		// A filter does not write the boolean column, so the points may have one of its name.
		if w.filter && strings.EqualFold(field.Name, w.spec.Options.Prefix+"inside") {
			points[i].Name += " before"
		}
	}
	results, err := w.Classifier.ResultSchema(arrow18.SchemaToV15(arrow.NewSchema(points, nil)))
	if err != nil {
		return w.inPoints(err)
	}
	if w.added = arrow18.SchemaFromV15(results).Fields(); w.filter {
		w.added = w.added[1:]
	}
	if w.out.guarded {
		w.guard.inNames = 0
		for i, field := range w.added {
			w.added[i].Name = w.guard.name(field.Name)
		}
	}
	return nil
}

func (w *writer) encode(ctx context.Context, t *task) error {
	results, err := w.results(ctx, t)
	if err != nil {
		return err
	}
	var rows ingest.Rows
	if w.filter {
		rows.Keep = where(results[0].(*array.Boolean), w.inside)
	}
	columns := slices.Clone(results[len(results)-len(w.added):])
	if w.out.guarded {
		for i := range columns {
			columns[i] = w.guard.column(columns[i], rows.Keep)
			t.hold(columns[i])
		}
	}
	if w.own && !w.copies {
		columns = slices.Concat(t.batch.Columns(), columns)
	}
	rows.Record = array.NewRecordBatch(w.schema, columns, t.batch.NumRows())
	t.hold(rows.Record)
	if w.copies {
		rows.Block = t.block
	} else if w.filter {
		kept, err := keepRows(rows.Record, rows.Keep)
		if kept == nil {
			return err
		}
		t.hold(kept)
		rows = ingest.Rows{Record: kept}
	}

	write, err := w.sink.Encode(rows)
	if err != nil && !w.copies {
		return t.within(err) // the fault is in a value, and the sink has named only the output
	}
	t.finish = func() error {
		if err := write(); err != nil {
			return err
		}
		return w.out.flush()
	}
	return err
}

// results returns a task's result columns, which the task holds.
func (w *writer) results(ctx context.Context, t *task) ([]arrow.Array, error) {
	batch := t.batch
	if w.own && !w.copies {
		batch = project(batch, w.columns.Columns())
		t.hold(batch)
	}
	points := arrow18.ToV15(batch)
	t.hold(points)
	results, err := w.Classifier.Results(ctx, points)
	if err != nil {
		return nil, err
	}
	defer results.Release()
	added := arrow18.FromV15(results)
	t.hold(added)
	return added.Columns(), nil
}

// project returns some of a batch's columns, so that only those cross into Arrow v15.
func project(batch arrow.RecordBatch, positions []int) arrow.RecordBatch {
	var fields []arrow.Field
	var columns []arrow.Array
	for _, i := range positions {
		fields, columns = append(fields, batch.Schema().Field(i)), append(columns, batch.Column(i))
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, batch.NumRows())
}
