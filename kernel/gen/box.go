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

// within is the twin of withinGo, for at least one point and one box. It goes
// from the last vector of points, and drops the bits of the lanes past them.
func (s isa) within() {
	s.function("within", "func(x, y *[64]float64, n int, boxes [][4]float64, masks []uint64)")
	points := []reg.Register{avo.Load(avo.Param("x"), avo.GP64()), avo.Load(avo.Param("y"), avo.GP64())}
	n, box, masks, i, last := avo.Load(avo.Param("n"), avo.GP64()), base("boxes"), base("masks"), zero(), avo.GP64()
	avo.LEAQ(operand.Mem{Base: n, Disp: -1}, last)
	avo.ANDQ(operand.I8(-4), last)

	avo.Label("box")
	var sides [4]reg.VecVirtual
	for k := range sides {
		sides[k] = s.floats(operand.Mem{Base: box, Disp: 8 * k})
	}
	mask, j, bits := zero(), avo.GP64(), avo.GP64()
	avo.MOVQ(last, j)
	avo.Label("points")
	var holds [4]reg.VecVirtual
	for k, side := range sides {
		holds[k] = s.vector()
		avo.VCMPPD([]operand.Op{atMost, atLeast}[k/2], at(points[k%2], j, 8), side, holds[k])
	}
	avo.VMOVMSKPD(s.apply(avo.VANDPD, s.apply(avo.VANDPD, holds[0], holds[1]), s.apply(avo.VANDPD, holds[2], holds[3])), bits.As32())
	avo.SHLQ(operand.U8(4), mask)
	avo.ORQ(bits, mask)
	avo.SUBQ(operand.U8(4), j)
	avo.JGE(operand.LabelRef("points"))
	avo.BZHIQ(n, mask, mask)
	avo.MOVQ(mask, at(masks, i, 8))
	avo.ADDQ(operand.U8(32), box)
	avo.INCQ(i)
	avo.CMPQ(i, count("boxes"))
	avo.JB(operand.LabelRef("box"))
	finish()
}
