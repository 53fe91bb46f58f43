package flatgeobuf

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// valueType is the specification's ColumnType. Those before typeString are numbers.
type valueType uint8

const (
	typeString   valueType = 11
	typeDateTime valueType = 13
	typeBinary   valueType = 14
)

var numberSizes = [typeString]uint64{1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8}

func (t valueType) arrow() arrow.DataType {
	p := arrow.PrimitiveTypes
	return [...]arrow.DataType{
		p.Int8, p.Uint8, arrow.FixedWidthTypes.Boolean, p.Int16, p.Uint16, p.Int32, p.Uint32, p.Int64, p.Uint64,
		p.Float32, p.Float64, arrow.BinaryTypes.String, arrow.BinaryTypes.String, table.Times{}.Type(), arrow.BinaryTypes.Binary,
	}[t]
}

func (f *file) decode(run []byte, rows *features.Rows) error {
	s, wantsAny := shape{Rows: rows}, rows.WantsAny() || len(f.types) == 0
	var b buffer
	for record := range records(run) {
		b = buffer{data: record}
		feature := b.root()
		var err error
		if wantsAny {
			err = f.properties(feature, rows.Values)
		}
		if geometry := feature.table(featureGeometry); err == nil && geometry.at != 0 {
			s.unread = len(record)
			err = s.geometry(geometry, f.kind, 0)
		}
		if b.damaged {
			err = errDamaged
		}
		if err != nil {
			return rows.Failed(err)
		}
		rows.Next()
	}
	return nil
}

// properties sets the values that a feature has.
func (f *file) properties(feature object, values []table.Value) error {
	if len(f.types) == 0 && feature.tables(featureColumns).len > 0 {
		return errors.New("it has columns of its own, which are not supported; write the file with its columns in the header")
	}
	// Some writers leave one byte of padding.
	for rest := feature.vector(featureProperties, 1); len(rest) > 1; {
		column, size := int(binary.LittleEndian.Uint16(rest)), uint64(0)
		switch rest = rest[2:]; {
		case column < len(f.types) && f.types[column] < typeString:
			size = numberSizes[f.types[column]]
		case column < len(f.types) && len(rest) >= 4:
			size, rest = uint64(binary.LittleEndian.Uint32(rest)), rest[4:]
		default:
			return errDamaged
		}
		if size > uint64(len(rest)) {
			return errDamaged
		}
		if values[column] = table.Text(rest[:size]); f.types[column] < typeString {
			values[column] = table.Bits(littleEndian(rest[:size]))
		}
		rest = rest[size:]
	}
	return nil
}
