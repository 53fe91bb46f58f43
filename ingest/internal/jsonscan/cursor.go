// Package jsonscan walks JSON that is in memory, without allocating. Maps and
// rows are nearly all numbers and short names, on which a general tokenizer
// spends several times as long as all the rest of a job.
//
// It also accepts the NaN and Infinity that Python writes.
// It may import ingest/internal/format, its sibling packages, internal/decimal and
// jsontext.
package jsonscan

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/decimal"
)

// Cursor is a place in JSON text. It keeps its first error and stays there,
// seeing no more text, so that callers need check only once. An object is read by
//
//	for more := c.Open('{'); more; more = c.More('}') {
//		key := c.Key()
//		// read or skip the value
//	}
type Cursor struct {
	Data []byte
	At   int
	Err  error

	// Verbatim is for text that is copied as it stands. Its strings may then hold
	// bytes that are not UTF-8, and are valid only until the next is read. What
	// other programs would refuse, such as 01 or half a surrogate pair, is refused.
	Verbatim bool
	unquoted []byte
}

// ErrExpected begins the error of Unexpected.
var ErrExpected = errors.New("expected")

// Peek skips white space and returns the next byte, or 0 at the end.
func (c *Cursor) Peek() byte {
	for ; c.At < len(c.Data); c.At++ {
		if b := c.Data[c.At]; b > ' ' || b != ' ' && b != '\n' && b != '\r' && b != '\t' {
			return b
		}
	}
	return 0
}

// AtEnd reports whether only white space is left.
func (c *Cursor) AtEnd() bool {
	c.Peek()
	return c.At == len(c.Data)
}

// Accept passes the next byte if it is b.
func (c *Cursor) Accept(b byte) bool {
	if c.Peek() != b {
		return false
	}
	c.At++
	return true
}

// Word passes the next word, such as null, if it is the given one.
func (c *Cursor) Word(word string) bool {
	if c.Peek() != word[0] || !bytes.HasPrefix(c.Data[c.At:], []byte(word)) {
		return false
	}
	c.At += len(word)
	return true
}

// Open starts an object or an array, and reports whether it has an item.
func (c *Cursor) Open(bracket byte) bool {
	if !c.Accept(bracket) {
		c.Unexpected(strconv.Quote(string(bracket)))
		return false
	}
	return !c.Accept(bracket + 2) // in ASCII, each closing bracket is two after its opening one
}

// More reports whether an object or array has another item, and otherwise ends it.
func (c *Cursor) More(bracket byte) bool {
	if c.Accept(',') {
		return true
	}
	if !c.Accept(bracket) {
		c.Unexpected(fmt.Sprintf(`"," or "%c"`, bracket))
	}
	return false
}

// Key reads a member's name and its colon.
func (c *Cursor) Key() []byte {
	key := c.Text()
	if !c.Accept(':') {
		c.Unexpected(`":"`)
	}
	return key
}

// Number reads a number. It gives NaN for null.
func (c *Cursor) Number() float64 {
	c.Peek()
	v, n := decimal.Parse(c.Data[c.At:])
	switch c.At += n; {
	case n > 0:
		return v
	case c.Word("Infinity"):
		return math.Inf(1)
	case c.Word("-Infinity"):
		return math.Inf(-1)
	case !c.Word("null") && !c.Word("NaN"):
		c.Unexpected("a number")
	}
	return math.NaN()
}

// Position reads an array of two or more numbers, and returns the first two.
func (c *Cursor) Position() (x, y float64) {
	if !c.Accept('[') {
		c.Unexpected(`"["`)
	}
	if x = c.Number(); !c.Accept(',') {
		c.Unexpected(`"," and a second number`)
	}
	for y = c.Number(); c.More(']'); {
		c.Number()
	}
	return x, y
}

// Properties hands each member of an object to put, and reports whether one is named "id".
func (c *Cursor) Properties(put func(name []byte, value table.Value)) (hasID bool) {
	for more := c.Open('{'); more; more = c.More('}') {
		name := c.Key()
		put(name, c.Value())
		hasID = hasID || string(name) == "id"
	}
	return hasID
}

// Value reads any value. An object or an array is given as its JSON text, and
// so is an integer too long for an int64.
func (c *Cursor) Value() table.Value {
	switch first := c.Peek(); {
	case first == '"':
		return table.Text(c.Text())
	case first == '{' || first == '[':
		text := jsontext.Value(bytes.Clone(c.Skip()))
		_ = text.Compact() // it leaves text as it was if that holds a NaN
		return table.Text(text)
	case c.Word("true"):
		return table.Bool(true)
	case c.Word("false"):
		return table.Bool(false)
	}
	start := c.At
	v := c.Number()
	text := c.Data[start:c.At]
	switch {
	case math.IsNaN(v):
		return table.Value{}
	case v != math.Trunc(v) || slices.ContainsFunc(text, func(b byte) bool { return b == '.' || b > '9' }):
		return table.Float(v)
	case math.Abs(v) < 1<<53:
		return table.Int(int64(v))
	}
	if wide, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		return table.Int(wide)
	}
	return table.Text(text)
}

// Skip checks and passes a value, and returns its text.
func (c *Cursor) Skip() []byte {
	c.Peek()
	start := c.At
	c.skip(0)
	return c.Data[start:c.At]
}

func (c *Cursor) skip(depth int) {
	switch first := c.Peek(); {
	case first == '"':
		c.passString()
	case first == '{' || first == '[':
		for more := c.Deeper(depth) && c.Open(first); more; more = c.More(first + 2) {
			if first == '{' {
				c.Key()
			}
			c.skip(depth + 1)
		}
	case first <= '9' || !c.Word("true") && !c.Word("false") && !c.Word("null"):
		c.SkipNumber()
	}
}

// Deeper reports whether a reader that has nested so deep may go on, and otherwise fails.
func (c *Cursor) Deeper(depth int) bool {
	if depth >= format.MaxDepth {
		c.Fail(fmt.Errorf("nested deeper than the limit of %d", format.MaxDepth))
	}
	return c.Err == nil
}

// Unexpected fails because the next text is not what is wanted.
func (c *Cursor) Unexpected(want string) {
	switch {
	case c.Err != nil:
	case c.AtEnd():
		c.Fail(fmt.Errorf("%w %s, but the text ends; it is cut short or its brackets do not match", ErrExpected, want))
	default:
		c.Fail(fmt.Errorf("%w %s, found %.24q", ErrExpected, want, c.Data[c.At:min(c.At+96, len(c.Data))]))
	}
}

// Fail stops the cursor, unless err is nil or it has stopped already.
func (c *Cursor) Fail(err error) {
	if err != nil && c.Err == nil {
		c.Err, c.Data = err, c.Data[:c.At]
	}
}

// Line returns the number of line ends before the cursor.
func (c *Cursor) Line() int { return bytes.Count(c.Data[:c.At], []byte{'\n'}) }
