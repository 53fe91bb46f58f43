package text

import (
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

const secondsPerDay = 24 * 60 * 60

// temporal writes dates, times and durations in ISO 8601. It is nil for other types.
func temporal(column arrow.Array) func(dst []byte, row int) []byte {
	switch a := column.(type) {
	case *array.Date32:
		return func(dst []byte, row int) []byte { return appendDate(dst, int64(a.Value(row))) }
	case *array.Date64:
		return func(dst []byte, row int) []byte {
			days, _ := floorDiv(int64(a.Value(row)), secondsPerDay*1000)
			return appendDate(dst, days)
		}
	case *array.Time32:
		perSecond := ticksPerSecond(a)
		return func(dst []byte, row int) []byte { return appendClock(dst, uint64(a.Value(row)), perSecond) }
	case *array.Time64:
		perSecond := ticksPerSecond(a)
		return func(dst []byte, row int) []byte { return appendClock(dst, uint64(a.Value(row)), perSecond) }
	case *array.Timestamp:
		perSecond, zone := ticksPerSecond(a), ""
		if a.DataType().(*arrow.TimestampType).TimeZone != "" {
			zone = "Z" // Arrow stores a zoned time in UTC
		}
		return func(dst []byte, row int) []byte {
			days, ticks := floorDiv(int64(a.Value(row)), secondsPerDay*int64(perSecond))
			return append(appendClock(append(appendDate(dst, days), 'T'), uint64(ticks), perSecond), zone...)
		}
	case *array.Duration:
		perSecond := ticksPerSecond(a)
		return func(dst []byte, row int) []byte {
			ticks := uint64(a.Value(row))
			if a.Value(row) < 0 {
				dst, ticks = append(dst, '-'), -ticks
			}
			dst = strconv.AppendUint(append(dst, "PT"...), ticks/perSecond, 10)
			return append(appendFraction(dst, ticks%perSecond, perSecond), 'S')
		}
	}
	return nil
}

func ticksPerSecond(a arrow.Array) uint64 {
	return uint64(time.Second / a.DataType().(arrow.TemporalWithUnit).TimeUnit().Multiplier())
}

func floorDiv(n, d int64) (quotient, remainder int64) {
	if n%d < 0 {
		return n/d - 1, n%d + d
	}
	return n / d, n % d
}

func appendDate(dst []byte, days int64) []byte {
	date := time.Unix(days*secondsPerDay, 0).UTC()
	year, month, day := date.Date()
	if year < 1000 {
		return date.AppendFormat(dst, time.DateOnly)
	}
	dst = strconv.AppendInt(dst, int64(year), 10)
	return appendPair(append(appendPair(append(dst, '-'), uint64(month)), '-'), uint64(day))
}

func appendClock(dst []byte, ticks, perSecond uint64) []byte {
	seconds := ticks / perSecond
	dst = append(appendPair(dst, seconds/3600%100), ':')
	dst = append(appendPair(dst, seconds/60%60), ':')
	return appendFraction(appendPair(dst, seconds%60), ticks%perSecond, perSecond)
}

func appendPair(dst []byte, n uint64) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// appendFraction writes every digit of the unit, so that a column has one layout.
func appendFraction(dst []byte, ticks, perSecond uint64) []byte {
	if perSecond == 1 {
		return dst
	}
	point := len(dst)
	dst = strconv.AppendUint(dst, perSecond+ticks, 10) // a 1, then the digits with their leading zeros
	dst[point] = '.'
	return dst
}
