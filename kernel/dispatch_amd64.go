//go:build !purego

package kernel

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"
)

func fastest() implementation {
	switch x86 := &cpu.X86; {
	case !x86.HasAVX2 || !x86.HasBMI1 || !x86.HasBMI2 || !x86.HasPOPCNT:
		return pureGo
	case !x86.HasAVX512F || !x86.HasAVX512DQ || !x86.HasAVX512VL:
		return avx2
	}
	return avx512
}

// starts returns how many values of Chain.Start are safe to load from. The
// assembly calls any other chain unsure, and Go then checks its bounds.
func (v *Vertices) starts() int { return min(len(v.X), len(v.Y)) - ChainEdges }

// packed gives the chains a type that the generator can name.
func packed(chains []Chain) []uint64 { return *(*[]uint64)(unsafe.Pointer(&chains)) }

func (v *Vertices) findMasks(chains []Chain, x, y []float64, out []int32) {
	switch active {
	case avx512:
		masksAVX512(v.X, v.Y, v.starts(), packed(chains), x, y, out)
	case avx2:
		masksAVX2(v.X, v.Y, v.starts(), packed(chains), x, y, out)
	default:
		v.findMasksGo(chains, x, y, out)
	}
}

func countAll(chains []Chain, out []int32) (done int, anyUnsure bool) {
	if active == pureGo || len(chains) < 8 {
		return 0, false
	}
	done, unsures := countAVX2(packed(chains), out)
	return done, unsures != 0
}

// The next five work on a few values at a time, and use AVX2 under AVX-512 too.

func (p *Points) within(boxes []Box, masks []uint64) {
	if active == pureGo {
		p.withinGo(boxes, masks)
	} else {
		withinAVX2(&p.X, &p.Y, p.N, boxes, masks)
	}
}

func measure(segments []Segments, x, y float32, squares []Square) Square {
	if active == pureGo {
		return measureGo(segments, x, y, squares)
	}
	return Square(measureAVX2(&segments[0].X[0], x, y, plain(squares)))
}

func sift(spans []Spans, x, y float32) (near, up, down uint64) {
	if active == pureGo || len(spans) == 0 {
		return siftGo(spans, x, y)
	}
	return siftAVX2(&spans[0].Left[0], len(spans), x, y)
}

func bounds(x, y []float64) (minX, minY, maxX, maxY float64) {
	if active == pureGo || len(x) < 4 {
		return boundsGo(x, y)
	}
	return boundsAVX2(x, y)
}

func (a *Axis) fix(values []float64, out []uint32) (done int) {
	if active == pureGo || len(values) < 4 {
		return 0
	}
	fixAVX2(a.Origin, a.Scale, float64(a.Last), values, out)
	return len(values)
}

// The routines below stop at what they cannot take, such as part of a vector, and say how far they got. Go does the rest.

func (g *Grid) lookup(x, y []float64, u, v []uint32, words []Word) (done int) {
	axes := [6]float64{g.X.Origin, g.X.Scale, float64(g.X.Last), g.Y.Origin, g.Y.Scale, float64(g.Y.Last)}
	switch active {
	case avx512:
		return lookupAVX512(&axes, plain(g.Words), uint32(g.X.Cells()), x, y, u, v, plain(words))
	case avx2:
		done = lookupAVX2(&axes, plain(g.Words), uint32(g.X.Cells()), x, y, u, v, plain(words))
		fetchCells(g.Words, words[max(done-fetchBehind, 0):done])
	}
	return done
}

// fetchBehind is how many of its last words lookupAVX2 leaves as offsets.
const fetchBehind = 32

func aim(grids []Word, u, v []uint32, words []Word, pending, leaves []int32, offsets []uint32) (done, inGrids, inLeaves int) {
	if active == pureGo {
		return 0, 0, 0
	}
	return aimBMI2(plain(grids), u, v, plain(words), pending, leaves, offsets)
}

func (t *Trial) load(tests []Test, points []int32, x, y []float64, words []Word, carries []int32) (done int) {
	if active == pureGo || len(tests) == 0 {
		return t.loadGo(tests, points, x, y, words, carries)
	}
	done = loadBMI2(&t.Chains[0].Start, t.N, &tests[0].Start, len(tests), points, x, y, plain(words), carries)
	t.N += done
	return done
}

func (t *Trial) decide() (done int, anyOnEdge bool) {
	if active == pureGo {
		return 0, false
	}
	done, onEdges := decideAVX2(&t.Chains[0].Start, t.Windings[:t.N])
	return done, onEdges != 0
}

func below(words []int32, limit int32, positions []int32) (done, found int) {
	switch active {
	case avx512:
		return belowAVX512(words, limit, positions)
	case avx2:
		return belowAVX2(words, limit, positions)
	}
	return 0, 0
}

func above(words []int32, limit int32, bitmap []byte) (done int) {
	switch active {
	case avx512:
		return aboveAVX512(words, limit, bitmap)
	case avx2:
		return aboveAVX2(words, limit, bitmap)
	}
	return 0
}

func (s *Stack) place(planes []int32, x, y []float64, u, v []uint32, words []Word) (done int) {
	if active == pureGo || len(s.Planes) > math.MaxInt32/int(unsafe.Sizeof(Plane{})) {
		return 0
	}
	done = placeAVX2(&s.Planes[0].X.Origin, int32(len(s.Planes)-1), plain(s.Words), planes, x, y, u, v, plain(words))
	fetchCells(s.Words, words[max(done-fetchBehind, 0):done])
	return done
}
