package parquet

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

const (
	// A row group of our own ends when it reaches either of these.
	maxGroupRows  = 1 << 20
	maxGroupBytes = 1 << 25
	// spoolBytes is how much is held in memory of the chunks that are added to a
	// row group of another's, however large that is.
	spoolBytes = 1 << 26
)

// writer writes a file: row groups, and then their page indexes and the footer.
type writer struct {
	out      *bufio.Writer
	raw      io.Writer // what out writes to
	position int64

	leaves  []*leaf
	chunks  []*column.Writer
	pending int64 // rows in chunks

	groups []writtenGroup
}

type writtenGroup struct {
	fields thrift.Struct // of its RowGroup, but for the chunks
	chunks []writtenChunk
}

type writtenChunk struct {
	fields                   thrift.Struct // of its ColumnChunk, but for the places of the indexes
	columnIndex, offsetIndex []byte
}

// newWriter returns a writer that holds about memory bytes of each leaf.
func newWriter(w io.Writer, leaves []*leaf, memory int) *writer {
	f := &writer{out: bufio.NewWriter(w), raw: w, leaves: leaves}
	for _, l := range leaves {
		f.chunks = append(f.chunks, column.NewWriter(&l.Leaf, memory))
	}
	io.WriteString(f, magic) // into the buffer
	return f
}

func (w *writer) Write(b []byte) (int, error) {
	n, err := w.out.Write(b)
	w.position += int64(n)
	return n, err
}

// draft does a worker's part of writing some rows, given the entries of each leaf
// but the first few, which are copied. The function that it returns does the rest, and releases a.
func (w *writer) draft(a *table.Arena, rows, copied int, entries func(leaf int) column.Run) (func() error, error) {
	drafts := make([]*column.Draft, len(w.leaves))
	for i := copied; i < len(w.leaves) && rows > 0; i++ {
		l := w.leaves[i]
		if err := l.try(func() { drafts[i] = l.Draft(a, entries(i)) }); err != nil {
			return nil, err
		}
	}
	return func() error {
		defer a.Release()
		w.pending += int64(rows)
		for i, d := range drafts {
			if d == nil {
				continue
			}
			if err := w.leaves[i].try(func() { w.chunks[i].Add(a, d) }); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// draftOwn is draft for a file whose row groups end where we choose.
func (w *writer) draftOwn(a *table.Arena, rows int, entries func(leaf int) column.Run) (func() error, error) {
	add, err := w.draft(a, rows, 0, entries)
	return func() error {
		if err := add(); err != nil {
			return err
		}
		var size int64
		for _, chunk := range w.chunks {
			size += chunk.Size()
		}
		if w.pending < maxGroupRows && size < maxGroupBytes {
			return nil
		}
		return w.endGroup(nil, nil)
	}, err
}

// endGroup writes the pending rows. They join the chunks that have been copied
// from a row group, if any, whose other fields are kept.
func (w *writer) endGroup(fields thrift.Struct, chunks []writtenChunk) error {
	if w.pending == 0 {
		return nil
	}
	// Readers expect every chunk of a row group to have an offset index, or none.
	indexed := len(chunks) == 0 || chunks[0].offsetIndex != nil
	for i := len(chunks); i < len(w.leaves); i++ {
		l := w.leaves[i]
		err := l.try(func() {
			meta, index := w.chunks[i].Flush(w, w.position)
			meta = meta.With(thrift.Strings(column.MetaPath, l.path))
			chunk := writtenChunk{fields: thrift.Struct{thrift.I64(column.ChunkOffset, 0), thrift.Nested(column.ChunkMeta, meta...)}}
			if indexed {
				chunk.offsetIndex = index.Append(nil)
			}
			chunks = append(chunks, chunk)
		})
		if err != nil {
			return err
		}
	}
	start, size, compressed := w.position, int64(0), int64(0)
	for _, chunk := range chunks {
		meta := chunk.fields.Struct(column.ChunkMeta)
		offset, stored := column.Extent(meta)
		start, size, compressed = min(start, offset), size+meta.Int(column.MetaSize), compressed+stored
	}
	// The ordinal serves only encryption, and would be wrong after a first file.
	fields = fields.Without(groupChunks, groupOrdinal).With(thrift.I64(groupSize, size), thrift.I64(groupRows, w.pending),
		thrift.I64(groupOffset, start), thrift.I64(groupCompressedSize, compressed))
	w.groups, w.pending = append(w.groups, writtenGroup{fields, chunks}), 0
	return nil
}

// close ends the file with a footer, to which it adds the row groups.
func (w *writer) close(footer thrift.Struct) error {
	if err := w.endGroup(nil, nil); err != nil {
		return err
	}
	// The buffer remembers a failed write, and Flush reports it.
	writeIndexes := func(offsetID, sizeID int16, index func(writtenChunk) []byte) {
		for _, g := range w.groups {
			for i, chunk := range g.chunks {
				if b := index(chunk); b != nil {
					g.chunks[i].fields = chunk.fields.With(thrift.I64(offsetID, w.position), thrift.I32(sizeID, len(b)))
					w.Write(b)
				}
			}
		}
	}
	writeIndexes(column.ChunkColumnIndex, column.ChunkColumnIndexSize, func(c writtenChunk) []byte { return c.columnIndex })
	writeIndexes(column.ChunkOffsetIndex, column.ChunkOffsetIndexSize, func(c writtenChunk) []byte { return c.offsetIndex })

	groups, rows := make([]thrift.Struct, len(w.groups)), int64(0)
	for i, g := range w.groups {
		chunks := make([]thrift.Struct, len(g.chunks))
		for j, chunk := range g.chunks {
			chunks[j] = chunk.fields
		}
		groups[i], rows = g.fields.With(thrift.Structs(groupChunks, chunks)), rows+g.fields.Int(groupRows)
	}
	encoded := footer.With(thrift.I64(fileRows, rows), thrift.Structs(fileGroups, groups)).Append(nil)
	w.Write(append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), magic...))
	return w.out.Flush()
}

// ownFields returns the fields of a footer that say that we encoded its n leaves.
func ownFields(n int) []thrift.Field {
	return []thrift.Field{thrift.I32(fileVersion, 2), thrift.String(fileWriter, "polyslab version 1"), thrift.Structs(fileOrders, withOrders(nil, n))}
}

// withOrders appends the ColumnOrder of n leaves whose statistics follow their types.
func withOrders(orders []thrift.Struct, n int) []thrift.Struct {
	for range n {
		orders = append(orders, thrift.Struct{thrift.Nested(1)})
	}
	return orders
}
