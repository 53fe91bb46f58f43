// Package emit is the last stage where there is a result for each point: it
// makes Arrow columns, or fills slices.
//
// It may import kernel, index, Arrow v15 and internal/{attribute,column,coords,crew,option,stage,value}.
package emit

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab/internal/attribute"
	"github.com/polyslab/polyslab/internal/column"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/value"
)

// Shape is how a point's matches go into the results.
type Shape uint8

// The shapes.
const (
	OwnerOnly Shape = iota
	Lists           // of all the matches
	Exploded        // a row for each match
)

// Layout is the columns that follow "inside".
type Layout struct {
	ID, Location, Distance bool
	Kept                   []attribute.Attribute
	Shape                  Shape
	Prefix                 string
	Dictionary             bool // for "location" and kept text
}

var locationCodes = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}

// Fields names the results of points with a schema.
func (l *Layout) Fields(points *arrow.Schema) ([]arrow.Field, error) {
	ofOwner := func(t arrow.DataType) arrow.DataType {
		if l.Shape == Lists {
			return arrow.ListOf(t)
		}
		return t
	}
	names := Namer{Prefix: l.Prefix}
	for _, field := range points.Fields() {
		names.Reserve(field.Name)
	}
	var fields []arrow.Field
	add := func(wanted bool, name string, t arrow.DataType) {
		if wanted {
			fields = append(fields, arrow.Field{Name: names.Result(name), Type: t, Nullable: true})
		}
	}
	add(true, "inside", arrow.FixedWidthTypes.Boolean)
	add(l.ID, "polygon", ofOwner(arrow.PrimitiveTypes.Int32))
	add(l.Location && l.Dictionary, "location", locationCodes)
	add(l.Location && !l.Dictionary, "location", arrow.BinaryTypes.String)
	add(l.Distance, "distance", arrow.PrimitiveTypes.Float64)
	for _, field := range l.KeptFields(&names) {
		if l.Shape == Lists {
			field = arrow.Field{Name: field.Name, Type: arrow.ListOf(field.Type), Nullable: true}
		}
		fields = append(fields, field)
	}
	return fields, names.Err
}

// KeptFields names the kept attributes.
func (l *Layout) KeptFields(names *Namer) (fields []arrow.Field) {
	for _, kept := range l.Kept {
		field := value.WithoutNotation(kept.Field)
		field.Name, field.Nullable = names.attribute(field.Name), true
		if l.shares(field.Type) {
			field.Type = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: field.Type}
		}
		fields = append(fields, field)
	}
	return fields
}

// KeptColumn returns a kept attribute for each of a column of owners.
func (l *Layout) KeptColumn(ctx context.Context, m *column.Maker, kept attribute.Attribute, owners arrow.ArrayData) (*array.Data, error) {
	if l.shares(kept.Type) {
		return m.Dictionary(owners, kept.Values.Data()), nil
	}
	values, err := m.Take(ctx, kept.Values.Data(), coords.Cast[int32](owners.Buffers()[1]), owners.Buffers()[0])
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("the attribute %q cannot be kept: %w", kept.Name, err)
	}
	return values, err
}

// shares reports whether a kept attribute goes out as a dictionary of the layer's own column.
func (l *Layout) shares(t arrow.DataType) bool { return l.Dictionary && t.ID() == arrow.STRING }

// Namer gives added columns names that differ from all others in any letter
// case, since SQL engines and spreadsheets cannot tell "Name" from "name".
type Namer struct {
	Prefix string
	Err    error // of the first name that was not free
	taken  map[string]bool
}

// Reserve notes the name of a column that is there already.
func (n *Namer) Reserve(name string) {
	if n.taken == nil {
		n.taken = map[string]bool{}
	}
	n.taken[strings.ToLower(name)] = true
}

// Result returns the name of an added column.
func (n *Namer) Result(name string) string {
	name = n.Prefix + name
	if n.taken[strings.ToLower(name)] && n.Err == nil {
		n.Err = option.Errorf("there is already a column named %q; set %v to give the added columns other names", name, option.Name("Prefix"))
	}
	n.Reserve(name)
	return name
}

// attribute is Result for a name that the user did not choose, which gives way to others.
func (n *Namer) attribute(name string) string {
	if n.taken[strings.ToLower(n.Prefix+name)] {
		name = "polygon_" + name
	}
	return n.Result(name)
}
