package parquet

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/geometa"
)

// The members of the union LogicalType.
const (
	logicalString    = 1
	logicalMap       = 2
	logicalList      = 3
	logicalEnum      = 4
	logicalDecimal   = 5
	logicalDate      = 6
	logicalTime      = 7
	logicalTimestamp = 8
	logicalInterval  = 9 // reserved: only a converted type says it
	logicalInteger   = 10
	logicalNull      = 11
	logicalJSON      = 12
	logicalUUID      = 14
	logicalFloat16   = 15
	logicalGeometry  = 17
	logicalGeography = 18
)

// annotation is a logical type, with whichever parameters its kind has.
type annotation struct {
	kind             int16
	precision, scale int32
	unit             arrow.TimeUnit // Parquet numbers its three as Arrow does
	utc              bool
	bits             int
	signed           bool
	crs              string
	edges            int64
}

// convertedTypes gives the meaning of each value of ConvertedType, the older way to annotate.
var convertedTypes = [...]annotation{
	0:  {kind: logicalString},
	1:  {kind: logicalMap},
	2:  {kind: logicalMap},
	3:  {kind: logicalList},
	4:  {kind: logicalEnum},
	5:  {kind: logicalDecimal},
	6:  {kind: logicalDate},
	7:  {kind: logicalTime, unit: arrow.Millisecond, utc: true},
	8:  {kind: logicalTime, unit: arrow.Microsecond, utc: true},
	9:  {kind: logicalTimestamp, unit: arrow.Millisecond, utc: true},
	10: {kind: logicalTimestamp, unit: arrow.Microsecond, utc: true},
	11: {kind: logicalInteger, bits: 8},
	12: {kind: logicalInteger, bits: 16},
	13: {kind: logicalInteger, bits: 32},
	14: {kind: logicalInteger, bits: 64},
	15: {kind: logicalInteger, bits: 8, signed: true},
	16: {kind: logicalInteger, bits: 16, signed: true},
	17: {kind: logicalInteger, bits: 32, signed: true},
	18: {kind: logicalInteger, bits: 64, signed: true},
	19: {kind: logicalJSON},
	21: {kind: logicalInterval},
}

func annotationOf(e element) (a annotation) {
	logical := e.Struct.Struct(elementLogical)
	if len(logical) == 0 {
		if converted := e.Int(elementConverted); e.Has(elementConverted) && converted >= 0 && converted < int64(len(convertedTypes)) {
			a = convertedTypes[converted]
			a.precision, a.scale = int32(e.Int(elementPrecision)), int32(e.Int(elementScale))
		}
		return a
	}
	a.kind = logical[0].ID
	switch parameters := logical.Struct(a.kind); a.kind {
	case logicalDecimal:
		a.scale, a.precision = int32(parameters.Int(1)), int32(parameters.Int(2))
	case logicalTime, logicalTimestamp:
		unit := parameters.Struct(2)
		if len(unit) == 0 || unit[0].ID < 1 || unit[0].ID > 3 {
			return annotation{}
		}
		a.utc, a.unit = parameters.Bool(1), arrow.TimeUnit(unit[0].ID)
	case logicalInteger:
		a.bits, a.signed = int(parameters.Int(1)), parameters.Bool(2)
	case logicalGeometry, logicalGeography:
		a.crs, a.edges = parameters.String(1), parameters.Int(2)
	}
	return a
}

// fields returns the fields of a SchemaElement that say the annotation, in both ways.
func (a annotation) fields() (fields []thrift.Field) {
	if a.kind == 0 {
		return nil
	}
	var parameters []thrift.Field
	switch a.kind {
	case logicalDecimal:
		parameters = []thrift.Field{thrift.I32(1, a.scale), thrift.I32(2, a.precision)}
		fields = []thrift.Field{thrift.I32(elementScale, a.scale), thrift.I32(elementPrecision, a.precision)}
	case logicalTime, logicalTimestamp:
		parameters = []thrift.Field{thrift.Bool(1, a.utc), thrift.Nested(2, thrift.Nested(int16(a.unit)))}
	case logicalInteger:
		parameters = []thrift.Field{thrift.I8(1, a.bits), thrift.Bool(2, a.signed)}
	}
	fields = append(fields, thrift.Nested(elementLogical, thrift.Nested(a.kind, parameters...)))
	a.precision, a.scale = 0, 0
	for converted, meaning := range convertedTypes {
		if meaning == a {
			return append(fields, thrift.I32(elementConverted, converted))
		}
	}
	return fields
}

// integerTypes lists the signed types by size, then the unsigned ones.
var integerTypes = [...]arrow.FixedWidthDataType{
	&arrow.Int8Type{}, &arrow.Int16Type{}, &arrow.Int32Type{}, &arrow.Int64Type{},
	&arrow.Uint8Type{}, &arrow.Uint16Type{}, &arrow.Uint32Type{}, &arrow.Uint64Type{},
}

