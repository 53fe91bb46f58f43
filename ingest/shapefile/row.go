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
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/decimal"
)

// rowReader decodes rows on one goroutine.
type rowReader struct {
	*dbf
	decoder *encoding.Decoder
	decoded []byte
}

func (d *dbf) rowReader() rowReader {
	if d.encoding == nil {
		return rowReader{dbf: d, decoder: charmap.Windows1252.NewDecoder()}
	}
	return rowReader{dbf: d, decoder: d.encoding.NewDecoder()}
}

// decode adds a row's values to the columns that are wanted. It leaves out nulls.
func (r *rowReader) decode(row []byte, to []array.Builder) error {
	for i, builder := range to {
		switch c := &r.columns[i]; {
		case builder == nil:
		case c.binary:
			builder.(*array.Int32Builder).Append(int32(binary.LittleEndian.Uint32(row[c.start:])))
		default:
			if err := r.appendValue(builder, trim(row[c.start:c.end])); err != nil {
				return fmt.Errorf("attribute %q: %w", c.Name, err)
			}
		}
	}
	return nil
}

func (r *rowReader) appendValue(to array.Builder, value []byte) error {
	if len(value) == 0 {
		return nil
	}
	switch b := to.(type) {
	case *array.StringBuilder:
		decoded, err := r.text(value)
		b.BinaryBuilder.Append(decoded)
		return err
	case *array.BooleanBuilder:
		if letter := value[0] | 0x20; letter != '?' {
			b.Append(letter == 't' || letter == 'y' || letter == '1')
		}
		return nil
	case *array.Date32Builder:
		date, err := time.Parse("20060102", string(value))
		if err == nil {
			b.Append(arrow.Date32FromTime(date))
		} else if len(bytes.Trim(value, "0 /*")) > 0 {
			return features.Mistyped(to, string(value))
		}
		return nil
	}
	if !isNullNumber(value) && !appendNumber(to, value) {
		return features.Mistyped(to, string(value))
	}
	return nil
}

func appendNumber(to array.Builder, value []byte) bool {
	v, n := decimal.Parse(value)
	if n < len(value) {
		// Programs have written decimal commas, and each C library's words for NaN.
		var err error
		if v, err = strconv.ParseFloat(string(bytes.Replace(value, []byte(","), []byte("."), 1)), 64); err != nil || math.IsNaN(v) {
			return bytes.ContainsRune(value, '#') || decimal.IsMissing(bytes.TrimPrefix(value, []byte("-")))
		}
	}
	if b, ok := to.(*array.Int64Builder); ok && math.Abs(v) >= 1<<53 {
		wide, err := strconv.ParseInt(string(value), 10, 64)
		b.Append(wide)
		return err == nil
	}
	return features.AppendNumber(to, v)
}

// text returns a value as UTF-8, which lasts until the next call.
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
		r.guessed.Store(true)
	}
	r.decoded, _, err = transform.Append(r.decoder, r.decoded[:0], value)
	return r.decoded, err
}
