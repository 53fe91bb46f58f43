package tally

import (
	"math"
	"math/bits"
)

// sums adds up one column for each group, exactly, so that the order in which
// rows arrive cannot matter. A total is an integer, the sum of bin i times
// 2^(32i); for floats it counts units of 2^floatUnit. A bin takes memory
// only once a value falls in it.
type sums struct {
	bins            [plusInfinity + 2][]wide // by group
	firstBin, limit int                      // of the finite bins in use
}

const (
	// floatUnit is below the least subnormal, by as much as puts all the values
	// from 1/256 to 16 million in one bin.
	floatUnit = -1074 - headroom
	headroom  = 10
	// plusInfinity is the bin that counts +Inf. The next counts -Inf.
	plusInfinity = (2046+headroom)/32 + 1
)

// wide is a signed 128-bit integer. A float adds less than 2^84 to one, so 2^43 fit.
type wide struct{ low, high uint64 }

func (w wide) plus(v wide) wide {
	low, carry := bits.Add64(w.low, v.low, 0)
	return wide{low, w.high + v.high + carry}
}

func (w *wide) add(low, high uint64) { *w = w.plus(wide{low, high}) }

func (s *sums) at(bin int, group int32) *wide {
	if int(group) >= len(s.bins[bin]) {
		s.grow(bin, group)
	}
	return &s.bins[bin][group]
}

func (s *sums) grow(bin int, group int32) {
	s.bins[bin] = grown(s.bins[bin], int(group)+1)
	if bin < plusInfinity {
		if s.limit == 0 {
			s.firstBin = bin
		}
		s.firstBin, s.limit = min(s.firstBin, bin), max(s.limit, bin+1)
	}
}

func (s *sums) add(from *numbers, p pairs) {
	switch {
	case from.integers != nil:
		s.addIntegers(from.integers, from.unsigned, p)
	case from.decimals != nil:
		s.addDecimals(from.decimals, from.width, p)
	default:
		s.addFloats(from.floats, p)
	}
}

func (s *sums) addIntegers(values []int64, unsigned bool, p pairs) {
	signed := uint64(bit(unsigned) - 1)
	for i, row := range p.rows {
		s.at(0, p.groups[i]).add(uint64(values[row]), uint64(values[row]>>63)&signed)
	}
}

// addDecimals adds numbers of width words, of which only the last has a sign.
func (s *sums) addDecimals(words []uint64, width int, p pairs) {
	for i, row := range p.rows {
		number := words[int(row)*width:][:width]
		for j, word := range number[:width-1] {
			s.at(2*j, p.groups[i]).add(word, 0)
		}
		s.at(2*(width-1), p.groups[i]).add(number[width-1], uint64(int64(number[width-1])>>63))
	}
}

func (s *sums) addFloats(values []float64, p pairs) {
	for i, row := range p.rows {
		b := math.Float64bits(values[row])
		sign, exponent, mantissa := int64(b)>>63, uint(b>>52&0x7ff), int64(b&(1<<52-1))
		switch {
		case exponent-1 < 0x7fe:
			exponent, mantissa = exponent-1, mantissa|1<<52
		case exponent == 0x7ff:
			s.at(plusInfinity-int(sign), p.groups[i]).add(1, 0)
			continue
		case mantissa == 0: // Zero needs no bin.
			continue
		}
		mantissa, exponent = mantissa^sign-sign, exponent+headroom
		shift := exponent % 32
		s.at(int(exponent/32), p.groups[i]).add(uint64(mantissa<<shift), uint64(mantissa>>1>>(63-shift)))
	}
}

func (s *sums) merge(other *sums) {
	for bin, totals := range &other.bins {
		for group, total := range totals {
			s.at(bin, int32(group)).add(total.low, total.high)
		}
	}
}

// total is a group's exact sum: the digits, in base 2^32 from the least, times 2^shift.
type total struct {
	digits   []uint32 // with no leading zero
	shift    int
	negative bool
	infinite float64 // 0, an infinity, or NaN if both were added
	room     [plusInfinity + 4]uint32
}

func (t *total) set(s *sums, group int32) {
	t.digits, t.shift, t.infinite = t.room[s.firstBin:s.limit+4], 32*s.firstBin, 0
	var carry wide
	for i := range t.digits {
		if bin := s.firstBin + i; bin < s.limit {
			carry = carry.plus(at(s.bins[bin], group))
		}
		t.digits[i], carry = uint32(carry.low), wide{carry.low>>32 | carry.high<<32, uint64(int64(carry.high) >> 32)}
	}
	if t.negative = int64(carry.high) < 0; t.negative {
		var borrow uint32
		for i, digit := range t.digits {
			t.digits[i], borrow = bits.Sub32(0, digit, borrow)
		}
	}
	for len(t.digits) > 0 && t.digits[len(t.digits)-1] == 0 {
		t.digits = t.digits[:len(t.digits)-1]
	}
	for i, infinity := range [...]float64{math.Inf(+1), math.Inf(-1)} {
		if at(s.bins[plusInfinity+i], group).low > 0 {
			t.infinite += infinity
		}
	}
}

// over returns the total in units of 2^unit, rounded to 53 bits, and divided by n.
// The quotient is finite if it fits, even if the total does not.
func (t *total) over(n float64, unit int) float64 {
	last := len(t.digits) - 1
	if t.infinite != 0 || last < 0 {
		return t.infinite
	}
	digit := func(i int) uint64 { return uint64(at(t.digits, int32(i)&math.MaxInt32)) }
	zeros := bits.LeadingZeros32(t.digits[last])
	top := (digit(last)<<32|digit(last-1))<<zeros | digit(last-2)<<zeros>>32
	// Whatever lies below these 64 bits only has to break a tie.
	below := uint32(digit(last-2) << zeros)
	for _, d := range t.digits[:max(last-2, 0)] {
		below |= d
	}
	magnitude := math.Ldexp(float64(top|uint64(bit(below != 0)))/n, unit+t.shift+32*(last-1)-zeros)
	if t.negative {
		return -magnitude
	}
	return magnitude
}

// words writes a total of integers in two's complement, from the least word, and reports whether it fits.
func (t *total) words(to []uint64) bool {
	clear(to)
	if len(t.digits) > 2*len(to) {
		return false
	}
	for i, digit := range t.digits {
		to[i/2] |= uint64(digit) << (i % 2 * 32)
	}
	if t.negative {
		var borrow uint64
		for i, word := range to {
			to[i], borrow = bits.Sub64(0, word, borrow)
		}
	}
	return t.negative == (int64(to[len(to)-1]) < 0)
}