// naturalType returns a leaf's type. An annotation that does not fit the physical type is passed over.
func naturalType(l *leaf, a annotation) arrow.DataType {
	integer := l.Type == column.Int32 || l.Type == column.Int64
	switch {
	case a.kind == logicalNull:
		return arrow.Null
	case a.kind == logicalInteger && integer && max(a.bits, 32) == 8*l.Width:
		for _, t := range integerTypes {
			if t.BitWidth() == a.bits && arrow.IsSignedInteger(t.ID()) == a.signed {
				return t
			}
		}
	case a.kind == logicalDecimal && (integer || l.Type >= column.ByteArray) && a.precision > 0 && a.scale >= 0 && a.scale <= a.precision:
		if a.precision <= 38 {
			return &arrow.Decimal128Type{Precision: a.precision, Scale: a.scale}
		} else if a.precision <= 76 {
			return &arrow.Decimal256Type{Precision: a.precision, Scale: a.scale}
		}
	case a.kind == logicalDate && l.Type == column.Int32:
		return arrow.FixedWidthTypes.Date32
	case a.kind == logicalTime && l.Type == column.Int32 && a.unit == arrow.Millisecond:
		return arrow.FixedWidthTypes.Time32ms
	case a.kind == logicalTime && l.Type == column.Int64 && a.unit != arrow.Millisecond:
		return &arrow.Time64Type{Unit: a.unit}
	case a.kind == logicalTimestamp && l.Type == column.Int64 && a.utc:
		return &arrow.TimestampType{Unit: a.unit, TimeZone: "UTC"}
	case a.kind == logicalTimestamp && l.Type == column.Int64:
		return &arrow.TimestampType{Unit: a.unit}
	case (a.kind == logicalString || a.kind == logicalEnum || a.kind == logicalJSON) && l.Type == column.ByteArray:
		return arrow.BinaryTypes.String
	case a.kind == logicalFloat16 && l.Width == 2:
		return arrow.FixedWidthTypes.Float16
	case a.kind == logicalInterval && l.Type == column.FixedByteArray && l.Width == 12:
		return arrow.FixedWidthTypes.MonthDayNanoInterval
	}
	return [...]arrow.DataType{
		column.Boolean:        arrow.FixedWidthTypes.Boolean,
		column.Int32:          arrow.PrimitiveTypes.Int32,
		column.Int64:          arrow.PrimitiveTypes.Int64,
		column.Int96:          &arrow.TimestampType{Unit: arrow.Nanosecond},
		column.Float:          arrow.PrimitiveTypes.Float32,
		column.Double:         arrow.PrimitiveTypes.Float64,
		column.ByteArray:      arrow.BinaryTypes.Binary,
		column.FixedByteArray: &arrow.FixedSizeBinaryType{ByteWidth: l.Width},
	}[l.Type]
}

// refine returns the type that a column had before it was written, where that is
// another way to hold the values of its natural type.
func refine(natural, hint arrow.DataType) arrow.DataType {
	switch hint := hint.(type) {
	case *arrow.DictionaryType:
		values := refine(natural, hint.ValueType)
		if _, ok := values.(arrow.BinaryDataType); ok {
			return &arrow.DictionaryType{IndexType: hint.IndexType, ValueType: values, Ordered: hint.Ordered}
		}
		return values
	case arrow.BinaryDataType:
		if text, ok := natural.(arrow.BinaryDataType); ok && text.IsUtf8() == hint.IsUtf8() {
			return hint
		}
	case *arrow.TimestampType:
		if t, ok := natural.(*arrow.TimestampType); ok && hint.TimeZone != "" {
			return &arrow.TimestampType{Unit: t.Unit, TimeZone: hint.TimeZone}
		}
	case *arrow.DurationType:
		if natural.ID() == arrow.INT64 {
			return hint
		}
	case arrow.DecimalType:
		if d, ok := natural.(arrow.DecimalType); ok && d.GetPrecision() == hint.GetPrecision() && d.GetScale() == hint.GetScale() {
			return hint
		}
	}
	return natural
}

// orderOf returns the order of a leaf's statistics, where it is one that we compute.
func orderOf(l *leaf, natural arrow.DataType, a annotation) column.Order {
	switch {
	case a.kind == logicalNull || a.kind > logicalUUID: // geometries and whatever is newer
		return column.Unordered
	case arrow.IsUnsignedInteger(natural.ID()) || l.Type == column.Boolean || natural.ID() == arrow.STRING:
		return column.Unsigned
	case l.Type >= column.ByteArray && (a.kind == 0 || a.kind == logicalUUID):
		return column.Unsigned
	case l.Type >= column.ByteArray || l.Type == column.Int96:
		return column.Unordered
	}
	return column.Signed
}

// geometryOf describes a column of the GEOMETRY or GEOGRAPHY type.
func geometryOf(a annotation, metadata arrow.Metadata) geometa.Geometry {
	system, edges := a.crs, ""
	switch prefix, rest, _ := strings.Cut(a.crs, ":"); {
	case a.crs == "":
		system = crs.LonLat
	case a.crs == "srid:0":
		system = ""
	case prefix == "srid":
		system = "EPSG:" + rest
	case prefix == "projjson":
		if stored, ok := metadata.GetValue(rest); ok {
			system = stored
		}
	}
	if a.kind == logicalGeography {
		algorithms := [...]string{"spherical", "vincenty", "thomas", "andoyer", "karney"}
		edges = algorithms[min(uint64(a.edges), uint64(len(algorithms)-1))]
	}
	return geometa.NewGeometry(system, edges)
}
