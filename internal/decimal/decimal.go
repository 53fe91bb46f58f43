// Package decimal parses the plain decimals that coordinates are written in,
// faster than strconv and with the same result, and the other forms that people type.
//
// It may import only the standard library.
package decimal

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// maxDigits is the most decimal digits that always fit a uint64.
const maxDigits = 19

var powersOfTen = [maxDigits + 1]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// Parse returns the number at the start of b and its length, which is 0 if
// there is none. A number is digits with an optional sign, point and exponent.
// It is rounded to the nearest float64, or to an infinity if it is too large.
func Parse(b []byte) (v float64, n int) {
	negative := len(b) > 0 && b[0] == '-'
	if negative || len(b) > 0 && b[0] == '+' {
		n = 1
	}
	mantissa, end := addDigits(0, b, n)
	digits, decimals := end-n, 0
	if end < len(b) && b[end] == '.' {
		point := end + 1
		mantissa, end = addDecimals(mantissa, b, point)
		decimals = end - point
		digits += decimals
	}
	switch {
	case digits == 0:
		return 0, 0
	case end < len(b) && b[end]|0x20 == 'e' || digits-decimals > maxDigits:
		return parseAny(b, end)
	case digits > maxDigits:
		// The value lies between its first digits and their successor, which nearly always round alike.
		point, kept := end-decimals, maxDigits-(digits-decimals)
		mantissa, _ = addDigits(0, b, n)
		mantissa, _ = addDecimals(mantissa, b[:point+kept], point)
		if v = scaled(mantissa, kept); v != scaled(mantissa+1, kept) {
			return parseAny(b, end)
		}
	case decimals == 0:
		v = float64(mantissa)
	default:
		v = scaled(mantissa, decimals)
	}
	if negative {
		v = -v
	}
	return v, end
}

// addDigits appends to m the digits that start at b[i], and returns where they end.
func addDigits(m uint64, b []byte, i int) (uint64, int) {
	for ; uint(i) < uint(len(b)) && b[i]-'0' <= 9; i++ {
		m = m*10 + uint64(b[i]-'0')
	}
	return m, i
}

// addDecimals is addDigits for long runs. It takes eight bytes at a time.
func addDecimals(m uint64, b []byte, i int) (uint64, int) {
	for i+8 <= len(b) {
		// Digits become bytes of 0 to 9, and adding 0x76 sets the top bit of any other.
		word := binary.LittleEndian.Uint64(b[i:]) ^ 0x3030303030303030
		n := bits.TrailingZeros64((word+0x7676767676767676|word)&0x8080808080808080) / 8
		// Drop what follows the digits, then join them in twos, fours and eights.
		word <<= uint(64 - 8*n)
		word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
		word = (word*100 + word>>16) & 0x0000ffff0000ffff
		m, i = m*powersOfTen[n]+(word*10000+word>>32)&0xffffffff, i+n
		if n < 8 {
			return m, i
		}
	}
	return addDigits(m, b, i)
}

// scaled returns the float64 nearest to a / 10^decimals, for up to 19 decimals.
func scaled(a uint64, decimals int) float64 {
	b := powersOfTen[decimals]
	// With both top bits set, a*2^62/b has 62 or 63 bits, which is more than are
	// kept. Setting the lowest when there is a remainder breaks a false tie.
	shiftA, shiftB := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<(shiftA&63), b<<(shiftB&63)
	q, remainder := bits.Div64(a>>2, a<<62, b)
	q |= min(remainder, 1)
	return float64(int64(q)) * math.Float64frombits(uint64(1023-62+shiftB-shiftA)<<52)
}

// parseAny finishes a number whose digits end at b[end].
func parseAny(b []byte, end int) (float64, int) {
	if i := end + 1; i < len(b) && b[end]|0x20 == 'e' {
		if b[i] == '-' || b[i] == '+' {
			i++
		}
		if _, last := addDigits(0, b, i); last > i {
			end = last
		}
	}
	v, _ := strconv.ParseFloat(string(b[:end]), 64) // its only error is overflow, which gives an infinity
	return v, end
}
