package geopackage

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/attrs"
	"github.com/polyslab/polyslab/ingest/internal/features"
)

// record reads the values of one row in turn.
type record struct{ types, values []byte }

func parseRecord(data []byte) (record, error) {
	size, rest := varint(data)
	if start := len(data) - len(rest); size >= int64(start) && size <= int64(len(data)) {
		return record{data[start:size], data[size:]}, nil
	}
	return record{}, errPages
}

// next returns the next value. A blob is given as text.
func (r *record) next() (attrs.Value, error) {
	const null, float, zero, one, firstString = 0, 7, 8, 9, 12
	var serial, size int64
	switch serial, r.types = varint(r.types); {
	case serial >= firstString:
		size = (serial - firstString) / 2
	case serial < null || serial > one:
		return attrs.Value{}, errPages
	default:
		size = int64("\x00\x01\x02\x03\x04\x06\x08\x08\x00\x00"[serial])
	}
	if size > int64(len(r.values)) {
		return attrs.Value{}, errPages
	}
	b := r.values[:size]
	switch r.values = r.values[size:]; {
	case serial >= firstString:
		return attrs.Text(b), nil
	case serial == null:
		return attrs.Value{}, nil
	case serial == float:
		return attrs.Float(math.Float64frombits(binary.BigEndian.Uint64(b))), nil
	case serial >= zero:
		return attrs.Int(serial - zero), nil
	}
	v := int64(int8(b[0]))
	for _, c := range b[1:] {
		v = v<<8 | int64(c)
	}
	return attrs.Int(v), nil
}

// appendValue adds a value unless it is null. SQLite lets any column hold any kind of value.
func appendValue(to array.Builder, v attrs.Value) error {
	switch v.Kind() {
	case attrs.KindNull:
		return nil
	case attrs.KindText:
	case attrs.KindFloat:
		if features.AppendNumber(to, v.Float()) {
			return nil
		}
	default:
		if features.AppendNumber(to, v.Int()) {
			return nil
		}
	}
	if b, ok := to.(*array.BinaryBuilder); ok {
		b.Append(v.Text())
		return nil
	}
	return features.AppendText(to, v.Text())
}

// unwrap returns the WKB in a geometry's value, which follows a header and an optional box.
func unwrap(v attrs.Value) ([]byte, error) {
	const headerSize, extended = 8, 1 << 5
	if v.Kind() == attrs.KindNull {
		return nil, nil
	}
	if b := v.Text(); len(b) > headerSize && string(b[:3]) == "GP\x00" && b[3]&extended == 0 {
		boxSizes := [...]int{0, 32, 48, 48, 64}
		if box := int(b[3] >> 1 & 7); box < len(boxSizes) && len(b) > headerSize+boxSizes[box] {
			return b[headerSize+boxSizes[box]:], nil
		}
	}
	return nil, errors.New("its geometry is damaged, or not in GeoPackage's standard form")
}
