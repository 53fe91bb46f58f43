package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// bounds is the twin of boundsGo, for at least four points. It starts from the
// last four, which may overlap those before them.
func (s isa) bounds() {
	s.function("bounds", "func(x, y []float64) (minX, minY, maxX, maxY float64)")
	values, last, i := []reg.Register{base("x"), base("y")}, length("x"), zero()
	avo.SUBQ(operand.U8(4), last)
	ops := []func(...operand.Op){avo.VMINPD, avo.VMINPD, avo.VMAXPD, avo.VMAXPD}
	var extremes [4]reg.VecVirtual
	for k := range extremes {
		extremes[k] = s.vector()
		avo.VMOVUPD(at(values[k%2], last, 8), extremes[k])
	}
	avo.Label("loop")
	for k, extreme := range extremes {
		ops[k](at(values[k%2], i, 8), extreme, extreme)
	}
	avo.ADDQ(operand.U8(4), i)
	avo.CMPQ(i, last)
	avo.JL(operand.LabelRef("loop"))
	for k, name := range []string{"minX", "minY", "maxX", "maxY"} {
		extreme, other := extremes[k].AsX(), avo.XMM()
		avo.VEXTRACTF128(operand.U8(1), extremes[k], other)
		ops[k](other, extreme, extreme)
		avo.VUNPCKHPD(extreme, extreme, other)
		ops[k](other, extreme, extreme)
		avo.VMOVSD(extreme, must(avo.Return(name).Resolve()).Addr)
	}
	finish()
}
