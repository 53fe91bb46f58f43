package kernel

// Descend takes the pending points, which are positions in u, v and words, one
// level down. Each whose word is a finer grid gets its word in that grid, and
// stays pending. Each other undecided one is added to leaves, which must have
// room for all the pending. The offsets are working memory for as many.
func Descend(grids []Word, u, v []uint32, words []Word, pending, leaves []int32, offsets []uint32) (_, _ []int32) {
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
func sortOut(words []Word, pending, leaves []int32, done, inGrids, inLeaves int) (_, _ int) {
	for _, i := range pending[done:] {
		word := words[i]
		pending[inGrids], leaves[inLeaves] = i, i
		inGrids += int(bit(word.IsGrid()))
		inLeaves += int(bit(uint32(word-firstLeaf) < uint32(NotFinite-firstLeaf)))
	}
	return inGrids, inLeaves
}

//go:noinline
func aimGo(u, v []uint32, words []Word, points []int32, offsets []uint32) {
	u, v, offsets = u[:len(words)], v[:len(words)], offsets[:len(points)]
	for j, i := range points {
		offsets[j] = words[i].Child(u[i], v[i])
	}
}

//go:noinline
func fetch(grids, words []Word, points []int32, offsets []uint32) {
	for j, offset := range offsets[:len(points)] {
		words[points[j]] = grids[offset]
	}
}
