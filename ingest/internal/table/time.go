package table

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// Times learns the type for a column of ISO 8601 times. The zero value has seen none.
type Times struct{ zoned, local, other bool }

// Add notes one of the times. An empty one is null.
func (t *Times) Add(text string) {
	switch _, zoned, err := parseTime(text); {
	case text == "":
	case err != nil:
		t.other = true
	case zoned:
		t.zoned = true
	default:
		t.local = true
	}
}

// Type returns a timestamp, which is in UTC unless the times have no zone. If only
// some have one, or some are no times, only text holds them all unaltered.
func (t Times) Type() arrow.DataType {
	switch {
	case t.other || t.zoned && t.local:
		return arrow.BinaryTypes.String
	case t.local:
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	}
	return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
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
