package csv

import (
	"bytes"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/decimal"
	"github.com/polyslab/polyslab/internal/value"
)

// marks is what some of the sample's numbers show of their notation.
type marks struct {
	commas, points int  // the numbers that surely have each as their decimal mark
	unsure         int  // commas less points, in those that could be thousands
	grouped        bool // whether one surely has the other mark between thousands
}

func marksOf(rows []row, wanted func(column int) bool) (m marks) {
	for _, r := range rows {
		for column, cell := range r.cells {
			last := bytes.LastIndexAny(cell, ".,")
			if r.weights[column] != number || last < 0 || !wanted(column) {
				continue
			}
			comma := cell[last] == ','
			if _, separator, ok := decimal.Grouped(cell); ok && (separator == "," || separator == ".") {
				comma, m.grouped = separator == ".", true
			}
			if decimal.CouldBeThousands(cell) {
				m.unsure += count(comma) - count(!comma)
			} else {
				m.commas, m.points = m.commas+count(comma), m.points+count(!comma)
			}
		}
	}
	return m
}

// decimalMark returns the mark that most of the sample's numbers have. Those
// that could be thousands count only when there are no others, and then a
// comma counts only between semicolons, which are used to leave it free.
func (h header) decimalMark() byte {
	if h.separator == ',' {
		return '.'
	}
	m := marksOf(h.below, func(int) bool { return true })
	if m.commas > m.points || m.commas == m.points && m.unsure > 0 && h.separator == ';' {
		return ','
	}
	return '.'
}

// notation says how to read those numbers of a column that plainNumber does not.
// The two coordinates are judged together.
func (p *plan) notation(column int) decimal.Notation {
	n := decimal.Notation{Axis: text.Axis(p.Request, column), Comma: p.mark == ','}
	m := marksOf(p.sample, func(c int) bool {
		return c == column || n.Axis != decimal.NoAxis && text.Axis(p.Request, c) != decimal.NoAxis
	})
	if p.separator == ',' {
		n.Comma = m.commas > m.points
	}
	n.Grouped = m.grouped && (n.Comma && m.points == 0 || !n.Comma && m.commas == 0)
	return n
}

func withNotation(metadata arrow.Metadata, n decimal.Notation) arrow.Metadata {
	marks := metadata.ToMap()
	if n.Comma {
		marks[value.DecimalComma] = ""
	}
	if n.Grouped {
		marks[value.GroupedDigits] = ""
	}
	return arrow.MetadataFrom(marks)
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
