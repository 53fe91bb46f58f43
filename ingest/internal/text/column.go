package text

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Column gathers values in Arrow's layout. Arrow's own builders spend more on
// each value than parsing it takes.
type Column struct {
	// Bytes holds the text of a string column. Append to it, then call End.
	Bytes []byte

	words   []uint64 // float64 or int64 values, or 0 and 1 for booleans
	offsets []int32  // of strings and lists
	nulls   []int32  // the rows that are null
}

// NewWords returns a column of float64, int64 or boolean values with room for so many.
func NewWords(rows int) Column { return Column{words: make([]uint64, 0, rows)} }

// NewRanges returns a column of strings or lists with room for so many, and for so much text.
func NewRanges(rows, bytes int) Column {
	return Column{offsets: make([]int32, 1, rows+1), Bytes: make([]byte, 0, bytes)}
}

// Len returns the number of values.
func (c *Column) Len() int { return len(c.words) + max(len(c.offsets)-1, 0) }

// Add adds the bits of a value to a column of words.
func (c *Column) Add(word uint64) { c.words = append(c.words, word) }

// End adds a string or list that runs from the end of the last one to offset.
func (c *Column) End(offset int) { c.offsets = append(c.offsets, int32(offset)) }

// AddNull adds a null.
func (c *Column) AddNull() {
	c.nulls = append(c.nulls, int32(c.Len()))
	if c.offsets == nil {
		c.Add(0)
	} else {
		c.offsets = append(c.offsets, c.offsets[len(c.offsets)-1])
	}
}

// NullLast makes the last value null.
func (c *Column) NullLast() {
	if last := int32(c.Len() - 1); len(c.nulls) == 0 || c.nulls[len(c.nulls)-1] != last {
		c.nulls = append(c.nulls, last)
	}
}

// Array returns the values, in garbage-collected memory. A struct is built
// from a column of words, whose values are ignored.
func (c *Column) Array(kind arrow.DataType, children ...arrow.Array) arrow.Array {
	n := c.Len()
	buffers := []*memory.Buffer{nil}
	if len(c.nulls) > 0 {
		valid := make([]byte, (n+7)/8)
		memory.Set(valid, 0xff)
		for _, row := range c.nulls {
			bitutil.ClearBit(valid, int(row))
		}
		buffers[0] = memory.NewBufferBytes(valid)
	}
	switch kind.ID() {
	case arrow.FLOAT64, arrow.INT64:
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(c.words)))
	case arrow.BOOL:
		set := make([]byte, (n+7)/8)
		for row, word := range c.words {
			set[row/8] |= byte(word) << (row % 8)
		}
		buffers = append(buffers, memory.NewBufferBytes(set))
	case arrow.LIST:
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(c.offsets)))
	case arrow.STRING:
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(c.offsets)), memory.NewBufferBytes(c.Bytes))
	}
	var childData []arrow.ArrayData
	for _, child := range children {
		childData = append(childData, child.Data())
	}
	return array.MakeFromData(array.NewData(kind, n, buffers, childData, len(c.nulls), 0))
}
