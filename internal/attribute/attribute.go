// Package attribute finds the polygons' attributes by name.
//
// It may import Arrow v15 and internal/{column,coords,crew,value}.
package attribute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/internal/column"
	"github.com/polyslab/polyslab/internal/crew"
	"github.com/polyslab/polyslab/internal/value"
)

// Attribute has a value for each polygon, in garbage-collected memory.
type Attribute struct {
	arrow.Field
	Values arrow.Array
}

// Column returns a view of the values by their meaning.
func (a Attribute) Column() *value.Column { return value.Of(a.Field, a.Values.Data()) }

// All returns every column of a layer's attributes, which may be nil.
func All(attributes arrow.Record) (all []Attribute) {
	if attributes != nil {
		for i, field := range attributes.Schema().Fields() {
			all = append(all, Attribute{field, attributes.Column(i)})
		}
	}
	return all
}

// Select returns the attributes with some names, each once. "*" stands for them all.
func Select(attributes arrow.Record, names []string) (selected []Attribute, err error) {
	for _, name := range names {
		found := All(attributes)
		if name != "*" {
			one, err := Find(attributes, name)
			if err != nil {
				return nil, err
			}
			found = []Attribute{one}
		}
		for _, a := range found {
			if !slices.ContainsFunc(selected, func(b Attribute) bool { return a.Name == b.Name && (name != "*" || a.Values == b.Values) }) {
				a.Values.NullN() // Arrow caches it on first use, without a lock.
				selected = append(selected, a)
			}
		}
	}
	return selected, nil
}

// Find returns the attribute with a name, in another letter case if need be.
// "class.name" is the member "name" of the attribute "class", which is a struct
// or text holding JSON objects, unless an attribute has that whole name.
func Find(attributes arrow.Record, name string) (Attribute, error) {
	all := All(attributes)
	if len(all) == 0 {
		return Attribute{}, fmt.Errorf("there is no attribute %q: the polygons have none", name)
	}
	return find(all, name)
}

func find(all []Attribute, name string) (Attribute, error) {
	if found, ok := named(all, name); ok {
		return found, nil
	}
	for dot := strings.LastIndexByte(name, '.'); dot > 0; dot = strings.LastIndexByte(name[:dot], '.') {
		if parent, ok := named(all, name[:dot]); ok {
			members, err := parent.members(name[dot+1:])
			if err != nil {
				return Attribute{}, fmt.Errorf("there is no attribute %q: %q %w", name, parent.Name, err)
			}
			if len(members) > 0 {
				return find(members, name)
			}
		}
	}
	var names []string
	for _, a := range all {
		names = append(names, a.Name)
	}
	return Attribute{}, fmt.Errorf("the polygons have no attribute %q; they have %q", name, names)
}

func named(all []Attribute, name string) (Attribute, bool) {
	i := slices.IndexFunc(all, func(a Attribute) bool { return a.Name == name })
	if i < 0 {
		i = slices.IndexFunc(all, func(a Attribute) bool { return strings.EqualFold(a.Name, strings.TrimSpace(name)) })
	}
	if i < 0 {
		return Attribute{}, false
	}
	return all[i], true
}

var errNoMembers = errors.New("has no members")

// members returns members of a, with dotted names: at least the one that path starts with, if there is one.
func (a Attribute) members(path string) ([]Attribute, error) {
	if parent, ok := a.Values.(*array.Struct); ok {
		return fieldsOf(a.Name, parent)
	}
	if value.KindOf(a.Type) == value.Text {
		return jsonMembers(a, path)
	}
	return nil, errNoMembers
}

// fieldsOf returns a struct's fields, which are null wherever it is.
func fieldsOf(name string, parent *array.Struct) (fields []Attribute, err error) {
	m := column.Maker{Allocator: memory.DefaultAllocator, Crew: new(crew.Crew)}
	present, bits := m.Bitmap(parent.Len())
	rows := make([]int32, parent.Len())
	for i := range rows {
		if rows[i] = int32(i); parent.IsNull(i) {
			rows[i] = -1
		}
		bitutil.SetBitTo(bits, i, rows[i] >= 0)
	}
	for i, field := range parent.DataType().(*arrow.StructType).Fields() {
		values, err := m.Take(context.Background(), parent.Field(i).Data(), rows, present)
		if err != nil {
			return nil, fmt.Errorf("cannot be taken apart: %w", err)
		}
		field.Name = name + "." + field.Name
		fields = append(fields, Attribute{field, m.Array(values)})
	}
	return fields, nil
}
