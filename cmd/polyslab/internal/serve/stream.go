package serve

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrow15 "github.com/apache/arrow/go/v15/arrow"
	array15 "github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/geometa"
)

// stream is the batches of one request.
type stream struct {
	*ipc.Reader
	schema *arrow15.Schema // with any GeoParquet metadata moved to the fields
}

// record returns the current batch, which the caller releases.
func (s stream) record() arrow15.Record {
	plain := arrow18.ToV15(s.RecordBatch())
	defer plain.Release()
	return array15.NewRecord(s.schema, plain.Columns(), plain.NumRows())
}

// withStream passes the request's stream to use, then reads what use has left of it.
func (s *session) withStream(use func(stream) error) error {
	reader, err := ipc.NewReader(s.in, ipc.WithAllocator(&s.buffers))
	if err != nil {
		return fmt.Errorf("%w: %w", errOutOfStep, err)
	}
	defer reader.Release()
	schema, err := geometa.Annotate(reader.Schema(), nil)
	if err == nil {
		err = use(stream{reader, arrow18.SchemaToV15(schema)})
	}
	for reader.Next() {
	}
	if reader.Err() != nil {
		return fmt.Errorf("%w: %w", errOutOfStep, reader.Err())
	}
	return err
}

// each passes use the batches of a run's request. It reads the next batch
// meanwhile, which takes about as long as classifying one.
func (r *run) each(points stream, use func(arrow15.Record) error) (err error) {
	records := make(chan arrow15.Record, 1)
	go func() {
		defer close(records)
		for points.Next() {
			records <- points.record()
		}
	}()
	for record := range records {
		if err == nil {
			if err = use(record); err == nil {
				r.rows += int(record.NumRows())
			}
		}
		record.Release()
	}
	if bad, ok := errors.AsType[*polyslab.RowError](err); ok {
		// As in the command, rows count from 1 and from the start of the input.
		return coords.Placed(bad, fmt.Sprint("row ", r.rows+bad.Row+1))
	}
	return err
}

// transform makes the reply's body a stream of each batch's results.
func (s *session) transform(run *run, points stream, schema *arrow15.Schema, compute func(arrow15.Record) (arrow15.Record, error)) error {
	writer := ipc.NewWriter(&s.body, ipc.WithSchema(arrow18.SchemaFromV15(schema)))
	err := run.each(points, func(record arrow15.Record) error {
		results, err := compute(record)
		if err != nil {
			return err
		}
		defer results.Release()
		batch := arrow18.FromV15(results)
		defer batch.Release()
		return writer.Write(batch)
	})
	if err != nil {
		return err
	}
	return writer.Close()
}
