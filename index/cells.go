package index

import "github.com/polyslab/polyslab/kernel"

// cells divides the plane so that most points need no edge at all. Each cell is
// one kernel.Word. A value never changes: growing makes a new one, with a copy
// of the top grid and more grids and tests after those that it shares.
type cells struct {
	top    kernel.Stack // a plane for each group
	grids  []kernel.Word
	tests  []kernel.Test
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

func (f Fill) rule() kernel.Rule { return kernel.EvenOdd + kernel.Rule(bit(f == NonZero)) }

// either returns b if choice is 1, and a if it is 0. Go will not use a
// conditional move for a value that leads to a load.
func either(a, b kernel.Word, choice int32) kernel.Word { return a ^ (a^b)&kernel.Word(-choice) }
