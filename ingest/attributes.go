package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// joinAttributes gives joined every attribute of the layers, which is null where a layer lacks it.
func joinAttributes(joined *polyslab.Layer, layers []*polyslab.Layer) (err error) {
	var fields []arrow.Field
	var pieces [][]arrow.Array // by field, then layer
	for i, layer := range layers {
		if layer.Attributes == nil {
			continue
		}
		batch := arrow18.FromV15(layer.Attributes)
		for column, f := range batch.Schema().Fields() {
			at := position(fields, f.Name)
			if at < 0 || pieces[at][i] != nil || fields[at].Name != f.Name && batch.Schema().HasField(fields[at].Name) {
				at, fields, pieces = len(fields), append(fields, table.Field(f.Name, arrow.Null)), append(pieces, make([]arrow.Array, len(layers)))
			}
			if pieces[at][i] = batch.Column(column); !isAllNull(pieces[at][i]) {
				// Metadata, such as the notation of numbers in text, is kept while it is true of every file.
				if fields[at].Type.ID() == arrow.NULL {
					fields[at].Metadata = f.Metadata
				} else if !fields[at].Metadata.Equal(f.Metadata) {
					fields[at].Metadata = arrow.Metadata{}
				}
				fields[at].Type = commonType(fields[at].Type, f.Type)
			}
		}
	}
	columns := make([]arrow.Array, len(fields))
	for at := range fields {
		f := &fields[at]
		if f.Type.ID() == arrow.FLOAT64 && slices.ContainsFunc(pieces[at], rounds) {
			f.Type = arrow.BinaryTypes.String
		}
		for i, piece := range pieces[at] {
			if piece == nil {
				piece = array.NewNull(layers[i].Polygons.Len())
			}
			if pieces[at][i] = recast(piece, f.Type); pieces[at][i] == nil {
				pieces[at][i], err = reparse(piece, f.Type)
			}
			if err != nil {
				return fmt.Errorf("attribute %q: %w", f.Name, err)
			}
		}
		if columns[at], err = array.Concatenate(pieces[at], memory.DefaultAllocator); err != nil {
			return fmt.Errorf("attribute %q: %w", f.Name, err)
		}
	}
	joined.Attributes = table.Attributes(fields, columns, joined.Polygons.Len())
	return nil
}

// position finds a field by its name, in another letter case if need be, or returns -1.
func position(fields []arrow.Field, name string) int {
	if i := slices.IndexFunc(fields, func(f arrow.Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(f arrow.Field) bool { return strings.EqualFold(f.Name, name) })
}

// commonType returns a type for the values of two, as within one file of GeoJSON.
func commonType(a, b arrow.DataType) arrow.DataType {
	isNumber := func(t arrow.DataType) bool { return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) }
	switch {
	case a.ID() == arrow.NULL || arrow.TypeEqual(a, b):
		return b
	case arrow.IsInteger(a.ID()) && arrow.IsInteger(b.ID()):
		return arrow.PrimitiveTypes.Int64
	case isNumber(a) && isNumber(b):
		return arrow.PrimitiveTypes.Float64
	}
	return arrow.BinaryTypes.String
}

// rounds reports whether a column, which may be nil, has an integer that a float64 might not hold.
func rounds(column arrow.Array) bool {
	switch column := column.(type) {
	case *array.Int64:
		return slices.ContainsFunc(column.Values(), func(n int64) bool { return n < -1<<53 || n > 1<<53 })
	case *array.Uint64:
		return slices.ContainsFunc(column.Values(), func(n uint64) bool { return n > 1<<53 })
	}
	return false
}

// reparse gives values another type by way of their text.
func reparse(column arrow.Array, t arrow.DataType) (arrow.Array, error) {
	b := array.NewBuilder(memory.DefaultAllocator, t)
	for i := range column.Len() {
		text := column.ValueStr(i)
		if floats, ok := column.(*array.Float64); ok { // Arrow would write 1e+06
			text = string(table.Float(floats.Value(i)).Text())
		}
		if column.IsNull(i) {
			b.AppendNull()
		} else if err := b.AppendValueFromString(text); err != nil {
			return nil, err
		}
	}
	return b.NewArray(), nil
}
