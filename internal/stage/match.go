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

// Match leaves to Pick what follows from the matches.
func (m Matcher) Match(b *Block) {
	if m.match(b); b.twins != nil {
		m.matchTwins(b)
	}
}

func (m Matcher) match(b *Block) {
	list := &b.Matches
	if b.WantsMatches {
		list.Ends = slices.Grow(list.Ends[:0], b.Len())[:b.Len()]
	}
	switch {
	case b.Conditions == nil && !b.WantsMatches:
		m.Index.Classify(b.X, b.Y, b.Answers)
	case b.Conditions == nil:
		list.Polygons = m.Index.Matches(b.X, b.Y, list.Ends, list.Polygons[:0])
		if b.Location != nil {
			m.Index.Classify(b.X, b.Y, index.Answers{Location: b.Location})
		}
	case b.WantsMatches:
		list.Polygons = b.Conditions.Matches(b.X, b.Y, list.Ends, list.Polygons)
	default:
		b.Conditions.Owners(b.X, b.Y, b.ownersOrRoom())
	}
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
