package stage

import (
	"cmp"
	"slices"

	"github.com/polyslab/polyslab/index"
)

// Matches lists the polygons that match each point of a block, ascending.
type Matches struct {
	Polygons []int32
	Ends     []int32 // of each point's
}

// Matcher is the third stage. It lists a block's Matches if they are wanted.
// If not, it takes the short way, on which the index finds only the preferred one.
type Matcher struct{ Index *index.Index }

// finder is the index, or the conditions in its place.
type finder interface {
	Classify(x, y []float64, out index.Answers)
	Matches(x, y []float64, ends, polygons []int32) []int32
}

// Match leaves to Pick what follows from the matches.
func (m Matcher) Match(b *Block) {
	var in finder = m.Index
	if b.Conditions != nil {
		in = b.Conditions
	}
	if b.twins != nil {
		m.matchTwins(in, b)
	} else {
		match(in, b)
	}
	if b.Location != nil && (b.WantsMatches || b.twins != nil) {
		in.Classify(b.X, b.Y, index.Answers{Location: b.Location})
	}
}

func match(in finder, b *Block) {
	if !b.WantsMatches {
		in.Classify(b.X, b.Y, b.Answers)
		return
	}
	list := &b.Matches
	list.Ends = slices.Grow(list.Ends[:0], b.Len())[:b.Len()]
	list.Polygons = in.Matches(b.X, b.Y, list.Ends, list.Polygons[:0])
}

// Deepest estimates the most matches that a point may have: the most boxes that
// hold the middle of one, among a sample. A pile large enough to matter has a polygon in it.
func Deepest(polygons *index.Polygons) int {
	const samples = 1 << 12
	var middles [][2]float64
	for polygon := 0; polygon < polygons.Len(); polygon += 1 + polygons.Len()/samples {
		for part := range polygons.Parts(polygon) {
			box := part.Bounds()
			middles = append(middles, [2]float64{box.MinX/2 + box.MaxX/2, box.MinY/2 + box.MaxY/2})
			break
		}
	}
	byX := func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) }
	slices.SortFunc(middles, byX)
	depths := make([]int, len(middles))
	for polygon := range polygons.Len() {
		for part := range polygons.Parts(polygon) {
			box := part.Bounds()
			i, _ := slices.BinarySearchFunc(middles, [2]float64{box.MinX}, byX)
			for ; i < len(middles) && middles[i][0] <= box.MaxX; i++ {
				if y := middles[i][1]; box.MinY <= y && y <= box.MaxY {
					depths[i]++
				}
			}
		}
	}
	return slices.Max(append(depths, 1))
}
