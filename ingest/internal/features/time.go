package features

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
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
