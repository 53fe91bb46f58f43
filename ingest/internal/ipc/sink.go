package ipc

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/geoarrow"
	"github.com/polyslab/polyslab/ingest/internal/message"
	"github.com/polyslab/polyslab/internal/tablemeta"
)

// CreateStream starts an uncompressed stream. Each batch reaches w as it is written.
func CreateStream(w io.Writer, schema *arrow.Schema) (format.Sink, error) {
	schema = arrow.NewSchema(schema.Fields(), new(tablemeta.Rewritten(schema)))
	s := &sink{out: bufio.NewWriter(w), schema: schema}
	s.writer = ipc.NewWriter(s.out, ipc.WithSchema(schema))
	return s, nil
}

// Create starts an uncompressed file.
func Create(w io.Writer, schema *arrow.Schema) (format.Sink, error) {
	schema = arrow.NewSchema(schema.Fields(), new(tablemeta.Rewritten(schema)))
	s := &sink{out: bufio.NewWriter(w), schema: schema, merged: make([][]*dictionary, schema.NumFields())}
	s.file = &file{out: s.out}
	s.writer = ipc.NewWriterWithPayloadWriter(s.file, ipc.WithSchema(schema))
	_, err := s.file.Write([]byte(magic + "\x00\x00"))
	return s, err
}

// WriteLayer writes a file of rows with the shapes of a layer, as GeoArrow.
func WriteLayer(w io.Writer, layer *polyslab.Layer, rows arrow.RecordBatch) error {
	return geoarrow.WriteLayer(w, Create, layer, rows)
}

// WriteLayerStream is WriteLayer for a stream.
func WriteLayerStream(w io.Writer, layer *polyslab.Layer, rows arrow.RecordBatch) error {
	return geoarrow.WriteLayer(w, CreateStream, layer, rows)
}

type sink struct {
	out    *bufio.Writer
	schema *arrow.Schema
	writer *ipc.Writer
	file   *file           // nil for a stream
	merged [][]*dictionary // a file's dictionaries, by column and then depth first
}

func (s *sink) Encode(rows format.Rows) (func() error, error) {
	columns := make([]arrow.ArrayData, rows.Record.NumCols())
	for i, column := range rows.Record.Columns() {
		var err error
		if columns[i], err = compactViews(column); err != nil {
			return nil, fmt.Errorf("column %q: %w", s.schema.Field(i).Name, err)
		}
	}
	return func() error {
		if s.file != nil && rows.Record.NumRows() == 0 {
			return nil
		}
		if err := s.write(columns, rows.Record.NumRows(), (*dictionary).merge); err != nil {
			return err
		}
		return s.out.Flush()
	}, nil
}

// write writes a batch. In a file, each dictionary array goes through recode first.
func (s *sink) write(columns []arrow.ArrayData, rows int64, recode func(*dictionary, arrow.ArrayData) (arrow.ArrayData, error)) error {
	arrays := make([]arrow.Array, len(columns))
	for i, data := range columns {
		if s.file != nil {
			var err error
			met := 0
			data, err = rewrite(data, isDictionary, func(data arrow.ArrayData) (arrow.ArrayData, error) {
				if met++; met > len(s.merged[i]) {
					s.merged[i] = append(s.merged[i], new(dictionary))
				}
				return recode(s.merged[i][met-1], data)
			})
			if err != nil {
				return fmt.Errorf("column %q: %w", s.schema.Field(i).Name, err)
			}
		}
		arrays[i] = array.MakeFromData(data)
		defer arrays[i].Release()
	}
	batch := array.NewRecordBatch(s.schema, arrays, rows)
	defer batch.Release()
	return s.writer.Write(batch)
}

func (s *sink) Close() error {
	if err := s.completeDictionaries(); err != nil {
		return err
	}
	if err := s.writer.Close(); err != nil {
		return err
	}
	return s.out.Flush()
}

// completeDictionaries writes anew the dictionaries that have grown. Arrow's
// writer does so when it meets them in a batch, so it is given an empty one.
func (s *sink) completeDictionaries() error {
	grown := false
	for _, column := range s.merged {
		for _, d := range column {
			grown = grown || d.grown()
		}
	}
	if !grown {
		return nil
	}
	columns := make([]arrow.ArrayData, s.schema.NumFields())
	for i, f := range s.schema.Fields() {
		columns[i] = array.MakeArrayOfNull(allocator, f.Type, 0).Data()
	}
	return s.write(columns, 0, (*dictionary).complete)
}

// file frames messages as an IPC file. It differs from Arrow's own in that a
// dictionary may be written again: the footer lists only its last form.
type file struct {
	out          io.Writer
	position     int64
	footer       message.Footer
	dictionaries map[int64]int // where the footer lists each
}

func (f *file) Write(b []byte) (int, error) {
	n, err := f.out.Write(b)
	f.position += int64(n)
	return n, err
}

func (f *file) Start() error { return nil }

func (f *file) WritePayload(p ipc.Payload) error {
	header := p.Meta()
	defer header.Release()
	m, err := message.Parse(append([]byte(nil), header.Bytes()...))
	if err != nil {
		return err
	}
	extent := message.Extent{Offset: f.position, BodySize: m.BodySize}
	size, err := p.WritePayload(f)
	extent.HeaderSize = int64(size)
	switch at, again := f.dictionaries[m.Dictionary]; {
	case m.Kind == ipc.MessageSchema:
		f.footer.Schema, f.dictionaries = m, map[int64]int{}
	case m.Kind == ipc.MessageRecordBatch:
		f.footer.Batches = append(f.footer.Batches, extent)
	case again:
		f.footer.Dictionaries[at] = extent
	default:
		f.dictionaries[m.Dictionary] = len(f.footer.Dictionaries)
		f.footer.Dictionaries = append(f.footer.Dictionaries, extent)
	}
	return err
}

func (f *file) Close() error {
	const endOfStream = "\xff\xff\xff\xff\x00\x00\x00\x00"
	footer := f.footer.Bytes()
	end := binary.LittleEndian.AppendUint32(append([]byte(endOfStream), footer...), uint32(len(footer)))
	_, err := f.Write(append(end, magic...))
	return err
}
