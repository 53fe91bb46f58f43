package job

import (
	"github.com/apache/arrow-go/v18/arrow"
	arrow15 "github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/ingest/arrow18"
)

// Files are read and written with Arrow v18, and the library speaks v15.
// Batches cross here, without a copy.

var (
	toLibrary   = arrow18.ToV15
	fromLibrary = arrow18.FromV15
	take        = arrow18.Take
)

// points returns a batch for the library, which the task holds.
func (t *task) points(batch arrow.RecordBatch) arrow15.Record {
	points := toLibrary(batch)
	t.hold(points)
	return points
}

// Schema returns the points' columns, as the library sees them.
func (j *Job) Schema() *arrow15.Schema { return arrow18.SchemaToV15(j.Points.Schema()) }

func fieldsFromLibrary(schema *arrow15.Schema) []arrow.Field {
	return arrow18.SchemaFromV15(schema).Fields()
}
