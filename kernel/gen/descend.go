package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// The layout of a word, from kernel/word.go.
const (
	firstLeaf  = -1 << 30
	offsetBits = 23
	sizeAt     = 28
	unitBits   = 4
)

// aim is the twin of sortOut and aimGo together. It is scalar, as gathers are no
// quicker here; its gain is to fetch each word while it works out the next ones.
// It stops before a point that is out of range.
func (s isa) aim() {
	s.function("aim", "func(grids []int32, u, v []uint32, words, pending, leaves []int32, offsets []uint32) (done, inGrids, inLeaves int)")
	pending, j, inGrids, inLeaves := base("pending"), zero(), zero(), zero()
	avo.Label("loop")
	avo.CMPQ(j, count("pending"))
	avo.JAE(operand.LabelRef("done"))
	i, word := avo.GP64(), avo.GP32()
	avo.MOVL(at(pending, j, 4), i.As32())
	avo.CMPQ(i, count("words"))
	avo.JAE(operand.LabelRef("done"))
	avo.MOVL(at(base("words"), i, 4), word)
	avo.MOVL(i.As32(), at(pending, inGrids, 4))
	avo.MOVL(i.As32(), at(base("leaves"), inLeaves, 4))

	bits, shift, column, row, offset := avo.GP32(), avo.GP32(), avo.GP32(), avo.GP32(), avo.GP64()
	avo.RORXL(operand.U8(sizeAt), word, bits)
	avo.ANDL(operand.U8(3), bits)
	avo.ADDL(operand.U8(2), bits)
	avo.RORXL(operand.U8(offsetBits), word, shift) // a shift reads only the low five bits
	avo.SHRXL(shift, at(base("u"), i, 4), column)
	avo.SHRXL(shift, at(base("v"), i, 4), row)
	avo.BZHIL(bits, column, column)
	avo.BZHIL(bits, row, row)
	avo.SHLXL(bits, row, row)
	avo.RORXL(operand.U8(32-unitBits), word, offset.As32())
	avo.ANDL(operand.U32((1<<offsetBits-1)<<unitBits), offset.As32())
	avo.ADDL(column, offset.As32())
	avo.ADDL(row, offset.As32())
	avo.MOVL(offset.As32(), at(base("offsets"), inGrids, 4))

	isGrid := avo.GP64()
	avo.SUBL(operand.I32(firstLeaf), word)
	avo.CMPL(word, operand.U32(int(notFinite)-firstLeaf))
	avo.ADCQ(operand.U8(0), inLeaves)
	avo.CMPL(word, operand.I32(firstLeaf)) // grids have wrapped round to the top quarter
	avo.CMC()
	avo.SBBQ(isGrid, isGrid)
	avo.SUBQ(isGrid, inGrids)
	avo.ANDQ(isGrid, offset)
	avo.PREFETCHT0(at(base("grids"), offset, 4))
	avo.INCQ(j)
	avo.JMP(operand.LabelRef("loop"))
	avo.Label("done")
	avo.Store(j, avo.Return("done"))
	avo.Store(inGrids, avo.Return("inGrids"))
	avo.Store(inLeaves, avo.Return("inLeaves"))
	avo.RET()
}
