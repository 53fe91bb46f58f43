package main

import (
	"math"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of kernel.Chain.
const (
	lanesAt    = 4
	leavesAt   = 5
	arrivesAt  = 6
	backdropAt = 7
	chainEdges = 8
)

const (
	unsure  = math.MinInt32 + 1
	greater = operand.U8(0x1e) // false for NaN
	// ahead is how many chains early their vertices are fetched.
	ahead = 16
)

// crosser emits the twin of crossGo.
type crosser struct {
	isa
	vx, vy, starts              reg.Register
	nought, abs, relative, tiny reg.VecVirtual
}

func (s isa) crosser() crosser {
	return crosser{
		isa: s, vx: base("vx"), vy: base("vy"), starts: avo.Load(avo.Param("starts"), avo.GP64()),
		nought:   s.constant(0),
		abs:      s.constant(math.MaxInt64),
		relative: s.constant(math.Float64bits(0x1p-51)),
		tiny:     s.constant(math.Float64bits(0x1p-1022)),
	}
}

// point broadcasts a point. Adding 0 turns a y of -0 into +0, after which the
// sign bit of y minus a height is set exactly when the height is greater.
func (c crosser) point(x, y operand.Op) (px, py reg.VecVirtual) {
	return c.floats(x), c.apply(avo.VADDPD, c.floats(y), c.nought)
}

// winding returns the chain's winding number, or jumps to the label "unsure".
func (c crosser) winding(chain operand.Mem, px, py reg.VecVirtual) reg.GPVirtual {
	start := avo.GP64()
	avo.MOVL(chain, start.As32())
	avo.CMPQ(start, c.starts)
	avo.JGE(operand.LabelRef("unsure"))

	masks := c.masks(at(c.vx, start, 8), at(c.vy, start, 8), px, py)
	if lane := c.bytes / 8; lane < chainEdges {
		// Most chains in cells are short, which saves both work and cache lines.
		avo.TESTB(operand.U8(0xff<<lane&0xff), chain.Offset(lanesAt))
		avo.JZ(operand.LabelRef("short"))
		for i, more := range c.masks(at(c.vx, start, 8).Offset(8*lane), at(c.vy, start, 8).Offset(8*lane), px, py) {
			avo.SHLL(operand.U8(lane), more)
			avo.ORL(more, masks[i])
		}
		avo.Label("short")
	}
	aAbove, bAbove, right, sure := masks[0], masks[1], masks[2], masks[3]

	field := func(offset int) reg.GPVirtual {
		r := avo.GP32()
		avo.MOVBLZX(chain.Offset(offset), r)
		return r
	}
	without := func(set, unwanted reg.GPVirtual) reg.GPVirtual {
		r := avo.GP32()
		avo.ANDNL(set, unwanted, r)
		return r
	}
	lanes := field(lanesAt)
	without(lanes, sure)
	avo.JNZ(operand.LabelRef("unsure"))

	w := avo.GP32()
	avo.MOVBLSX(chain.Offset(backdropAt), w)
	count := func(op func(from, to operand.Op), set reg.GPVirtual) {
		avo.POPCNTL(set, set)
		op(set, w)
	}
	count(avo.ADDL, without(field(arrivesAt), bAbove))
	count(avo.SUBL, without(field(leavesAt), aAbove))
	up := without(without(bAbove, aAbove), right)
	avo.ANDL(lanes, up)
	count(avo.ADDL, up)
	down := without(aAbove, bAbove)
	avo.ANDL(right, lanes)
	avo.ANDL(lanes, down)
	count(avo.SUBL, down)
	return w
}

// masks tests one vector of edges. For each it gives a bit saying whether its
// first vertex is above the point, whether its second is, whether the point is
// on its right, and whether the filter is sure.
func (c crosser) masks(x, y operand.Mem, px, py reg.VecVirtual) [4]reg.GPVirtual {
	sub := func(a, b operand.Op) reg.VecVirtual { return c.apply(avo.VSUBPD, b, a) }
	mul := func(a, b operand.Op) reg.VecVirtual { return c.apply(avo.VMULPD, a, b) }
	add := func(a, b operand.Op) reg.VecVirtual { return c.apply(avo.VADDPD, a, b) }
	abs := func(a operand.Op) reg.VecVirtual { return c.apply(avo.VANDPD, a, c.abs) }

	// All four differences are negated, which leaves their products unchanged.
	ax, ay, bx, by := sub(px, x), sub(py, y), sub(px, x.Offset(8)), sub(py, y.Offset(8))
	l, r := mul(ax, by), mul(ay, bx)
	det, bound := sub(l, r), add(mul(abs(add(l, r)), c.relative), c.tiny)

	sure := avo.GP32()
	if c.hasMasks() {
		large, apart := avo.K(), avo.K()
		avo.VCMPPD(greater, bound, abs(det), large)
		avo.VCMPPD(greater, c.nought, mul(ay, by), apart)
		avo.KORB(large, apart, large)
		avo.KMOVB(large, sure)
	} else {
		large, apart := c.vector(), c.vector()
		avo.VCMPPD(greater, bound, abs(det), large)
		avo.VCMPPD(greater, c.nought, mul(ay, by), apart)
		sure = c.signs(c.apply(avo.VORPD, large, apart))
	}
	return [4]reg.GPVirtual{c.signs(ay), c.signs(by), c.signs(det), sure}
}

// signs gathers the sign bits of a vector of floats.
func (s isa) signs(v reg.VecVirtual) reg.GPVirtual {
	bits := avo.GP32()
	if s.hasMasks() {
		mask := avo.K()
		avo.VPMOVQ2M(v, mask)
		avo.KMOVB(mask, bits)
	} else {
		avo.VMOVMSKPD(v, bits)
	}
	return bits
}

func (s isa) sum() {
	s.function("sum", "func(vx, vy []float64, starts int, chains []uint64, x, y float64) (sum int32, done int)")
	c := s.crosser()
	px, py := c.point(address("x"), address("y"))
	chains, i, sum := base("chains"), zero(), zero()
	avo.Label("loop")
	avo.CMPQ(i, count("chains"))
	avo.JAE(operand.LabelRef("unsure"))
	avo.ADDL(c.winding(at(chains, i, 8), px, py), sum.As32())
	avo.INCQ(i)
	avo.JMP(operand.LabelRef("loop"))
	avo.Label("unsure")
	avo.Store(sum.As32(), avo.Return("sum"))
	avo.Store(i, avo.Return("done"))
	finish()
}

func (s isa) each() {
	s.function("each", "func(vx, vy []float64, starts int, chains []uint64, x, y []float64, out []int32) (anyUnsure bool)")
	c := s.crosser()
	chains, i := base("chains"), zero()
	avo.Store(i.As8(), avo.Return("anyUnsure"))
	avo.SUBQ(operand.U8(ahead), i)

	avo.Label("loop")
	next := avo.GP64()
	avo.LEAQ(operand.Mem{Base: i, Disp: ahead}, next)
	avo.CMPQ(next, count("chains"))
	avo.JGE(operand.LabelRef("fetched"))
	avo.MOVL(at(chains, next, 8), next.As32())
	for _, vertices := range []reg.Register{c.vx, c.vy} {
		avo.PREFETCHT0(at(vertices, next, 8))
		avo.PREFETCHT0(at(vertices, next, 8).Offset(8 * chainEdges))
	}
	avo.Label("fetched")
	avo.TESTQ(i, i)
	avo.JS(operand.LabelRef("next"))
	px, py := c.point(at(base("x"), i, 8), at(base("y"), i, 8))
	w := c.winding(at(chains, i, 8), px, py)
	avo.MOVL(w, at(base("out"), i, 4))
	avo.Label("next")
	avo.INCQ(i)
	avo.CMPQ(i, count("chains"))
	avo.JL(operand.LabelRef("loop"))
	finish()

	avo.Label("unsure")
	flag := avo.GP32()
	avo.MOVL(operand.I32(unsure), flag)
	avo.MOVL(flag, at(base("out"), i, 4))
	avo.Store(flag.As8(), avo.Return("anyUnsure")) // its low byte is 1
	avo.JMP(operand.LabelRef("next"))
}

// address and count leave an argument in memory, as registers are scarce here.
func address(param string) operand.Mem { return must(avo.Param(param).Resolve()).Addr }
func count(param string) operand.Mem   { return must(avo.Param(param).Len().Resolve()).Addr }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
