package parquet

import (
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/arena"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/internal/geometa"
)

// Copy starts a file with the source's own schema and metadata. Each row group's
// chunks are copied byte for byte, and the added ones follow them. With a filter,
// the chosen levels and physical values are encoded anew, and never interpreted.
func (s *source) Copy(w io.Writer, added *arrow.Schema, filtered bool) (format.Sink, error) {
	l, err := layOut(added)
	if err != nil {
		return nil, err
	}
	c := &copier{first: s, added: l}
	c.geo, _ = s.metadata.GetValue(geometa.FileKey)
	if s.copied, s.filtered = true, filtered; filtered {
		c.writer = newWriter(w, slices.Concat(s.leaves, l.leaves), 2*maxGroupBytes)
	} else {
		c.writer = newWriter(w, l.leaves, spoolBytes/max(len(l.leaves), 1))
	}
	return c, nil
}

// copier is a format.Sink and a format.Follower.
type copier struct {
	first  *source
	added  layout
	writer *writer
	geo    string    // the GeoParquet metadata of all the files so far
	group  *transfer // the one in hand
}

func (c *copier) Follow(next format.Source) error {
	s, ok := next.(*source)
	if !ok {
		return errors.New("is not a Parquet file, as the first is")
	}
	geo, _ := s.metadata.GetValue(geometa.FileKey)
	s.copied, s.filtered, c.geo = true, c.first.filtered, geometa.JoinFileMetadata(c.geo, geo)
	return c.first.differ(s.tree)
}

func (c *copier) Encode(rows format.Rows) (func() error, error) {
	a, b := arena.New(), rows.Block.(*block)
	added, err := c.added.shred(a, rows.Record)
	if err != nil {
		return nil, err
	}
	if c.first.filtered {
		choice, own := choose(a, rows.Keep), len(c.first.leaves)
		return c.writer.draftOwn(a, choice.Len(), func(i int) column.Run {
			if i < own {
				return c.writer.leaves[i].Keep(a, b.run(a, i, true), choice)
			}
			return c.writer.leaves[i].Keep(a, added[i-own], choice)
		})
	}
	if err := b.verify(); err != nil {
		return nil, err
	}
	add, err := c.writer.draft(a, int(b.end-b.start), func(i int) column.Run { return added[i] })
	return func() error {
		if err := add(); err != nil {
			return err
		}
		return c.copyThrough(b)
	}, err
}

func choose(a *arena.Arena, keep *array.Boolean) column.Choice {
	chosen := column.UnpackBits(a, keep.Data().Buffers()[1].Bytes(), keep.Offset(), keep.Len())
	if keep.NullN() > 0 {
		for i, valid := range column.UnpackBits(a, keep.NullBitmapBytes(), keep.Offset(), keep.Len()) {
			chosen[i] &= valid
		}
	}
	return column.Choose(a, chosen)
}

// copyThrough copies a block's share of its row group's bytes, so that the
// workers are not kept waiting while a whole group is copied.
func (c *copier) copyThrough(b *block) (err error) {
	if b.start == 0 {
		if c.group, err = newTransfer(b.group, c.first.leaves, c.writer); err != nil {
			return err
		}
	}
	if b.end < b.group.rows {
		return c.group.copy(int64(float64(c.group.size) * float64(b.end) / float64(b.group.rows)))
	}
	return c.group.finish()
}

func (c *copier) Close() error {
	s, added := c.first, len(c.added.leaves)
	elements := s.footer.Structs(fileSchema)
	elements[0] = elements[0].With(thrift.I32(elementChildren, len(s.columns)+len(c.added.columns)))
	footer := s.footer.With(thrift.Structs(fileSchema, append(elements, c.added.elements[1:]...)))
	if s.filtered {
		footer = footer.With(ownFields(len(s.leaves) + added)...)
	} else if footer.Has(fileOrders) {
		footer = footer.With(thrift.Structs(fileOrders, withOrders(footer.Structs(fileOrders), added)))
	}

	// Readers that find their own account of the schema show only the columns in it.
	update := func(metadata arrow.Metadata) arrow.Metadata {
		if spark, ok := metadata.GetValue(sparkKey); ok {
			metadata = geometa.Set(metadata, sparkKey, extendSpark(spark, c.added.fields))
		}
		if _, ok := metadata.GetValue(geometa.FileKey); ok {
			metadata = geometa.Set(metadata, geometa.FileKey, c.geo)
		}
		return metadata
	}
	metadata := update(s.metadata)
	if s.stored != nil {
		metadata = withStoredSchema(metadata, arrow.NewSchema(append(s.stored.Fields(), c.added.fields...), new(update(s.stored.Metadata()))))
	}
	return c.writer.close(withMetadata(footer, metadata))
}
