package kernel

// A word below FirstLeaf names a finer grid within its cell:
//
//	10  bb  sssss  ooo oooo oooo oooo oooo oooo
//
// The grid is 2^(b+2) cells a side, each 2^s fixed-point units a side, and its
// words begin at GridUnit*o. A word from FirstLeaf up to, but not including,
// NotFinite is a leaf, which is the caller's to decide. Any other is an answer.
const (
	FirstLeaf     = -1 << 30
	GridUnit      = 16 // the words in the smallest grid
	MaxFinerWords = GridUnit << offsetBits

	offsetBits = 23
	sizeAt     = 28
)

// Finer returns the word for a grid of 2^bits cells a side, with bits from 2 to
// 5, that begins at offset and has cells of 2^shift units a side.
func Finer(offset int, bits, shift uint) int32 {
	return -1<<31 | int32(bits-2)<<sizeAt | int32(shift)<<offsetBits | int32(offset/GridUnit)
}

// Child returns the offset of the word for a fixed-point position in a finer grid.
func Child(word int32, u, v uint32) uint32 {
	bits, shift := uint32(word)>>sizeAt&3+2, uint32(word)>>offsetBits&31
	last := uint32(1)<<bits - 1
	return uint32(word)&(1<<offsetBits-1)*GridUnit + (v>>shift&last)<<bits + u>>shift&last
}

// Descend takes the pending points, which are positions in u, v and words, one
// level down. Each whose word is a finer grid gets its word in that grid, and
// stays pending. Each whose word is a leaf is added to leaves, which must have
// room for all the pending. The offsets are working memory for as many.
func Descend(grids []int32, u, v []uint32, words, pending, leaves []int32, offsets []uint32) (_, _ []int32) {
	u, v, offsets = u[:len(words)], v[:len(words)], offsets[:len(pending)]
	more := leaves[len(leaves):][:len(pending)]
	done, inGrids, inLeaves := aim(grids, u, v, words, pending, more, offsets)
	if done < len(pending) {
		inGrids, inLeaves = sortOut(words, pending, more, done, inGrids, inLeaves)
		aimGo(u, v, words, pending[:inGrids], offsets)
	}
	fetch(grids, words, pending[:inGrids], offsets)
	return pending[:inGrids], leaves[:len(leaves)+inLeaves]
}

// These loops are apart, and not inlined, so that each keeps to its registers
// and the last, which misses the cache, has dozens of misses under way.

//go:noinline
func sortOut(words, pending, leaves []int32, done, inGrids, inLeaves int) (_, _ int) {
	for _, i := range pending[done:] {
		word := words[i]
		pending[inGrids], leaves[inLeaves] = i, i
		inGrids += int(bit(word < FirstLeaf))
		inLeaves += int(bit(uint32(word-FirstLeaf) < NotFinite-FirstLeaf))
	}
	return inGrids, inLeaves
}

//go:noinline
func aimGo(u, v []uint32, words, points []int32, offsets []uint32) {
	u, v, offsets = u[:len(words)], v[:len(words)], offsets[:len(points)]
	for j, i := range points {
		offsets[j] = Child(words[i], u[i], v[i])
	}
}

//go:noinline
func fetch(grids, words, points []int32, offsets []uint32) {
	for j, offset := range offsets[:len(points)] {
		words[points[j]] = grids[offset]
	}
}
