package tally

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/value"
)

// key is a column that rows are grouped by. A group is known by its keys' values, end to
// end. Each is its length plus one, as a varint, and then its bytes; null is a zero alone.
type key struct {
	value.Field
	period     string         // "", "hour", "day" or "month"
	zone       *time.Location // whose clock and calendar the periods follow
	resultType arrow.DataType
	isFloat    bool
}

// CutPeriod splits "at:hour", unless the schema, which may be nil, has a column of that whole name.
func CutPeriod(schema *arrow.Schema, by string) (name, period string) {
	for _, period := range []string{"hour", "day", "month"} {
		if name, ok := strings.CutSuffix(by, ":"+period); ok && (schema == nil || !schema.HasField(by)) {
			return name, period
		}
	}
	return by, ""
}

func newKey(field value.Field, period string) (k key, err error) {
	k = key{Field: field, period: period, zone: time.UTC}
	kind, storage := value.KindOf(field.Type), value.Decoded(field.Type)
	if period == "" {
		if k.resultType = valueType(field.Type); k.resultType == nil {
			return k, fmt.Errorf("column %q holds %v, which rows cannot be grouped by; convert it or choose another", field.Name, field.Type)
		}
		k.isFloat = storage.ID() == arrow.FLOAT32 || storage.ID() == arrow.FLOAT64
		return k, nil
	}
	if kind != value.Time && kind != value.Text && kind != value.Nothing {
		return k, fmt.Errorf("column %q holds %v, which has no %s; give dates, timestamps or text in ISO 8601", field.Name, field.Type, period)
	}
	hours := &arrow.TimestampType{Unit: arrow.Second, TimeZone: "UTC"}
	if t, ok := storage.(*arrow.TimestampType); ok {
		if k.zone, err = zoneNamed(t.TimeZone); err != nil {
			return k, fmt.Errorf("column %q is in the time zone %q, which this system does not know; convert it to UTC", field.Name, t.TimeZone)
		}
		hours.TimeZone = t.TimeZone
	}
	if k.resultType = hours; period != "hour" {
		k.resultType = arrow.FixedWidthTypes.Date32
	}
	return k, nil
}

// zoneNamed reads a zone as Arrow names it: by the tz database, as an offset, or not at all.
func zoneNamed(name string) (*time.Location, error) {
	if t, err := time.Parse("Z07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	return time.LoadLocation(name)
}

// valueType returns the type in which a column's values are reported, or nil if
// rows cannot be grouped by it.
func valueType(t arrow.DataType) arrow.DataType {
	if dictionary, ok := coords.Storage(t).(*arrow.DictionaryType); ok {
		t = dictionary.ValueType
	}
	switch storage := coords.Storage(t).(type) {
	case *arrow.DictionaryType:
	case arrow.BinaryDataType:
		if storage.IsUtf8() {
			return arrow.BinaryTypes.String
		}
		return arrow.BinaryTypes.Binary
	case *arrow.NullType:
		return arrow.BinaryTypes.String
	case arrow.FixedWidthDataType:
		return t
	}
	return nil
}

func (k *key) resultName() string {
	if k.period != "" {
		return k.Name + "_" + k.period
	}
	return k.Name
}

func (k *key) appendValue(text []byte, column *value.Column, row int) []byte {
	v, ok := column.At(row)
	if !ok {
		return append(text, 0)
	}
	if k.isFloat {
		switch f := floatOf(v); {
		case math.IsNaN(f):
			return append(text, 0)
		case f == 0: // of either sign
			return append(append(text, byte(len(v)+1)), make([]byte, len(v))...)
		}
	}
	return append(binary.AppendUvarint(text, uint64(len(v)+1)), v...)
}

func floatOf(v []byte) float64 {
	if len(v) == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(v)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(v))
}

func (k *key) readPeriods(t *Tally, column *value.Column, times []value.Scalar, start int) error {
	column.Read(value.Time, times, start)
	for i, at := range times {
		if at.Unreadable() {
			if err := t.discard(column, start+i, value.Time); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendPeriod appends the start of a time's period: the instant for an hour, and otherwise the date.
func (k *key) appendPeriod(text []byte, at value.Scalar) []byte {
	const hour, day = 3600, 24 * 3600
	if !at.Valid() {
		return append(text, 0)
	}
	instant := time.Unix(int64(at.Major), 0).In(k.zone)
	_, offset := instant.Zone()
	local := instant.Unix() + int64(offset)
	if k.period == "hour" {
		return binary.LittleEndian.AppendUint64(append(text, 8+1), uint64(instant.Unix()-(local%hour+hour)%hour))
	}
	days := (local - (local%day+day)%day) / day
	if k.period == "month" {
		days -= int64(instant.Day() - 1)
	}
	return binary.LittleEndian.AppendUint32(append(text, 4+1), uint32(days))
}

// nthValue returns one of the values that a group is known by, with nil for null.
func nthValue(text []byte, n int) (v []byte) {
	for range n + 1 {
		length, size := binary.Uvarint(text)
		if v, text = nil, text[size:]; length > 0 {
			v, text = text[:length-1], text[length-1:]
		}
	}
	return v
}
