package emit

import (
	"context"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/column"
	"github.com/polyslab/polyslab/internal/crew"
	"github.com/polyslab/polyslab/kernel"
)

// Inside returns the column "inside", with a row for each point.
func (a *Answers) Inside() *array.Data {
	return a.maker.Data(arrow.FixedWidthTypes.Boolean, a.rows, nil, a.finite.Buffer, a.inside.Buffer)
}

// Owners returns the column "polygon" of a layout with OwnerOnly.
func (a *Answers) Owners() *array.Data {
	validity := a.owned.Buffer
	if validity == nil {
		validity = a.inside.Buffer
	}
	return a.maker.Data(arrow.PrimitiveTypes.Int32, a.rows, nil, validity, a.owners.Buffer)
}

// Locations returns the column "location", with a row for each point.
func (a *Answers) Locations(ctx context.Context) (*array.Data, error) {
	return a.locationColumn(ctx, a.locations.values, a.finite.Buffer)
}

// Columns appends the layout's columns, in the order of its Fields. If it is
// Exploded, rows has the point of each of their rows.
func (a *Answers) Columns(ctx context.Context, columns []arrow.Array) (_ []arrow.Array, rows []int32, err error) {
	m, layout := a.maker, &a.layout
	var owners *array.Data
	locations := a.locations.values
	switch {
	case layout.Shape != OwnerOnly:
		if owners, err = a.joinMatches(ctx); err != nil {
			return nil, nil, err
		}
	case a.owners.Buffer != nil:
		owners = a.Owners()
	}
	if layout.Shape == Exploded {
		rows, locations = a.explode(owners.Len())
	}

	add := func(data *array.Data, dataErr error) {
		if err == nil {
			if err = dataErr; err == nil {
				columns = append(columns, m.Array(data))
			}
		}
	}
	ofPoint := func(data *array.Data) (*array.Data, error) {
		if len(rows) > a.rows {
			return m.Take(ctx, data, rows, nil)
		}
		return data, nil
	}
	ofOwner := func(data *array.Data, err error) (*array.Data, error) {
		if layout.Shape == Lists && err == nil {
			data = m.Data(arrow.ListOf(data.DataType()), a.rows, []arrow.ArrayData{data}, a.finite.Buffer, a.offsets.Buffer)
		}
		return data, err
	}
	inside, err := ofPoint(a.Inside())
	if err != nil {
		return nil, nil, err
	}
	add(inside, nil)
	if layout.ID {
		add(ofOwner(owners, nil))
	}
	if layout.Location {
		add(a.locationColumn(ctx, locations, inside.Buffers()[0]))
	}
	if layout.Distance {
		add(ofPoint(m.Data(arrow.PrimitiveTypes.Float64, a.rows, nil, a.owned.Buffer, a.distances.Buffer)))
	}
	for _, kept := range layout.Kept {
		add(ofOwner(layout.KeptColumn(ctx, m, kept, owners)))
	}
	return columns, rows, err
}

// joinMatches makes one column of the blocks' matches, and has the offsets count from its start.
func (a *Answers) joinMatches(ctx context.Context) (*array.Data, error) {
	starts, total := make([]int32, 0, crew.Blocks(a.rows)), 0
	for _, block := range a.blocks[:crew.Blocks(a.rows)] {
		starts = append(starts, int32(total))
		if total += len(block.polygons); total > math.MaxInt32 {
			return nil, column.ErrTooLong
		}
	}
	all := allocate[int32](a.maker, total)
	err := a.maker.Crew.Each(ctx, a.rows, crew.Func(func(start, end int) {
		first, ends := starts[start/crew.BlockRows], a.offsets.values[start+1:end+1]
		copy(all.values[first:], a.blocks[start/crew.BlockRows].polygons)
		for i := range ends {
			ends[i] += first
		}
	}))
	var matched buffer[byte]
	if a.layout.Shape == Exploded {
		matched = allocate[byte](a.maker, (total+7)/8)
		kernel.Above(all.values, index.None, matched.values)
	}
	return a.maker.Data(arrow.PrimitiveTypes.Int32, total, nil, matched.Buffer, all.Buffer), err
}

// explode returns the point of each of the joined matches, and its location if those are wanted.
func (a *Answers) explode(total int) (rows []int32, locations []index.Location) {
	rows = make([]int32, 0, total)
	for point, end := range a.offsets.values[1:] {
		for len(rows) < int(end) {
			rows = append(rows, int32(point))
		}
	}
	for _, block := range a.blocks[:crew.Blocks(a.rows)] {
		locations = append(locations, block.locations...)
	}
	return rows, locations
}

func (a *Answers) locationColumn(ctx context.Context, locations []index.Location, validity *memory.Buffer) (*array.Data, error) {
	m := a.maker
	if !a.layout.Dictionary {
		return spell(ctx, m, locations, validity)
	}
	words, err := spell(ctx, m, []index.Location{index.Exterior, index.OnBoundary, index.Interior}, nil)
	if err != nil {
		return nil, err
	}
	codes := allocate[int32](m, len(locations))
	for i, location := range locations {
		codes.values[i] = int32(location)
	}
	return m.Dictionary(m.Data(arrow.PrimitiveTypes.Int32, len(locations), nil, validity, codes.Buffer), words), nil
}

// wordLength is that of each of "exterior", "boundary" and "interior".
const wordLength = 8

func spell(ctx context.Context, m *column.Maker, locations []index.Location, validity *memory.Buffer) (*array.Data, error) {
	n := len(locations)
	if n > math.MaxInt32/wordLength {
		return nil, column.ErrTooLong
	}
	var words [4][wordLength]byte
	for location := range index.Interior + 1 {
		copy(words[location][:], location.String())
	}
	offsetsBuffer, offsets := column.Allocate[int32](m, n+1)
	textBuffer, text := column.Allocate[[wordLength]byte](m, n)
	offsets[0] = 0
	err := m.Crew.Each(ctx, n, crew.Func(func(start, end int) {
		for i := start; i < end; i++ {
			text[i], offsets[i+1] = words[locations[i]%4], int32(i+1)*wordLength
		}
	}))
	return m.Data(arrow.BinaryTypes.String, n, nil, validity, offsetsBuffer, textBuffer), err
}
