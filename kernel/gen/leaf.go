package main

import (
	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of kernel.Test.
const (
	hitAt, missAt = 8, 12
	testBits      = 4 // its size is 1<<testBits
	ruleAt        = 30
	marked        = 1 << 28
)

// The layout of kernel.Trial.
const (
	trialSize                                                 = 256
	chainsAt, xAt, yAt                                        = 0, 8 * trialSize, 16 * trialSize
	pointsAt, hitsAt, missesAt, carriesAt, windingsAt, nextAt = 24 * trialSize, 28 * trialSize, 32 * trialSize, 36 * trialSize, 40 * trialSize, 44 * trialSize
)

// load is the twin of Trial.loadGo, from lane on. Its gain is to fetch tests
// ahead. It stops before a point whose word is no leaf, or that is out of range.
func (s isa) load() {
	s.function("load", "func(trial *uint32, lane int, tests *uint32, testCount int, points []int32, x, y []float64, words, carries []int32) (done int)")
	param := func(name string) reg.Register { return avo.Load(avo.Param(name), avo.GP64()) }
	trial, j, tests := param("trial"), param("lane"), param("tests")
	points, x, y, words, k := base("points"), base("x"), base("y"), base("words"), zero()
	testOf := func(k reg.Register, otherwise operand.LabelRef) (i, offset reg.GPVirtual) {
		i, offset = avo.GP64(), avo.GP64()
		avo.CMPQ(k, count("points"))
		avo.JAE(otherwise)
		avo.MOVL(at(points, k, 4), i.As32())
		avo.CMPQ(i, count("words"))
		avo.JAE(otherwise)
		avo.MOVL(at(words, i, 4), offset.As32())
		avo.SUBL(operand.I32(firstLeaf), offset.As32())
		avo.SHLQ(operand.U8(testBits), offset)
		return i, offset
	}
	limit := param("testCount")
	avo.SHLQ(operand.U8(testBits), limit)

	avo.Label("loop")
	next := avo.GP64()
	avo.LEAQ(operand.Mem{Base: k, Disp: 2 * ahead}, next)
	_, later := testOf(next, "fetched")
	avo.PREFETCHT0(at(tests, later, 1))
	avo.Label("fetched")
	i, offset := testOf(k, "done")
	avo.CMPQ(offset, limit)
	avo.JAE(operand.LabelRef("done"))
	move := func(from operand.Mem, field int, size uint8) {
		if r := avo.GP64(); size == 8 {
			avo.MOVQ(from, r)
			avo.MOVQ(r, at(trial, j, 8).Offset(field))
		} else {
			avo.MOVL(from, r.As32())
			avo.MOVL(r.As32(), at(trial, j, 4).Offset(field))
		}
	}
	test := at(tests, offset, 1)
	move(test, chainsAt, 8)
	move(test.Offset(hitAt), hitsAt, 4)
	move(test.Offset(missAt), missesAt, 4)
	move(at(x, i, 8), xAt, 8)
	move(at(y, i, 8), yAt, 8)
	move(at(base("carries"), i, 4), carriesAt, 4)
	avo.MOVL(i.As32(), at(trial, j, 4).Offset(pointsAt))
	avo.INCQ(k)
	avo.INCQ(j)
	avo.CMPQ(j, operand.U32(trialSize))
	avo.JB(operand.LabelRef("loop"))
	avo.Label("done")
	avo.Store(k, avo.Return("done"))
	avo.RET()
}

// decide is the twin of the loop in Trial.Run.
func (s isa) decide() {
	s.function("decide", "func(trial *uint32, windings []int32) (done int, onEdges int32)")
	trial, onEdges := avo.Load(avo.Param("trial"), avo.GP64()), s.constant(0)
	// The interior bits of the four rules, as signed bytes.
	interiorBits, nought := s.words(operand.U32(0x01_ff_01_00)), s.constant(0)
	avo.VPMOVSXBD(interiorBits.AsX(), interiorBits)
	polygonBits, onEdge := s.words(operand.U32(marked-1)), s.words(operand.I32(-1<<31))
	s.wholeVectors("windings", func(j reg.GPVirtual) {
		field := func(offset int) operand.Mem { return at(trial, j, 4).Offset(offset) }
		winding, hit := s.vector(), s.vector()
		avo.VMOVDQU(field(windingsAt), winding)
		avo.VMOVDQU(field(hitsAt), hit)
		avo.VPOR(s.apply(avo.VPCMPEQD, onEdge, winding), onEdges, onEdges)
		avo.VPADDD(field(carriesAt), winding, winding)
		interior := s.apply(avo.VPERMD, interiorBits, s.apply(avo.VPSRLD, operand.U8(ruleAt), hit))
		avo.VMOVDQU(s.apply(avo.VANDPS, winding, s.apply(avo.VPCMPEQD, nought, interior)), field(carriesAt))
		missed := s.apply(avo.VPCMPEQD, nought, s.apply(avo.VANDPS, winding, interior))
		avo.VBLENDVPS(missed, field(missesAt), s.apply(avo.VANDPS, polygonBits, hit), hit)
		avo.VMOVDQU(hit, field(nextAt))
	})
	lanes := avo.GP32()
	avo.VMOVMSKPS(onEdges, lanes)
	avo.Store(lanes, avo.Return("onEdges"))
	finish()
}
