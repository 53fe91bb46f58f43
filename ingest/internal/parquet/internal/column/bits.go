package column

import (
	"encoding/binary"

	"github.com/polyslab/polyslab/ingest/internal/table"
)

const lowBits = 0x0101010101010101

// PackBits returns a bitmap of bytes that are 0 or 1.
func PackBits(a *table.Arena, ones []uint8) []byte {
	bitmap := table.Make[byte](a, (len(ones)+7)/8)
	for i := range len(ones) / 8 {
		// The product gathers bit 0 of each byte in the top byte.
		bitmap[i] = byte(binary.LittleEndian.Uint64(ones[8*i:]) * 0x0102040810204080 >> 56)
	}
	if whole := len(ones) &^ 7; whole < len(ones) {
		bitmap[whole/8] = 0
		for i, one := range ones[whole:] {
			bitmap[whole/8] |= one << i
		}
	}
	return bitmap
}

// UnpackBits returns n bits of a bitmap, from bit offset on, as bytes that are 0 or 1.
func UnpackBits(a *table.Arena, bitmap []byte, offset, n int) []uint8 {
	bitmap, offset = bitmap[offset/8:(offset+n+7)/8], offset%8
	ones := table.Make[uint8](a, 8*len(bitmap))
	for i, b := range bitmap {
		// Byte k keeps bit k of its copy of b, and the sum carries that to its top.
		spread := uint64(b)*lowBits&0x8040201008040201 + 0x7F*lowBits
		binary.LittleEndian.PutUint64(ones[8*i:], spread>>7&lowBits)
	}
	return ones[offset:][:n]
}

// unpack fills out with numbers of width bits each, least significant first.
func unpack[T uint8 | uint32 | uint64](out []T, b []byte, width uint) {
	if width > 64 || uint(len(out))*width > 8*uint(len(b)) {
		Fail("damaged: a page ends early")
	}
	mask, i, at := uint64(1)<<width-1, 0, uint(0)
	for ; width <= 56 && i < len(out) && at/8+8 <= uint(len(b)); i, at = i+1, at+width {
		out[i] = T(binary.LittleEndian.Uint64(b[at/8:at/8+8]) >> (at % 8) & mask)
	}
	for ; i < len(out); i, at = i+1, at+width {
		var window [9]byte
		copy(window[:], b[at/8:])
		out[i] = T((binary.LittleEndian.Uint64(window[:])>>(at%8) | uint64(window[8])<<(64-at%8)) & mask)
	}
}

// uvarint returns the number at the start of b, and the rest.
func uvarint(b []byte) (uint64, []byte) {
	v, n := binary.Uvarint(b)
	if n <= 0 {
		Fail("damaged: a page ends early")
	}
	return v, b[n:]
}

// decodeHybrid fills out from a mixture of repeated and bit-packed runs.
func decodeHybrid[T uint8 | uint32](out []T, b []byte, width uint) {
	if width > 32 {
		Fail("damaged: indices of %d bits", width)
	}
	for len(out) > 0 {
		var header uint64
		header, b = uvarint(b)
		n := int(min(header>>1, MaxBytes))
		size := int(width+7) / 8
		if header&1 == 1 {
			// Some writers leave out the padding of the last run.
			n, size = min(8*n, len(out)), min(n*int(width), len(b))
			unpack(out[:n], b, width)
		} else {
			var value [4]byte
			copy(value[:], b[:size])
			n = min(n, len(out))
			fill(out[:n], T(binary.LittleEndian.Uint32(value[:])))
		}
		out, b = out[n:], b[size:]
	}
}

// appendRepeated appends a run of the hybrid encoding that repeats a level.
func appendRepeated(b []byte, level uint8, n int) []byte {
	return append(binary.AppendUvarint(b, uint64(n)<<1), level)
}

// packedSize is enough room for appendPacked.
func packedSize(n int, width uint) int { return binary.MaxVarintLen32 + (n+7)/8*int(width) + 8 }

// appendPacked appends numbers as one bit-packed run of the hybrid encoding.
// It looks for no repeats, since the page's compression finds them.
func appendPacked[T uint8 | uint32](b []byte, numbers []T, width uint) []byte {
	if len(numbers) == 0 {
		return b
	}
	groups := (len(numbers) + 7) / 8
	b = binary.AppendUvarint(b, uint64(groups)<<1|1)
	out := b[len(b):cap(b)]
	var pending uint64
	var held uint
	for _, v := range numbers {
		pending |= uint64(v) << (held & 63)
		if held += width; held >= 32 {
			binary.LittleEndian.PutUint32(out, uint32(pending))
			out, pending, held = out[4:], pending>>32, held-32
		}
	}
	binary.LittleEndian.PutUint32(out, uint32(pending))
	clear(out[4:])
	return b[:len(b)+groups*int(width)]
}
