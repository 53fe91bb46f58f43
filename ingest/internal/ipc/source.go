// Package ipc reads and writes Arrow IPC files (Feather) and streams.
//
// It may import polyslab, ingest/internal/format, ingest/internal, geometa, tablemeta
// and wkb of internal, x/sys and Arrow v18.
package ipc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/geoarrow"
	"github.com/polyslab/polyslab/ingest/internal/message"
	"github.com/polyslab/polyslab/internal/geometa"
	"github.com/polyslab/polyslab/internal/tablemeta"
	"github.com/polyslab/polyslab/internal/wkb"
)

// A batch is cut into blocks of about these sizes at most.
const (
	blockRows  = 1 << 16
	blockBytes = 1 << 24
)

// residentBytes is how much of a mapped file is used before its pages are given up.
const residentBytes = 1 << 25

// Open opens a file or a stream, whichever its first bytes say it is.
func Open(in format.Input, _ format.Options) (format.Source, error) { return open(in, true) }

// ReadLayer reads the polygons of a GeoArrow column.
func ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	s, err := open(in, false) // the attributes outlive the file
	if err != nil {
		return nil, err
	}
	return geoarrow.ReadLayer(s, o, func(int) int { return int(in.Size / wkb.VertexSize) })
}

type source struct {
	*reader
	schema       *arrow.Schema
	header       *message.Message   // the schema's
	dictionaries []*message.Message // of a file; a stream's come between its batches
	decoders     sync.Pool
	rows         int64
	index        *tablemeta.Range // the last column, which is in no batch; or nil
	used         atomic.Int64     // bytes of released blocks
}

func open(in format.Input, mapped bool) (format.Source, error) {
	r, err := newReader(in, mapped)
	if err != nil {
		return nil, err
	}
	s := &source{reader: r}
	if err := s.readSchema(); err != nil {
		r.close()
		return nil, err
	}
	s.estimateRows()
	s.addIndex()
	return s, nil
}

func (s *source) readSchema() (err error) {
	if s.footer != nil {
		s.header = s.footer.Schema
		for i, extent := range s.footer.Dictionaries {
			m, err := s.at(extent, ipc.MessageDictionaryBatch)
			if err != nil {
				return fmt.Errorf("dictionary %d: %w", i+1, err)
			}
			s.dictionaries = append(s.dictionaries, m)
		}
	} else if s.header, err = s.next(); err == io.EOF {
		return errors.New("damaged: the Arrow stream has no schema")
	} else if err != nil {
		return err
	}
	d, err := s.decoder()
	if err == nil {
		s.schema, err = geometa.Annotate(d.Schema(), nil)
	}
	return err
}

// headers yields the headers of a file's batches as far as they can be read, each
// with the share of the file that has then been passed. It yields none for a pipe.
func (s *source) headers() iter.Seq2[*message.Message, float64] {
	return func(yield func(*message.Message, float64) bool) {
		if s.file == nil {
			return
		}
		offset := s.position()
		if s.footer != nil && len(s.footer.Batches) > 0 {
			offset = s.footer.Batches[0].Offset
		}
		for rest := io.NewSectionReader(s.file, offset, s.file.Size()-offset); ; {
			m, err := message.ReadHeader(rest)
			if err != nil {
				return
			}
			end, err := rest.Seek(m.BodySize, io.SeekCurrent)
			if err != nil || m.Kind == ipc.MessageRecordBatch && !yield(m, float64(end)/float64(rest.Size())) {
				return
			}
		}
	}
}

// estimateRows supposes that the rest of a file is like its first batch.
func (s *source) estimateRows() {
	for first, share := range s.headers() {
		s.rows = int64(min(float64(first.Rows)/share, 1<<50))
		return
	}
}

// addIndex gives the ids that pandas keeps only in its metadata a last column.
// The rows of a pipe cannot be counted beforehand, so Blocks checks those.
func (s *source) addIndex() {
	fields, metadata := s.schema.Fields(), s.schema.Metadata()
	index := tablemeta.NamedRange(metadata)
	if index == nil {
		return
	}
	var rows int64
	for batch := range s.headers() {
		rows += batch.Rows
	}
	if s.file == nil || rows == index.Len() {
		field := index.Field(fields)
		s.index, fields, metadata = index, append(fields, field), index.StoredAs(field, metadata)
	}
	s.schema = arrow.NewSchema(fields, new(tablemeta.Renumbered(metadata)))
}

func (s *source) Schema() *arrow.Schema { return s.schema }

func (s *source) Rows() int64 { return s.rows }

func (s *source) Close() error { return s.close() }

func (s *source) decoder() (*message.Decoder, error) {
	if d, ok := s.decoders.Get().(*message.Decoder); ok {
		return d, nil
	}
	d, err := message.NewDecoder(s.header)
	if err == nil {
		d.Add(s.dictionaries...)
	}
	return d, err
}

// decode decodes a message that depends on no other.
func (s *source) decode(m *message.Message) (arrow.RecordBatch, error) {
	d, err := s.decoder()
	if err != nil {
		return nil, err
	}
	decoded, err := d.Decode(m)
	if err == nil {
		s.decoders.Put(d)
	}
	return decoded, err
}

