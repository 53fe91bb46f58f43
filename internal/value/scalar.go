// Package value reads a column's values by their meaning, so that the text "2",
// the integer 2 and the float 2.0 are one number, whatever file they came from.
//
// It may import Arrow v15 and internal/{coords,decimal}.
package value

import (
	"bytes"
	"math"
	"math/big"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/decimal"
)

// Kind is what the values of a type can be compared with.
type Kind uint8

// The kinds. Text may be read as a Number or a Time, and Nothing as anything.
const (
	Other   Kind = iota // lists, durations and the like
	Nothing             // the type whose every value is null
	Text
	Binary
	Number // booleans are 0 and 1
	Time   // dates and timestamps
)

func (k Kind) String() string {
	return [...]string{"value", "null", "text", "binary value", "number", "date or time in ISO 8601"}[k]
}

// Decoded returns the type of a column's values, past any dictionary and extension.
func Decoded(t arrow.DataType) arrow.DataType {
	if dictionary, ok := coords.Storage(t).(*arrow.DictionaryType); ok {
		t = dictionary.ValueType
	}
	return coords.Storage(t)
}

// KindOf returns the kind of a type.
func KindOf(t arrow.DataType) Kind {
	switch t = Decoded(t); t.ID() {
	case arrow.NULL:
		return Nothing
	case arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW:
		return Text
	case arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY:
		return Binary
	case arrow.DATE32, arrow.DATE64, arrow.TIMESTAMP:
		return Time
	}
	if coords.IsNumber(t) || t.ID() == arrow.BOOL {
		return Number
	}
	return Other
}

// Scalar is a number or a time. For a number, Major is the nearest float64 and
// Minor is what that leaves of an integer, so identifiers of up to 34 digits stay
// apart. For a time they are the seconds since 1970 in UTC, and the nanoseconds.
type Scalar struct {
	Major float64
	Minor int64
}

var (
	null       = Scalar{math.NaN(), 0}
	unreadable = Scalar{math.NaN(), 1}
)

// Valid reports whether s is a value, and neither null nor Unreadable.
func (s Scalar) Valid() bool { return !math.IsNaN(s.Major) }

// Unreadable reports whether s stands for something that is not of the kind asked for.
func (s Scalar) Unreadable() bool { return !s.Valid() && s.Minor != 0 }

// Less orders valid scalars.
func (s Scalar) Less(t Scalar) bool {
	return s.Major < t.Major || s.Major == t.Major && s.Minor < t.Minor
}

// Compare is Less for sorting.
func Compare(s, t Scalar) int {
	switch {
	case s.Less(t):
		return -1
	case t.Less(s):
		return +1
	}
	return 0
}

// exactBelow is the magnitude up to which a float64 holds every integer.
const exactBelow = 1 << 53

// Huge reports whether a finite number lies where a float64 no longer holds every integer.
func (s Scalar) Huge() bool { return math.Abs(s.Major) >= exactBelow && !math.IsInf(s.Major, 0) }

func fromInt(n int64) Scalar {
	if -exactBelow < n && n < exactBelow {
		return Scalar{float64(n), 0}
	}
	if n < 0 {
		s := fromUint(-uint64(n))
		return Scalar{-s.Major, -s.Minor}
	}
	return fromUint(uint64(n))
}

func fromUint(n uint64) Scalar {
	major := float64(n)
	if major == 1<<64 {
		return Scalar{major, int64(n)}
	}
	return Scalar{major, int64(n - uint64(major))}
}

// fromBig returns an integer whose nearest float64 is known, and finite.
func fromBig(n *big.Int, major float64) Scalar {
	rounded, _ := big.NewFloat(major).Int(nil)
	return Scalar{major, rounded.Sub(n, rounded).Int64()}
}

// ParseNumber reads a number, with commas where they cannot be mistaken, or true or false.
// A blank and words such as NA are null.
func ParseNumber(text []byte) Scalar { return parseNumber(text, decimal.Notation{}) }

func parseNumber(text []byte, notation decimal.Notation) Scalar {
	major, ok := decimal.Read(text)
	if notation.Comma || !ok && bytes.ContainsAny(text, "0123456789") {
		number, err := notation.Read(text)
		major, ok = number, err == nil
	}
	switch {
	case !ok && bytes.EqualFold(bytes.TrimSpace(text), []byte("true")):
		return Scalar{Major: 1}
	case !ok && bytes.EqualFold(bytes.TrimSpace(text), []byte("false")):
		return Scalar{}
	case !ok:
		return unreadable
	case math.Abs(major) >= exactBelow && math.Abs(major) < 1e77:
		digits, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("."))
		if bytes.ContainsAny(text, "eE") {
			break
		}
		if n, err := strconv.ParseInt(string(digits), 10, 64); err == nil && float64(n) == major {
			return fromInt(n)
		}
		if n, ok := new(big.Int).SetString(string(digits), 10); ok && n.BitLen() >= 53 { // not a first group of three
			return fromBig(n, major)
		}
	}
	return Scalar{Major: major}
}
