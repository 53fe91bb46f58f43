package value

import (
	"math/big"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/internal/coords"
)

// Read fills to with the rows from start, as a Number or a Time. NaN is null.
// Asked for any other kind, it tells only which rows are null: the rest are Unreadable.
func (c *Column) Read(kind Kind, to []Scalar, start int) {
	switch {
	case c.dictionary != nil:
		for i := range to {
			if to[i] = null; !c.IsNull(start + i) {
				c.dictionary.Read(kind, to[i:i+1], c.code(start+i))
			}
		}
		return
	case c.kind == Text && kind == Number:
		c.parse(to, start, func(text []byte) Scalar { return parseNumber(text, c.Notation) })
	case c.kind == Text && kind == Time:
		c.parse(to, start, ParseTime)
	case c.kind == Number && kind == Number:
		c.numbers(to, start)
	case c.kind == Time && kind == Time:
		c.times(to, start)
	default:
		for i := range to {
			to[i] = unreadable
		}
	}
	for i := range c.NullRows(start, start+len(to)) {
		to[i] = null
	}
}

func (c *Column) parse(to []Scalar, start int, parse func([]byte) Scalar) {
	for i := range to {
		if !c.IsNull(start + i) {
			to[i] = parse(c.Bytes(start + i))
		}
	}
}

// chunk is how many rows are converted at a time, in room on the stack.
const chunk = 64

func (c *Column) numbers(to []Scalar, start int) {
	id := c.Type.ID()
	var integers [chunk]int64
	var floats [chunk]float64
	for part := range slices.Chunk(to, chunk) {
		switch {
		case id == arrow.UINT64:
			for i, n := range c.Integers(integers[:len(part)], start) {
				part[i] = fromUint(uint64(n))
			}
		case arrow.IsInteger(id) || id == arrow.BOOL:
			for i, n := range c.Integers(integers[:len(part)], start) {
				if part[i] = (Scalar{Major: float64(n)}); uint64(n+exactBelow) > 2*exactBelow {
					part[i] = fromInt(n)
				}
			}
		default:
			for i, f := range c.Floats(floats[:len(part)], start) {
				if part[i] = (Scalar{Major: f}); part[i].Huge() && arrow.IsDecimal(id) {
					part[i] = fromBig(c.wholePart(start+i), f)
				}
			}
		}
		start += len(part)
	}
}

// wholePart returns a decimal without its fraction.
func (c *Column) wholePart(row int) *big.Int {
	digits := slices.Clone(c.Bytes(row))
	slices.Reverse(digits)
	n, scale := new(big.Int).SetBytes(digits), int64(c.Type.(arrow.DecimalType).GetScale())
	if int8(digits[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(max(scale, -scale)), nil)
	if scale < 0 {
		return n.Mul(n, power)
	}
	return n.Quo(n, power)
}

// tick returns the unit of a column of times.
func (c *Column) tick() time.Duration {
	if t, ok := c.Type.(*arrow.TimestampType); ok {
		return t.Unit.Multiplier()
	} else if c.Type.ID() == arrow.DATE64 {
		return time.Millisecond
	}
	return 24 * time.Hour
}

func (c *Column) times(to []Scalar, start int) {
	var integers [chunk]int64
	var floats [chunk]float64
	for part := range slices.Chunk(to, chunk) {
		ticks, tick := c.Integers(integers[:len(part)], start), c.tick()
		toSeconds(floats[:], ticks, tick)
		for i, n := range ticks {
			if part[i] = (Scalar{Major: floats[i]}); !part[i].Huge() {
				// Products that overflow wrap alike, so their difference is right.
				part[i].Minor = n*int64(tick) - int64(floats[i])*1e9
			}
		}
		start += len(part)
	}
}

// toSeconds rounds down.
func toSeconds(to []float64, ticks []int64, tick time.Duration) {
	to = to[:len(ticks)]
	divide := func(by int64) {
		for i, n := range ticks {
			to[i] = float64((n-n>>63)/by + n>>63)
		}
	}
	// Each divisor is a constant, which makes the division a multiplication.
	switch tick {
	case time.Nanosecond:
		divide(1e9)
	case time.Microsecond:
		divide(1e6)
	case time.Millisecond:
		divide(1e3)
	default:
		for i, n := range ticks {
			to[i] = float64(n * int64(tick/time.Second))
		}
	}
}

// Majors returns the Major of what Read gives for len(room) rows from start: in the column's own memory, or in room.
func (c *Column) Majors(kind Kind, room []float64, start int) []float64 {
	switch plain := c.dictionary == nil && c.kind == kind; {
	case plain && kind == Number && c.Type.ID() != arrow.BOOL:
		if floats := c.Floats(room, start); c.Nullable() {
			copy(room, floats)
		} else {
			return floats
		}
	case plain && kind == Time:
		var integers [chunk]int64
		for at := 0; at < len(room); at += chunk {
			toSeconds(room[at:], c.Integers(integers[:min(chunk, len(room)-at)], start+at), c.tick())
		}
	default:
		var scalars [chunk]Scalar
		for at := 0; at < len(room); at += chunk {
			part := scalars[:min(chunk, len(room)-at)]
			c.Read(kind, part, start+at)
			for i, s := range part {
				room[at+i] = s.Major
			}
		}
		return room // Read has seen to the nulls.
	}
	for i := range c.NullRows(start, start+len(room)) {
		room[i] = null.Major
	}
	return room
}

// Integers returns len(room) rows from start of a column of integers, booleans,
// dates, timestamps or a dictionary's codes: in its own memory if it has 64 bits, else in room.
// A uint64 keeps its bits, and null rows hold anything.
func (c *Column) Integers(room []int64, start int) []int64 {
	data, at := c.Data.Buffers()[1], c.First+start
	t := c.Type
	if c.dictionary != nil {
		t = t.(*arrow.DictionaryType).IndexType
	}
	switch t.ID() {
	case arrow.BOOL:
		for i := range room {
			room[i] = int64(data.Bytes()[(at+i)/8] >> ((at + i) % 8) & 1)
		}
	case arrow.INT8:
		widen(room, coords.Cast[int8](data)[at:])
	case arrow.INT16:
		widen(room, coords.Cast[int16](data)[at:])
	case arrow.INT32, arrow.DATE32:
		widen(room, coords.Cast[int32](data)[at:])
	case arrow.UINT8:
		widen(room, coords.Cast[uint8](data)[at:])
	case arrow.UINT16:
		widen(room, coords.Cast[uint16](data)[at:])
	case arrow.UINT32:
		widen(room, coords.Cast[uint32](data)[at:])
	default:
		return coords.Cast[int64](data)[at : at+len(room)]
	}
	return room
}

func widen[T arrow.IntType | arrow.UintType](to []int64, from []T) {
	for i, n := range from[:len(to)] {
		to[i] = int64(n)
	}
}
