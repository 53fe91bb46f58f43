package jsonl

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/decimal"
	"github.com/polyslab/polyslab/internal/option"
)

// maxNulls is the most nulls that a block may need for the fields its objects leave out.
const maxNulls = 1 << 25

// column gathers the values of one field for one block.
type column struct {
	text.Column
	path     string
	id       arrow.Type
	isNumber bool // whether the request wants it as one
	axis     decimal.Axis
	names    *names
	children []*column // a list's items, or a struct's members with nil for those passed over
	wanted   []*column // the children that are not nil
}

// newColumn makes the column of a field, given the paths of the numbers within it.
// Unless the request is whole, a struct that has numbers passes over its other members.
func (b *block) newColumn(path string, sh *shape, numbers [][]int, rows int) *column {
	c := &column{path: path, id: sh.typeID()}
	if slices.ContainsFunc(numbers, func(p []int) bool { return len(p) == 0 }) {
		c.id, c.isNumber = arrow.FLOAT64, true
	}
	switch c.id {
	case arrow.STRING:
		c.Column = text.NewRanges(rows, 8*rows)
	case arrow.LIST:
		c.Column = text.NewRanges(rows, 0)
		c.children = []*column{b.newColumn(path, sh.item, nil, 0)}
		c.wanted = c.children
	case arrow.STRUCT:
		c.Column = text.NewWords(rows)
		b.addMembers(c, path+".", sh, func(int) bool { return b.Whole || numbers == nil }, numbers, rows)
	default:
		c.Column = text.NewWords(rows)
	}
	return c
}

// addMembers adds the fields of a struct, passing over those that are not wanted and hold no numbers.
func (b *block) addMembers(c *column, prefix string, sh *shape, wanted func(int) bool, numbers [][]int, rows int) {
	c.names, c.children = &sh.names, make([]*column, len(sh.members))
	for i, member := range sh.members {
		var within [][]int
		for _, path := range numbers {
			if path[0] == i {
				within = append(within, path[1:])
			}
		}
		if wanted(i) || within != nil {
			c.children[i] = b.newColumn(prefix+sh.names.list[i], member, within, rows)
			c.wanted = append(c.wanted, c.children[i])
		}
	}
}

// at returns the column at a path, or nil if it is passed over.
func (c *column) at(path []int) *column {
	for ; c != nil && len(path) > 0; path = path[1:] {
		c = c.children[path[0]]
	}
	return c
}

// arrays returns the fields and values of the members. Those passed over are
// left out, or else made of nulls so that the others keep their positions.
func (c *column) arrays(leaveOut bool) (fields []arrow.Field, arrays []arrow.Array) {
	for i, child := range c.children {
		var values arrow.Array
		switch {
		case child != nil:
			values = child.array()
		case leaveOut:
			continue
		default:
			values = array.NewNull(c.Len())
		}
		fields = append(fields, arrow.Field{Name: c.names.list[i], Type: values.DataType(), Nullable: true})
		arrays = append(arrays, values)
	}
	return fields, arrays
}

func (c *column) array() arrow.Array {
	switch c.id {
	case arrow.LIST:
		items := c.children[0].array()
		return c.Array(arrow.ListOf(items.DataType()), items)
	case arrow.STRUCT:
		fields, members := c.arrays(false)
		return c.Array(arrow.StructOf(fields...), members...)
	}
	return c.Array(scalarType(c.id))
}

// block is a chunk of a file's rows.
type block struct {
	*plan
	scanner
	chunk text.Chunk
	spans []span // of the rows, once decoded
	nulls int
	dirty bool // whether some of the chunk is not UTF-8
}

// span is a row's bytes, from its opening brace up to its closing one.
type span struct{ start, end int32 }

func (b *block) Place(row int) string { return b.chunk.Place(int(b.spans[row].start)) }
func (b *block) Release()             { b.chunk.Release() }

func (b *block) Decode() (arrow.RecordBatch, error) {
	b.scanner, b.spans = newScanner(b.chunk.Data), make([]span, 0, b.chunk.Lines)
	b.dirty = b.Whole && !utf8.Valid(b.chunk.Data)
	root := &column{Column: text.NewWords(b.chunk.Lines)}
	requested := func(i int) bool { _, found := slices.BinarySearch(b.Columns, i); return found }
	b.addMembers(root, "", b.shape, requested, b.Numbers, b.chunk.Lines)
	for _, path := range b.Points {
		if c := root.at(path); c != nil {
			c.axis = text.Axis(b.Request, path...)
		}
	}
	for b.nextRow() {
		b.object(root)
		b.spans = append(b.spans, span{int32(b.start), int32(b.at() - 1)})
	}
	if b.err != nil {
		return nil, b.failure(b.chunk.Place(b.start))
	}
	fields, arrays := root.arrays(true)
	for i, field := range fields {
		fields[i].Metadata = b.schema.Field(b.shape.names.index[field.Name]).Metadata
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(len(b.spans))), nil
}

