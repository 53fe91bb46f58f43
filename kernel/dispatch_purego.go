//go:build purego || !amd64

package kernel

func fastest() implementation { return pureGo }

func (v *Vertices) findMasks(chains []Chain, x, y []float64, out []int32) {
	v.findMasksGo(chains, x, y, out)
}

func countAll([]Chain, []int32) (done int, anyUnsure bool) { return 0, false }

func (p *Points) within(boxes []Box, masks []uint64) { p.withinGo(boxes, masks) }

func measure(segments []Segments, x, y float32, squares []Square) Square {
	return measureGo(segments, x, y, squares)
}

func sift(spans []Spans, x, y float32) (near, up, down uint64) { return siftGo(spans, x, y) }

func bounds(x, y []float64) (minX, minY, maxX, maxY float64) { return boundsGo(x, y) }

func (a *Axis) fix(values []float64, out []uint32) (done int) { return 0 }

func (g *Grid) lookup(x, y []float64, u, v []uint32, words []Word) (done int) { return 0 }

func aim(grids []Word, u, v []uint32, words []Word, pending, leaves []int32, offsets []uint32) (done, inGrids, inLeaves int) {
	return 0, 0, 0
}

func (t *Trial) load(tests []Test, points []int32, x, y []float64, words []Word, carries []int32) (done int) {
	return t.loadGo(tests, points, x, y, words, carries)
}

func (t *Trial) decide() (done int, anyOnEdge bool) { return 0, false }

func below(words []int32, limit int32, positions []int32) (done, found int) { return 0, 0 }

func above(words []int32, limit int32, bitmap []byte) (done int) { return 0 }

func (s *Stack) place([]int32, []float64, []float64, []uint32, []uint32, []Word) (done int) { return 0 }
