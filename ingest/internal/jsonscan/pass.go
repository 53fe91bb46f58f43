package jsonscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// PassObject finds the end of the object that comes next by matching its braces,
// and returns its text, which has yet to be checked.
func (c *Cursor) PassObject() []byte {
	if c.Peek() != '{' {
		c.Unexpected(`"{"`)
		return nil
	}
	start, depth, data := c.At, 0, c.Data
	for i := start; i < len(data); i = nextMark(data, i+1) {
		switch data[i] {
		case '"':
			i = closingQuote(data, i+1)
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				c.At = i + 1
				return data[start:c.At]
			}
		}
	}
	c.At = len(data)
	c.Unexpected(`"}"`)
	return nil
}

// PassNumbers finds the end of a member's value that is nested arrays of
// numbers, and returns its text, which has yet to be checked.
func (c *Cursor) PassNumbers() []byte {
	if c.Peek() != '[' {
		c.Unexpected(`"["`)
		return nil
	}
	text := c.Data[c.At:]
	text, _, _ = bytes.Cut(text, []byte{'"'})
	text, _, _ = bytes.Cut(text, []byte{'}'})
	end := bytes.LastIndexByte(text, ']') + 1
	if end == 0 || len(bytes.Trim(text[end:], ", \t\r\n")) > 0 {
		c.At += len(text)
		c.Unexpected(`a number, without quotes, or "]"`)
		return nil
	}
	c.At += end
	return text[:end]
}

// nextMark returns a place from i on that is no later than the next quote or brace.
func nextMark(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i:])
		if found := equal(word, '"') | equal(word, '{') | equal(word, '}'); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

// closingQuote returns the place of the first unescaped quote from i on, or len(data).
func closingQuote(data []byte, i int) int {
	for i = nextSpecial(data, i); i < len(data) && data[i] != '"'; i = nextSpecial(data, i+1) {
		if data[i] == '\\' {
			i++
		}
	}
	return i
}

// equal sets the top bit of the lowest byte of word that is b, and none below it.
func equal(word uint64, b byte) uint64 {
	word ^= ones * uint64(b)
	return (word - ones) &^ word & tops
}
