// Command gen writes the kernel's assembly. Run it with go generate ./kernel.
//
// It is a module of its own, so that users of polyslab never download avo.
package main

import (
	"slices"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	avo.ConstraintExpr("!purego")
	for _, set := range []isa{{"AVX2", 32}, {"AVX512", 64}} {
		set.masks()
		set.lookup()
		set.below()
		set.above()
	}
	narrow := isa{"AVX2", 32}
	narrow.count()
	narrow.bounds()
	narrow.within()
	narrow.fix()
	narrow.sift()
	narrow.measure()
	narrow.place()
	narrow.decide()
	scalar := isa{name: "BMI2"}
	scalar.aim()
	scalar.load()
	avo.Generate()
}

// isa is an instruction set to generate for.
type isa struct {
	name  string
	bytes int // in a vector
}

func (s isa) hasMasks() bool { return s.bytes == 64 }

func (s isa) vector() reg.VecVirtual {
	if s.hasMasks() {
		return avo.ZMM()
	}
	return avo.YMM()
}

// function starts a routine that keeps none of its arguments.
func (s isa) function(name, signature string) {
	avo.TEXT(name+s.name, avo.NOSPLIT, signature)
	avo.Pragma("noescape")
}

// apply returns a new vector holding op(a, b), with the operands in Go's order.
func (s isa) apply(op func(...operand.Op), a, b operand.Op) reg.VecVirtual {
	result := s.vector()
	op(a, b, result)
	return result
}

// floats fills a vector with a float64 from memory.
func (s isa) floats(from operand.Op) reg.VecVirtual {
	v := s.vector()
	avo.VBROADCASTSD(from, v)
	return v
}

// words fills a vector with a 32-bit constant or register.
func (s isa) words(value operand.Op) reg.VecVirtual {
	scalar, v := avo.GP32(), s.vector()
	avo.MOVL(value, scalar)
	avo.VMOVD(scalar, v.AsX())
	avo.VPBROADCASTD(v.AsX(), v)
	return v
}

// constant fills a vector with the float64 that has the given bits.
func (s isa) constant(bits uint64) reg.VecVirtual {
	scalar, v := avo.GP64(), s.vector()
	avo.MOVQ(operand.U64(bits), scalar)
	avo.VMOVQ(scalar, v.AsX())
	avo.VBROADCASTSD(v.AsX(), v)
	return v
}

// table emits a vector of some bytes, repeated to fill it.
func (s isa) table(name string, bytes []byte) operand.Mem {
	data := avo.GLOBL(name, avo.RODATA|avo.NOPTR)
	avo.DATA(0, operand.String(slices.Repeat(bytes, s.bytes/len(bytes))))
	return data
}

func (s isa) loaded(from operand.Mem) reg.VecVirtual {
	v := s.vector()
	avo.VMOVDQU(from, v)
	return v
}

// address and count leave an argument in memory, where registers are scarce.
func address(param string) operand.Mem { return must(avo.Param(param).Resolve()).Addr }
func count(param string) operand.Mem   { return must(avo.Param(param).Len().Resolve()).Addr }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func base(param string) reg.Register   { return avo.Load(avo.Param(param).Base(), avo.GP64()) }
func length(param string) reg.Register { return avo.Load(avo.Param(param).Len(), avo.GP64()) }

func at(base, index reg.Register, scale uint8) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: scale}
}

func zero() reg.GPVirtual {
	r := avo.GP64()
	avo.XORL(r.As32(), r.As32())
	return r
}

// wholeVectors runs body for each full vector of 32-bit lanes in the named
// slice, and returns the number of lanes done as the result "done".
func (s isa) wholeVectors(param string, body func(i reg.GPVirtual)) {
	lanes := s.bytes / 4
	n, i := length(param), zero()
	avo.ANDQ(operand.I8(-lanes), n)
	avo.JZ(operand.LabelRef("done"))
	avo.Label("loop")
	body(i)
	avo.ADDQ(operand.U8(lanes), i)
	avo.CMPQ(i, n)
	avo.JB(operand.LabelRef("loop"))
	avo.Label("done")
	avo.Store(i, avo.Return("done"))
}

func finish() {
	avo.VZEROUPPER()
	avo.RET()
}
