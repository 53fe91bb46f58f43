package column

import (
	"encoding/binary"
	"hash/crc32"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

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
	memory  *table.Arena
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

// Verify fails if the page's bytes do not have its checksum.
func (p *Page) Verify() {
	a := table.NewArena()
	defer a.Release()
	p.read(a)
}

func (p *Page) load() Run {
	if p.once.Do(p.decode); p.err != nil {
		Fail("%w", p.err)
	}
	return p.run
}

func (p *Page) read(a *table.Arena) []byte {
	stored := table.Make[byte](a, int(p.header.Int(pageCompressedSize)))
	readAt(p.reader.file, stored, p.offset)
	if p.header.Has(pageChecksum) && crc32.ChecksumIEEE(stored) != uint32(p.header.Int(pageChecksum)) {
		Fail("damaged: the page at byte %d fails its checksum", p.offset)
	}
	return stored
}

func (p *Page) decode() {
	defer Catch(&p.err)
	a := table.NewArena()
	defer a.Release()
	r, page := p.reader, p.open(a)
	if encoding := page.Encoding(); encoding != hybridIndices && encoding != plainDictionary {
		p.run = newDecoder(r.leaf, int(encoding)).decode(p.memory, page)
		return
	} else if r.dictionary == nil {
		Fail("damaged: its dictionary is missing")
	}
	dictionary, err := r.dictionary()
	if err != nil {
		Fail("%w", err)
	}
	d, ok := r.indexDecoders.Get().(*decoder)
	if !ok {
		d = newIndexDecoder(r.leaf, dictionary.Len())
	}
	p.run = d.decode(p.memory, page)
	p.run.Dictionary = dictionary
	r.indexDecoders.Put(d)
}

// decodeDictionary returns the values of a dictionary page, in memory that is left to the collector.
func (p *Page) decodeDictionary() (v *Values, err error) {
	defer Catch(&err)
	leaf := p.reader.leaf
	if leaf.Type != Boolean && p.entries*max(leaf.Width, 1) > p.size {
		Fail("damaged: its dictionary ends early")
	}
	a := table.NewArena()
	defer a.Release()
	b := memory.NewBufferBytes(decompress(a, p.reader.codec, p.read(a), 0, p.size))
	page := file.NewDataPageV1(b, int32(p.entries), plain, hybrid, hybrid, int32(p.size))
	return new(newDecoder(&Leaf{Type: leaf.Type, Width: leaf.Width}, plain).decode(nil, page).Values), nil
}

// open returns a data page, decompressed.
func (p *Page) open(a *table.Arena) file.Page {
	leaf, codec, stored := p.reader.leaf, p.reader.codec, p.read(a)
	var page file.Page
	var levels int // their bytes
	if p.header.Int(pageKind) == dataPageV2 {
		if p.own.Has(v2Compressed) && !p.own.Bool(v2Compressed) {
			codec = uncompressed
		}
		def, rep := int32(p.own.Int(v2DefSize)), int32(p.own.Int(v2RepSize))
		levels = int(def) + int(rep)
		b := memory.NewBufferBytes(decompress(a, codec, stored, levels, p.size))
		page = file.NewDataPageV2(b, int32(p.entries), 0, 0, parquet.Encoding(p.own.Int(v2Encoding)), def, rep, int32(p.size), false)
	} else {
		b := decompress(a, codec, stored, 0, p.size)
		for field, greatest := range [...]uint8{dataRepEncoding: leaf.MaxRep, dataDefEncoding: leaf.MaxDef} {
			if encoding := p.own.Int(int16(field)); greatest > 0 && encoding != hybrid {
				Fail("levels in encoding %d, long deprecated, are not supported; write the file anew", encoding)
			} else if greatest > 0 {
				levels += 4 + int(binary.LittleEndian.Uint32(b[levels:]))
			}
		}
		page = file.NewDataPageV1(memory.NewBufferBytes(b), int32(p.entries), parquet.Encoding(p.own.Int(dataEncoding)), hybrid, hybrid, int32(p.size))
	}
	switch values := page.Data()[levels:]; page.Encoding() {
	case deltaPacked, deltaLength:
		checkDeltas(values)
	case deltaByteArray:
		checkDeltas(checkDeltas(values))
	}
	return page
}
