package index

import "github.com/polyslab/polyslab/kernel"

// cells divides the plane so that most points need no edge at all. Each cell is
// one kernel.Word. A value never changes: growing makes a new one, with a copy
// of the top grid and more grids and tests after those that it shares.
type cells struct {
	top    kernel.Stack // a plane for each group
	grids  []kernel.Word
	tests  []test
	small  bool    // some tests may be of small parts
	survey *survey // what it takes to cut top cells finer; nil at full size
}

func (c *cells) bytes() int {
	n := bytesOf(c.top.Planes) + bytesOf(c.top.Words) + bytesOf(c.grids) + bytesOf(c.tests)
	if c.survey != nil {
		n += c.survey.bytes
	}
	return n
}

// wordAt returns the word of the finest cell that holds a finite point.
func (c *cells) wordAt(x, y float64) kernel.Word {
	plane := &c.top.Planes[0]
	u, v := plane.X.Fixed(x), plane.Y.Fixed(y)
	word := c.top.Words[plane.Cell(u, v)]
	for word.IsGrid() {
		word = c.grids[word.Child(u, v)]
	}
	return word
}

// A test is one chain of a leaf, and where its result leads. The tests of one
// part add up to its winding number, and the last of them decides: a point
// inside is owned by the part's polygon, and any other goes on to miss.
type test struct {
	chain kernel.Chain
	hit   uint32      // the polygon, smallPart, and the rule in the top two bits
	miss  kernel.Word // the next test, or the owner when no listed part holds the point
}

type rule uint32

const (
	carryOn rule = iota // not the part's last test
	evenOdd
	nonZero
	// sharedBorder is evenOdd for edges that also bound the polygon in miss, which
	// lies on their other side. One test then serves both neighbours.
	sharedBorder

	ruleShift = 30
	smallPart = MaxVertices // see markSmall
)

func (f Fill) rule() rule { return evenOdd + rule(bit(f == NonZero)) }

func (t *test) polygon() int32 { return int32(t.hit & (smallPart - 1)) }
func (t *test) rule() rule     { return rule(t.hit >> ruleShift) }

// interiorBits are the bits of a winding number that, under each rule, mean interior.
var interiorBits = [4]int32{carryOn: 0, evenOdd: 1, nonZero: -1, sharedBorder: 1}

// either returns b if choice is 1, and a if it is 0. Go will not use a
// conditional move for a value that leads to a load.
func either(a, b kernel.Word, choice int32) kernel.Word { return a ^ (a^b)&kernel.Word(-choice) }

// lookUp answers for a block, but for the points that it adds to b.toSlabs.
func (ix *Index) lookUp(c *cells, b *block) {
	if b.Groups == nil {
		top := c.top.Grid(0)
		top.Lookup(b.x, b.y, b.u[:], b.v[:], b.words)
	} else {
		c.top.Lookup(b.Groups, b.x, b.y, b.u[:], b.v[:], b.words)
	}
	pending, inLeaves := kernel.Below(b.words, kernel.NotFinite, b.inGrids[:]), b.inLeaves[:0]
	if c.survey != nil {
		ix.countVisits(c, b, pending)
	}
	if len(c.grids) == 0 {
		pending, inLeaves = nil, pending
	}
	for len(pending) > 0 {
		pending, inLeaves = kernel.Descend(c.grids, b.u[:], b.v[:], b.words, pending, inLeaves, b.offsets[:])
	}
	for len(inLeaves) > 0 {
		if c.small {
			inLeaves = c.passSmall(b, inLeaves)
		}
		inLeaves = ix.follow(c, b, ix.testNext(c, b, inLeaves))
	}
	ix.dropOutOfRange(b)
}

// testNext runs the next test of each point that is in a leaf, and returns those
// points. Their tests are at b.offsets, and the results in b.windings.
func (ix *Index) testNext(c *cells, b *block, pending []int32) []int32 {
	n, x, y, words := int32(0), b.x, b.y, b.words
	for _, i := range pending {
		if words[i] == kernel.AskSlabs {
			b.toSlabs = append(b.toSlabs, i)
			continue
		}
		j := point(n)
		b.inLeaves[j], b.offsets[j], b.chainX[j], b.chainY[j] = i, words[i].Test(), x[i], y[i]
		n++
	}
	fetchChains(b.chains[:n], b.offsets[:], c.tests)
	if c.small {
		unmarkSmall(b.chains[:n], b.offsets[:], c.tests)
	}
	ix.vertices.Windings(b.chains[:n], b.chainX[:], b.chainY[:], b.windings[:])
	b.effort += testEffort * (int(n) + 2)
	return b.inLeaves[:n]
}

// fetchChains does nothing but miss the cache, so that the processor can look far
// enough ahead to have dozens of misses under way.
//
//go:noinline
func fetchChains(chains []kernel.Chain, offsets []uint32, tests []test) {
	for j, offset := range offsets[:len(chains)] {
		chains[j] = tests[offset].chain
	}
}

// follow takes each tested point to where its result leads, and returns those still in a leaf.
func (ix *Index) follow(c *cells, b *block, tested []int32) []int32 {
	tests, words, plain, left := c.tests, b.words, !b.all && len(ix.ranges) == 0, int32(0)
	for j, i := range tested {
		t, winding, carry := &tests[b.offsets[point(int32(j))]], b.windings[point(int32(j))], &b.carry[point(i)]
		if winding == kernel.OnEdge {
			*carry = 0
			ix.touch(b, i, t.polygon())
			continue
		}
		// Only a part's last test decides, and it leaves no carry.
		winding += *carry
		rule, inside, miss := t.rule(), kernel.Word(t.polygon()), t.miss
		*carry = winding & -bit(rule == carryOn)
		holds := bit(winding&interiorBits[rule] != 0)
		if !plain {
			inside = ix.pastMatch(b, t, i, holds)
		}
		word := either(miss, inside, holds)
		words[i], b.inLeaves[point(left)] = word, i
		left += bit(!word.Decided())
	}
	return b.inLeaves[:left]
}

// pastMatch returns where a point goes if a test holds it, when that need not end
// its search: all its matches are wanted, or it may be out of the polygon's ranges.
func (ix *Index) pastMatch(b *block, t *test, i, holds int32) kernel.Word {
	admitted, onward := bit(ix.admits(b, i, t.polygon())), either(t.miss, kernel.Outside, bit(t.rule() == sharedBorder))
	if !b.all {
		return either(onward, kernel.Word(t.polygon()), admitted)
	}
	b.hits = append(b.hits, hit{i, t.polygon()})[:len(b.hits)+int(holds&admitted)]
	return onward
}

// touch handles a point on an edge of a polygon, which no earlier one touches.
// That is its owner if boundaries match. For any more, it goes to the slabs.
func (ix *Index) touch(b *block, i, polygon int32) {
	if b.all || ix.options.Boundary == Exclude || !ix.admits(b, i, polygon) {
		b.toSlabs = append(b.toSlabs, i)
		return
	}
	if b.located {
		// Another of its parts may have the point in its interior.
		if first, end := span(ix.polygons.polygons, int(polygon), len(ix.polygons.parts)); end-first > 1 {
			b.toSlabs = append(b.toSlabs, i)
			return
		}
		b.onBoundary = append(b.onBoundary, i)
	}
	b.words[i] = kernel.Word(polygon)
}
