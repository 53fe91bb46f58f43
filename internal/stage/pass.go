// Package stage takes points to their answers, a block at a time, in five stages:
//
//	read   columns to x and y                 Reader
//	place  scale, project and wrap            Placer
//	match  the index, with keys and ranges    Matcher
//	pick   the owner, or else the nearest     Picker
//	emit   columns or tallies                 an Emitter, from package emit or tally
//
// Each stage reads and writes a Block, and knows nothing of the others.
//
// It may import kernel, index, Arrow v15 and internal/{condition,coords,crs,option}.
package stage

import (
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow/bitutil"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/condition"
	"github.com/polyslab/polyslab/internal/coords"
)

// Block is some rows on their way through the stages.
type Block struct {
	Start, End int // rows of the batch
	X, Y       []float64
	// Conditions is what Options.Match and Between know of the rows; nil without them.
	Conditions *condition.Rows

	// An Emitter says which answers it wants, and where. Inside and Finite are always
	// filled in; a nil Owner, Location or Distance is not.
	index.Answers
	Distance     []float64
	WantsMatches bool // needs Owner
	Matches      Matches

	twins          []float64 // see crs.Alignment.Twins
	room           coords.Block
	rows           condition.Rows
	inside, finite [coords.BlockRows / 8]byte
	owners         [coords.BlockRows]int32
}

// Len returns the number of rows.
func (b *Block) Len() int { return b.End - b.Start }

// WantOwners asks for the owners, in the block's own memory unless they have a place already.
func (b *Block) WantOwners() {
	if b.Owner == nil {
		b.Owner = b.owners[:b.Len()]
	}
}

var blocks = sync.Pool{New: func() any { return new(Block) }}

func newBlock(start, end int) *Block {
	b := blocks.Get().(*Block)
	bytes := (end - start + 7) / 8
	b.Start, b.End, b.Inside, b.Finite = start, end, b.inside[:bytes], b.finite[:bytes]
	return b
}

// recycle is never deferred, because a panic may leave a block in any state.
func (b *Block) recycle() {
	b.X, b.Y, b.Conditions, b.Answers, b.Distance, b.WantsMatches = nil, nil, nil, index.Answers{}, nil, false
	b.twins = nil
	b.rows.Forget()
	blocks.Put(b)
}

// Emitter is the last stage. Its methods are called for several blocks at once.
type Emitter interface {
	// Ask sets the answers that are wanted of a block.
	Ask(*Block)
	// Emit takes them, once they are filled in.
	Emit(*Block) error
}

// Totals counts the points of a run.
type Totals struct{ Points, Inside, Null atomic.Int64 }

func (t *Totals) add(b *Block) {
	t.Points.Add(int64(b.Len()))
	t.Inside.Add(int64(bitutil.CountSetBits(b.Inside, 0, b.Len())))
	if nulls := b.Len() - bitutil.CountSetBits(b.Finite, 0, b.Len()); nulls > 0 {
		t.Null.Add(int64(nulls))
	}
}

// Pass is the stages for one batch.
type Pass struct {
	Reader
	Placer
	Matcher
	Picker
	Emitter
	Totals *Totals
}

// Do takes the rows from start to end, at most coords.BlockRows, through every stage.
func (p *Pass) Do(start, end int) error {
	b := newBlock(start, end)
	p.Ask(b)
	if err := p.Read(b); err != nil {
		return err
	}
	p.Place(b)
	p.Match(b)
	p.Pick(b)
	p.Totals.add(b)
	err := p.Emit(b)
	b.recycle()
	return err
}

// Placing is a Pass that neither matches nor picks, so its Emitter gets only X and Y.
type Placing struct{ *Pass }

// Do takes the rows from start to end through the other stages.
func (p Placing) Do(start, end int) error {
	b := newBlock(start, end)
	if err := p.Read(b); err != nil {
		return err
	}
	p.Place(b)
	err := p.Emit(b)
	b.recycle()
	return err
}
