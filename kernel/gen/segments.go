package main

import (
	"math"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// measure is the twin of measureGo, for at least one kernel.Segments.
func (s isa) measure() {
	s.function("measure", "func(segments *float32, x, y float32, squares []int32) (least int32)")
	next, squares, i, x, y := avo.Load(avo.Param("segments"), avo.GP64()), base("squares"), zero(), s.vector(), s.vector()
	avo.VBROADCASTSS(address("x"), x)
	avo.VBROADCASTSS(address("y"), y)
	abs, least, nought := s.words(operand.U32(math.MaxInt32)), s.words(operand.U32(math.MaxInt32)), s.constant(0)
	field := func(n int) operand.Mem { return operand.Mem{Base: next, Disp: 32 * n} }
	sub := func(a, b operand.Op) reg.VecVirtual { return s.apply(avo.VSUBPS, b, a) }
	mul := func(a, b operand.Op) reg.VecVirtual { return s.apply(avo.VMULPS, b, a) }
	add := func(a, b operand.Op) reg.VecVirtual { return s.apply(avo.VADDPS, b, a) }

	avo.Label("loop")
	u, v, dx, dy, half := sub(x, field(0)), sub(y, field(1)), field(2), field(3), field(4)
	beyond := s.apply(avo.VMAXPS, nought, sub(s.apply(avo.VANDPS, abs, add(mul(u, dx), mul(v, dy))), half))
	across := sub(mul(u, dy), mul(v, dx))
	square := add(mul(beyond, beyond), mul(across, across))
	avo.VMOVUPS(square, at(squares, i, 4))
	avo.VPMINSD(square, least, least)
	avo.ADDQ(operand.U32(5*32), next)
	avo.ADDQ(operand.U8(8), i)
	avo.CMPQ(i, count("squares"))
	avo.JB(operand.LabelRef("loop"))

	low, other := least.AsX(), avo.XMM()
	avo.VEXTRACTI128(operand.U8(1), least, other)
	avo.VPMINSD(other, low, low)
	for _, swap := range []operand.U8{0b01001110, 0b10110001} {
		avo.VPSHUFD(swap, low, other)
		avo.VPMINSD(other, low, low)
	}
	result := avo.GP32()
	avo.VMOVD(low, result)
	avo.Store(result, avo.Return("least"))
	finish()
}
