package column

import (
	"io"
	"sync"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

const (
	maxEntries    = 1 << 27 // in a page
	maxHeaderSize = 1 << 26 // of a page or a Bloom filter
	// A page may claim trustedSize bytes on its own word. Beyond it, its chunk must agree.
	trustedSize = 1 << 24
)

// Reader walks the pages of a column chunk. It reads only their headers, and
// leaves the rest to whichever worker first needs the page.
type Reader struct {
	leaf      *Leaf
	file      io.ReaderAt
	next, end int64 // in the file
	codec     int64
	size      int64 // of the chunk when decompressed
	total     int64 // of its entries
	entries   int64 // in the pages to come
	rows      int64 // that begin in the pages so far

	dictionary func() (*Values, error)
	entrySize  int64 // the mean in the dictionary
	first      *Page // the dictionary's
	last       *Page // which may reach into the next rows
}

// Extent returns where a chunk's pages lie, given its ColumnMetaData.
func Extent(meta thrift.Struct) (start, size int64) {
	start = meta.Int(MetaDataOffset)
	// Some writers give an offset of 0 for no dictionary.
	if dictionary := meta.Int(MetaDictionaryOffset); dictionary > 0 && (dictionary < start || start == 0) {
		start = dictionary
	}
	return start, meta.Int(MetaCompressedSize)
}

// NewReader returns a reader for a chunk of some rows, given its ColumnMetaData.
func NewReader(file io.ReaderAt, leaf *Leaf, meta thrift.Struct, rows int64) *Reader {
	start, size := Extent(meta)
	r := &Reader{leaf: leaf, file: file, next: start, end: start + size,
		codec: meta.Int(metaCodec), size: meta.Int(MetaSize), total: meta.Int(MetaEntries), entries: meta.Int(MetaEntries)}
	if r.entries < rows || leaf.MaxRep == 0 && r.entries != rows {
		Fail("damaged: %d values for %d rows", r.entries, rows)
	}
	if header, _ := ReadHeader(file, r.next, r.end); header.Int(pageKind) == dictionaryPage {
		p := r.advance()
		r.first = p
		r.dictionary = sync.OnceValues(func() (v *Values, err error) {
			defer Catch(&err)
			stored := p.read(nil)
			return new(leaf.decodeValues(nil, plain, decompress(nil, r.codec, stored, p.size), p.entries)), nil
		})
		r.entrySize = int64(p.size / max(p.entries, 1))
	}
	return r
}

// Bytes estimates the size of the chunk when it is decoded.
func (r *Reader) Bytes() float64 {
	return min(float64(r.size), 1024*float64(r.end-r.next)) + float64(r.entries)*float64(r.entrySize)
}

// ReadHeader reads the struct at an offset, which must end before end, and returns its size.
func ReadHeader(file io.ReaderAt, offset, end int64) (thrift.Struct, int64) {
	for size := int64(1 << 8); ; size <<= 3 {
		b := make([]byte, min(size, end-offset))
		readAt(file, b, offset)
		if header, n, err := thrift.Parse(b); err == nil {
			return header, int64(n)
		} else if size >= min(end-offset, maxHeaderSize) {
			Fail("damaged: no header is at byte %d", offset)
		}
	}
}

// readAt fills b.
func readAt(file io.ReaderAt, b []byte, offset int64) {
	if n, err := file.ReadAt(b, offset); n < len(b) && err == io.EOF {
		Fail("the file ends early; it is truncated")
	} else if n < len(b) {
		Fail("%w", err)
	}
}

// advance reads the header of the next page.
func (r *Reader) advance() *Page {
	header, headerSize := ReadHeader(r.file, r.next, r.end)
	p := &Page{reader: r, header: header, offset: r.next + headerSize, size: int(header.Int(pageSize))}
	switch header.Int(pageKind) {
	case dataPage:
		p.own = header.Struct(pageData)
	case dictionaryPage:
		p.own = header.Struct(pageDictionary)
	case dataPageV2:
		p.own = header.Struct(pageDataV2)
	}
	stored := header.Int(pageCompressedSize)
	p.entries, r.next = int(p.own.Int(dataEntries)), p.offset+stored
	switch {
	case p.size < 0 || p.entries < 0 || stored < 0 || stored > r.end-p.offset || int64(p.size) > max(trustedSize, r.size):
		Fail("damaged: the page at byte %d does not fit its column", p.offset-headerSize)
	case max(int64(p.size), stored) > MaxBytes || p.entries > maxEntries:
		Fail("a page has more than the limit of %d GiB or %d values; write smaller pages", MaxBytes>>30, maxEntries)
	}
	return p
}

// nextData is advance for a page of values, which it counts.
func (r *Reader) nextData() *Page {
	p := r.advance()
	if r.entries -= int64(p.entries); r.entries < 0 || p.entries > 0 && p.header.Int(pageKind) == dictionaryPage {
		Fail("damaged: the page at byte %d does not belong to its column", p.offset)
	}
	return p
}

// Pass is Pages for a chunk that is only copied. It follows the pages until no
// more than a share of the chunk's values is left, and returns those that have
// a checksum to verify.
func (r *Reader) Pass(left float64) (pages []*Page) {
	keep := func(p *Page) {
		if p != nil && p.header.Has(pageChecksum) {
			pages = append(pages, p)
		}
	}
	keep(r.first)
	for r.first = nil; float64(r.entries) > left*float64(r.total); {
		keep(r.nextData())
	}
	return pages
}

// Pages returns the pages that hold the rows from start up to end, for the caller
// to release. Each call starts where the last ended.
func (r *Reader) Pages(start, end int64) (pages []*Page) {
	if r.last != nil && r.rows > start {
		r.last.memory.Retain()
		pages = append(pages, r.last)
	}
	// A repeated row may go on in the next page.
	for r.rows < end || r.rows == end && r.leaf.MaxRep > 0 && r.entries > 0 {
		if r.entries == 0 {
			Fail("damaged: it has only %d of its row group's rows", r.rows)
		}
		p := r.nextData()
		if p.entries == 0 {
			continue
		}
		r.release()
		r.last, p.memory, p.firstRow = p, table.NewArena(), r.rows
		if r.leaf.MaxRep == 0 {
			r.rows += int64(p.entries)
		} else if run := p.load(); r.rows == 0 && run.Rep[0] != 0 {
			Fail("damaged: it begins within a row")
		} else {
			r.rows += int64(run.Rows())
		}
		p.memory.Retain()
		pages = append(pages, p)
	}
	return pages
}

// Finish checks that the chunk had no more than the given rows.
func (r *Reader) Finish(rows int64) {
	if r.release(); r.rows != rows {
		Fail("damaged: it has more than its row group's %d rows", rows)
	}
}

func (r *Reader) release() {
	if r.last != nil {
		r.last.Release()
		r.last = nil
	}
}
