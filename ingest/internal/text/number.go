package text

import (
	"bytes"
	"math"
	"strconv"

	"github.com/polyslab/polyslab/internal/option"
)

// Number reads a coordinate in any form that strconv.ParseFloat takes, with
// spaces around it or a typographic minus sign. A missing one is NaN.
func Number(value []byte) (number float64, ok bool) {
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

// NotNumber is the error for a coordinate that Number refuses.
func NotNumber(value []byte) error {
	remedy := "correct it"
	if bytes.ContainsRune(value, ',') {
		remedy = "write decimals with a point and no thousands separator, as in 1234.5"
	}
	return option.Errorf("%s is not a number; %s, or set %v", Quote(value), remedy, option.Name("BadRowsNull"))
}

// Quote returns the start of a value, for a message.
func Quote(value []byte) string {
	const most = 60
	if len(value) > most {
		return strconv.Quote(string(value[:most])) + "..."
	}
	return strconv.Quote(string(value))
}
