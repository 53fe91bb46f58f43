package stage

import (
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
