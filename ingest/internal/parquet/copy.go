package parquet

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/geometa"
	"github.com/polyslab/polyslab/internal/tablemeta"
)

// Copy starts a file with the source's own schema and metadata. Each row group's
// chunks are copied byte for byte, and the added ones follow them. If rows are
// left out or repeated, the levels and physical values are encoded anew, and never interpreted.
func (s *source) Copy(w io.Writer, added *arrow.Schema, filtered bool) (format.CopySink, error) {
	l, err := layOut(added)
	if err != nil {
		return nil, err
	}
	c := &copier{first: s, added: l}
	memory := spoolBytes / max(len(l.leaves), 1)
	if s.copied, s.filtered = true, filtered; filtered {
		memory = 2 * maxGroupBytes
	}
	c.writer = newWriter(w, slices.Concat(s.leaves, l.leaves), memory)
	return c, nil
}

// copier is a format.CopySink.
type copier struct {
	first  *source
	later  []arrow.Metadata // of the other files
	added  layout
	writer *writer
	group  *transfer // the one in hand
}

// Joins reports whether a copy of one source can go on with the rows of another.
func Joins(first, next format.Source) bool {
	a, ok := first.(*source)
	b, also := next.(*source)
	return ok && also && a.differ(b.tree) == nil
}

func (c *copier) Follow(next format.Source) error {
	s, ok := next.(*source)
	if !ok {
		return errors.New("is not a Parquet file, as the first is")
	}
	geo, _ := s.metadata.GetValue(geometa.FileKey)
	s.copied, s.filtered, c.later = true, c.first.filtered, append(c.later, geometa.Set(arrow.Metadata{}, geometa.FileKey, geo))
	return c.first.differ(s.tree)
}

func (c *copier) Encode(rows format.Rows) (func() error, error) {
	a, b := table.NewArena(), rows.Block.(*block)
	added, err := c.added.shred(a, rows.Record)
	if err != nil {
		return nil, err
	}
	own := len(c.first.leaves)
	whole := func(leaf int) column.Run {
		if leaf < own {
			return b.run(a, leaf, true)
		}
		return added[leaf-own]
	}
	if n := rows.Record.NumRows(); c.first.filtered && rows.Keep == nil && n == b.end-b.start { // No row is repeated.
		return c.writer.draftOwn(a, int(n), whole)
	} else if c.first.filtered {
		kept, from := choose(a, rows)
		return c.writer.draftOwn(a, len(kept), func(leaf int) column.Run {
			rows := kept
			if leaf < own {
				rows = from
			}
			return c.writer.leaves[leaf].Take(a, whole(leaf), rows)
		})
	}
	if err := b.verify(); err != nil {
		return nil, err
	}
	add, err := c.writer.draft(a, int(b.end-b.start), b.group.source.chunks, whole)
	return func() error {
		if err := add(); err != nil {
			return err
		}
		return c.copyThrough(b)
	}, err
}

// choose returns the rows to be written: of the added columns, and of the block.
func choose(a *table.Arena, rows format.Rows) (kept, from []uint32) {
	var chosen []uint8
	if keep := rows.Keep; keep == nil {
		chosen = bytes.Repeat([]uint8{1}, int(rows.Record.NumRows()))
	} else {
		chosen = column.UnpackBits(a, keep.Data().Buffers()[1].Bytes(), keep.Offset(), keep.Len())
		if keep.NullN() > 0 {
			for i, valid := range column.UnpackBits(a, keep.NullBitmapBytes(), keep.Offset(), keep.Len()) {
				chosen[i] &= valid
			}
		}
	}
	kept, n := table.Make[uint32](a, len(chosen)), 0
	for row, one := range chosen {
		kept[n] = uint32(row)
		n += int(one)
	}
	if kept = kept[:n]; rows.From == nil {
		return kept, kept
	}
	return kept, column.Numbers(rows.From).Take(a, kept).Indices()
}

// copyThrough copies a block's share of its row group's bytes, so that the
// workers are not kept waiting while a whole group is copied.
func (c *copier) copyThrough(b *block) (err error) {
	if b.start == 0 {
		if c.group, err = newTransfer(b.group, c.first.leaves[:b.group.source.chunks], c.writer); err != nil {
			return err
		}
	}
	if b.end < b.group.rows {
		return c.group.copy(int64(float64(c.group.size) * float64(b.end) / float64(b.group.rows)))
	}
	return c.group.finish()
}

func (c *copier) Close() error {
	s, leaves := c.first, len(c.writer.leaves)
	footer := s.footer.With(thrift.Structs(fileSchema, c.added.after(s.elements)))
	if s.filtered {
		footer = footer.With(ownFields(leaves)...)
	} else if footer.Has(fileOrders) {
		footer = footer.With(thrift.Structs(fileOrders, withOrders(footer.Structs(fileOrders), leaves-s.chunks)))
	}

	update := func(metadata arrow.Metadata) arrow.Metadata {
		for _, later := range c.later {
			metadata = tablemeta.Joined(metadata, later)
		}
		if s.filtered {
			metadata = tablemeta.Renumbered(metadata)
		}
		return tablemeta.Extended(metadata, c.added.fields)
	}
	metadata := update(s.metadata)
	if s.stored != nil {
		metadata = withStoredSchema(metadata, arrow.NewSchema(append(s.stored.Fields(), c.added.fields...), new(update(s.stored.Metadata()))))
	}
	return c.writer.close(withMetadata(footer, metadata))
}
