package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	cellBits  = operand.U8(19)
	notFinite = operand.I32(-2)
	// streamAhead is how many bytes early the points are fetched. They are read
	// once, so they are marked not to push the index out of the caches.
	streamAhead = 512
	// fetchBehind is how many points late their words are fetched, when their offsets are long ready.
	fetchBehind = 32
)

// axis is a kernel.Axis, and the values that it is applied to.
type axis struct {
	values              reg.Register
	origin, scale, last reg.VecVirtual
}

// clamp does all of Axis.Fixed but the rounding.
func (a axis) clamp(t, nought reg.VecVirtual) {
	avo.VSUBPD(a.origin, t, t)
	avo.VMULPD(a.scale, t, t)
	avo.VMAXPD(nought, t, t)
	avo.VMINPD(a.last, t, t)
}

// fix is the twin of Axis.Fixed, for at least four values. The last four may overlap those before them.
func (s isa) fix() {
	s.function("fix", "func(origin, scale, last float64, values []float64, out []uint32)")
	a := axis{base("values"), s.floats(address("origin")), s.floats(address("scale")), s.floats(address("last"))}
	nought, out, last, i := s.constant(0), base("out"), length("values"), zero()
	four := func(i reg.Register) {
		t := s.vector()
		avo.VMOVUPD(at(a.values, i, 8), t)
		a.clamp(t, nought)
		avo.VCVTPD2DQY(t, t.AsX())
		avo.VMOVUPS(t.AsX(), at(out, i, 4))
	}
	avo.SUBQ(operand.U8(4), last)
	avo.Label("loop")
	four(i)
	avo.ADDQ(operand.U8(4), i)
	avo.CMPQ(i, last)
	avo.JL(operand.LabelRef("loop"))
	four(last)
	finish()
}

func (s isa) lookup() {
	s.function("lookup", "func(axes *[6]float64, cells []int32, columns uint32, x, y []float64, u, v []uint32, words []int32) (done int)")
	axes := operand.Mem{Base: avo.Load(avo.Param("axes"), avo.GP64())}
	load := func(values string, offset int) axis {
		return axis{base(values), s.floats(axes.Offset(offset)), s.floats(axes.Offset(offset + 8)), s.floats(axes.Offset(offset + 16))}
	}
	x, y := load("x", 0), load("y", 24)
	nought, columns, missing := s.constant(0), s.words(address("columns")), s.words(notFinite)
	cells, us, vs, words := base("cells"), base("u"), base("v"), base("words")

	s.wholeVectors("x", func(i reg.GPVirtual) {
		for line := 0; line < 2*s.bytes; line += 64 {
			avo.PREFETCHNTA(at(x.values, i, 8).Offset(streamAhead + line))
			avo.PREFETCHNTA(at(y.values, i, 8).Offset(streamAhead + line))
		}
		// fixed converts two vectors of floats to one of integers. With poison, a
		// point that is not finite becomes NaN, and so the only negative result.
		fixed := func(a axis, poison bool) reg.VecVirtual {
			var halves [2]reg.VecVirtual
			for h := range halves {
				t := s.vector()
				avo.VMOVUPD(at(a.values, i, 8).Offset(h*s.bytes), t)
				var nan reg.VecVirtual
				if poison {
					nan = s.apply(avo.VMULPD, at(y.values, i, 8).Offset(h*s.bytes), s.apply(avo.VMULPD, t, nought))
				}
				a.clamp(t, nought)
				if poison {
					avo.VADDPD(nan, t, t)
				}
				if halves[h] = t; s.hasMasks() {
					avo.VCVTPD2DQ(t, t.AsY())
				} else {
					avo.VCVTPD2DQY(t, t.AsX())
				}
			}
			if s.hasMasks() {
				avo.VINSERTI64X4(operand.U8(1), halves[1].AsY(), halves[0], halves[0])
			} else {
				avo.VINSERTI128(operand.U8(1), halves[1].AsX(), halves[0], halves[0])
			}
			return halves[0]
		}
		u, v := fixed(x, true), fixed(y, false)
		avo.VMOVUPS(u, at(us, i, 4))
		avo.VMOVUPS(v, at(vs, i, 4))
		row := s.apply(avo.VPMULLD, s.apply(avo.VPSRLD, cellBits, v), columns)
		offsets, word := s.apply(avo.VPADDD, s.apply(avo.VPSRLD, cellBits, u), row), s.vector()
		if s.hasMasks() {
			finite := avo.K()
			avo.VMOVAPS(missing, word)
			avo.VPCMPGTD(missing, u, finite)
			avo.VPGATHERDD(at(cells, offsets, 4), finite, word)
			avo.VMOVUPS(word, at(words, i, 4))
			return
		}
		avo.VBLENDVPS(u, missing, offsets, word)
		avo.VMOVUPS(word, at(words, i, 4))
		s.fetchCells(cells, words, i)
	})
	finish()
}

// fetchCells is the twin of kernel.fetchCells, for the vector of words that lies fetchBehind
// before i. On AMD's processors these loads overlap better than those of AVX2's gather.
func (s isa) fetchCells(cells, words reg.Register, i reg.GPVirtual) {
	avo.CMPQ(i, operand.U8(fetchBehind))
	avo.JB(operand.LabelRef("fetched"))
	earlier, vector, signs := at(words, i, 4).Offset(-4*fetchBehind), avo.XMM(), avo.GP32()
	if s.bytes == 32 {
		vector = avo.YMM()
	}
	avo.VMOVUPS(earlier, vector)
	avo.VMOVMSKPS(vector, signs)
	avo.TESTL(signs, signs)
	avo.JZ(operand.LabelRef("offsets"))
	for lane := range s.bytes / 4 { // Some are no offsets, and stay as they are.
		word, fetched := earlier.Offset(4*lane), avo.GP64()
		avo.XORL(fetched.As32(), fetched.As32())
		avo.CMPL(word, operand.U8(0))
		avo.CMOVLGE(word, fetched.As32())
		avo.MOVL(at(cells, fetched, 4), fetched.As32())
		avo.CMOVLLT(word, fetched.As32())
		avo.MOVL(fetched.As32(), word)
	}
	avo.JMP(operand.LabelRef("fetched"))
	avo.Label("offsets")
	for lane := range s.bytes / 4 {
		word, fetched := earlier.Offset(4*lane), avo.GP64()
		avo.MOVL(word, fetched.As32())
		avo.MOVL(at(cells, fetched, 4), fetched.As32())
		avo.MOVL(fetched.As32(), word)
	}
	avo.Label("fetched")
}
