package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of kernel.Plane, and of the Origin, Scale and Last of each axis.
const (
	yAxisAt    = 24
	firstAt    = 48
	planeBytes = 56
	lastAt     = 16
)

// place is the twin of placeGo, for four points at a time. Each plane is loaded
// by itself and then transposed, which is quicker than gathering.
func (s isa) place() {
	s.function("place", "func(table *float64, lastPlane int32, cells, planes []int32, x, y []float64, u, v []uint32, words []int32) (done int)")
	table, lastPlane := avo.Load(avo.Param("table"), avo.GP64()), s.words(address("lastPlane"))
	nought, missing, one, size := s.constant(0), s.words(notFinite), s.words(operand.U32(1)), s.words(operand.U32(planeBytes))
	narrow := func(op func(...operand.Op), a, b operand.Op) reg.VecVirtual {
		result := avo.XMM()
		op(a, b, result)
		return result
	}
	four := isa{bytes: 16}
	four.wholeVectors("x", func(i reg.GPVirtual) {
		numbers := avo.XMM()
		avo.VMOVDQU(at(base("planes"), i, 4), numbers)
		offsets := narrow(avo.VPMULLD, size.AsX(), narrow(avo.VPMINSD, lastPlane.AsX(), narrow(avo.VPMAXSD, nought.AsX(), numbers)))
		var planes [4]operand.Mem
		for lane := range planes {
			offset := avo.GP64()
			avo.VPEXTRD(operand.U8(lane), offsets, offset.As32())
			planes[lane] = at(table, offset, 1)
		}
		integers := func(field int) reg.VecVirtual {
			v := avo.XMM()
			avo.VMOVD(planes[0].Offset(field), v)
			for lane := 1; lane < len(planes); lane++ {
				avo.VPINSRD(operand.U8(lane), planes[lane].Offset(field), v, v)
			}
			return v
		}
		// As in lookup, a point that is not finite becomes NaN, and so the only negative result.
		poison := s.apply(avo.VMULPD, at(base("y"), i, 8), s.apply(avo.VMULPD, at(base("x"), i, 8), nought))
		fixed := func(values, out string, field int) (t, last reg.VecVirtual) {
			var pairs [2]reg.VecVirtual
			for p := range pairs {
				pairs[p] = s.vector()
				avo.VMOVUPD(planes[p].Offset(field), pairs[p].AsX())
				avo.VINSERTF128(operand.U8(1), planes[p+2].Offset(field), pairs[p], pairs[p])
			}
			a := axis{base(values), s.apply(avo.VUNPCKLPD, pairs[1], pairs[0]), s.apply(avo.VUNPCKHPD, pairs[1], pairs[0]), s.vector()}
			t, last = s.vector(), integers(field+lastAt)
			avo.VCVTDQ2PD(last, a.last)
			avo.PREFETCHNTA(at(a.values, i, 8).Offset(streamAhead))
			avo.VMOVUPD(at(a.values, i, 8), t)
			a.clamp(t, nought)
			avo.VCVTPD2DQY(s.apply(avo.VADDPD, poison, t), t.AsX())
			avo.VMOVUPS(t.AsX(), at(base(out), i, 4))
			return t, last
		}
		u, lastX := fixed("x", "u", 0)
		v, _ := fixed("y", "v", yAxisAt)
		columns := narrow(avo.VPADDD, one.AsX(), narrow(avo.VPSRLD, cellBits, lastX))
		row := narrow(avo.VPMULLD, columns, narrow(avo.VPSRLD, cellBits, v.AsX()))
		word := narrow(avo.VPADDD, integers(firstAt), narrow(avo.VPADDD, row, narrow(avo.VPSRLD, cellBits, u.AsX())))
		avo.VBLENDVPS(numbers, numbers, word, word)
		avo.VBLENDVPS(u.AsX(), missing.AsX(), word, word)
		avo.VMOVUPS(word, at(base("words"), i, 4))
		four.fetchCells(base("cells"), base("words"), i)
	})
	finish()
}
