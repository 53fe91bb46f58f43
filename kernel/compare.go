package kernel

import "unsafe"

// plain gives words a type that the generator can name.
func plain[W ~int32](words []W) []int32 { return *(*[]int32)(unsafe.Pointer(&words)) }

// Below returns the positions of the words less than limit, in order. It stores
// them in positions, which must be as long as words.
func Below[W ~int32](words []W, limit W, positions []int32) []int32 {
	positions = positions[:len(words)]
	done, n := below(plain(words), int32(limit), positions)
	for i := done; i < len(words); i++ {
		positions[n] = int32(i)
		n += int(bit(words[i] < limit))
	}
	return positions[:n]
}

// Above sets bit i of the bitmap, counting from each byte's lowest, to whether
// words[i] is greater than limit. It clears the rest of the last byte.
func Above(words []int32, limit int32, bitmap []byte) {
	bitmap = bitmap[:(len(words)+7)/8]
	i := above(words, limit, bitmap)
	for ; i+8 <= len(words); i += 8 {
		w := (*[8]int32)(words[i:])
		bitmap[i/8] = byte(bit(w[0] > limit) | bit(w[1] > limit)<<1 | bit(w[2] > limit)<<2 | bit(w[3] > limit)<<3 |
			bit(w[4] > limit)<<4 | bit(w[5] > limit)<<5 | bit(w[6] > limit)<<6 | bit(w[7] > limit)<<7)
	}
	if i < len(words) {
		bitmap[i/8] = 0
		for j, w := range words[i:] {
			bitmap[i/8] |= byte(bit(w > limit)) << j
		}
	}
}