func (b *block) object(c *column) {
	row, found, i, inRow := c.Len(), 0, -1, c.id != arrow.STRUCT
	c.Add(0)
	for b.bracket(); b.more(); {
		var name []byte
		if i, name = c.names.read(&b.scanner, i+1); i < 0 && inRow {
			if alias, ok := b.aliases[string(name)]; ok {
				i = c.names.index[alias]
			}
		}
		if i < 0 {
			b.unknown(name, inRow)
		} else if child := c.children[i]; child == nil {
			b.raw()
		} else if child.Len() > row {
			b.refuse(child, errors.New("it comes twice in one object; remove one"))
		} else {
			b.value(child)
			found++
		}
	}
	if found < len(c.wanted) {
		b.fill(c)
	}
}

// unknown passes a member that the schema lacks.
func (b *block) unknown(name []byte, inRow bool) {
	switch {
	case b.Whole && (b.surveyed || !inRow):
		b.fail(fmt.Errorf("field %s is not in the rows that the columns were taken from; write JSON Lines, or save the input as a file first", text.Quote(name)))
	case inRow && b.added[string(name)]:
		b.fail(option.Errorf("the row already has a field %s; give the results other names with %v", text.Quote(name), option.Name("Prefix")))
	}
	b.raw()
}

// fill adds a null to each member that a struct's last value lacks.
func (b *block) fill(c *column) {
	for _, child := range c.wanted {
		if child.Len() < c.Len() {
			b.null(child)
		}
	}
}

func (b *block) null(c *column) {
	if b.nulls++; b.nulls > maxNulls {
		b.fail(fmt.Errorf("objects here leave out more than the limit of %d fields in all; write JSON Lines, which needs no columns", maxNulls))
	}
	if c.AddNull(); c.id == arrow.STRUCT {
		b.fill(c)
	}
}

func (b *block) refuse(c *column, err error) { b.fail(fmt.Errorf("field %q: %w", c.path, err)) }

func (b *block) value(c *column) {
	switch {
	case c.id == arrow.STRUCT && b.peek() == '{':
		b.object(c)
		return
	case c.id == arrow.LIST && b.peek() == '[':
		for b.bracket(); b.more(); {
			b.value(c.children[0])
		}
		c.End(c.children[0].Len())
		return
	}
	switch raw := b.raw(); {
	case b.err != nil || raw[0] == 'n':
		b.null(c)
	case c.isNumber:
		b.number(c, b.content(raw))
	case c.id == arrow.STRING:
		value := b.content(raw)
		if b.dirty && !utf8.Valid(value) {
			b.refuse(c, text.NotUTF8(value))
		}
		c.Bytes = append(c.Bytes, value...)
		c.End(len(c.Bytes))
	default:
		b.primitive(c, raw)
	}
}

// number reads a coordinate, which may be written as a string.
func (b *block) number(c *column, value []byte) {
	switch number, err := (decimal.Notation{Axis: c.axis}).Read(value); {
	case err == nil && !math.IsNaN(number):
		c.Add(math.Float64bits(number))
	case err == nil || b.BadRowsNull:
		b.null(c)
	default:
		b.refuse(c, text.NotNumber(err))
	}
}

func (b *block) primitive(c *column, value []byte) {
	switch k := kindOf(value); {
	case c.id == arrow.BOOL && k == isBool && value[0] == 't':
		c.Add(1)
	case c.id == arrow.BOOL && k == isBool:
		c.Add(0)
	case c.id == arrow.INT64 && (k == isInt || k == isLong):
		n, _ := strconv.ParseInt(string(value), 10, 64) // kindOf has checked the range
		c.Add(uint64(n))
	case c.id == arrow.FLOAT64 && (k == isInt || k == isFloat):
		number, _ := decimal.Read(value) // 1e999 is out of range, and meant as infinity
		c.Add(math.Float64bits(number))
	case b.BadRowsNull && !b.Whole:
		b.null(c)
	default:
		b.refuse(c, fmt.Errorf("%s is of another type than the field has in earlier rows; give it one type", text.Quote(value)))
	}
}
