package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of kernel.Spans.
const leftAt, rightAt, fromAt, toAt, spansBytes = 0, 32, 64, 96, 160

// Comparisons, which are false for NaN.
const differs, atLeast, atMost = operand.U8(0x0c), operand.U8(0x1d), operand.U8(0x12)

// sift is the twin of siftGo, for at least one Spans. It goes from the last.
func (s isa) sift() {
	s.function("sift", "func(spans *float32, n int, x, y float32) (near, up, down uint64)")
	first, next, x, y := avo.Load(avo.Param("spans"), avo.GP64()), avo.GP64(), s.vector(), s.vector()
	avo.IMUL3Q(operand.U32(spansBytes), avo.Load(avo.Param("n"), avo.GP64()), next)
	avo.ADDQ(first, next)
	avo.VBROADCASTSS(address("x"), x)
	avo.VBROADCASTSS(address("y"), y)
	results := []reg.GPVirtual{zero(), zero(), zero()}

	avo.Label("loop")
	avo.SUBQ(operand.U32(spansBytes), next)
	compare := func(point reg.VecVirtual, how operand.Op, field int) reg.VecVirtual {
		v := s.vector()
		avo.VCMPPS(how, operand.Mem{Base: next, Disp: field}, point, v)
		return v
	}
	and := func(a, b operand.Op) reg.VecVirtual { return s.apply(avo.VANDPS, a, b) }
	passes := s.apply(avo.VANDNPS, and(compare(y, differs, fromAt), compare(y, differs, toAt)), compare(x, atLeast, leftAt))
	for i, lanes := range []reg.VecVirtual{
		s.apply(avo.VANDNPS, compare(x, atMost, rightAt), passes),
		and(passes, compare(y, greater, fromAt)),
		and(passes, compare(y, greater, toAt)),
	} {
		bits := avo.GP64()
		avo.VMOVMSKPS(lanes, bits.As32())
		avo.SHLQ(operand.U8(8), results[i])
		avo.ORQ(bits, results[i])
	}
	avo.CMPQ(next, first)
	avo.JA(operand.LabelRef("loop"))
	for i, name := range []string{"near", "up", "down"} {
		avo.Store(results[i], avo.Return(name))
	}
	finish()
}
