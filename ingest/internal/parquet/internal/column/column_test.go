package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/pierrec/lz4/v4"

	"github.com/polyslab/polyslab/ingest/internal/table"
)

func TestPackingAgreesWithBitByBit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for width := uint(1); width <= 32; width++ {
		for _, n := range []int{1, 7, 8, 9, 63} {
			numbers, want := make([]uint32, n), make([]byte, (n+7)/8*int(width))
			for i := range numbers {
				numbers[i] = random.Uint32() >> (32 - width)
				for b := range width {
					at := uint(i)*width + b
					want[at/8] |= byte(numbers[i]>>b&1) << (at % 8)
				}
			}
			packed := appendPacked(bytes.Repeat([]byte{0xFF}, packedSize(n, width))[:0], numbers, width)
			back := make([]uint32, n)
			decodeHybrid(back, packed, width)
			if !bytes.Equal(packed[1:], want) || !slices.Equal(back, numbers) {
				t.Fatalf("%d numbers of %d bits: packed as %x, want %x; read back as %v, want %v", n, width, packed[1:], want, back, numbers)
			}
		}
	}
}

// Writers of version 1 pages may end one in the middle of a row.
func TestRowsThatSpanPages(t *testing.T) {
	leaf := &Leaf{Type: Int32, Width: 4, MaxDef: 1, MaxRep: 1}
	page := Run{Len: 5, Rep: []uint8{1, 1, 0, 0, 1}, Def: []uint8{1, 1, 0, 1, 1}, Values: Numbers([]int32{1, 2, 3, 4})}
	for _, tc := range []struct {
		start, end int
		want       []int32
	}{{-1, 0, []int32{1, 2}}, {0, 1, nil}, {1, 5, []int32{3, 4}}, {2, 3, nil}} {
		if got := arrow.GetData[int32](leaf.Slice(page, tc.start, tc.end).Values.Data); !slices.Equal(got, tc.want) {
			t.Errorf("rows %d to %d: got %v, want %v", tc.start, tc.end, got, tc.want)
		}
	}
}

func TestChunkLargerThanMemory(t *testing.T) {
	leaf := &Leaf{Type: Int64, Width: 8, Order: Signed}
	random, numbers := rand.New(rand.NewPCG(1, 1)), make([]int64, 1<<17)
	for i := range numbers {
		numbers[i] = random.Int64()
	}
	w := NewWriter(leaf, spoolBlock)
	for part := range slices.Chunk(numbers, 1<<13) {
		w.Add(nil, leaf.Draft(nil, Run{Len: len(part), Values: Numbers(part)}))
	}
	if w.pages.file == nil {
		t.Error("the chunk was kept in memory")
	}
	file := bytes.NewBufferString("PAR1")
	meta, _ := w.Flush(file, 4)
	var runs []Run
	rows := int64(len(numbers))
	for _, page := range NewReader(bytes.NewReader(file.Bytes()), leaf, meta, rows).Pages(0, rows) {
		runs = append(runs, page.Rows(0, rows))
	}
	if !slices.Equal(arrow.GetData[int64](leaf.Join(table.NewArena(), runs, false).Values.Data), numbers) {
		t.Error("other numbers came back")
	}
	if got := meta.Struct(metaStatistics).String(statisticsMin); int64(binary.LittleEndian.Uint64([]byte(got))) != slices.Min(numbers) {
		t.Errorf("the least is %x, want %x", got, slices.Min(numbers))
	}
}

func TestBoundsOfZeroAndNaN(t *testing.T) {
	leaf := &Leaf{Type: Double, Width: 8, Order: Signed}
	of := func(numbers ...float64) (Values, bool) {
		return leaf.bounds(Values{Width: 8, Data: arrow.GetBytes(numbers)})
	}
	for _, zero := range []float64{0, math.Copysign(0, -1)} {
		bounds, _ := of(zero)
		if got := arrow.GetData[float64](bounds.Data); !math.Signbit(got[0]) || math.Signbit(got[1]) {
			t.Errorf("the bounds of %v are %v", zero, got)
		}
	}
	if _, ordered := of(1, math.NaN(), 2); ordered {
		t.Error("values with a NaN have bounds")
	}
}

func TestHadoopFramesLZ4(t *testing.T) {
	text := bytes.Repeat([]byte("polygon "), 50)
	block := make([]byte, len(text))
	n, err := lz4.CompressBlock(text, block, nil)
	if err != nil {
		t.Fatal(err)
	}
	frame := append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(text))), uint32(n)), block[:n]...)
	if got := decompress(nil, codecHadoopLZ4, slices.Concat(frame, frame), 2*len(text)); !bytes.Equal(got, slices.Concat(text, text)) {
		t.Errorf("two frames gave %q", got)
	}
	if got := decompress(nil, codecHadoopLZ4, block[:n], len(text)); !bytes.Equal(got, text) {
		t.Errorf("a bare block gave %q", got)
	}
}

func FuzzDecodeValues(f *testing.F) {
	f.Add(uint8(deltaPacked), uint8(Int32), uint8(2), []byte("\x80\x01\x04\x02\x02\x02\x00\x00\x00\x00"))
	f.Add(uint8(plain), uint8(ByteArray), uint8(1), []byte("\x01\x00\x00\x00a"))
	f.Add(uint8(hybrid), uint8(Boolean), uint8(3), []byte("\x02\x00\x00\x00\x06\x01"))
	f.Fuzz(func(t *testing.T, encoding, physical, n uint8, b []byte) {
		leaf := &Leaf{Type: Type(physical % 8), Width: [...]int{1, 4, 8, 12, 4, 8, 0, 3}[physical%8]}
		decode := func() (v Values, err error) {
			defer Catch(&err)
			return leaf.decodeValues(nil, int64(encoding), slices.Clip(b), int(n)), nil
		}
		if v, err := decode(); err == nil && (v.Len() != int(n) || !slices.IsSorted(v.Offsets) || len(v.bytes()) > len(v.Data)) {
			t.Errorf("got %+v for %d values", v, n)
		}
	})
}
