package text

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/polyslab/polyslab/internal/option"
)

// maxDigits is how many decimal digits always fit in a uint64.
const maxDigits = 19

var powersOfTen = [maxDigits + 1]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// Decimal reads a number such as -73.98 that starts at data[start], with the
// given decimal mark, and returns where it ends. The value has the same bits as
// strconv.ParseFloat gives. It is not ok unless there are 1 to 19 digits.
//
// data must end with a byte that is no part of a number, and have Padding.
func Decimal(data []byte, start int, mark byte) (value float64, end int, ok bool) {
	end = start
	var sign uint64
	if data[end] == '-' {
		sign = 1
	}
	end += int(sign)
	first := end
	var whole uint64
	for ; data[end]-'0' <= 9; end++ {
		whole = whole*10 + uint64(data[end]-'0')
	}
	digits, decimals := end-first, 0
	if data[end] == mark {
		end++
		for n := 8; n == 8; {
			word := binary.LittleEndian.Uint64(data[end : end+8])
			n = CountDigits(word)
			whole = whole*powersOfTen[n] + eightDigits((word^zeros)<<uint(64-8*n))
			end += n
			decimals += n
		}
	}
	if digits += decimals; digits == 0 || digits > maxDigits {
		return 0, end, false
	}
	return math.Float64frombits(math.Float64bits(divide(whole, powersOfTen[decimals])) | sign<<63), end, true
}

const zeros = 0x3030303030303030 // "00000000"

// CountDigits returns how many of the eight characters in a little-endian word are leading digits.
func CountDigits(word uint64) int {
	word ^= zeros // digits become 0 to 9, and adding 0x76 sets the top bit of any other byte
	return bits.TrailingZeros64((word+0x7676767676767676|word)&0x8080808080808080) / 8
}

// eightDigits combines a digit from each byte, the lowest byte first.
func eightDigits(word uint64) uint64 {
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return (word*10000 + word>>32) & 0xffffffff
}

// divide returns n/d rounded to the nearest float64, ties to even.
//
// Both are shifted so that the integer quotient has 62 or 63 bits. A remainder
// sets its lowest bit, which lies below the bit that decides the rounding and so
// only breaks a false tie. Scaling back by a power of two is exact.
func divide(n, d uint64) float64 {
	nShift, dShift := bits.LeadingZeros64(n), bits.LeadingZeros64(d)
	n, d = n<<(nShift&63), d<<(dShift&63)
	quotient, remainder := bits.Div64(n>>2, n<<62, d)
	quotient |= min(remainder, 1)
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023-62+dShift-nShift)<<52)
}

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
