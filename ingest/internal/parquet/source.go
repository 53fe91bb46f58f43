// Package parquet reads and writes Parquet files, and adds columns to one without
// decoding those that it has.
//
// It works on pages itself, because of what Arrow v18.9 does in the place of each part:
//
//   - The footer. Its metadata package panics on a logical type that it does not
//     know, although the file is valid and pyarrow reads it, and its structs have
//     nowhere to keep one for a copy.
//   - Finding and decompressing pages. Its page reader ignores checksums and does
//     not show them: of 3,417 changes to one byte of a file that has them, 683 gave
//     other values and no error. It also lets Snappy and zstd grow to any size that a
//     page claims, lacks Hadoop's LZ4, and leaves a whole chunk to one goroutine.
//   - Decoding. Its decoders can be had apart from that page reader only through
//     NewColumnReader, which it deprecates as unsafe to use and will remove. They
//     also allocate whatever a damaged block of differences claims. Adapting them
//     took more lines than it replaced, and the command grew from 33 to 53 MB.
//   - Writing. Its writer cannot be given a finished chunk, and encodes each chunk
//     on one goroutine. Filtering 10M rows with it took 1.4 to 2.2 times as long
//     as polars takes to copy them, with no geometry at all, and ours 0.7 times.
//
// It may import polyslab, the packages of ingest/internal that are no format, its
// own internal packages, crs, geometa, tablemeta and wkb of internal, and Arrow v18.
package parquet

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/geoarrow"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/internal/geometa"
	"github.com/polyslab/polyslab/internal/tablemeta"
	"github.com/polyslab/polyslab/internal/wkb"
)

// ReadLayer reads the polygons of a GeoParquet file, or of a GEOMETRY or GEOGRAPHY column.
func ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	s, err := Open(in, o)
	if err != nil {
		return nil, err
	}
	return geoarrow.ReadLayer(s, o, s.(*source).vertices)
}

// WriteLayer writes rows with the shapes of a layer, as GeoParquet.
func WriteLayer(w io.Writer, layer *polyslab.Layer, rows arrow.RecordBatch) error {
	return geoarrow.WriteLayer(w, Create, layer, rows)
}

// Open reads a file's footer. An input with no random access is read whole.
// The source is a format.Copier.
func Open(in format.Input, _ format.Options) (_ format.Source, err error) {
	s := &source{disk: in.File}
	if in.File != nil {
		s.file = io.NewSectionReader(in.File, 0, in.Size)
	} else if whole, err := in.Bytes(); err != nil {
		return nil, err
	} else {
		s.file = io.NewSectionReader(bytes.NewReader(whole), 0, int64(len(whole)))
	}
	if s.footer, s.dataEnd, err = readFooter(s.file); err != nil {
		return nil, err
	}
	metadata := metadataOf(s.footer)
	if s.stored, err = storedSchema(metadata); err != nil {
		return nil, err
	}
	s.elements = s.footer.Structs(fileSchema)
	if s.tree, err = parseSchema(s.elements, s.stored, metadata); err != nil {
		return nil, err
	}
	s.chunks = len(s.leaves)
	if err := s.addIndex(); err != nil {
		return nil, err
	}
	metadata = geometa.Set(s.metadata, arrowKey, "")
	if s.schema, err = geometa.Annotate(arrow.NewSchema(fieldsOf(s.columns), &metadata), s.typed); err != nil {
		return nil, err
	}

	s.groups = s.footer.Structs(fileGroups)
	left := s.Rows()
	for _, g := range s.groups {
		if rows := g.Int(groupRows); rows < 0 || rows > left {
			left = -1
			break
		}
		left -= g.Int(groupRows)
	}
	if left != 0 || s.chunks == 0 && s.Rows() > 0 {
		return nil, errors.New("damaged: the row groups do not have the rows that the footer counts")
	}
	return s, nil
}

type source struct {
	*tree
	file     *io.SectionReader
	disk     *os.File // if file is one
	dataEnd  int64
	footer   thrift.Struct
	groups   []thrift.Struct
	elements []thrift.Struct  // of the schema
	stored   *arrow.Schema    // or nil
	chunks   int              // the leaves that are in the file: all but the index
	index    *tablemeta.Range // or nil
	schema   *arrow.Schema
	// A sink that copies takes every leaf: its bytes or, if filtered, its chosen rows.
	copied, filtered bool
}

// addIndex gives the ids that pandas keeps only in its metadata a last column.
func (s *source) addIndex() (err error) {
	index, restate := tablemeta.NamedRange(s.metadata), tablemeta.Renumbered
	if index == nil {
		return nil
	}
	var added []arrow.Field
	if index.Len() == s.Rows() {
		field := index.Field(fieldsOf(s.columns))
		s.index, added = index, []arrow.Field{field}
		restate = func(metadata arrow.Metadata) arrow.Metadata { return index.StoredAs(field, metadata) }
	}
	l, err := layOut(arrow.NewSchema(added, nil))
	if err != nil {
		return err
	}
	if s.elements = l.after(s.elements); s.stored != nil {
		s.stored = arrow.NewSchema(append(s.stored.Fields(), added...), new(restate(s.stored.Metadata())))
	}
	s.tree, err = parseSchema(s.elements, s.stored, restate(s.metadata))
	return err
}

// vertices estimates, from above, the vertices in a column of shapes.
func (s *source) vertices(at int) (n int) {
	first := s.columns[at].first
	for _, g := range s.groups {
		if chunks := g.Structs(groupChunks); first < len(chunks) {
			meta := chunks[first].Struct(column.ChunkMeta)
			n += int(max(meta.Int(column.MetaEntries), meta.Int(column.MetaSize)/wkb.VertexSize, 0))
		}
	}
	return min(n, int(s.dataEnd)) // whatever a damaged footer claims
}

func (s *source) Schema() *arrow.Schema { return s.schema }

func (s *source) Rows() int64 { return s.footer.Int(fileRows) }

func (s *source) Close() error { return nil }

func (s *source) Blocks(ctx context.Context, request format.Request) iter.Seq2[format.Block, error] {
	p := &projection{maxRows: blockRows}
	if request.MaxRows > 0 {
		p.maxRows = min(int64(request.MaxRows), blockRows)
	}
	var fields []arrow.Field
	for _, i := range request.Columns {
		p.columns, fields = append(p.columns, s.columns[i]), append(fields, s.schema.Field(i))
		for leaf := s.columns[i].first; leaf < min(s.columns[i].last, s.chunks); leaf++ {
			p.leaves = append(p.leaves, leaf)
		}
	}
	metadata := s.schema.Metadata()
	p.schema = arrow.NewSchema(fields, &metadata)

	return func(yield func(format.Block, error) bool) {
		var row int64
		for i, raw := range s.groups {
			g := &group{raw, s, i + 1, row, raw.Int(groupRows), raw.Structs(groupChunks)}
			row += g.rows
			more := true
			err := g.cut(p, func(b *block) bool {
				if ctx.Err() != nil {
					b.Release()
					return false
				}
				more = yield(b, nil)
				return more
			})
			if err == nil {
				err = ctx.Err()
			}
			if err != nil && more {
				yield(nil, err)
			}
			if err != nil || !more {
				return
			}
		}
	}
}
