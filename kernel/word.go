package kernel

import "unsafe"

// Word is all that a cell holds. Read as an int32, it is one of:
//
//	0 and up                       the polygon that owns every point of the cell
//	Outside                        no polygon does
//	NotFinite                      no cell: the point has a NaN or infinite coordinate
//	AskSlabs                       the cell has no leaf, so the slabs must answer
//	the bits 11 iii...             a leaf, whose tests begin at i
//	the bits 10 bb sssss ooo...    a finer grid
//
// A finer grid is 2^(b+2) cells a side, each 2^s fixed-point units a side, and
// its words begin at GridUnit*o. The order lets one comparison sort words out:
// grids are below leaves, and everything undecided is below NotFinite.
type Word int32

// The words that refer to nothing.
const (
	Outside   Word = -1
	NotFinite Word = -2
	AskSlabs  Word = -3
)

const (
	// GridUnit is the number of words in the smallest finer grid.
	GridUnit = 16
	// MaxFinerWords is the most words that all finer grids may have.
	MaxFinerWords = GridUnit << offsetBits

	firstLeaf  Word = -1 << 30
	offsetBits      = 23
	sizeAt          = 28
)

// Leaf returns the word for the leaf whose tests begin at an offset.
func Leaf(offset int) Word { return firstLeaf + Word(offset) }

// Finer returns the word for a grid of 2^bits cells a side, with bits from 2 to
// 5, that begins at offset and has cells of 2^shift units a side.
func Finer(offset int, bits, shift uint) Word {
	return -1<<31 | Word(bits-2)<<sizeAt | Word(shift)<<offsetBits | Word(offset/GridUnit)
}

// Decided reports whether the word is an answer.
func (w Word) Decided() bool { return w >= NotFinite }

// IsGrid reports whether the word is a finer grid.
func (w Word) IsGrid() bool { return w < firstLeaf }

// IsLeaf reports whether the word is a leaf.
func (w Word) IsLeaf() bool { return uint32(w-firstLeaf) < uint32(AskSlabs-firstLeaf) }

// Test returns the offset of a leaf's first test.
func (w Word) Test() uint32 { return uint32(w - firstLeaf) }

// Child returns the offset of the word for a fixed-point position in a finer grid.
func (w Word) Child(u, v uint32) uint32 {
	bits, shift := uint32(w)>>sizeAt&3+2, uint32(w)>>offsetBits&31
	last := uint32(1)<<bits - 1
	return uint32(w)&(1<<offsetBits-1)*GridUnit + (v>>shift&last)<<bits + u>>shift&last
}

// Moved returns the word as it must be once so many words of grids, and so many
// tests, have been put before those it refers to.
func (w Word) Moved(words, tests int) Word {
	// Masks, as branches on the kinds of neighbouring cells are mispredicted.
	return w + Word(int32(uint(words)/GridUnit)&-bit(w.IsGrid())+int32(tests)&-bit(w.IsLeaf()))
}

// Words views owners as words, so that each point's word turns into its owner in place.
func Words(owners []int32) []Word { return *(*[]Word)(unsafe.Pointer(&owners)) }
