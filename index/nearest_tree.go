package index

import (
	"cmp"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

const fanOut = 8

// chainTree is a part's chains under nested boxes. Level 0 has a box for each
// run, and each level above has one for every fanOut of the level below.
type chainTree struct {
	runs   []run
	levels [][]Box
}

func packChains(p Part) *chainTree {
	type boxed struct {
		run
		Box
	}
	chains := make([]boxed, 0, p.edges()/kernel.ChainEdges+1)
	for r := range p.chains() {
		chains = append(chains, boxed{r, p.set.boxOf(r)})
	}
	slices.SortFunc(chains, func(a, b boxed) int { return cmp.Compare(a.MinY, b.MinY) })
	// Bands of neighbouring heights, each ordered by x, give roughly square boxes.
	band := fanOut
	for band*band < fanOut*len(chains) {
		band *= fanOut
	}
	t, boxes := &chainTree{runs: make([]run, 0, len(chains))}, make([]Box, 0, len(chains))
	for some := range slices.Chunk(chains, band) {
		slices.SortFunc(some, func(a, b boxed) int { return cmp.Compare(a.MinX, b.MinX) })
		for _, chain := range some {
			t.runs, boxes = append(t.runs, chain.run), append(boxes, chain.Box)
		}
	}
	for t.levels = [][]Box{boxes}; len(boxes) > fanOut; t.levels = append(t.levels, boxes) {
		var above []Box
		for group := range slices.Chunk(boxes, fanOut) {
			all := group[0]
			for _, box := range group[1:] {
				all = all.Union(box)
			}
			above = append(above, all)
		}
		boxes = above
	}
	return t
}

// visit calls use with each run whose boxes are all wanted, from those of a level
// that start at first. It stops, and returns false, when use does.
func (t *chainTree) visit(level, first int, wanted func(Box) bool, use func(run) bool) bool {
	for i := first; i < min(first+fanOut, len(t.levels[level])); i++ {
		switch {
		case !wanted(t.levels[level][i]):
		case level == 0 && !use(t.runs[i]), level > 0 && !t.visit(level-1, i*fanOut, wanted, use):
			return false
		}
	}
	return true
}
