package arrow18

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	arrow15 "github.com/apache/arrow/go/v15/arrow"
)

// The keys under which a field's metadata names its extension type.
const (
	extensionName     = "ARROW:extension:name"
	extensionMetadata = "ARROW:extension:metadata"
)

// SchemaToV15 converts a schema. A field of an extension type gets its storage
// type, with the extension's name and metadata in the field's metadata. The
// 32- and 64-bit decimals, which v15 lacks, become 128-bit ones.
func SchemaToV15(s *arrow.Schema) *arrow15.Schema {
	metadata := arrow15.NewMetadata(s.Metadata().Keys(), s.Metadata().Values())
	return arrow15.NewSchema(each(s.Fields(), fieldToV15), &metadata)
}

// SchemaFromV15 converts a schema, treating extension types as SchemaToV15 does.
func SchemaFromV15(s *arrow15.Schema) *arrow.Schema {
	metadata := arrow.NewMetadata(s.Metadata().Keys(), s.Metadata().Values())
	return arrow.NewSchema(each(s.Fields(), fieldFromV15), &metadata)
}

func fieldToV15(f arrow.Field) arrow15.Field {
	keys, values := describeExtension(f.Type, f.Metadata.Keys(), f.Metadata.Values())
	return arrow15.Field{Name: f.Name, Type: typeToV15(f.Type), Nullable: f.Nullable, Metadata: arrow15.NewMetadata(keys, values)}
}

func fieldFromV15(f arrow15.Field) arrow.Field {
	keys, values := describeExtension(f.Type, f.Metadata.Keys(), f.Metadata.Values())
	return arrow.Field{Name: f.Name, Type: typeFromV15(f.Type), Nullable: f.Nullable, Metadata: arrow.NewMetadata(keys, values)}
}

// describeExtension returns a field's metadata with the keys that name its
// type, if that is an extension type of either version.
func describeExtension(fieldType any, keys, values []string) (_, _ []string) {
	extension, ok := fieldType.(interface {
		ExtensionName() string
		Serialize() string
	})
	if !ok {
		return keys, values
	}
	k := []string{extensionName, extensionMetadata}
	v := []string{extension.ExtensionName(), extension.Serialize()}
	for i, key := range keys {
		if key != extensionName && key != extensionMetadata {
			k, v = append(k, key), append(v, values[i])
		}
	}
	return k, v
}

// simpleTypes pairs the types that have no parameters.
var simpleTypes = [...]struct {
	v18 arrow.DataType
	v15 arrow15.DataType
}{
	{&arrow.Float64Type{}, &arrow15.Float64Type{}},
	{&arrow.BooleanType{}, &arrow15.BooleanType{}},
	{&arrow.StringType{}, &arrow15.StringType{}},
	{arrow.Null, arrow15.Null}, // nil pointers, which Arrow takes to differ from any other
	{&arrow.Int8Type{}, &arrow15.Int8Type{}},
	{&arrow.Int16Type{}, &arrow15.Int16Type{}},
	{&arrow.Int32Type{}, &arrow15.Int32Type{}},
	{&arrow.Int64Type{}, &arrow15.Int64Type{}},
	{&arrow.Uint8Type{}, &arrow15.Uint8Type{}},
	{&arrow.Uint16Type{}, &arrow15.Uint16Type{}},
	{&arrow.Uint32Type{}, &arrow15.Uint32Type{}},
	{&arrow.Uint64Type{}, &arrow15.Uint64Type{}},
	{&arrow.Float16Type{}, &arrow15.Float16Type{}},
	{&arrow.Float32Type{}, &arrow15.Float32Type{}},
	{&arrow.BinaryType{}, &arrow15.BinaryType{}},
	{&arrow.LargeStringType{}, &arrow15.LargeStringType{}},
	{&arrow.LargeBinaryType{}, &arrow15.LargeBinaryType{}},
	{&arrow.StringViewType{}, &arrow15.StringViewType{}},
	{&arrow.BinaryViewType{}, &arrow15.BinaryViewType{}},
	{&arrow.Date32Type{}, &arrow15.Date32Type{}},
	{&arrow.Date64Type{}, &arrow15.Date64Type{}},
	{&arrow.MonthIntervalType{}, &arrow15.MonthIntervalType{}},
	{&arrow.DayTimeIntervalType{}, &arrow15.DayTimeIntervalType{}},
	{&arrow.MonthDayNanoIntervalType{}, &arrow15.MonthDayNanoIntervalType{}},
}

