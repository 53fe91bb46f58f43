package csv

import (
	"bytes"
	"math"

	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/decimal"
	"github.com/polyslab/polyslab/internal/option"
)

// decimalMark returns the mark that most of the sample's numbers have. Those
// that could be thousands count only when there are no others, and then a
// comma counts only between semicolons, which are used to leave it free.
func (h header) decimalMark() byte {
	if h.separator == ',' {
		return '.'
	}
	var sure, unsure int // commas less points
	for _, r := range h.below {
		for _, cell := range r.cells {
			if vote := bytes.Count(cell, []byte(",")) - bytes.Count(cell, []byte(".")); vote*vote != 1 || !isNumeric(cell) {
				continue
			} else if couldBeThousands(cell) {
				unsure += vote
			} else {
				sure += vote
			}
		}
	}
	if sure > 0 || sure == 0 && unsure > 0 && h.separator == ';' {
		return ','
	}
	return '.'
}

// couldBeThousands reports whether a number has the shape of 1,234 or 123.456.
func couldBeThousands(number []byte) bool {
	number = bytes.TrimLeft(number, "+-−")
	mark := bytes.IndexAny(number, ".,")
	return mark >= 1 && mark <= 3 && len(number) == mark+4 && number[0] != '0' && !bytes.ContainsAny(number, "eE")
}

// plainNumber reads a finite number with the file's decimal mark from the start
// of data, and returns its length, or 0.
func (d *dialect) plainNumber(data []byte) (number float64, length int) {
	if d.mark == '.' {
		number, length = decimal.Parse(data)
	} else {
		number, length = parseWithComma(data)
	}
	if math.Abs(number) > math.MaxFloat64 {
		return 0, 0
	}
	return number, length
}

func parseWithComma(data []byte) (number float64, length int) {
	var window [32]byte
	start := window[:copy(window[:], data)]
	if point := bytes.IndexByte(start, '.'); point >= 0 {
		start = start[:point]
	}
	replace(start, ',', '.')
	return decimal.Parse(start)
}

// number reads a coordinate in any of its forms. A missing one is NaN.
func (d *dialect) number(value []byte) (float64, error) {
	value = bytes.TrimSpace(value)
	mark, plain := byte('.'), value
	if i := bytes.IndexByte(value, ','); i >= 0 && d.separator != ',' {
		mark, plain = ',', append(make([]byte, 0, 32), value...)
		plain[i] = '.'
	}
	number, ok := decimal.Read(plain)
	switch {
	case !ok:
		return 0, text.NotNumber(value)
	case mark != d.mark && couldBeThousands(value):
		return 0, option.Errorf("%s could have a decimal mark or a thousands separator; write every number as in 1234.5, or set %v",
			text.Quote(value), option.Name("BadRowsNull"))
	}
	return number, nil
}
