// Package parquet reads and writes Parquet files, and adds columns to one without
// decoding those that it has.
//
// It works on pages itself, so that workers can share one row group, a filter
// keeps every physical and logical type, and no count in a damaged file is
// believed before it is checked. The Parquet packages of Arrow v18.9 cannot
// stand in for any part:
//
//   - Their value and level encodings are internal. Only a column reader or
//     writer reaches them, and one goroutine must drive it through a whole chunk.
//   - Their Thrift structs are internal too, and drop the fields that they do
//     not know, so a footer would not survive a copy.
//   - Their codecs wrap the libraries that are called here, but let Snappy and
//     zstd grow to any size that a page claims, and lack Hadoop's LZ4.
//   - Their statistics have a type for each physical type, and want a slice
//     header for each string, so calling them takes as much code as computing.
//   - Their writer takes values, and so cannot be given a finished chunk to copy.
//
// It may import polyslab, ingest/internal/format, ingest/internal, its own internal
// packages, internal/crs, internal/geometa and Arrow v18.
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
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/internal/geometa"
)

// ReadLayer reads the polygons of a GeoParquet file, or of a GEOMETRY or GEOGRAPHY column.
func ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	s, err := Open(in, o)
	if err != nil {
		return nil, err
	}
	return geoarrow.ReadLayer(s, o)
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
	if s.tree, err = parseSchema(s.footer.Structs(fileSchema), s.stored, metadata); err != nil {
		return nil, err
	}
	metadata = geometa.Set(metadata, arrowKey, "")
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
	if left != 0 || len(s.leaves) == 0 && s.Rows() > 0 {
		return nil, errors.New("damaged: the row groups do not have the rows that the footer counts")
	}
	return s, nil
}

type source struct {
	*tree
	file    *io.SectionReader
	disk    *os.File // if file is one
	dataEnd int64
	footer  thrift.Struct
	groups  []thrift.Struct
	stored  *arrow.Schema // or nil
	schema  *arrow.Schema
	// A sink that copies takes every leaf: its bytes or, if filtered, its chosen rows.
	copied, filtered bool
}

func (s *source) Schema() *arrow.Schema { return s.schema }

func (s *source) Rows() int64 { return s.footer.Int(fileRows) }

func (s *source) Close() error { return nil }

func (s *source) Blocks(ctx context.Context, request format.Request) iter.Seq2[format.Block, error] {
	p := &projection{}
	var fields []arrow.Field
	for _, i := range request.Columns {
		p.columns, fields = append(p.columns, s.columns[i]), append(fields, s.schema.Field(i))
		for leaf := s.columns[i].first; leaf < s.columns[i].last; leaf++ {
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
