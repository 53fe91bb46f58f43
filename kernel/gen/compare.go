package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// exceeds returns a bit for each 32-bit lane in which a is greater than b, and
// for AVX-512 the mask register that holds them.
func (s isa) exceeds(a reg.VecVirtual, b operand.Op) (bits reg.GPVirtual, mask reg.OpmaskVirtual) {
	bits = avo.GP64()
	if s.hasMasks() {
		mask = avo.K()
		avo.VPCMPGTD(b, a, mask)
		avo.KMOVW(mask, bits.As32())
	} else {
		avo.VMOVMSKPS(s.apply(avo.VPCMPGTD, b, a), bits.As32())
	}
	return bits, mask
}

// setBits emits a table with a byte for each set bit of each mask from first to
// last, holding that bit's position.
func setBits(name string, first, last, width int) operand.Mem {
	table := avo.GLOBL(name, avo.RODATA|avo.NOPTR)
	for mask := first; mask <= last; mask++ {
		positions := make([]byte, width)
		for bit, n := 0, 0; bit < width; bit++ {
			if mask>>bit&1 != 0 {
				positions[n] = byte(bit)
				n++
			}
		}
		avo.DATA((mask-first)*width, operand.String(positions))
	}
	return table
}

// below stores a whole vector each time. That stays within positions, because
// no more have been found than have been read.
func (s isa) below() {
	lanes := s.bytes / 4
	var positionsOf operand.Mem
	if s.hasMasks() {
		positionsOf = setBits("allLanes", 0xffff, 0xffff, lanes)
	} else {
		positionsOf = setBits("chosenLanes", 0, 0xff, lanes)
	}
	s.function("below", "func(words []int32, limit int32, positions []int32) (done, found int)")
	words, positions, found, table := base("words"), base("positions"), zero(), avo.GP64()
	avo.LEAQ(positionsOf, table)
	limit, first, step := s.words(address("limit")), s.constant(0), s.words(operand.U32(lanes))
	s.wholeVectors("words", func(i reg.GPVirtual) {
		bits, mask := s.exceeds(limit, at(words, i, 4))
		chosen := s.vector()
		if s.hasMasks() {
			avo.VPMOVZXBD(operand.Mem{Base: table}, chosen)
			avo.VPCOMPRESSD(chosen, mask, chosen)
		} else {
			avo.VPMOVZXBD(at(table, bits, 8), chosen)
		}
		avo.VMOVUPS(s.apply(avo.VPADDD, first, chosen), at(positions, found, 4))
		avo.VPADDD(step, first, first)
		avo.POPCNTQ(bits, bits)
		avo.ADDQ(bits, found)
	})
	avo.Store(found, avo.Return("found"))
	finish()
}

func (s isa) above() {
	s.function("above", "func(words []int32, limit int32, bitmap []byte) (done int)")
	words, bitmap, limit := base("words"), base("bitmap"), s.words(address("limit"))
	s.wholeVectors("words", func(i reg.GPVirtual) {
		vector := s.vector()
		avo.VMOVUPS(at(words, i, 4), vector)
		if bits, _ := s.exceeds(vector, limit); s.hasMasks() {
			avo.MOVW(bits.As16(), operand.Mem{Base: bitmap})
		} else {
			avo.MOVB(bits.As8(), operand.Mem{Base: bitmap})
		}
		avo.ADDQ(operand.U8(s.bytes/32), bitmap)
	})
	finish()
}
