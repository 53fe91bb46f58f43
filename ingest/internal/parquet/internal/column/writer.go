package column

import (
	"encoding/binary"
	"io"
	"math/bits"

	"github.com/klauspost/compress/s2"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// maxDictionary is the size at which a chunk's dictionary stops taking pages.
const maxDictionary = 1 << 20

// Draft is a page as far as a worker can take it. One with a dictionary of its
// own must wait for its turn to learn the numbers of its values in the chunk's.
type Draft struct {
	run        Run
	rows       int
	levels     []byte
	categories *Values
	statistics statistics
	page       encoded // if it has no dictionary
}

// encoded is a whole page.
type encoded struct {
	header, body []byte
	size         int // of the body when decompressed
}

// Draft begins the page for a run of whole rows. It is valid as long as a and the run are.
func (l *Leaf) Draft(a *table.Arena, r Run) *Draft {
	d := &Draft{rows: r.Rows()}
	n := r.Values.Len()
	limit := max(n/2, 1<<10)
	if l.Categorical {
		limit, d.categories = n, r.Dictionary
	} else if l.Type == Float || l.Type == Double {
		limit = n / 4
	}
	coded := false
	if l.Type != Boolean {
		r, coded = Code(a, r, limit)
	}
	if !coded {
		r = expand(a, r)
	}
	d.run = r

	if l.MaxRep > 0 {
		d.levels = encodeLevels(a, r.Rep, r.Len, l.MaxRep)
	}
	if l.MaxDef > 0 {
		d.levels = append(d.levels, encodeLevels(a, r.Def, r.Len, l.MaxDef)...)
	}
	distinct := r.Values
	if coded {
		distinct = *r.Dictionary
	} else {
		d.page = l.plainPage(a, d)
	}
	bounds, ordered := l.bounds(distinct)
	d.statistics = statistics{int64(r.Len - n), bounds, !ordered}
	return d
}

func expand(a *table.Arena, r Run) Run {
	if r.Dictionary != nil {
		r.Values, r.Dictionary = r.Dictionary.Take(a, r.Values.Indices()), nil
	}
	return r
}

// encodeLevels encodes n levels after their size. Nil levels are all the greatest.
func encodeLevels(a *table.Arena, levels []uint8, n int, greatest uint8) []byte {
	width := uint(bits.Len8(greatest))
	b := table.Make[byte](a, 4+packedSize(len(levels), width))[:4]
	switch {
	case levels == nil:
		b = appendRepeated(b, greatest, n)
	case width == 1:
		bitmap := PackBits(a, levels)
		b = append(binary.AppendUvarint(b, uint64(len(bitmap))<<1|1), bitmap...)
	default:
		b = appendPacked(b, levels, width)
	}
	binary.LittleEndian.PutUint32(b, uint32(len(b)-4))
	return b
}

func (l *Leaf) plainPage(a *table.Arena, d *Draft) encoded {
	values := expand(a, d.run).Values
	b := append(table.Make[byte](a, len(d.levels)+plainSize(values))[:0], d.levels...)
	return encodePage(a, dataPage, plain, d.run.Len, l.appendPlain(a, b, values))
}

func encodePage(a *table.Arena, kind, encoding, entries int, b []byte) encoded {
	if len(b) > MaxBytes {
		Fail("one block of rows holds more than the limit of %d GiB in this column", MaxBytes>>30)
	}
	body := s2.EncodeSnappy(table.Make[byte](a, s2.MaxEncodedLen(len(b))), b)
	own := []thrift.Field{thrift.I32(dataEntries, entries), thrift.I32(dataEncoding, encoding)}
	part := thrift.Nested(pageDictionary, own...)
	if kind == dataPage {
		part = thrift.Nested(pageData, append(own, thrift.I32(dataDefEncoding, hybrid), thrift.I32(dataRepEncoding, hybrid))...)
	}
	header := thrift.Struct{thrift.I32(pageKind, kind), thrift.I32(pageSize, len(b)), thrift.I32(pageCompressedSize, len(body)), part}
	return encoded{header.Append(nil), body, len(b)}
}

// Writer collects the pages of one column chunk after another, all in Snappy.
type Writer struct {
	leaf  *Leaf
	pages spool
	chunk chunk
}

// chunk is what a writer knows of the chunk in hand.
type chunk struct {
	dictionary    *interner // nil until a page uses one
	categories    *Values   // the last that were put in the dictionary
	plain         bool      // a page has done without, and readers expect the rest to
	statistics    statistics
	locations     []location
	entries, rows int64
	size          int64 // of the pages when decompressed
}

type location struct{ offset, size, firstRow int64 }

// NewWriter returns a writer that holds about memory bytes, and the rest of a
// chunk in a temporary file.
func NewWriter(leaf *Leaf, memory int) *Writer {
	return &Writer{leaf: leaf, pages: spool{limit: memory}}
}

// Size returns the bytes that the chunk in hand takes.
func (w *Writer) Size() int64 {
	if w.chunk.dictionary != nil {
		return w.pages.size + int64(len(w.chunk.dictionary.values.Data))
	}
	return w.pages.size
}

// Add adds a page to the chunk in hand.
func (w *Writer) Add(a *table.Arena, d *Draft) {
	c, page := &w.chunk, d.page
	full := c.dictionary != nil && len(c.dictionary.values.Data) > maxDictionary && !w.leaf.Categorical
	if d.run.Dictionary != nil && !c.plain && !full {
		page = c.codedPage(a, d)
	} else if c.plain = true; d.run.Dictionary != nil {
		page = w.leaf.plainPage(a, d)
	}
	c.locations = append(c.locations, location{w.pages.size, int64(len(page.header) + len(page.body)), c.rows})
	c.entries, c.rows, c.size = c.entries+int64(d.run.Len), c.rows+int64(d.rows), c.size+int64(len(page.header)+page.size)
	c.statistics.add(w.leaf, d.statistics)
	w.pages.add(page.header)
	w.pages.add(page.body)
}

func (c *chunk) codedPage(a *table.Arena, d *Draft) encoded {
	if c.dictionary == nil {
		c.dictionary = newInterner(d.run.Dictionary.Width)
	}
	if d.categories != nil && d.categories != c.categories {
		c.categories = d.categories
		c.dictionary.intern(*d.categories, table.Make[uint32](a, d.categories.Len()))
	}
	numbers, indices := table.Make[uint32](a, d.run.Dictionary.Len()), d.run.Values.Indices()
	c.dictionary.intern(*d.run.Dictionary, numbers)
	gather(indices, numbers, indices)

	width := uint(bits.Len(uint(max(len(c.dictionary.keys)-1, 1))))
	b := append(table.Make[byte](a, len(d.levels)+1+packedSize(len(indices), width))[:0], d.levels...)
	return encodePage(a, dataPage, hybridIndices, d.run.Len, appendPacked(append(b, byte(width)), indices, width))
}

// Flush writes the chunk in hand, which is to lie at an offset in the file. It
// returns its ColumnMetaData, but for the path, and its OffsetIndex.
func (w *Writer) Flush(out io.Writer, offset int64) (meta, index thrift.Struct) {
	c, start := w.chunk, offset
	w.chunk = chunk{}
	encodings := []int64{plain, hybrid}
	if c.dictionary != nil {
		a := table.NewArena()
		defer a.Release()
		values := c.dictionary.values
		page := encodePage(a, dictionaryPage, plain, values.Len(), w.leaf.appendPlain(a, table.Make[byte](a, plainSize(values))[:0], values))
		write(out, page.header)
		write(out, page.body)
		meta, encodings = append(meta, thrift.I64(MetaDictionaryOffset, offset)), append(encodings, hybridIndices)
		offset, c.size = offset+int64(len(page.header)+len(page.body)), c.size+int64(len(page.header)+page.size)
	}
	meta = meta.With(
		thrift.I32(MetaType, w.leaf.Type),
		thrift.I32s(metaEncodings, encodings),
		thrift.I32(metaCodec, codecSnappy),
		thrift.I64(MetaEntries, c.entries),
		thrift.I64(MetaSize, c.size),
		thrift.I64(MetaCompressedSize, offset+w.pages.size-start),
		thrift.I64(MetaDataOffset, offset),
		thrift.Nested(metaStatistics, c.statistics.fields()...),
	)
	w.pages.drain(out)

	pages := make([]thrift.Struct, len(c.locations))
	for i, l := range c.locations {
		pages[i] = thrift.Struct{thrift.I64(LocationOffset, offset+l.offset), thrift.I32(locationSize, l.size), thrift.I64(locationFirstRow, l.firstRow)}
	}
	return meta, thrift.Struct{thrift.Structs(IndexPages, pages)}
}
