package decimal

import (
	"bytes"
	"math"
	"strconv"
)

// Read reads a whole value in any form that strconv.ParseFloat takes, with
// spaces around it or a typographic minus sign. A missing one is NaN.
func Read(value []byte) (number float64, ok bool) {
	if number, n := Parse(value); n > 0 && n == len(value) {
		return number, !math.IsInf(number, 0)
	}
	value = bytes.TrimSpace(value)
	if IsMissing(value) {
		return math.NaN(), true
	}
	if rest, found := bytes.CutPrefix(value, []byte("−")); found {
		value = append([]byte("-"), rest...)
	}
	number, err := strconv.ParseFloat(string(value), 64)
	return number, err == nil
}

// IsMissing reports whether a value is empty, or NA, NaN or null in any letter case.
func IsMissing(value []byte) bool {
	return len(value) == 0 || len(value) <= len("null") &&
		(bytes.EqualFold(value, []byte("na")) || bytes.EqualFold(value, []byte("nan")) || bytes.EqualFold(value, []byte("null")))
}
