package shapefile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/decimal"
)

// rowReader decodes rows on one goroutine.
type rowReader struct {
	*dbf
	decoder *encoding.Decoder
	guessed bool   // as the dbf's, but of what this reader has seen
	decoded []byte // all the text that has needed it
}

func (d *dbf) rowReader() rowReader {
	if d.encoding == nil {
		return rowReader{dbf: d, decoder: charmap.Windows1252.NewDecoder()}
	}
	return rowReader{dbf: d, decoder: d.encoding.NewDecoder()}
}

// noteGuess looks in some columns of some rows for text whose encoding must be
// guessed. The workers would find it only after the notes have been asked for.
func (d *dbf) noteGuess(rows []byte, columns []int) {
	if d.encoding != nil || d.guessed || utf8.Valid(rows) {
		return
	}
	r := d.rowReader()
	for row := range slices.Chunk(rows, d.width) {
		for _, i := range columns {
			if i < len(d.columns) {
				_, _ = r.value(&d.columns[i], row[d.columns[i].start:d.columns[i].end]) // a worker reports the error
			}
		}
	}
	d.guessed = r.guessed
}

// decode sets the attributes that are wanted.
func (r *rowReader) decode(row []byte, to *features.Rows) (err error) {
	for i := range r.columns {
		c := &r.columns[i]
		if !to.Wants(i) {
			continue
		}
		if to.Values[i], err = r.value(c, row[c.start:c.end]); err != nil {
			return fmt.Errorf("attribute %q: %w", c.Name, err)
		}
	}
	return nil
}

// value gives text for what is not of the column's type, which then refuses it.
func (r *rowReader) value(c *column, field []byte) (null table.Value, err error) {
	if c.binary {
		return table.Bits(uint64(binary.LittleEndian.Uint32(field))), nil
	}
	field = trim(field)
	switch kind := c.Type.ID(); {
	case len(field) == 0:
	case kind == arrow.STRING:
		field, err = r.text(field)
		return table.Text(field), err
	case kind == arrow.BOOL:
		if letter := field[0] | 0x20; letter != '?' {
			return table.Bool(letter == 't' || letter == 'y' || letter == '1'), nil
		}
	case kind == arrow.DATE32:
		if date, err := time.Parse("20060102", string(field)); err == nil {
			return table.Bits(uint64(arrow.Date32FromTime(date))), nil
		} else if len(bytes.Trim(field, "0 /*")) > 0 {
			return table.Text(field), nil
		}
	case !isNullNumber(field):
		return number(field), nil
	}
	return null, nil
}

func number(field []byte) table.Value {
	v, n := decimal.Parse(field)
	if n < len(field) {
		// Programs have written decimal commas, and each C library's words for NaN.
		var err error
		if v, err = strconv.ParseFloat(string(bytes.Replace(field, []byte(","), []byte("."), 1)), 64); err != nil || math.IsNaN(v) {
			if bytes.ContainsRune(field, '#') || decimal.IsMissing(bytes.TrimPrefix(field, []byte("-"))) {
				return table.Value{}
			}
			return table.Text(field)
		}
	}
	if math.Abs(v) >= 1<<53 {
		if wide, err := strconv.ParseInt(string(field), 10, 64); err == nil {
			return table.Int(wide)
		}
	}
	return table.Float(v)
}

// text returns a value as UTF-8.
func (r *rowReader) text(value []byte) (_ []byte, err error) {
	if !slices.ContainsFunc(value, func(b byte) bool { return b >= utf8.RuneSelf }) {
		return value, nil
	}
	if r.encoding == nil || r.encoding == unicode.UTF8 {
		// A writer that cuts a value to the column's width may cut its last character.
		last := len(value) - 1
		for last > 0 && !utf8.RuneStart(value[last]) {
			last--
		}
		switch whole := value[:last]; {
		case utf8.Valid(value):
			return value, nil
		case !utf8.FullRune(value[last:]) && utf8.Valid(whole) && (r.encoding != nil || utf8.RuneCount(whole) < len(whole)):
			return whole, nil
		case r.encoding != nil:
			return nil, text.NotUTF8(value)
		}
		r.guessed = true
	}
	start := len(r.decoded)
	r.decoded, _, err = transform.Append(r.decoder, r.decoded, value)
	return r.decoded[start:], err
}
