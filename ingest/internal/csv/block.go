package csv

import (
	"bytes"
	"fmt"
	"math"
	"sync"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/option"
)

// block is a chunk of a file's rows.
type block struct {
	*plan
	chunk     text.Chunk
	spans     []span // of the rows, once decoded
	columns   []text.Column
	checked   bool // whether each text value must be checked for UTF-8
	isTrailer bool // whether it is the last, and ends with a row labelled as totals

	once  sync.Once // a row of totals may need the block decoded before its worker does
	batch arrow.RecordBatch
	err   error
}

func (p *plan) newBlock(chunk text.Chunk) *block {
	b := &block{plan: p, chunk: chunk}
	p.sums.await(b)
	return b
}

// span is a row's bytes, without the line end and any separators too many.
type span struct {
	start, end int32
	missing    int32 // how many fields it lacks
}

func (b *block) Place(row int) string { return b.chunk.Place(int(b.spans[row].start)) }

func (b *block) Release() {
	b.once.Do(func() { b.sums.add(b) })
	b.chunk.Release()
}

func (b *block) Decode() (arrow.RecordBatch, error) {
	b.once.Do(func() {
		b.batch, b.err = b.decode()
		b.sums.add(b)
	})
	return b.batch, b.err
}

func (b *block) decode() (arrow.RecordBatch, error) {
	data, rows := b.chunk.Data, b.chunk.Lines
	b.spans = make([]span, 0, rows)
	b.columns = make([]text.Column, len(b.uses))
	for _, i := range b.Columns {
		if b.uses[i] == asNumber {
			b.columns[i] = text.NewWords(rows)
		} else {
			b.columns[i] = text.NewRanges(rows, len(data)/len(b.uses))
		}
	}
	b.checked = b.Whole && !utf8.Valid(data)
	for at := 0; at < len(data); {
		// In a table of one column, a blank line is how a null is written.
		if data[at] <= ' ' && len(b.uses) > 1 {
			if next := b.blankLine(data, at); next > at {
				at = next
				continue
			}
		}
		var err error
		if at, err = b.decodeRow(data, at); err != nil {
			return nil, err
		}
	}
	arrays := make([]arrow.Array, len(b.Columns))
	for i, column := range b.Columns {
		arrays[i] = b.columns[column].Array(b.decoded.Field(i).Type)
	}
	b.columns = nil
	return array.NewRecordBatch(b.decoded, arrays, int64(len(b.spans))), nil
}

// decodeRow reads the row at start and returns where the next one starts.
func (b *block) decodeRow(data []byte, start int) (next int, err error) {
	s, stop := b.syntax, start-1
	for i, use := range b.uses {
		at, column := stop+1, &b.columns[i]
		if i > 0 && data[stop] == s.eol {
			return stop + 1, b.endShortRow(start, stop, i)
		}
		// The usual forms of a field are read here, and all others by decodeField.
		switch first := data[at]; {
		case use == asNumber:
			quotes := 0
			if first == '"' {
				quotes = 1
			}
			value, n := b.plainNumber(data[at+quotes:])
			if stop = at + quotes + n; n > 0 && (quotes == 0 || data[stop] == '"') {
				if stop = s.stopAt(data, stop+quotes); stop >= 0 {
					column.Add(math.Float64bits(value))
					continue
				}
			}
		case use == skipped && first == '"':
			if stop = at + 1 + bytes.IndexByte(data[at+1:], '"'); stop > at {
				if stop = s.stopAt(data, stop+1); stop >= 0 {
					continue
				}
			}
		case use == skipped && first != ' ':
			stop = s.stop(data, at)
			continue
		}
		if stop, err = b.decodeField(data, at, use, column); err != nil {
			return 0, fmt.Errorf("%s: column %q: %w", b.chunk.Place(at), b.schema.Field(i).Name, err)
		}
	}
	b.spans = append(b.spans, span{int32(start), int32(s.trimReturns(data, start, stop)), 0})
	if data[stop] != s.eol {
		return b.endLongRow(start, stop)
	}
	return stop + 1, nil
}

func (b *block) decodeField(data []byte, at int, use use, column *text.Column) (stop int, err error) {
	f, err := b.field(data, at)
	if err != nil || use == skipped {
		return f.stop, err
	}
	value := data[f.start:f.end]
	switch {
	case use == asNumber:
		start := f.end - len(bytes.TrimLeft(value, " "))
		number, n := b.plainNumber(data[start:])
		if n == 0 || start+n != f.end {
			number, err = b.number(value)
		}
		if err != nil && !b.BadRowsNull {
			return 0, err
		} else if err != nil || math.IsNaN(number) {
			column.AddNull()
		} else {
			column.Add(math.Float64bits(number))
		}
	case len(value) == 0 && !f.quoted:
		column.AddNull()
	case b.checked && !utf8.Valid(value):
		return 0, text.NotUTF8(value)
	default:
		column.Bytes = f.appendValue(column.Bytes, data)
		column.End(len(column.Bytes))
	}
	return f.stop, nil
}

// endShortRow finishes a row that has too few fields. There is no telling which
// are missing, unless they are those that have no name.
func (b *block) endShortRow(start, stop, fields int) error {
	bad := fields < b.named
	if bad && !b.BadRowsNull {
		return option.Errorf("%s: the header has %d fields and this row has %d; add the missing ones, check whether the file was cut short, or set %v",
			b.chunk.Place(start), len(b.uses), fields, option.Name("BadRowsNull"))
	}
	for _, i := range b.Columns {
		if i >= fields {
			b.columns[i].AddNull()
		} else if bad && b.uses[i] == asNumber {
			b.columns[i].NullLast()
		}
	}
	b.spans = append(b.spans, span{int32(start), int32(b.trimReturns(b.chunk.Data, start, stop)), int32(len(b.uses) - fields)})
	return nil
}

// endLongRow passes over the fields beyond the header's, which must be empty.
func (b *block) endLongRow(start, stop int) (next int, err error) {
	data := b.chunk.Data
	for data[stop] != b.eol {
		f, err := b.field(data, stop+1)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", b.chunk.Place(stop), err)
		}
		if extra := bytes.TrimSpace(data[f.start:f.end]); len(extra) > 0 {
			return 0, fmt.Errorf("%s: the header has %d fields and this row has more, from %s on; put quotes around any value that holds %q, or name the column",
				b.chunk.Place(start), len(b.uses), text.Quote(extra), b.separator)
		}
		stop = f.stop
	}
	return stop + 1, nil
}
