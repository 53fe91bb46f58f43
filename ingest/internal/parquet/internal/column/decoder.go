package column

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/polyslab/polyslab/ingest/internal/table"
)

// batchSize is how many entries are decoded at once, so that their levels stay in the cache.
const batchSize = 1 << 10

// decoder is Arrow's column reader, given single pages so that workers can share a chunk.
type decoder struct {
	leaf     *Leaf
	reader   file.ColumnChunkReader
	pages    feed
	def, rep [batchSize]int16
}

// feed is the part of a file.PageReader that a column reader needs to read forward.
type feed struct {
	file.PageReader
	next, current file.Page
	dictionary    *file.DictionaryPage
}

func (f *feed) Next() bool {
	f.current, f.next = f.next, nil
	return f.current != nil
}

func (f *feed) Page() file.Page { return f.current }

func (f *feed) Err() error { return nil }

func (f *feed) GetDictionaryPage() (*file.DictionaryPage, error) { return f.dictionary, nil }

func newDecoder(l *Leaf, encoding int) *decoder {
	physical := l.Type
	if physical == FixedByteArray && encoding == deltaByteArray {
		physical = ByteArray // which is stored alike, and has a decoder for it
	}
	node, err := schema.NewPrimitiveNode("", parquet.Repetitions.Required, parquet.Type(physical), -1, int32(l.Width))
	if err != nil {
		Fail("damaged: %v", err)
	}
	d := &decoder{leaf: l}
	d.reader = file.NewColumnReader(schema.NewColumn(node, int16(l.MaxDef), int16(l.MaxRep)), &d.pages, memory.DefaultAllocator, nil)
	return d
}

// newIndexDecoder returns a decoder that gives the indices into a dictionary of n
// values. Arrow's reader gives only the values, so its dictionary is 0, 1, 2 and so on.
func newIndexDecoder(l *Leaf, n int) *decoder {
	indices := make([]int32, n)
	for i := range indices {
		indices[i] = int32(i)
	}
	d := newDecoder(&Leaf{Type: Int32, Width: 4, MaxDef: l.MaxDef, MaxRep: l.MaxRep}, hybridIndices)
	d.pages.dictionary = file.NewDictionaryPage(memory.NewBufferBytes(arrow.GetBytes(indices)), int32(n), parquet.Encodings.Plain)
	return d
}

// decode returns the entries of a page. A decoder that has failed is of no further use.
func (d *decoder) decode(a *table.Arena, page file.Page) Run {
	l, run := d.leaf, Run{Len: int(page.NumValues())}
	size := run.Len * l.Width
	if l.Type >= ByteArray {
		size = len(page.Data()) // which only values with shared prefixes outgrow
	}
	if run.Values = NewValues(a, l.Width, run.Len, size); l.MaxRep > 0 {
		run.Rep = table.Make[uint8](a, run.Len)
	}
	d.pages.next = page
	read := readers[d.reader.Type()](d, &run.Values)
	for done := 0; done < run.Len; {
		entries, values, err := read(min(batchSize, run.Len-done))
		if err != nil {
			Fail("damaged, or not supported: %v", err)
		} else if entries == 0 {
			Fail("damaged: a page ends early")
		}
		if run.Def == nil && values < int(entries) {
			run.Def = table.Make[uint8](a, run.Len)
			fill(run.Def[:done], l.MaxDef)
		}
		narrowLevels(run.Def, done, d.def[:entries], l.MaxDef)
		narrowLevels(run.Rep, done, d.rep[:entries], l.MaxRep)
		done += int(entries)
	}
	if run.Def != nil && count(run.Def, l.MaxDef) != run.Values.Len() {
		Fail("damaged: a page has fewer values than its levels")
	}
	return run
}

// narrowLevels copies levels to a place in all, unless that is nil.
func narrowLevels(all []uint8, at int, levels []int16, greatest uint8) {
	if all == nil {
		return
	}
	to := all[at:][:len(levels)]
	for i, level := range levels {
		to[i] = uint8(level)
	}
	if slices.Max(to) > greatest {
		Fail("damaged: a level is out of range")
	}
}

// batchReader reads up to n entries into its decoder's levels and the values that it was made for.
type batchReader func(n int) (entries int64, values int, err error)

var readers = [...]func(*decoder, *Values) batchReader{
	Boolean:        readFixed[bool],
	Int32:          readFixed[int32],
	Int64:          readFixed[int64],
	Int96:          readFixed[parquet.Int96],
	Float:          readFixed[float32],
	Double:         readFixed[float64],
	ByteArray:      readBytes[parquet.ByteArray],
	FixedByteArray: readBytes[parquet.FixedLenByteArray],
}

type typedReader[T any] interface {
	ReadBatchInPage(n int64, values []T, def, rep []int16) (int64, int, error)
}

func readFixed[T any](d *decoder, to *Values) batchReader {
	reader := d.reader.(typedReader[T])
	return func(n int) (int64, int, error) {
		room := to.Data[len(to.Data):][:n*to.Width]
		entries, values, err := reader.ReadBatchInPage(int64(n), unsafe.Slice((*T)(unsafe.Pointer(&room[0])), n), d.def[:], d.rep[:])
		to.Data = to.Data[:len(to.Data)+values*to.Width]
		return entries, values, err
	}
}

func readBytes[T ~[]byte](d *decoder, to *Values) batchReader {
	reader, batch := d.reader.(typedReader[T]), make([]T, batchSize)
	return func(n int) (int64, int, error) {
		clear(batch) // or some decoders would write into the last values
		entries, values, err := reader.ReadBatchInPage(int64(n), batch, d.def[:], d.rep[:])
		for _, value := range batch[:values] {
			if to.Width > 0 && len(value) != to.Width {
				Fail("damaged: a value has %d bytes where all have %d", len(value), to.Width)
			} else if len(to.Data)+len(value) > MaxBytes {
				Fail("a page's values take more than the limit of %d GiB; write smaller pages", MaxBytes>>30)
			}
			to.Add(value)
		}
		return entries, values, err
	}
}

// checkDeltas bounds the blocks of the bit-packed differences at the start of b,
// for which Arrow's reader allocates whatever their header says. It returns the rest of b.
func checkDeltas(b []byte) []byte {
	const maxBlock = 1 << 20 // writers use 128 to 2,048
	next := func() uint64 {
		v, size := binary.Uvarint(b)
		b = b[size:]
		return v
	}
	block, miniblocks, total, _ := next(), next(), next(), next()
	if block > maxBlock || miniblocks == 0 || miniblocks > block {
		Fail("damaged: the header of a page's differences does not fit the page")
	}
	for left := int(min(total, maxEntries)) - 1; left > 0; {
		next()
		widths, size := b[:miniblocks], int(block/miniblocks)
		for b = b[miniblocks:]; len(widths) > 0 && left > 0; widths, left = widths[1:], left-size {
			b = b[min(size*int(widths[0])/8, len(b)):]
		}
	}
	return b
}
