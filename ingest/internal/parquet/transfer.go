package parquet

import (
	"errors"
	"io"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
)

// transfer copies the chunks of a row group into a file, a part at a time.
type transfer struct {
	*group
	to           *writer
	written      []writtenChunk
	spans        []span // of the chunks, still to be copied
	size, copied int64
}

type span struct{ start, size int64 }

// newTransfer plans to put a group's chunks at the writer's position, as those of the given leaves.
func newTransfer(g *group, leaves []*leaf, to *writer) (*transfer, error) {
	t := &transfer{group: g, to: to}
	for i, l := range leaves {
		err := g.try(i, func() {
			start, size := g.extent(i)
			t.written = append(t.written, g.moved(i, l.path, to.position+t.size-start))
			if n := len(t.spans); n > 0 && t.spans[n-1].start+t.spans[n-1].size == start {
				t.spans[n-1].size += size
			} else {
				t.spans = append(t.spans, span{start, size})
			}
			if t.size += size; t.size > g.source.dataEnd {
				column.Fail("damaged: the footer places it over another column")
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

// moved returns what is said of a leaf's chunk once it has moved by some bytes.
func (g *group) moved(leaf int, path []string, by int64) (c writtenChunk) {
	chunk, meta := g.chunks[leaf], g.meta(leaf).With(thrift.Strings(column.MetaPath, path))
	for _, id := range []int16{column.MetaDataOffset, column.MetaIndexOffset, column.MetaDictionaryOffset} {
		if offset := meta.Int(id); offset > 0 {
			meta = meta.With(thrift.I64(id, offset+by))
		}
	}
	c.fields = chunk.Without(column.ChunkColumnIndex, column.ChunkColumnIndexSize, column.ChunkOffsetIndex, column.ChunkOffsetIndexSize).
		With(thrift.I64(column.ChunkOffset, 0), thrift.Nested(column.ChunkMeta, meta...))

	read := func(offsetID, sizeID int16) (index thrift.Struct) {
		if start, size := chunk.Int(offsetID), chunk.Int(sizeID); size > 0 {
			g.source.checkExtent(start, size)
			index, _ = column.ReadHeader(g.source.file, start, start+size)
		}
		return index
	}
	if index := read(column.ChunkColumnIndex, column.ChunkColumnIndexSize); index != nil {
		c.columnIndex = index.Append(nil)
	}
	if index := read(column.ChunkOffsetIndex, column.ChunkOffsetIndexSize); index != nil {
		pages := index.Structs(column.IndexPages)
		for i, page := range pages {
			pages[i] = page.With(thrift.I64(column.LocationOffset, page.Int(column.LocationOffset)+by))
		}
		c.offsetIndex = index.With(thrift.Structs(column.IndexPages, pages)).Append(nil)
	}
	return c
}

// copy goes on until so many bytes have been copied in all.
func (t *transfer) copy(until int64) error {
	for t.copied < until && len(t.spans) > 0 {
		s := &t.spans[0]
		n := min(s.size, until-t.copied)
		if err := t.copySpan(span{s.start, n}); err != nil {
			return err
		}
		if s.start, s.size, t.copied = s.start+n, s.size-n, t.copied+n; s.size == 0 {
			t.spans = t.spans[1:]
		}
	}
	return nil
}

func (t *transfer) copySpan(s span) error {
	var from io.Reader = io.NewSectionReader(t.source.file, s.start, s.size)
	// Given the file itself, the system can copy without passing through our memory.
	// Pages are read by position, so the file's own offset is free for this.
	if disk := t.source.disk; disk != nil {
		if _, err := disk.Seek(s.start, io.SeekStart); err != nil {
			return err
		}
		from = disk
	}
	if err := t.to.out.Flush(); err != nil {
		return err
	}
	n, err := io.CopyN(t.to.raw, from, s.size)
	if t.to.position += n; err == io.EOF {
		return errors.New("the file ends early; it is truncated")
	}
	return err
}

// finish copies the rest, ends the row group with the added chunks, and copies its Bloom filters.
func (t *transfer) finish() error {
	if err := t.copy(t.size); err != nil {
		return err
	}
	if err := t.to.endGroup(t.Struct, t.written); err != nil {
		return err
	}
	written := t.to.groups[len(t.to.groups)-1].chunks
	for i := range t.written {
		meta := written[i].fields.Struct(column.ChunkMeta)
		filter := span{start: meta.Int(column.MetaBloomOffset)}
		if filter.start <= 0 {
			continue
		}
		err := t.try(i, func() {
			const bitsetSize = 1 // in BloomFilterHeader
			t.source.checkExtent(filter.start, 1)
			header, size := column.ReadHeader(t.source.file, filter.start, t.source.dataEnd)
			filter.size = size + header.Int(bitsetSize)
			t.source.checkExtent(filter.start, filter.size)
		})
		if err != nil {
			return err
		}
		meta = meta.With(thrift.I64(column.MetaBloomOffset, t.to.position))
		written[i].fields = written[i].fields.With(thrift.Nested(column.ChunkMeta, meta...))
		if err := t.copySpan(filter); err != nil {
			return err
		}
	}
	return nil
}
