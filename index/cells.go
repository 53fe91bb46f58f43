package index

import "github.com/polyslab/polyslab/kernel"

// cells divides the plane so that most points need no edge at all. Each cell is
// one word, which for a settled cell is simply its owner:
//
//	0 and up            interior to that polygon
//	None                outside every polygon
//	askTree             left to the R-tree, where the budget ran out
//	firstLeaf + i       decided by tests[i] and those it leads to
//	below firstLeaf     a finer grid: see kernel.Finer
type cells struct {
	top   kernel.Grid
	grids []int32
	tests []test
}

const (
	askTree   = Invalid - 1
	firstLeaf = kernel.FirstLeaf
)

// wordAt returns the word of the finest cell that holds a finite point.
func (c *cells) wordAt(x, y float64) int32 {
	u, v := c.top.X.Fixed(x), c.top.Y.Fixed(y)
	word := c.top.Words[int(v>>kernel.CellBits)*c.top.X.Cells()+int(u>>kernel.CellBits)]
	for word < firstLeaf {
		word = c.grids[kernel.Child(word, u, v)]
	}
	return word
}

// A test is one chain of a leaf, and where its result leads. The tests of one
// part add up to its winding number, and the last of them decides: a point
// inside is owned by the part's polygon, and any other goes on to miss.
type test struct {
	chain kernel.Chain
	hit   uint32 // the polygon, and the rule in the top two bits
	miss  int32  // a word: the next test, or the owner when no listed part holds the point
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
)

func (t *test) polygon() int32 { return int32(t.hit & (1<<ruleShift - 1)) }
func (t *test) rule() rule     { return rule(t.hit >> ruleShift) }

// interiorBits are the bits of a winding number that, under each rule, mean interior.
var interiorBits = [4]int32{carryOn: 0, evenOdd: 1, nonZero: -1, sharedBorder: 1}

// cursor is a point's progress through a leaf, one point at a time. It handles
// what the passes over blocks leave out: boundaries.
type cursor struct {
	word    int32
	winding int32 // of the current part so far, or kernel.OnEdge
}

// polygonAt returns the polygon that the cursor's next step is about.
func (ix *Index) polygonAt(at cursor) int32 {
	if at.word >= None {
		return at.word
	}
	return ix.cells.tests[at.word-firstLeaf].polygon()
}

// step locates the point in the cursor's part, and moves to the next.
func (ix *Index) step(at cursor, x, y float64) (Location, cursor) {
	for at.word < None {
		t := &ix.cells.tests[at.word-firstLeaf]
		if at.winding != kernel.OnEdge {
			w := ix.vertices.Winding([]kernel.Chain{t.chain}, x, y)
			if at.winding += w; w == kernel.OnEdge {
				at.winding = w
			}
		}
		at.word = t.miss
		switch r := t.rule(); {
		case r == carryOn:
		case at.winding == kernel.OnEdge && r == sharedBorder:
			return OnBoundary, at
		case at.winding == kernel.OnEdge:
			return OnBoundary, cursor{word: t.miss}
		case at.winding&interiorBits[r] == 0:
			return Exterior, cursor{word: t.miss}
		case r == sharedBorder:
			return Interior, cursor{word: None}
		default:
			return Interior, cursor{word: t.miss}
		}
	}
	if at.winding == kernel.OnEdge {
		return OnBoundary, cursor{word: None}
	}
	return Interior, cursor{word: None}
}

// follow returns the owner and location of a point that no part before the cursor touches.
func (ix *Index) follow(at cursor, x, y float64) (int32, Location) {
	if at.word == askTree {
		return ix.search(x, y, false)
	}
	found := noMatch
	for at.word != None && found.holding == None {
		polygon := ix.polygonAt(at)
		if found.touching != None && found.touching != polygon && ix.options.Boundary == Include {
			break
		}
		var location Location
		if location, at = ix.step(at, x, y); location != Exterior && found.touching == None {
			found.touching = polygon
		}
		if location == Interior {
			found.holding = polygon
		}
	}
	return found.decide(ix.options.Boundary)
}

// followAll appends the polygon of each part, from the cursor on, that matches the point.
func (ix *Index) followAll(at cursor, x, y float64, polygons []int32) []int32 {
	for at.word != None {
		polygon := ix.polygonAt(at)
		var location Location
		if location, at = ix.step(at, x, y); ix.matches(location) {
			polygons = append(polygons, polygon)
		}
	}
	return polygons
}
