package column

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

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
	a, leaf, codec := p.memory, p.reader.leaf, p.reader.codec
	// What the values will not share is given back at once.
	brief := table.NewArena()
	defer brief.Release()
	read := func() []byte {
		if codec == uncompressed {
			return p.read(a)
		}
		return p.read(brief)
	}
	var rep, def, b []byte
	var encoding int64
	if p.header.Int(pageKind) == dataPageV2 {
		if p.own.Has(v2Compressed) && !p.own.Bool(v2Compressed) {
			codec = uncompressed
		}
		b, encoding = read(), p.own.Int(v2Encoding)
		rep, b = b[:p.own.Int(v2RepSize)], b[p.own.Int(v2RepSize):]
		def, b = b[:p.own.Int(v2DefSize)], b[p.own.Int(v2DefSize):]
		b = decompress(a, codec, b, p.size-len(rep)-len(def))
	} else {
		b, encoding = decompress(a, codec, read(), p.size), p.own.Int(dataEncoding)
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
		indices := table.Make[uint32](a, values)
		if values > 0 {
			decodeHybrid(indices, b[1:], uint(b[0]))
		}
		run.Values = Numbers(indices)
		run.Dictionary, p.err = p.reader.dictionary()
	}
	p.run = run
}

func decodeLevels(a *table.Arena, b []byte, n int, greatest uint8) []uint8 {
	levels := table.Make[uint8](a, n)
	decodeHybrid(levels, b, uint(bits.Len8(greatest)))
	if slices.Max(levels) > greatest {
		Fail("damaged: a level is out of range")
	}
	return levels
}
