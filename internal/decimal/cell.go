package decimal

import (
	"bytes"
	"fmt"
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

// IsMissing reports whether a value is empty, or is a program's word for null in any letter case.
func IsMissing(value []byte) bool {
	if len(value) == 0 || len(value) > len("<null>") || value[0]-'0' <= 9 {
		return len(value) == 0
	}
	for _, word := range [...]string{"NA", "NaN", "null", "N/A", "#N/A", "<NA>", "<Null>", "None", `\N`} {
		if len(word) == len(value) && bytes.EqualFold(value, []byte(word)) {
			return true
		}
	}
	return false
}

// Axis says which letters of the compass a value may have.
type Axis uint8

// The axes. Only a coordinate may be an angle: elsewhere 5W is likelier to be watts.
const (
	NoAxis Axis = iota
	X
	Y
	AnyAxis
)

// Notation is what is known of how a column's numbers are typed. The zero value
// takes 1.234 for a decimal, and refuses 1,234.
type Notation struct {
	Axis    Axis
	Comma   bool // the decimal mark is a comma
	Grouped bool // the other mark is known to separate thousands
}

// Read is the function Read for numbers as people type them too: with a decimal
// comma, with thousands separators, or as an angle.
func (n Notation) Read(value []byte) (float64, error) {
	number, ok := Read(value)
	if ok && !n.Comma {
		return number, nil
	}
	value = bytes.TrimSpace(value)
	if CouldBeThousands(value) && n.Comma != bytes.ContainsRune(value, ',') {
		if !n.Grouped {
			return 0, fmt.Errorf("%q could have a decimal mark or a thousands separator, unlike 1234.5", value)
		}
		number, ok = Read(bytes.ReplaceAll(bytes.ReplaceAll(value, []byte(","), nil), []byte("."), nil))
	}
	if !ok {
		number, ok = Read(bytes.Replace(value, []byte(","), []byte("."), 1))
	}
	if !ok {
		number, _, ok = Grouped(value)
	}
	if ok {
		return number, nil
	}
	switch degrees, axis, ok := angle(value); {
	case !ok || n.Axis == NoAxis:
		return 0, fmt.Errorf("%.60q is not a number such as -1234.5", value)
	case axis == X && n.Axis == Y:
		return 0, fmt.Errorf("%.60q is a longitude where the latitude should be, so x and y may be swapped", value)
	case axis == Y && n.Axis == X:
		return 0, fmt.Errorf("%.60q is a latitude where the longitude should be, so x and y may be swapped", value)
	default:
		return degrees, nil
	}
}

// CouldBeThousands reports whether a value has the shape of 1,234 or 123.456.
func CouldBeThousands(value []byte) bool {
	_, value = cutSign(value)
	whole := countDigits(value)
	return whole >= 1 && whole <= 3 && len(value) == whole+4 && value[0] != '0' &&
		(value[whole] == '.' || value[whole] == ',') && countDigits(value[whole+1:]) == 3
}

// Grouped reads a number with thousands separators that cannot be mistaken, such
// as 1,234.5, 1.234.567 or 1 234,5. It returns the separator too.
func Grouped(value []byte) (number float64, separator string, ok bool) {
	sign, rest := cutSign(value)
	n := countDigits(rest)
	if n < 1 || n > 3 || rest[0] == '0' || CouldBeThousands(value) {
		return 0, "", false
	}
	plain := append(make([]byte, 0, 32), rest[:n]...)
	rest = rest[n:]
	if separator = prefixAmong(rest, ",", ".", " ", "\u00a0", "\u202f", "'", "’"); separator == "" {
		return 0, "", false
	}
	for prefixAmong(rest, separator) != "" {
		if rest = rest[len(separator):]; countDigits(rest) != 3 {
			return 0, "", false
		}
		plain, rest = append(plain, rest[:3]...), rest[3:]
	}
	if mark := prefixAmong(rest, ".", ","); mark != "" && countDigits(rest[1:]) == len(rest)-1 {
		plain, rest = append(append(plain, '.'), rest[1:]...), nil
	}
	number, _ = Parse(plain)
	return sign * number, separator, len(rest) == 0 && !math.IsInf(number, 0)
}

func cutSign(value []byte) (sign float64, rest []byte) {
	if minus := prefixAmong(value, "-", "−"); minus != "" {
		return -1, value[len(minus):]
	}
	return 1, bytes.TrimPrefix(value, []byte("+"))
}

func countDigits(value []byte) int {
	_, n := addDigits(0, value, 0)
	return n
}

// prefixAmong returns the first choice that value starts with, or "".
func prefixAmong(value []byte, choices ...string) string {
	for _, choice := range choices {
		if len(value) >= len(choice) && string(value[:len(choice)]) == choice {
			return choice
		}
	}
	return ""
}
