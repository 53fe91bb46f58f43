package parquet

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/geometa"
	"github.com/polyslab/polyslab/internal/tablemeta"
)

// Create starts a file compressed with Snappy. It holds the Arrow schema too, and
// GeoParquet metadata for the GeoArrow columns. A batch may give any column as a
// dictionary array of the schema's type, which is quicker to write.
func Create(w io.Writer, schema *arrow.Schema) (format.Sink, error) {
	l, err := layOut(schema)
	if err != nil {
		return nil, err
	}
	metadata := geometa.Set(tablemeta.Rewritten(schema), arrowKey, "")
	geo, err := geometa.FileMetadata(arrow.NewSchema(l.fields, &metadata))
	if err != nil {
		return nil, err
	}
	metadata = geometa.Set(metadata, geometa.FileKey, geo)
	metadata = withStoredSchema(metadata, arrow.NewSchema(l.fields, &metadata))
	footer := thrift.Struct{thrift.Structs(fileSchema, l.elements)}.With(ownFields(len(l.leaves))...)
	return &sink{l, newWriter(w, l.leaves, 2*maxGroupBytes), withMetadata(footer, metadata)}, nil
}

type sink struct {
	layout layout
	writer *writer
	footer thrift.Struct
}

func (s *sink) Encode(rows format.Rows) (func() error, error) {
	a := table.NewArena()
	runs, err := s.layout.shred(a, rows.Record)
	if err != nil {
		return nil, err
	}
	return s.writer.draftOwn(a, int(rows.Record.NumRows()), func(leaf int) column.Run { return runs[leaf] })
}

func (s *sink) Close() error { return s.writer.close(s.footer) }
