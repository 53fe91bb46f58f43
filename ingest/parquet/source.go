// Package parquet reads and writes Parquet files, and adds columns to one without
// decoding those that it has.
//
// It works on pages itself, which Arrow's Parquet packages do not allow: so
// workers can share one row group, a filter keeps every physical and logical
// type, and no count in a damaged file is believed before it is checked.
//
// It may import polyslab, ingest/format, ingest/internal, its own internal
// packages, internal/crs, internal/geometa and Arrow v18.
package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/format"
	"github.com/polyslab/polyslab/ingest/internal/arena"
	"github.com/polyslab/polyslab/ingest/internal/geoarrow"
	"github.com/polyslab/polyslab/ingest/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/parquet/internal/thrift"
	"github.com/polyslab/polyslab/internal/geometa"
)

// A row group is cut into blocks of about these sizes at most.
const (
	blockRows  = 1 << 16
	blockBytes = 1 << 23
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
	metadata = set(metadata, arrowKey, "")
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
	// filtered is set by a sink that takes the chosen rows of every leaf from each block.
	filtered bool
}

func (s *source) Schema() *arrow.Schema { return s.schema }

func (s *source) Rows() int64 { return s.footer.Int(fileRows) }

func (s *source) Close() error { return nil }

// group is a row group.
type group struct {
	thrift.Struct
	source         *source
	number         int
	firstRow, rows int64
	chunks         []thrift.Struct
}

func (g *group) meta(leaf int) thrift.Struct { return g.chunks[leaf].Struct(column.ChunkMeta) }

// try runs work on a leaf of the group, and names both in the error.
func (g *group) try(leaf int, work func()) error {
	if err := g.source.leaves[leaf].try(work); err != nil {
		return fmt.Errorf("row group %d: %w", g.number, err)
	}
	return nil
}

// checkExtent fails unless some bytes lie between the file's magic and its footer.
func (s *source) checkExtent(start, size int64) {
	if start < int64(len(magic)) || size <= 0 || size > s.dataEnd-start {
		column.Fail("damaged: the footer places it outside the file")
	}
}

// extent returns where a leaf's pages lie.
func (g *group) extent(leaf int) (start, size int64) {
	if other := g.chunks[leaf].String(column.ChunkFile); other != "" {
		column.Fail("its values are in another file, %q; name the files that hold the data", other)
	}
	meta := g.meta(leaf)
	if column.Type(meta.Int(column.MetaType)) != g.source.leaves[leaf].Type {
		column.Fail("damaged: its type is not that of the schema")
	}
	start, size = column.Extent(meta)
	g.source.checkExtent(start, size)
	return start, size
}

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

// projection is the columns that are asked for.
type projection struct {
	schema  *arrow.Schema
	columns []*node
	leaves  []int
}

// cut yields the group's blocks until yield returns false.
func (g *group) cut(p *projection, yield func(*block) bool) error {
	leaves := g.source.leaves
	if g.rows == 0 {
		return nil
	} else if len(g.chunks) != len(leaves) {
		return fmt.Errorf("row group %d: damaged: it has %d of the %d columns", g.number, len(g.chunks), len(leaves))
	}
	needed := p.leaves
	if g.source.filtered {
		needed = make([]int, len(leaves))
		for i := range needed {
			needed[i] = i
		}
	}
	readers, size := make([]*column.Reader, len(leaves)), 0.0
	for _, i := range needed {
		err := g.try(i, func() {
			g.extent(i)
			readers[i] = column.NewReader(g.source.file, &leaves[i].Leaf, g.meta(i), g.rows)
			size += readers[i].Bytes() + float64(g.rows)*float64(leaves[i].Width)
		})
		if err != nil {
			return err
		}
	}

	blocks := max((g.rows-1)/blockRows, int64(min(size/blockBytes, float64(g.rows)))) + 1
	step := (g.rows-1)/blocks + 1
	for start := int64(0); start < g.rows; start += step {
		b := &block{g, p, start, start + min(step, g.rows-start), make([][]*column.Page, len(leaves))}
		for _, i := range needed {
			err := g.try(i, func() {
				if b.pages[i] = readers[i].Pages(b.start, b.end); b.end == g.rows {
					readers[i].Finish(g.rows)
				}
			})
			if err != nil {
				return err
			}
		}
		if !yield(b) {
			break
		}
	}
	return nil
}

// block is a range of a row group's rows.
type block struct {
	group      *group
	projection *projection
	start, end int64
	pages      [][]*column.Page // by leaf
}

// run returns the block's entries of a leaf, with their dictionary if coded is set and they have one.
func (b *block) run(a *arena.Arena, leaf int, coded bool) column.Run {
	runs := make([]column.Run, len(b.pages[leaf]))
	for i, page := range b.pages[leaf] {
		runs[i] = page.Rows(b.start, b.end)
	}
	return b.group.source.leaves[leaf].Join(a, runs, coded)
}

func (b *block) Decode() (arrow.RecordBatch, error) {
	// A worker that shares pages with this one takes some, so that neither waits long.
	for _, leaf := range b.projection.leaves {
		for _, page := range b.pages[leaf] {
			page.Prefetch()
		}
	}
	a := arena.New()
	defer a.Release()
	columns := make([]arrow.Array, len(b.projection.columns))
	for i, n := range b.projection.columns {
		err := b.group.try(n.first, func() {
			s := assembler{memory: a, leaves: b.group.source.leaves[n.first:n.last], first: n.first}
			for j, leaf := range s.leaves {
				s.runs = append(s.runs, b.run(a, n.first+j, leaf.Categorical))
			}
			data := s.assemble(n, int(b.end-b.start))
			defer data.Release()
			columns[i] = array.MakeFromData(data)
		})
		if err != nil {
			return nil, err
		}
		defer columns[i].Release()
	}
	return array.NewRecordBatch(b.projection.schema, columns, b.end-b.start), nil
}

func (b *block) Place(row int) string {
	return fmt.Sprintf("row %d", b.group.firstRow+b.start+int64(row)+1)
}

func (b *block) Release() {
	for _, pages := range b.pages {
		for _, page := range pages {
			page.Release()
		}
	}
}
