package parquet

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/internal/geometa"
)

// layout is how Arrow columns are written.
type layout struct {
	*tree
	fields   []arrow.Field   // as a reader should restore them
	elements []thrift.Struct // with the root first
}

func layOut(schema *arrow.Schema) (l layout, err error) {
	if err := checkNames(schema.Fields()); err != nil {
		return l, err
	}
	l.elements = []thrift.Struct{{thrift.String(elementName, "schema"), thrift.I32(elementChildren, schema.NumFields())}}
	for _, f := range schema.Fields() {
		if f = storage(f); geometa.IsNative(f) {
			f = separate(f)
		}
		l.fields = append(l.fields, f)
		if l.elements, err = appendElements(l.elements, f); err != nil {
			return l, fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	l.tree, err = parseSchema(l.elements, arrow.NewSchema(l.fields, nil), arrow.Metadata{})
	return l, err
}

// after returns the elements of a schema that has the layout's columns after its own.
func (l layout) after(own []thrift.Struct) []thrift.Struct {
	root := own[0].With(thrift.I32(elementChildren, int(own[0].Int(elementChildren))+len(l.columns)))
	return slices.Concat([]thrift.Struct{root}, own[1:], l.elements[1:])
}

// checkNames refuses fields that share a name, as Parquet finds a column by its name.
func checkNames(fields []arrow.Field) error {
	seen := map[string]bool{}
	for _, f := range fields {
		if seen[f.Name] {
			return fmt.Errorf("two columns are named %q, and Parquet's readers refuse that; rename one in the input, or write CSV or an Arrow file", f.Name)
		}
		seen[f.Name] = true
	}
	return nil
}

// separate gives a geometry's interleaved coordinates a field each, as GeoParquet asks.
func separate(f arrow.Field) arrow.Field {
	switch t := f.Type.(type) {
	case *arrow.FixedSizeListType:
		names := "xyzm"
		if t.ElemField().Name == "xym" {
			names = "xym"
		}
		if int(t.Len()) <= len(names) {
			var axes []arrow.Field
			for _, name := range names[:t.Len()] {
				axes = append(axes, arrow.Field{Name: string(name), Type: t.Elem()})
			}
			f.Type = arrow.StructOf(axes...)
		}
	case *arrow.ListType, *arrow.LargeListType:
		f.Type = listOf(separate(itemOf(f)), t)
	}
	return f
}

func appendElements(list []thrift.Struct, f arrow.Field) (_ []thrift.Struct, err error) {
	f = storage(f)
	repetition := required
	if f.Nullable || f.Type.ID() == arrow.NULL {
		repetition = optional
	}
	e := thrift.Struct{thrift.I32(elementRepetition, repetition), thrift.String(elementName, f.Name)}
	var children []arrow.Field
	nest := func(kind int16, middle string) {
		list = append(list, e.With(thrift.I32(elementChildren, 1)).With(annotation{kind: kind}.fields()...),
			thrift.Struct{thrift.I32(elementRepetition, repeated), thrift.String(elementName, middle), thrift.I32(elementChildren, len(children))})
	}
	switch t := f.Type.(type) {
	case *arrow.MapType:
		children = []arrow.Field{t.KeyField(), t.ItemField()}
		children[0].Name, children[0].Nullable, children[1].Name = "key", false, "value"
		nest(logicalMap, "key_value")
	case arrow.ListLikeType:
		children = []arrow.Field{t.ElemField()}
		children[0].Name = "element"
		nest(logicalList, "list")
	case *arrow.StructType:
		if children = t.Fields(); len(children) == 0 {
			return nil, errNoType(t)
		} else if err := checkNames(children); err != nil {
			return nil, err
		}
		list = append(list, e.With(thrift.I32(elementChildren, len(children))))
	default:
		physical, width, a, ok := storageOf(f)
		if !ok {
			return nil, errNoType(t)
		}
		if e = e.With(thrift.I32(elementType, physical)); physical == column.FixedByteArray {
			e = e.With(thrift.I32(elementWidth, width))
		}
		list = append(list, e.With(a.fields()...))
	}
	for _, child := range children {
		if list, err = appendElements(list, child); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func errNoType(t arrow.DataType) error {
	return fmt.Errorf("the type %v has no counterpart in Parquet; write an Arrow file", t)
}

// storageOf returns how a field that is not nested is stored, or false if it cannot be.
func storageOf(f arrow.Field) (physical column.Type, width int, a annotation, ok bool) {
	extension, _ := f.Metadata.GetValue(geometa.NameKey)
	bySize := func(bits int) column.Type {
		if bits <= 32 {
			return column.Int32
		}
		return column.Int64
	}
	switch t := f.Type.(type) {
	case *arrow.DictionaryType:
		f.Type = t.ValueType
		return storageOf(storage(f))
	case *arrow.NullType:
		return column.Int32, 0, annotation{kind: logicalNull}, true
	case *arrow.BooleanType:
		return column.Boolean, 0, a, true
	case *arrow.Int32Type:
		return column.Int32, 0, a, true
	case *arrow.Int64Type, *arrow.DurationType:
		return column.Int64, 0, a, true
	case *arrow.Int8Type, *arrow.Int16Type, *arrow.Uint8Type, *arrow.Uint16Type, *arrow.Uint32Type, *arrow.Uint64Type:
		bits := t.(arrow.FixedWidthDataType).BitWidth()
		return bySize(bits), 0, annotation{kind: logicalInteger, bits: bits, signed: arrow.IsSignedInteger(t.ID())}, true
	case *arrow.Float16Type:
		return column.FixedByteArray, 2, annotation{kind: logicalFloat16}, true
	case *arrow.Float32Type:
		return column.Float, 0, a, true
	case *arrow.Float64Type:
		return column.Double, 0, a, true
	case *arrow.Date32Type, *arrow.Date64Type:
		return column.Int32, 0, annotation{kind: logicalDate}, true
	case *arrow.Time32Type:
		return column.Int32, 0, annotation{kind: logicalTime, unit: arrow.Millisecond}, true
	case *arrow.Time64Type:
		return column.Int64, 0, annotation{kind: logicalTime, unit: t.Unit}, true
	case *arrow.TimestampType:
		return column.Int64, 0, annotation{kind: logicalTimestamp, unit: max(t.Unit, arrow.Millisecond), utc: t.TimeZone != ""}, true
	case arrow.DecimalType:
		a = annotation{kind: logicalDecimal, precision: t.GetPrecision(), scale: t.GetScale()}
		ok = a.precision > 0 && a.scale >= 0 && a.scale <= a.precision
		if a.precision <= 9 || t.BitWidth() == 32 {
			return column.Int32, 0, a, ok
		} else if a.precision <= 18 || t.BitWidth() == 64 {
			return column.Int64, 0, a, ok
		}
		return column.FixedByteArray, t.BitWidth() / 8, a, ok
	case *arrow.FixedSizeBinaryType:
		if extension == "arrow.uuid" && t.ByteWidth == 16 {
			a.kind = logicalUUID
		}
		return column.FixedByteArray, t.ByteWidth, a, t.ByteWidth > 0
	case arrow.BinaryDataType:
		if t.IsUtf8() && extension == "arrow.json" {
			a.kind = logicalJSON
		} else if t.IsUtf8() {
			a.kind = logicalString
		}
		return column.ByteArray, 0, a, true
	}
	return 0, 0, a, false
}
