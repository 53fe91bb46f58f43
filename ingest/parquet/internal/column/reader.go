package column

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/polyslab/polyslab/ingest/internal/arena"
	"github.com/polyslab/polyslab/ingest/parquet/internal/thrift"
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
	entries   int64 // in the pages to come
	rows      int64 // that begin in the pages so far

	dictionary func() (*Values, error)
	entrySize  int64 // the mean in the dictionary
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
		codec: meta.Int(metaCodec), size: meta.Int(MetaSize), entries: meta.Int(metaEntries)}
	if r.entries < rows || leaf.MaxRep == 0 && r.entries != rows {
		Fail("damaged: %d values for %d rows", r.entries, rows)
	}
	if header, _ := ReadHeader(file, r.next, r.end); header.Int(pageKind) == dictionaryPage {
		p := r.advance()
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
		p := r.advance()
		if p.entries == 0 {
			continue
		} else if r.entries -= int64(p.entries); r.entries < 0 || p.header.Int(pageKind) == dictionaryPage {
			Fail("damaged: the page at byte %d does not belong to its column", p.offset)
		}
		r.release()
		r.last, p.memory, p.firstRow = p, arena.New(), r.rows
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

// Page is a page that is decoded once, however many blocks of rows share it.
type Page struct {
	reader      *Reader
	header, own thrift.Struct // the PageHeader, and the part of it for this kind of page
	offset      int64         // of the bytes after the header
	size        int           // of those when decompressed
	entries     int
	firstRow    int64

	claimed atomic.Bool
	once    sync.Once
	memory  *arena.Arena
	run     Run
	err     error
}

// Release gives up the caller's share of the page.
func (p *Page) Release() { p.memory.Release() }

// Prefetch decodes the page unless another worker has begun to.
func (p *Page) Prefetch() {
	if p.claimed.CompareAndSwap(false, true) {
		p.once.Do(p.decode)
	}
}

// Rows returns the page's part of the chunk's rows from start up to end. It is
// valid until the page is released.
func (p *Page) Rows(start, end int64) Run {
	return p.reader.leaf.Slice(p.load(), int(start-p.firstRow), int(end-p.firstRow))
}

func (p *Page) load() Run {
	if p.once.Do(p.decode); p.err != nil {
		Fail("%w", p.err)
	}
	return p.run
}

func (p *Page) read(a *arena.Arena) []byte {
	stored := arena.Make[byte](a, int(p.header.Int(pageCompressedSize)))
	readAt(p.reader.file, stored, p.offset)
	if p.header.Has(pageChecksum) && crc32.ChecksumIEEE(stored) != uint32(p.header.Int(pageChecksum)) {
		Fail("damaged: the page at byte %d fails its checksum", p.offset)
	}
	return stored
}

func (p *Page) decode() {
	defer Catch(&p.err)
	a, leaf, codec := p.memory, p.reader.leaf, p.reader.codec
	var rep, def, b []byte
	var encoding int64
	if p.header.Int(pageKind) == dataPageV2 {
		if p.own.Has(v2Compressed) && !p.own.Bool(v2Compressed) {
			codec = uncompressed
		}
		b, encoding = p.read(a), p.own.Int(v2Encoding)
		rep, b = b[:p.own.Int(v2RepSize)], b[p.own.Int(v2RepSize):]
		def, b = b[:p.own.Int(v2DefSize)], b[p.own.Int(v2DefSize):]
		b = decompress(a, codec, b, p.size-len(rep)-len(def))
	} else {
		b, encoding = decompress(a, codec, p.read(a), p.size), p.own.Int(dataEncoding)
		levels := func(greatest uint8, encoding int64) (encoded []byte) {
			if greatest > 0 && encoding != hybrid {
				Fail("levels in encoding %d, long deprecated, are not supported; write the file anew", encoding)
			} else if greatest > 0 {
				size := binary.LittleEndian.Uint32(b)
				encoded, b = b[4:][:size], b[4:][size:]
			}
			return encoded
		}
		rep = levels(leaf.MaxRep, p.own.Int(dataRepEncoding))
		def = levels(leaf.MaxDef, p.own.Int(dataDefEncoding))
	}

	run, values := Run{Len: p.entries}, p.entries
	if leaf.MaxRep > 0 {
		run.Rep = decodeLevels(a, rep, run.Len, leaf.MaxRep)
	}
	var full [binary.MaxVarintLen64 + 1]byte
	if leaf.MaxDef > 0 && !slices.Equal(def, appendRepeated(full[:0], leaf.MaxDef, run.Len)) {
		run.Def = decodeLevels(a, def, run.Len, leaf.MaxDef)
		if values = count(run.Def, leaf.MaxDef); values == run.Len {
			run.Def = nil
		}
	}
	if encoding != hybridIndices && encoding != plainDictionary {
		run.Values = leaf.decodeValues(a, encoding, b, values)
	} else if p.reader.dictionary == nil {
		Fail("damaged: its dictionary is missing")
	} else {
		indices := arena.Make[uint32](a, values)
		if values > 0 {
			decodeHybrid(indices, b[1:], uint(b[0]))
		}
		run.Values = Numbers(indices)
		run.Dictionary, p.err = p.reader.dictionary()
	}
	p.run = run
}

func decodeLevels(a *arena.Arena, b []byte, n int, greatest uint8) []uint8 {
	levels := arena.Make[uint8](a, n)
	decodeHybrid(levels, b, uint(bits.Len8(greatest)))
	if slices.Max(levels) > greatest {
		Fail("damaged: a level is out of range")
	}
	return levels
}
