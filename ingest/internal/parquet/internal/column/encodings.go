package column

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/table"
)

// The encodings, numbered as in the format.
const (
	plain           = 0
	plainDictionary = 2
	hybrid          = 3
	deltaPacked     = 5
	deltaLength     = 6
	deltaByteArray  = 7
	hybridIndices   = 8
	streamSplit     = 9
)

// decodeValues decodes n values, which may share the memory of b.
func (l *Leaf) decodeValues(a *table.Arena, encoding int64, b []byte, n int) Values {
	switch {
	case n == 0:
		return NewValues(a, l.Width, 0, 0)
	case n*l.Width > MaxBytes:
		Fail("a page's values take more than the limit of %d GiB; write smaller pages", MaxBytes>>30)
	case encoding == plain && l.Type == Boolean:
		return Values{Width: 1, Data: UnpackBits(a, b, 0, n)}
	case encoding == plain && l.Type == ByteArray:
		return decodeByteArrays(a, b, n)
	case encoding == plain:
		return Values{Width: l.Width, Data: b[:n*l.Width]}
	case encoding == hybrid && l.Type == Boolean:
		ones := table.Make[uint8](a, n)
		decodeHybrid(ones, b[4:], 1)
		for i := range ones {
			ones[i] &= 1
		}
		return Values{Width: 1, Data: ones}
	case encoding == deltaPacked && l.Type == Int32:
		numbers, _ := decodeDeltas[int32](a, b, n)
		return Numbers(numbers)
	case encoding == deltaPacked && l.Type == Int64:
		numbers, _ := decodeDeltas[int64](a, b, n)
		return Numbers(numbers)
	case encoding == deltaLength && l.Type == ByteArray:
		return decodeLengths(a, b, n)
	case encoding == deltaByteArray && l.Type >= ByteArray:
		return decodePrefixed(a, b, n, l.Width)
	case encoding == streamSplit && l.Type != Boolean && l.Type != ByteArray:
		return decodeSplit(a, b[:n*l.Width], n, l.Width)
	}
	Fail("damaged, or not supported: encoding %d for physical type %d", encoding, l.Type)
	return Values{}
}

// decodeByteArrays decodes values that each follow their length.
func decodeByteArrays(a *table.Arena, b []byte, n int) Values {
	data := table.Make[byte](a, len(b[4*n:]))
	offsets, end := table.Make[int32](a, n+1), 0
	offsets[0] = 0
	for i := range n {
		size := int(binary.LittleEndian.Uint32(b))
		end += copyShort(data[end:], b[4:], size)
		offsets[i+1], b = int32(end), b[4+size:]
	}
	return Values{Data: data, Offsets: offsets}
}

// decodeDeltas decodes n numbers that are stored as bit-packed differences, and returns the rest of b.
func decodeDeltas[T int32 | int64](a *table.Arena, b []byte, n int) ([]T, []byte) {
	signed := func() T {
		var zigzag uint64
		zigzag, b = uvarint(b)
		return T(zigzag>>1) ^ -T(zigzag&1)
	}
	var perBlock, miniblocks, total uint64
	perBlock, b = uvarint(b)
	miniblocks, b = uvarint(b)
	total, b = uvarint(b)
	if total != uint64(n) || miniblocks == 0 || perBlock < miniblocks || perBlock > MaxBytes {
		Fail("damaged: the header of a page's differences does not fit the page")
	}
	perMiniblock := int(perBlock / miniblocks)
	numbers, deltas := table.Make[T](a, n), table.Make[uint64](a, min(n, perMiniblock))
	numbers[0] = signed()
	for last, rest := numbers[0], numbers[1:]; len(rest) > 0; {
		least := signed()
		widths := b[:miniblocks]
		b = b[miniblocks:]
		for ; len(widths) > 0 && len(rest) > 0; widths = widths[1:] {
			deltas := deltas[:min(perMiniblock, len(rest))]
			unpack(deltas, b, uint(widths[0]))
			for i, delta := range deltas {
				last += least + T(delta)
				rest[i] = last
			}
			rest, b = rest[len(deltas):], b[min(perMiniblock*int(widths[0])/8, len(b)):]
		}
	}
	return numbers, b
}

// decodeLengths decodes values that follow all of their lengths.
func decodeLengths(a *table.Arena, b []byte, n int) Values {
	sizes, data := decodeDeltas[int32](a, b, n)
	offsets, rest := table.Make[int32](a, n+1), data
	offsets[0] = 0
	for i, size := range sizes {
		offsets[i+1], rest = offsets[i]+size, rest[size:]
	}
	return Values{Data: data, Offsets: offsets}
}

// decodePrefixed decodes values that each begin with a part of the one before.
func decodePrefixed(a *table.Arena, b []byte, n, width int) Values {
	prefixes, b := decodeDeltas[int32](a, b, n)
	suffixes, size, last := decodeLengths(a, b, n), 0, 0
	for i, prefix := range prefixes {
		whole := int(prefix) + len(suffixes.At(i))
		if prefix < 0 || int(prefix) > last || width > 0 && whole != width {
			Fail("damaged: a value's prefix is out of range")
		}
		size, last = size+whole, whole
	}
	v, start := NewValues(a, width, n, size), 0
	for i, prefix := range prefixes {
		v.Data, start = append(v.Data, v.Data[start:][:prefix]...), len(v.Data)
		v.Add(suffixes.At(i))
	}
	return v
}

// decodeSplit decodes values whose first bytes come first, then their second bytes, and so on.
func decodeSplit(a *table.Arena, b []byte, n, width int) Values {
	data := table.Make[byte](a, len(b))
	if width%4 != 0 {
		for i := range data {
			data[i] = b[i%width*n+i/width]
		}
		return Values{Width: width, Data: data}
	}
	for k := 0; k < width; k += 4 {
		b0, b1, b2, b3 := b[k*n:][:n], b[(k+1)*n:][:n], b[(k+2)*n:][:n], b[(k+3)*n:][:n]
		words, stride := arrow.GetData[uint32](data[k:]), width/4
		for i := range n {
			words[i*stride] = uint32(b0[i]) | uint32(b1[i])<<8 | uint32(b2[i])<<16 | uint32(b3[i])<<24
		}
	}
	return Values{Width: width, Data: data}
}

// plainSize is enough room for appendPlain.
func plainSize(v Values) int { return len(v.bytes()) + 4*len(v.Offsets) }

func (l *Leaf) appendPlain(a *table.Arena, b []byte, v Values) []byte {
	switch l.Type {
	case Boolean:
		return append(b, PackBits(a, v.Data)...)
	case ByteArray:
		end, b := len(b), b[:cap(b)]
		for i, start := range v.Offsets[:v.Len()] {
			size := v.Offsets[i+1] - start
			binary.LittleEndian.PutUint32(b[end:], uint32(size))
			end += 4 + copyShort(b[end+4:], v.Data[start:], int(size))
		}
		return b[:end]
	}
	return append(b, v.Data...)
}