func typeToV15(t arrow.DataType) arrow15.DataType {
	for _, pair := range simpleTypes {
		if pair.v18.ID() == t.ID() {
			return pair.v15
		}
	}
	switch t := t.(type) {
	case arrow.ExtensionType:
		return typeToV15(t.StorageType())
	case *arrow.FixedSizeBinaryType:
		return &arrow15.FixedSizeBinaryType{ByteWidth: t.ByteWidth}
	case *arrow.TimestampType:
		return &arrow15.TimestampType{Unit: arrow15.TimeUnit(t.Unit), TimeZone: t.TimeZone}
	case *arrow.Time32Type:
		return &arrow15.Time32Type{Unit: arrow15.TimeUnit(t.Unit)}
	case *arrow.Time64Type:
		return &arrow15.Time64Type{Unit: arrow15.TimeUnit(t.Unit)}
	case *arrow.DurationType:
		return &arrow15.DurationType{Unit: arrow15.TimeUnit(t.Unit)}
	case *arrow.Decimal256Type:
		return &arrow15.Decimal256Type{Precision: t.Precision, Scale: t.Scale}
	case arrow.DecimalType:
		return &arrow15.Decimal128Type{Precision: t.GetPrecision(), Scale: t.GetScale()}
	case *arrow.ListType:
		return arrow15.ListOfField(fieldToV15(t.ElemField()))
	case *arrow.LargeListType:
		return arrow15.LargeListOfField(fieldToV15(t.ElemField()))
	case *arrow.ListViewType:
		return arrow15.ListViewOfField(fieldToV15(t.ElemField()))
	case *arrow.LargeListViewType:
		return arrow15.LargeListViewOfField(fieldToV15(t.ElemField()))
	case *arrow.FixedSizeListType:
		return arrow15.FixedSizeListOfField(t.Len(), fieldToV15(t.ElemField()))
	case *arrow.StructType:
		return arrow15.StructOf(each(t.Fields(), fieldToV15)...)
	case *arrow.MapType:
		key, item := fieldToV15(t.KeyField()), fieldToV15(t.ItemField())
		m := arrow15.MapOfWithMetadata(key.Type, key.Metadata, item.Type, item.Metadata)
		m.KeysSorted = t.KeysSorted
		m.SetItemNullable(item.Nullable)
		return m
	case arrow.UnionType:
		return arrow15.UnionOf(arrow15.UnionMode(t.Mode()), each(t.Fields(), fieldToV15), t.TypeCodes())
	case *arrow.DictionaryType:
		return &arrow15.DictionaryType{IndexType: typeToV15(t.IndexType), ValueType: typeToV15(t.ValueType), Ordered: t.Ordered}
	case *arrow.RunEndEncodedType:
		return arrow15.RunEndEncodedOf(typeToV15(t.RunEnds()), typeToV15(t.Encoded()))
	}
	panic(fmt.Sprintf("arrow18: %T is not a type of Arrow v18.9", t))
}

func typeFromV15(t arrow15.DataType) arrow.DataType {
	for _, pair := range simpleTypes {
		if pair.v15.ID() == t.ID() {
			return pair.v18
		}
	}
	switch t := t.(type) {
	case arrow15.ExtensionType:
		return typeFromV15(t.StorageType())
	case *arrow15.FixedSizeBinaryType:
		return &arrow.FixedSizeBinaryType{ByteWidth: t.ByteWidth}
	case *arrow15.TimestampType:
		return &arrow.TimestampType{Unit: arrow.TimeUnit(t.Unit), TimeZone: t.TimeZone}
	case *arrow15.Time32Type:
		return &arrow.Time32Type{Unit: arrow.TimeUnit(t.Unit)}
	case *arrow15.Time64Type:
		return &arrow.Time64Type{Unit: arrow.TimeUnit(t.Unit)}
	case *arrow15.DurationType:
		return &arrow.DurationType{Unit: arrow.TimeUnit(t.Unit)}
	case *arrow15.Decimal256Type:
		return &arrow.Decimal256Type{Precision: t.Precision, Scale: t.Scale}
	case *arrow15.Decimal128Type:
		return &arrow.Decimal128Type{Precision: t.Precision, Scale: t.Scale}
	case *arrow15.ListType:
		return arrow.ListOfField(fieldFromV15(t.ElemField()))
	case *arrow15.LargeListType:
		return arrow.LargeListOfField(fieldFromV15(t.ElemField()))
	case *arrow15.ListViewType:
		return arrow.ListViewOfField(fieldFromV15(t.ElemField()))
	case *arrow15.LargeListViewType:
		return arrow.LargeListViewOfField(fieldFromV15(t.ElemField()))
	case *arrow15.FixedSizeListType:
		return arrow.FixedSizeListOfField(t.Len(), fieldFromV15(t.ElemField()))
	case *arrow15.StructType:
		return arrow.StructOf(each(t.Fields(), fieldFromV15)...)
	case *arrow15.MapType:
		m := arrow.MapOfFields(fieldFromV15(t.KeyField()), fieldFromV15(t.ItemField()))
		m.KeysSorted = t.KeysSorted
		return m
	case arrow15.UnionType:
		return arrow.UnionOf(arrow.UnionMode(t.Mode()), each(t.Fields(), fieldFromV15), t.TypeCodes())
	case *arrow15.DictionaryType:
		return &arrow.DictionaryType{IndexType: typeFromV15(t.IndexType), ValueType: typeFromV15(t.ValueType), Ordered: t.Ordered}
	case *arrow15.RunEndEncodedType:
		return arrow.RunEndEncodedOf(typeFromV15(t.RunEnds()), typeFromV15(t.Encoded()))
	}
	panic(fmt.Sprintf("arrow18: %T is not a type of Arrow v15", t))
}
