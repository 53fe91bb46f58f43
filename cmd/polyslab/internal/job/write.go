package job

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	arrow15 "github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/ingest"
)

// Classify writes the points with the result columns added, or those columns alone.
func (j *Job) Classify(ctx context.Context, resultsOnly bool) error {
	return (&writer{Job: j, resultsOnly: resultsOnly}).write(ctx)
}

// Filter writes the points that are inside or within Options.Nearest, or else
// the others, with every result column but the boolean one.
func (j *Job) Filter(ctx context.Context, inside bool) error {
	return (&writer{Job: j, filter: true, inside: inside}).write(ctx)
}

// writer takes blocks to a sink.
type writer struct {
	*Job
	resultsOnly bool
	filter      bool // write only the rows whose answer equals inside
	inside      bool

	// Unless resultsOnly, the points' own columns go one of two ways.
	copies   bool          // the sink takes them from the block
	own      []arrow.Field // or they are decoded, as these
	read     []int         // those of them that the classifier reads
	added    []arrow.Field // the result columns that are written
	distance int           // which result that is; 0 if there is none
	records  *arrow.Schema // of the records that the sink is given
	sink     ingest.Sink
}

func (w *writer) write(ctx context.Context) error {
	request, err := w.plan(ctx)
	if err != nil {
		return err
	}
	var marks []string
	if len(w.added) > 0 {
		marks = []string{w.added[0].Name}
	}
	return w.output(ctx, marks, func(out io.Writer) (err error) {
		if w.sink, err = w.start(out); err != nil {
			return err
		}
		if err := w.run(ctx, request, w.matchBytes(), w.encode); err != nil {
			return err
		}
		return w.sink.Close()
	})
}

// plan settles what is read, and the columns that the sink is given.
func (w *writer) plan(ctx context.Context) (request ingest.Request, err error) {
	if !w.resultsOnly {
		if w.copies, err = w.Points.Copies(ctx, w.target, w.spec.Options.Explode); err != nil {
			return request, err
		}
	}
	if w.resultsOnly || w.copies {
		request = w.coordinates()
	} else if err := w.need(ctx, nil, true); err != nil {
		return request, err
	} else {
		request = w.everything()
		w.own, w.read = w.Points.Decoded(request), w.coordinates().Columns
	}
	err = w.nameResults()
	w.records = arrow.NewSchema(slices.Concat(w.own, w.added), nil)
	return request, err
}

func (w *writer) nameResults() error {
	prefix, points := w.spec.Options.Prefix, w.Schema().Fields()
	if w.filter { // which writes no boolean column, so that the points may have one of its name
		points = slices.DeleteFunc(points, func(f arrow15.Field) bool { return strings.EqualFold(f.Name, prefix+"inside") })
	}
	results, err := w.Classifier.ResultSchema(arrow15.NewSchema(points, nil))
	if err != nil {
		return w.inPoints(err)
	}
	if w.spec.Options.Nearest != "" {
		w.distance = results.FieldIndices(prefix + "distance")[0]
	}
	if w.added = fieldsFromLibrary(results); w.filter {
		w.added = w.added[1:]
	}
	for i := 0; w.guarded && i < len(w.added); i++ {
		w.added[i].Name = w.guard.name(w.added[i].Name)
	}
	return nil
}

func (w *writer) start(out io.Writer) (ingest.Sink, error) {
	added := w.declared(w.added)
	switch {
	case w.resultsOnly:
		return w.target.Create(out, arrow.NewSchema(added, nil))
	case w.copies:
		return w.Points.Copy(out, w.target, arrow.NewSchema(added, nil), w.filter || w.spec.Options.Explode)
	}
	conversion := ingest.Conversion{Fields: slices.Concat(w.own, added), Renumbered: w.filter || w.spec.Options.Explode, Points: w.names()}
	conversion.CRS, conversion.Assumed = w.pointsCRS()
	return w.Points.Convert(out, w.target, conversion)
}

func (w *writer) encode(ctx context.Context, t *task) error {
	results, from, err := w.results(ctx, t)
	if err != nil {
		return err
	}
	rows := ingest.Rows{From: from}
	if w.filter {
		rows.Keep = w.choose(results.Columns())
	}
	columns := slices.Clone(results.Columns()[int(results.NumCols())-len(w.added):])
	for i := 0; w.guarded && i < len(columns); i++ {
		columns[i] = w.guard.column(columns[i], rows.Keep)
		t.hold(columns[i])
	}
	if w.copies {
		rows.Block, rows.Record = t.block, array.NewRecordBatch(w.records, columns, results.NumRows())
	} else if rows, err = w.decoded(ctx, t, columns, rows, results.NumRows()); rows.Record == nil {
		return err
	}
	t.hold(rows.Record)
	if t.finish, err = w.sink.Encode(rows); err != nil && !w.copies {
		return t.within(err) // the fault is in a value, and the sink has named only the output
	}
	return err
}

// decoded does for a sink what one that copies does itself: it puts the points' own
// columns, repeated as rows.From says, before the added ones, and applies rows.Keep.
// The record is nil if no row is left.
func (w *writer) decoded(ctx context.Context, t *task, added []arrow.Array, rows ingest.Rows, length int64) (_ ingest.Rows, err error) {
	own := t.batch
	if w.own != nil && int64(len(rows.From)) > own.NumRows() { // Every row is kept, so otherwise none repeats.
		if own, err = take(ctx, own, rows.From); err != nil {
			return ingest.Rows{}, err
		}
		t.hold(own)
	}
	record := array.NewRecordBatch(w.records, slices.Concat(own.Columns()[:len(w.own)], added), length)
	if rows.Keep != nil {
		t.hold(record)
		record, err = keepRows(ctx, record, rows.Keep)
	}
	return ingest.Rows{Record: record}, err
}

// choose returns the rows that the filter keeps.
func (w *writer) choose(results []arrow.Array) *array.Boolean {
	answers := results[0].(*array.Boolean)
	if w.distance > 0 {
		answers = withinReach(answers, results[w.distance])
	}
	keep := where(answers, w.inside)
	w.kept.Add(int64(bitutil.CountSetBits(keep.Data().Buffers()[1].Bytes(), 0, keep.Len())))
	return keep
}

// results returns a task's result columns, which the task holds, and for each of
// their rows that of the block, or nil if they are the same.
func (w *writer) results(ctx context.Context, t *task) (arrow.RecordBatch, []int32, error) {
	batch := t.batch
	if w.own != nil {
		batch = project(batch, w.read)
		t.hold(batch)
	}
	results, from, err := w.Classifier.ResultsWithRows(ctx, t.points(batch))
	if err != nil {
		return nil, nil, err
	}
	defer results.Release()
	added := fromLibrary(results)
	t.hold(added)
	return added, from, nil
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