// batches returns a function that reads the next batch, or io.EOF.
func (s *source) batches() func() (*batch, error) {
	if s.footer != nil {
		extents := s.footer.Batches
		return func() (*batch, error) {
			if len(extents) == 0 {
				return nil, io.EOF
			}
			m, err := s.at(extents[0], ipc.MessageRecordBatch)
			extents = extents[1:]
			return &batch{message: m}, err
		}
	}
	// A stream's dictionaries may change, so one decoder must see everything in order.
	var ordered *message.Decoder
	return func() (*batch, error) {
		m, err := s.next()
		for ; err == nil && m.Kind != ipc.MessageRecordBatch; m, err = s.next() {
			if ordered == nil {
				if ordered, err = s.decoder(); err != nil {
					return nil, err
				}
			}
			ordered.Add(m)
		}
		b := &batch{message: m}
		if err == nil && ordered != nil {
			b.decoded, err = ordered.Decode(m)
		}
		return b, err
	}
}

func (s *source) Blocks(ctx context.Context, request format.Request) iter.Seq2[format.Block, error] {
	fields := make([]arrow.Field, len(request.Columns))
	for i, column := range request.Columns {
		fields[i] = s.schema.Field(column)
	}
	metadata := s.schema.Metadata()
	schema := arrow.NewSchema(fields, &metadata)
	stored, maxRows := request.Columns, int64(blockRows)
	if last := len(stored) - 1; s.index != nil && last >= 0 && stored[last] == s.schema.NumFields()-1 {
		stored = stored[:last]
	}
	if request.MaxRows > 0 {
		maxRows = min(maxRows, int64(request.MaxRows))
	}

	return func(yield func(format.Block, error) bool) {
		next, row := s.batches(), int64(0)
		for number := 1; ctx.Err() == nil; number++ {
			b, err := next()
			if err != nil {
				if err != io.EOF {
					yield(nil, fmt.Errorf("batch %d: %w", number, err))
				} else if len(stored) < len(fields) && row != s.index.Len() {
					yield(nil, fmt.Errorf("its pandas metadata has ids for %d rows, but it has %d; write it with preserve_index set to True or False", s.index.Len(), row))
				}
				return
			}
			b.source, b.firstRow = s, row
			b.load = sync.OnceValue(func() error {
				if err := b.check(stored); err != nil {
					return fmt.Errorf("batch %d: %w", number, err)
				}
				return nil
			})
			row += b.message.Rows
			if !b.cut(maxRows, func(start, end int64) bool { return yield(&block{b, schema, stored, start, end}, nil) }) {
				return
			}
		}
		yield(nil, ctx.Err())
	}
}

// batch is a record batch, which the first of its blocks to be worked on decodes.
type batch struct {
	source   *source
	message  *message.Message
	firstRow int64
	load     func() error
	decoded  arrow.RecordBatch
	users    atomic.Int64
}

// cut yields the ranges of the batch's blocks, each a user of the batch. An empty
// batch is one block, so that whoever sent it down a pipe gets an answer.
func (b *batch) cut(maxRows int64, yield func(start, end int64) bool) bool {
	b.users.Add(1)
	defer b.release()
	rows := b.message.Rows
	blocks := max((rows-1)/maxRows, b.message.Size/blockBytes) + 1
	step := max(rows-1, 0)/blocks + 1
	if step > 64 {
		step = (step + 63) &^ 63 // so that bitmaps are cut between words
	}
	for start := int64(0); start < max(rows, 1); start += step {
		b.users.Add(1)
		if !yield(start, min(start+step, rows)) {
			return false
		}
	}
	return true
}

// check decodes the batch, and makes sure that the given columns are safe to slice.
func (b *batch) check(columns []int) (err error) {
	if b.decoded == nil {
		if b.decoded, err = b.source.decode(b.message); err != nil {
			return err
		}
	}
	for _, i := range columns {
		if err := b.message.Check(b.decoded.Column(i)); err != nil {
			return fmt.Errorf("column %q: %w", b.decoded.ColumnName(i), err)
		}
	}
	return nil
}

func (b *batch) release() {
	if b.users.Add(-1) == 0 {
		if b.decoded != nil {
			b.decoded.Release()
		}
		b.message.Release()
	}
}

// block is a range of a batch's rows.
type block struct {
	*batch
	schema     *arrow.Schema
	columns    []int // those that are in the batch
	start, end int64
}

func (b *block) Decode() (arrow.RecordBatch, error) {
	if err := b.load(); err != nil {
		return nil, err
	}
	columns := make([]arrow.Array, b.schema.NumFields())
	for i, column := range b.columns {
		var err error
		if columns[i], err = message.Slice(b.decoded.Column(column), b.start, b.end); err != nil {
			return nil, fmt.Errorf("%s or a later one: column %q: %w", b.Place(0), b.schema.Field(i).Name, err)
		}
		defer columns[i].Release()
	}
	if len(columns) > len(b.columns) {
		ids := make([]int64, b.end-b.start)
		b.source.index.Fill(ids, b.firstRow+b.start)
		columns[len(b.columns)] = array.NewInt64Data(array.NewData(arrow.PrimitiveTypes.Int64, len(ids), []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(ids))}, nil, 0, 0))
	}
	return array.NewRecordBatch(b.schema, columns, b.end-b.start), nil
}

func (b *block) Place(row int) string {
	return fmt.Sprintf("row %d", b.firstRow+b.start+int64(row)+1)
}

func (b *block) Release() {
	if s := b.source; s.mapped != nil {
		size := b.message.BodySize / max(b.message.Rows, 1) * (b.end - b.start)
		if used := s.used.Add(size); used/residentBytes != (used-size)/residentBytes {
			forget(s.mapped)
		}
	}
	b.release()
}
