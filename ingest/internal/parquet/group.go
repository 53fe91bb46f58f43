package parquet

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// A row group is cut into blocks of about these sizes at most.
const (
	blockRows  = 1 << 16
	blockBytes = 1 << 23
)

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

// projection is the columns that are asked for.
type projection struct {
	schema  *arrow.Schema
	columns []*node
	leaves  []int // of the columns, as far as they are in the file
	maxRows int64 // in a block
}

// cut yields the group's blocks until yield returns false.
func (g *group) cut(p *projection, yield func(*block) bool) error {
	leaves := g.source.leaves[:g.source.chunks]
	if g.rows == 0 {
		return nil
	} else if len(g.chunks) != len(leaves) {
		return fmt.Errorf("row group %d: damaged: it has %d of the %d columns", g.number, len(g.chunks), len(leaves))
	}
	decoded := make([]bool, len(leaves))
	for i := range decoded {
		decoded[i] = g.source.filtered
	}
	for _, i := range p.leaves {
		decoded[i] = true
	}
	var needed []int
	readers, size := make([]*column.Reader, len(leaves)), 0.0
	for i, leaf := range leaves {
		if !decoded[i] && !g.source.copied {
			continue
		}
		err := g.try(i, func() {
			g.extent(i)
			needed, readers[i] = append(needed, i), column.NewReader(g.source.file, &leaf.Leaf, g.meta(i), g.rows)
		})
		if err != nil {
			return err
		} else if decoded[i] {
			size += readers[i].Bytes() + float64(g.rows)*float64(leaf.Width)
		}
	}

	blocks := max((g.rows-1)/p.maxRows, int64(min(size/blockBytes, float64(g.rows)))) + 1
	step := (g.rows-1)/blocks + 1
	for start := int64(0); start < g.rows; start += step {
		b := &block{g, p, start, start + min(step, g.rows-start), make([][]*column.Page, len(leaves)), make([][]*column.Page, len(leaves))}
		for _, i := range needed {
			err := g.try(i, func() {
				if !decoded[i] {
					b.passed[i] = readers[i].Pass(float64(g.rows-b.end) / float64(g.rows))
				} else if b.pages[i] = readers[i].Pages(b.start, b.end); b.end == g.rows {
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
	passed     [][]*column.Page // by leaf: those that are only copied, and have a checksum
}

// verify checks the pages that are only copied.
func (b *block) verify() error {
	for leaf, pages := range b.passed {
		for _, page := range pages {
			if err := b.group.try(leaf, page.Verify); err != nil {
				return err
			}
		}
	}
	return nil
}

// run returns the block's entries of a leaf, with their dictionary if coded is set and they have one.
func (b *block) run(a *table.Arena, leaf int, coded bool) column.Run {
	if leaf == b.group.source.chunks {
		ids := table.Make[int64](a, int(b.end-b.start))
		b.group.source.index.Fill(ids, b.group.firstRow+b.start)
		return column.Run{Len: len(ids), Values: column.Numbers(ids)}
	}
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
	a := table.NewArena()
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
