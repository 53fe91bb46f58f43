package main

import (
	"math"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file emits the twins of masksGo and Chain.count. They are two passes, so that the steps that wait on one another are few.
// The first finds each chain's masks, and the second counts those of eight chains at a time.

const (
	chainEdges = 8
	unsure     = math.MinInt32 + 1
	greater    = operand.U8(0x1e) // false for NaN
	// ahead is how many chains early their vertices are fetched.
	ahead = 16
)

// differences returns the point less a vector of edges' ends, and the two products of the determinant.
// All four differences are negated, which leaves their products unchanged.
func (s isa) differences(x, y operand.Mem, px, py reg.VecVirtual) (ay, by, l, r reg.VecVirtual) {
	sub := func(a, b operand.Op) reg.VecVirtual { return s.apply(avo.VSUBPD, b, a) }
	ay, by = sub(py, y), sub(py, y.Offset(8))
	return ay, by, s.apply(avo.VMULPD, sub(px, x), by), s.apply(avo.VMULPD, sub(px, x.Offset(8)), ay)
}

// masker emits the kernel.masks of the chain whose vertices begin at x and y.
type masker func(x, y operand.Mem, px, py reg.VecVirtual, out operand.Mem)

// wideMasker follows kernel.determinant to the bit.
func (s isa) wideMasker(nought reg.VecVirtual) masker {
	magnitude := s.constant(math.MaxInt64)
	relative, tiny := s.constant(math.Float64bits(0x1p-51)), s.constant(math.Float64bits(0x1p-1022))
	return func(x, y operand.Mem, px, py reg.VecVirtual, out operand.Mem) {
		ay, by, l, r := s.differences(x, y, px, py)
		det, sum := s.apply(avo.VSUBPD, r, l), s.apply(avo.VANDPD, s.apply(avo.VADDPD, l, r), magnitude)
		for i, v := range []reg.VecVirtual{ay, by, det} {
			signs := avo.K()
			avo.VPMOVQ2M(v, signs)
			avo.KMOVB(signs, out.Offset(i))
		}
		large, apart := avo.K(), avo.K()
		avo.VCMPPD(greater, s.apply(avo.VADDPD, s.apply(avo.VMULPD, sum, relative), tiny), s.apply(avo.VANDPD, det, magnitude), large)
		avo.VCMPPD(greater, nought, s.apply(avo.VMULPD, ay, by), apart)
		avo.KORB(large, apart, large)
		avo.KMOVB(large, out.Offset(3))
	}
}

// narrowMasker works on the high halves of the floats, of which all eight fit one vector.
//
// It is sure if det is finite, and its magnitude is greater than both 2^-50 |l+r| and 2^-1021.
// That is at least their mean, the bound in kernel.determinant. If l+r overflows but det
// does not, it is below 2^1025, so its bound is below the 2^974 that infinity stands for here.
func (s isa) narrowMasker(nought reg.VecVirtual) masker {
	const exponent = 1 << 20
	word := func(n uint32) reg.VecVirtual { return s.words(operand.U32(n)) }
	// Every exponent is raised by one, which makes that of an infinite or NaN det negative.
	magnitude, raise, relative, tiny := word(math.MaxInt32), word(exponent), word(49*exponent), word(3*exponent)
	// Packing leaves lanes 0, 1, 4 and 5 of each mask in the low half, and the others in the high.
	byMask := s.loaded(s.table("byMask", []byte{0, 0, 0, 0, 4, 0, 0, 0, 1, 0, 0, 0, 5, 0, 0, 0, 2, 0, 0, 0, 6, 0, 0, 0, 3, 0, 0, 0, 7, 0, 0, 0}))
	byLane := s.table("byLane", []byte{0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15})
	return func(x, y operand.Mem, px, py reg.VecVirtual, out operand.Mem) {
		var first [4]reg.VecVirtual
		for half := range 2 {
			ay, by, l, r := s.differences(x.Offset(32*half), y.Offset(32*half), px, py)
			for i, v := range []reg.VecVirtual{ay, by, s.apply(avo.VSUBPD, r, l), s.apply(avo.VADDPD, l, r)} {
				if half == 0 {
					first[i] = v
				} else {
					avo.VSHUFPS(operand.U8(0b11_01_11_01), v, first[i], first[i])
				}
			}
		}
		ay, by, det, sum := first[0], first[1], first[2], first[3]
		avo.VANDPS(magnitude, sum, sum)
		avo.VPSUBD(relative, sum, sum)
		avo.VPMAXSD(tiny, sum, sum)
		sure := s.apply(avo.VPADDD, raise, s.apply(avo.VANDPS, magnitude, det))
		avo.VPCMPGTD(sum, sure, sure)
		// An edge wholly above or below the point counts for nothing on either side.
		avo.VPOR(s.apply(avo.VANDPS, ay, by), sure, sure)
		avo.VPOR(s.apply(avo.VPCMPGTD, nought, s.apply(avo.VPMINSD, ay, by)), sure, sure)

		signs, bits := s.apply(avo.VPACKSSWB, s.apply(avo.VPACKSSDW, sure, det), s.apply(avo.VPACKSSDW, by, ay)), avo.GP32()
		avo.VPERMD(signs, byMask, signs)
		avo.VPSHUFB(byLane, signs, signs)
		avo.VPMOVMSKB(signs, bits)
		avo.MOVL(bits, out)
	}
}

// masks is the twin of masksGo for each chain. It is sure of no lane of one that starts too late to be loaded.
func (s isa) masks() {
	s.function("masks", "func(vx, vy []float64, starts int, chains []uint64, x, y []float64, out []int32)")
	mask := s.narrowMasker
	if s.hasMasks() {
		mask = s.wideMasker
	}
	nought := s.constant(0)
	emit := mask(nought)
	vx, vy, chains, x, y, out, n := base("vx"), base("vy"), base("chains"), base("x"), base("y"), base("out"), length("chains")
	i, next, start := zero(), zero(), avo.GP64()
	fetch := func() {
		avo.MOVL(at(chains, next, 8), start.As32())
		for _, vertices := range []reg.Register{vx, vy} {
			avo.PREFETCHT0(at(vertices, start, 8))
			avo.PREFETCHT0(at(vertices, start, 8).Offset(8 * chainEdges))
		}
		avo.INCQ(next)
	}
	avo.Label("fetch")
	avo.CMPQ(next, n)
	avo.JAE(operand.LabelRef("fetched"))
	fetch()
	avo.CMPQ(next, operand.U8(ahead))
	avo.JB(operand.LabelRef("fetch"))
	avo.Label("fetched")
	avo.CMPQ(i, n)
	avo.JAE(operand.LabelRef("done"))
	avo.MOVL(at(chains, i, 8), start.As32())
	avo.CMPQ(start, address("starts"))
	avo.JGE(operand.LabelRef("beyond"))
	// Adding 0 turns a y of -0 into +0, after which the sign bit of y minus a height is set exactly when the height is greater.
	emit(at(vx, start, 8), at(vy, start, 8), s.floats(at(x, i, 8)), s.apply(avo.VADDPD, s.floats(at(y, i, 8)), nought), at(out, i, 4))
	avo.INCQ(i)
	avo.JMP(operand.LabelRef("fetch"))
	avo.Label("beyond")
	avo.MOVL(operand.U32(0), at(out, i, 4))
	avo.INCQ(i)
	avo.JMP(operand.LabelRef("fetch"))
	avo.Label("done")
	finish()
}

// count is the twin of Chain.count. It turns masks into winding numbers in place.
func (s isa) count() {
	s.function("count", "func(chains []uint64, out []int32) (done int, unsures int32)")
	chains, out, unsures := base("chains"), base("out"), s.constant(0)
	nought, lowByte, nibble, notSure := s.constant(0), s.words(operand.U32(0xff)), s.words(operand.U32(0x0f0f0f0f)), s.words(operand.I32(unsure))
	ones, weights := s.loaded(s.table("onesInNibble", []byte{0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4})), s.words(operand.U32(0xff_01_ff_01))
	pairs := s.words(operand.U32(0x0001_0001))
	and := func(a, b reg.VecVirtual) reg.VecVirtual { return s.apply(avo.VANDPS, a, b) }
	without := func(set, unwanted reg.VecVirtual) reg.VecVirtual { return s.apply(avo.VANDNPS, set, unwanted) }
	down := func(v reg.VecVirtual, bytes int) reg.VecVirtual { return s.apply(avo.VPSRLD, operand.U8(8*bytes), v) }
	up := func(v reg.VecVirtual, bytes int) reg.VecVirtual { return s.apply(avo.VPSLLD, operand.U8(8*bytes), v) }
	s.wholeVectors("chains", func(i reg.GPVirtual) {
		// Of each chain, the word that has Lanes, Leaves, Arrives and Backdrop.
		fields, a := s.vector(), s.vector()
		avo.VMOVUPS(at(chains, i, 8), fields)
		avo.VSHUFPS(operand.U8(0b11_01_11_01), at(chains, i, 8).Offset(s.bytes), fields, fields)
		avo.VPERMPD(operand.U8(0b11_01_10_00), fields, fields)
		avo.VMOVUPS(at(out, i, 4), a)
		lanes, b, right := and(fields, lowByte), down(a, 1), down(a, 2)

		// Four sets of lanes, a byte each, that count +1, -1, +1 and -1.
		sets := and(lanes, without(without(b, a), right))
		avo.VPOR(up(and(and(lanes, right), without(a, b)), 1), sets, sets)
		avo.VPOR(up(and(lowByte, without(down(fields, 2), b)), 2), sets, sets)
		avo.VPOR(up(without(down(fields, 1), a), 3), sets, sets)
		counts := s.apply(avo.VPADDB, s.apply(avo.VPSHUFB, and(sets, nibble), ones), s.apply(avo.VPSHUFB, and(s.apply(avo.VPSRLD, operand.U8(4), sets), nibble), ones))
		winding := s.apply(avo.VPMADDWD, pairs, s.apply(avo.VPMADDUBSW, weights, counts))
		avo.VPADDD(s.apply(avo.VPSRAD, operand.U8(24), fields), winding, winding)

		doubted := s.apply(avo.VPCMPGTD, nought, without(lanes, down(a, 3)))
		avo.VPOR(doubted, unsures, unsures)
		avo.VBLENDVPS(doubted, notSure, winding, winding)
		avo.VMOVUPS(winding, at(out, i, 4))
	})
	lanes := avo.GP32()
	avo.VMOVMSKPS(unsures, lanes)
	avo.Store(lanes, avo.Return("unsures"))
	finish()
}
