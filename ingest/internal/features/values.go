package features

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// TimeType returns the type for a column of ISO 8601 times, given one of them:
// a timestamp that has a zone if the sample does, or text if it is no timestamp.
func TimeType(sample string) arrow.DataType {
	switch _, zoned, err := parseTime(sample); {
	case sample == "" || zoned:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	case err != nil:
		return arrow.BinaryTypes.String
	}
	return &arrow.TimestampType{Unit: arrow.Microsecond}
}

func parseTime(text string) (t time.Time, zoned bool, err error) {
	const date = len(time.DateOnly)
	if len(text) <= date {
		t, err = time.Parse(time.DateOnly, text)
		return t, false, err
	}
	stamp, zoned, err := arrow.TimestampFromStringInLocation(text, arrow.Microsecond, time.UTC)
	return stamp.ToTime(arrow.Microsecond), zoned, err
}

// AppendText adds UTF-8 to a column of strings, or ISO 8601 text to one of dates or timestamps.
func AppendText(to array.Builder, text []byte) error {
	if b, ok := to.(*array.StringBuilder); ok {
		if !utf8.Valid(text) {
			return fmt.Errorf("the text %.60q is not UTF-8, as this format's must be; write the file again", text)
		}
		b.BinaryBuilder.Append(text)
		return nil
	}
	if len(text) == 0 {
		return nil // no value
	}
	t, _, err := parseTime(string(text))
	switch b := to.(type) {
	case *array.Date32Builder:
		if err == nil {
			b.Append(arrow.Date32FromTime(t))
			return nil
		}
	case *array.TimestampBuilder:
		if err == nil {
			b.Append(arrow.Timestamp(t.UnixMicro()))
			return nil
		}
	}
	return Mistyped(to, string(text))
}

// Mistyped returns the error for a value that its column cannot hold.
func Mistyped(to array.Builder, value string) error {
	return fmt.Errorf("%.60q is not of the column's type, %v; correct the value or the type", value, to.Type())
}

// AppendNumber adds a number to a column of numbers, and reports whether the column can hold it.
func AppendNumber[T int64 | float64](to array.Builder, v T) bool {
	switch b := to.(type) {
	case *array.Float64Builder:
		b.Append(float64(v))
		return true
	case *array.Float32Builder:
		b.Append(float32(v))
		return true
	case *array.Int64Builder:
		b.Append(int64(v))
		return T(int64(v)) == v
	case *array.Int32Builder:
		b.Append(int32(v))
		return T(int32(v)) == v
	case *array.Int16Builder:
		b.Append(int16(v))
		return T(int16(v)) == v
	case *array.BooleanBuilder:
		b.Append(v != 0)
		return true
	}
	return false
}
