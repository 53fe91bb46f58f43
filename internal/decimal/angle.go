package decimal

import (
	"bytes"
	"fmt"
	"math"
	"strings"
)

// angleMarks may follow degrees, minutes and seconds. The lone bytes are those of
// Windows-1252, since a file that is only copied need not name its encoding.
var angleMarks = [3][]string{
	{"°", "º", "˚", "deg", "d", "\xb0", "\xba"},
	{"'", "′", "’", "´", "\x92", "\xb4"},
	{`"`, "″", "”", "''", "′′", "’’", "\x94"},
}

// angle reads degrees with any minutes and seconds, and with a letter of the
// compass before or after: 40°45'30"N, W74 00.5, 40.75N or -74:00:30.
func angle(value []byte) (degrees float64, axis Axis, ok bool) {
	const compass = "NnSsEeWw"
	if len(value) == 0 {
		return 0, 0, false
	}
	letter := strings.IndexByte(compass, value[0])
	if letter >= 0 {
		value = value[1:]
	} else if letter = strings.IndexByte(compass, value[len(value)-1]); letter >= 0 {
		value = value[:len(value)-1]
	}
	sign, value := cutSign(bytes.TrimSpace(value))
	degrees, parts, marked := sexagesimal(value)
	switch {
	case parts == 0 || degrees > 360:
		return 0, 0, false
	case letter < 0:
		// Without a letter or a mark, 12 30 and 12-05-20 could be anything.
		return sign * degrees, AnyAxis, marked || parts == 3 && !bytes.ContainsRune(value, '-')
	case letter/2%2 == 1: // south or west, for which a minus sign has two readings
		ok, sign = sign > 0, -1
	default:
		ok = true
	}
	if letter < 4 {
		return sign * degrees, Y, ok && degrees <= 90
	}
	return sign * degrees, X, ok
}

// sexagesimal adds up one to three parts, of which only the last may have a
// fraction, and counts them. It finds none if value holds anything else.
func sexagesimal(value []byte) (degrees float64, parts int, marked bool) {
	unit := 1.0
	for ; parts < len(angleMarks); parts++ {
		whole := countDigits(value)
		end := whole
		if prefixAmong(value[whole:], ".", ",") != "" {
			end += 1 + countDigits(value[whole+1:])
		}
		digits := append(make([]byte, 0, 32), value[:end]...)
		if end > whole {
			digits[whole] = '.'
		}
		part, _ := Parse(digits)
		// Rounding writes 59.96 seconds as 60.0.
		if whole == 0 || parts > 0 && (whole > 2 || part > 60) {
			break
		}
		degrees = float64(degrees*60) + part
		value = bytes.TrimSpace(value[end:])
		mark := prefixAmong(value, angleMarks[parts]...)
		if marked = marked || mark != ""; len(value) == len(mark) {
			return degrees / unit, parts + 1, marked
		} else if end > whole {
			break
		} else if mark == "" {
			mark = prefixAmong(value, ":", "-")
		}
		value, unit = bytes.TrimSpace(value[len(mark):]), unit*60
	}
	return 0, 0, false
}

// LatLon reads a latitude and then a longitude, with or without brackets, as in
// (40.75, -74.0) or 40°45'N 74°00'W. A missing pair is NaN.
func LatLon(value []byte) (lat, lon float64, err error) {
	if lat, lon, ok := plainPair(value); ok {
		return lat, lon, nil
	}
	pair := bytes.TrimSpace(value)
	if n := len(pair); n >= 2 && (pair[0] == '(' && pair[n-1] == ')' || pair[0] == '[' && pair[n-1] == ']') {
		pair = bytes.TrimSpace(pair[1 : n-1])
	}
	if IsMissing(pair) {
		return math.NaN(), math.NaN(), nil
	}
	first, second, found := splitPair(pair)
	if !found {
		return 0, 0, fmt.Errorf("%.60q is not a latitude and a longitude such as 40.75, -74.0", value)
	}
	// No angle has thousands, so a comma that is left is a decimal mark.
	if lat, err = (Notation{Axis: Y, Comma: bytes.ContainsRune(first, ',')}).Read(first); err == nil {
		lon, err = Notation{Axis: X, Comma: bytes.ContainsRune(second, ',')}.Read(second)
	}
	return lat, lon, err
}

// plainPair is the short way for the usual form: two decimals, with a comma and perhaps a space between.
func plainPair(value []byte) (lat, lon float64, ok bool) {
	lat, n := Parse(value)
	if n == 0 || n+1 >= len(value) || value[n] != ',' {
		return 0, 0, false
	}
	if value = value[n+1:]; value[0] == ' ' {
		value = value[1:]
	}
	lon, n = Parse(value)
	return lat, lon, n > 0 && n == len(value) && !math.IsInf(lat, 0) && !math.IsInf(lon, 0)
}

// splitPair cuts at the surest separator that a pair has just one of, or else by its letters.
func splitPair(pair []byte) (first, second []byte, found bool) {
	for _, separator := range [...]string{";", ", ", ",", " "} {
		if bytes.Count(pair, []byte(separator)) == 1 {
			return bytes.Cut(pair, []byte(separator))
		}
	}
	if i := bytes.IndexAny(pair, "NS"); i > 0 {
		return pair[:i+1], pair[i+1:], i+1 < len(pair)
	} else if j := bytes.IndexAny(pair, "EW"); i == 0 && j > 0 {
		return pair[:j], pair[j:], true
	}
	return nil, nil, false
}
