package jsonscan

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/polyslab/polyslab/ingest/internal/text"
)

// The lowest and the highest bit of each byte, for testing eight bytes at once.
const ones, tops = 0x0101010101010101, 0x8080808080808080

// Text reads a string. The result is a part of Data unless the string has escapes.
func (c *Cursor) Text() []byte {
	if c.Peek() != '"' {
		c.Unexpected("a string in double quotes")
		return nil
	}
	start := c.At
	raw, escaped := c.passString()
	if !escaped {
		return raw
	}
	plain, err := jsontext.AppendUnquote(c.unquoted[:0], c.Data[start:c.At])
	if !c.Verbatim {
		return plain // in which half a surrogate pair, which JavaScript writes freely, is U+FFFD
	}
	if c.unquoted = plain; err != nil && !utf8.Valid(raw) {
		return raw // for the caller to refuse, if it needs the value
	} else if err != nil {
		c.Fail(fmt.Errorf("%s has half of a surrogate pair, which is no character; correct it", text.Quote(raw)))
	}
	return plain
}

// passString checks and passes the string at the cursor, and returns what is between its quotes.
func (c *Cursor) passString() (raw []byte, escaped bool) {
	data, end := c.Data, nextSpecial(c.Data, c.At+1)
	for end == len(data) || data[end] != '"' {
		length := escapeLength(data[end:])
		if length == 0 {
			c.At = end
			c.Unexpected("the end of a string, or a valid escape")
			return nil, false
		}
		end, escaped = nextSpecial(data, end+length), true
	}
	if raw, c.At = data[c.At+1:end], end+1; !c.Verbatim && !utf8.Valid(raw) {
		c.Fail(text.NotUTF8(raw))
		return nil, false
	}
	return raw, escaped
}

// nextSpecial returns the place of the first quote, backslash or control character from i on, or len(data).
func nextSpecial(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i : i+8])
		// The lowest of them is the lowest byte to borrow.
		if found := (((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')) &^ word & tops; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && data[i] >= ' ' && data[i] != '"' && data[i] != '\\' {
		i++
	}
	return min(i, len(data))
}

func escapeLength(b []byte) int {
	switch {
	case len(b) < 2 || b[0] != '\\':
	case b[1] == 'u' && len(b) >= 6 && len(bytes.TrimLeft(b[2:6], "0123456789abcdefABCDEF")) == 0:
		return 6
	case bytes.IndexByte([]byte(`"\/bfnrt`), b[1]) >= 0:
		return 2
	}
	return 0
}

// SkipNumber checks and passes a number without working out its value. It
// reports whether it is written as an integer, and whether it has an exponent.
func (c *Cursor) SkipNumber() (integer, exponent bool) {
	first := c.Peek()
	data, start := c.Data, c.At
	if first == '-' {
		start++
	}
	end := digits(data, start)
	valid := end == start+1 || end > start && data[start] != '0'
	if integer = true; end < len(data) && data[end] == '.' {
		start, end = end+1, digits(data, end+1)
		valid, integer = valid && end > start, false
	}
	if end < len(data) && data[end]|0x20 == 'e' {
		if start = end + 1; start < len(data) && (data[start] == '+' || data[start] == '-') {
			start++
		}
		end = digits(data, start)
		valid, integer, exponent = valid && end > start, false, true
	}
	switch {
	case valid:
		c.At = end
		return integer, exponent
	case !c.Verbatim:
		c.Number()
	case !c.Word("NaN") && !c.Word("Infinity") && !c.Word("-Infinity"):
		c.Unexpected("a value")
	}
	return false, false
}

// digits returns where the run of digits from i ends.
func digits(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		// Digits become 0 to 9, and adding 0x76 sets the top bit of any other byte.
		word := binary.LittleEndian.Uint64(data[i:i+8]) ^ ones*'0'
		if found := ((word + ones*0x76) | word) & tops; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && data[i]-'0' <= 9 {
		i++
	}
	return i
}
