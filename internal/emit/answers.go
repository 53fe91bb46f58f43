package emit

import (
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/column"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/crew"
	"github.com/polyslab/polyslab/internal/stage"
	"github.com/polyslab/polyslab/kernel"
)

// Answers is an Emitter that fills the buffers of a batch's results. Columns share
// them: "inside" is also the validity of the owners, and they are the indices of a dictionary.
type Answers struct {
	maker  *column.Maker
	layout Layout
	index  *index.Index
	rows   int

	// Those left nil are not wanted.
	inside, finite buffer[byte]
	owned          buffer[byte] // inside, or within reach
	owners         buffer[int32]
	locations      buffer[index.Location]
	distances      buffer[float64]
	offsets        buffer[int32] // of each row's matches; until they are joined, counted from its block's first

	blocks []blockMatches
}

type buffer[T any] struct {
	*memory.Buffer
	values []T
}

func allocate[T any](m *column.Maker, n int) (b buffer[T]) {
	b.Buffer, b.values = column.Allocate[T](m, n)
	return b
}

// rows returns nil if the buffer is.
func (b buffer[T]) rows(start, end int) []T {
	if b.Buffer == nil {
		return nil
	}
	return b.values[start:end]
}

type blockMatches struct {
	polygons  []int32
	locations []index.Location // in each of them, for exploded rows
}

// Start allocates what a layout needs for so many rows. With adopts, points that are not inside may have an owner.
func (a *Answers) Start(m *column.Maker, layout Layout, ix *index.Index, rows int, adopts bool) {
	named := layout.ID || len(layout.Kept) > 0
	if !named && layout.Shape == Lists {
		layout.Shape = OwnerOnly
	}
	*a = Answers{maker: m, layout: layout, index: ix, rows: rows, blocks: a.blocks}
	a.inside, a.finite = allocate[byte](m, (rows+7)/8), allocate[byte](m, (rows+7)/8)
	if named && layout.Shape == OwnerOnly {
		a.owners = allocate[int32](m, rows)
	}
	if adopts && (a.owners.Buffer != nil || layout.Distance) {
		a.owned = allocate[byte](m, (rows+7)/8)
	}
	if layout.Location {
		a.locations = allocate[index.Location](m, rows)
	}
	if layout.Distance {
		a.distances = allocate[float64](m, rows)
	}
	if layout.Shape != OwnerOnly {
		a.offsets = allocate[int32](m, rows+1)
		a.offsets.values[0] = 0
		a.blocks = append(a.blocks, make([]blockMatches, max(0, crew.Blocks(rows)-len(a.blocks)))...)
	}
}

// Forget lets go of everything but memory that the next batch can use.
func (a *Answers) Forget() { *a = Answers{blocks: a.blocks} }

// Ask has a block's answers written straight into the buffers.
func (a *Answers) Ask(b *stage.Block) {
	b.Inside, b.Finite = column.BitsOf(a.inside.values, b.Start, b.End), column.BitsOf(a.finite.values, b.Start, b.End)
	b.Owner, b.Location, b.Distance = a.owners.rows(b.Start, b.End), a.locations.rows(b.Start, b.End), a.distances.rows(b.Start, b.End)
	if b.WantsMatches = a.layout.Shape != OwnerOnly; b.WantsMatches || a.owned.Buffer != nil {
		b.WantOwners()
	}
}

// Emit keeps what could not be written in place.
func (a *Answers) Emit(b *stage.Block) error {
	if a.owned.Buffer != nil {
		kernel.Above(b.Owner, index.None, column.BitsOf(a.owned.values, b.Start, b.End))
	}
	if !b.WantsMatches {
		return nil
	}
	if a.layout.Shape == Exploded {
		b.Matches.Fill(b.Owner, index.Invalid) // Every point keeps a row.
	}
	kept := &a.blocks[b.Start/crew.BlockRows]
	kept.polygons, kept.locations = append(kept.polygons[:0], b.Matches.Polygons...), kept.locations[:0]
	copy(a.offsets.values[b.Start+1:], b.Matches.Ends)
	if a.layout.Shape == Exploded && a.layout.Location {
		for i, end := range b.Matches.Ends {
			for _, polygon := range kept.polygons[len(kept.locations):end] {
				location := b.Location[i]
				if polygon >= 0 && b.Inside[i/8]>>(i%8)&1 != 0 {
					location = b.LocateIn(a.index, polygon, i)
				}
				kept.locations = append(kept.locations, location)
			}
		}
	}
	return nil
}

// Slices is an Emitter that fills those of its slices that are not nil.
type Slices struct {
	X, Y    []float64 // the placed points, with NaN for null
	Owners  []int32
	Matches [][]int32 // by block
}

// Ask has the owners written in place.
func (s *Slices) Ask(b *stage.Block) {
	b.Owner, b.WantsMatches = s.Owners[b.Start:b.End], s.Matches != nil
}

// Emit copies the rest.
func (s *Slices) Emit(b *stage.Block) error {
	if s.X != nil {
		coords.Store(s.X[b.Start:], s.Y[b.Start:], b.X, b.Y)
	}
	if s.Matches != nil {
		s.Matches[b.Start/crew.BlockRows] = append([]int32(nil), b.Matches.Polygons...)
	}
	return nil
}
