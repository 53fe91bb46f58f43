package polyslab

import (
	"context"
	"errors"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/internal/coords"
)

// wants says which answers are needed beside "inside".
type wants struct{ owner, location, distance, matches bool }

// answers are the buffers that a pass has filled. Columns share them: "inside"
// is also the validity of the owners, and they are the indices of a dictionary.
type answers struct {
	*pass
	insideBuffer, finiteBuffer, ownedBuffer    *memory.Buffer
	ownerBuffer, distanceBuffer, offsetsBuffer *memory.Buffer
}

func (p *pass) answer(ctx context.Context, want wants) (answers, error) {
	a := answers{pass: p}
	a.insideBuffer, p.insideBits = allocateBits(p, p.rows)
	a.finiteBuffer, p.finiteBits = allocateBits(p, p.rows)
	a.ownedBuffer = a.insideBuffer
	if want.owner {
		a.ownerBuffer, p.owners = allocate[int32](p, p.rows)
		if p.reach != nil {
			a.ownedBuffer, p.ownedBits = allocateBits(p, p.rows)
		}
	}
	if want.location {
		_, p.locations = allocate[Location](p, p.rows)
	}
	if want.distance {
		a.distanceBuffer, p.distances = allocate[float64](p, p.rows)
	}
	if want.matches {
		var offsets []int32
		a.offsetsBuffer, offsets = allocate[int32](p, p.rows+1)
		offsets[0], p.ends, p.findsAll = 0, offsets[1:], true
	}
	return a, p.run(ctx)
}

// column makes n rows of a type from its buffers, of which the first is the validity.
func (p *pass) column(t arrow.DataType, n int, children []arrow.ArrayData, buffers ...*memory.Buffer) *array.Data {
	nulls := 0
	if buffers[0] != nil {
		if nulls = n - bitutil.CountSetBits(buffers[0].Bytes(), 0, n); nulls == 0 {
			buffers[0] = nil
		}
	}
	return hold(p, array.NewData(t, n, buffers, children, nulls, 0))
}

func (p *pass) array(data arrow.ArrayData) arrow.Array { return hold(p, array.MakeFromData(data)) }

func (a answers) insideColumn() *array.Data {
	return a.column(arrow.FixedWidthTypes.Boolean, a.rows, nil, a.finiteBuffer, a.insideBuffer)
}

func (a answers) ownerColumn() *array.Data {
	return a.column(arrow.PrimitiveTypes.Int32, a.rows, nil, a.ownedBuffer, a.ownerBuffer)
}

var errTooLong = errors.New("a result is too large for one Arrow column; pass smaller batches")

// locationWords are in the order of Location, and of one length.
const locationWords, locationLength = "exterior" + "boundary" + "interior", 8

func (a answers) locationColumn(ctx context.Context, dictionary bool) (*array.Data, error) {
	if !dictionary {
		return a.spell(ctx, a.locations, a.finiteBuffer)
	}
	words, err := a.spell(ctx, []Location{Exterior, OnBoundary, Interior}, nil)
	if err != nil {
		return nil, err
	}
	buffer, codes := allocate[int32](a.pass, a.rows)
	for i, location := range a.locations {
		codes[i] = int32(location)
	}
	return a.encode(a.column(arrow.PrimitiveTypes.Int32, a.rows, nil, a.finiteBuffer, buffer), words), nil
}

func (p *pass) spell(ctx context.Context, locations []Location, validity *memory.Buffer) (*array.Data, error) {
	n := len(locations)
	if n > math.MaxInt32/locationLength {
		return nil, errTooLong
	}
	var words [4][locationLength]byte
	for i := range 3 {
		copy(words[i][:], locationWords[i*locationLength:])
	}
	offsetsBuffer, offsets := allocate[int32](p, n+1)
	textBuffer, text := allocate[[locationLength]byte](p, n)
	offsets[0] = 0
	err := p.each(ctx, n, taskFunc(func(_ *workspace, start, end int) error {
		for i := start; i < end; i++ {
			text[i], offsets[i+1] = words[locations[i]%4], int32(i+1)*locationLength
		}
		return nil
	}))
	return p.column(arrow.BinaryTypes.String, n, nil, validity, offsetsBuffer, textBuffer), err
}

// encode returns a dictionary column that shares both its arguments.
func (p *pass) encode(indices, values arrow.ArrayData) *array.Data {
	t := &arrow.DictionaryType{IndexType: indices.DataType(), ValueType: values.DataType()}
	return hold(p, array.NewDataWithDictionary(t, indices.Len(), indices.Buffers(), indices.NullN(), 0, values.(*array.Data)))
}

// appendResults adds the columns in the order of resultFields.
func (p *pass) appendResults(ctx context.Context, columns []arrow.Array) ([]arrow.Array, error) {
	named := p.opts.ID || len(p.kept) > 0
	lists := named && p.opts.Pick == All
	a, err := p.answer(ctx, wants{owner: named && !lists || p.reach != nil, location: p.opts.Location, distance: p.reach != nil, matches: lists})
	if err != nil {
		return nil, err
	}
	add := func(data arrow.ArrayData) { columns = append(columns, p.array(data)) }
	addOfOwner := func(data arrow.ArrayData) {
		if lists {
			data = p.column(arrow.ListOf(data.DataType()), p.rows, []arrow.ArrayData{data}, a.finiteBuffer, a.offsetsBuffer)
		}
		add(data)
	}
	var owners *array.Data
	if lists {
		if owners, err = a.matchColumn(ctx); err != nil {
			return nil, err
		}
	} else if named {
		owners = a.ownerColumn()
	}

	add(a.insideColumn())
	if p.opts.ID {
		addOfOwner(owners)
	}
	if p.opts.Location {
		locations, err := a.locationColumn(ctx, p.opts.Dictionary)
		if err != nil {
			return nil, err
		}
		add(locations)
	}
	if p.reach != nil {
		add(p.column(arrow.PrimitiveTypes.Float64, p.rows, nil, a.ownedBuffer, a.distanceBuffer))
	}
	for _, column := range p.kept {
		values, err := p.attribute(ctx, column, owners)
		if err != nil {
			return nil, err
		}
		addOfOwner(values)
	}
	return columns, nil
}

// attribute returns a column of the layer for each of the owners.
func (p *pass) attribute(ctx context.Context, column int, owners arrow.ArrayData) (*array.Data, error) {
	values := p.layer.Attributes.Column(column).Data()
	if p.shares(values.DataType()) {
		return p.encode(owners, values), nil
	}
	return p.take(ctx, values, coords.Cast[int32](owners.Buffers()[1]), owners.Buffers()[0])
}
