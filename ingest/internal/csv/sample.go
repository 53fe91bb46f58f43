package csv

import (
	"bytes"

	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/decimal"
)

// sampleRows is how far down the header is looked for.
const sampleRows = 200

// The weight of a cell says how surely it is a value.
const (
	label      = -1                  // any text that is not one of those below; a missing value weighs 0
	number     = 1                   // or an angle
	wholePoint = 2 * number          // the least that a table of points or shapes has
	shape      = 2 * text.MaxColumns // or a latitude and longitude; it outweighs any row of numbers
)

// row is a row of the sample.
type row struct {
	cells      [][]byte
	weights    []int
	start      int
	end, next  int  // where its line end starts, and where the next row does
	quoted     bool // whether its last cell is
	comment    bool // whether it starts with #
	prose      bool // whether it has a space after a separator
	afterBlank bool
}

// sample returns the first rows from start that are not blank, as far as they can be read.
func (s syntax) sample(data []byte, start int) (rows []row) {
	for at, cells := start, 0; at < len(data) && len(rows) < sampleRows && cells <= 4*text.MaxColumns; {
		if next := s.blankLine(data, at); next > at {
			at = next
			continue
		}
		r := row{start: at, comment: data[at] == '#', afterBlank: len(rows) > 0 && rows[len(rows)-1].next < at}
		for r.next == 0 {
			f, err := s.field(data, at)
			if err != nil {
				return rows
			}
			cell := data[f.start:f.end]
			if f.quoted {
				cell = f.appendValue(nil, data)
			}
			if len(r.cells) <= text.MaxColumns && (s.separator != ' ' || f.quoted || len(cell) > 0 || r.cells == nil) {
				cell = bytes.TrimSpace(cell)
				r.cells, r.weights, r.quoted = append(r.cells, cell), append(r.weights, weigh(cell)), f.quoted
			}
			if r.prose = r.prose || data[at] == ' '; data[f.stop] == s.eol {
				r.end, r.next = s.trimReturns(data, at, f.stop), f.stop+1
			}
			at = f.stop + 1
		}
		rows, cells = append(rows, r), cells+len(r.cells)
		s.expect(len(r.cells))
	}
	return rows
}

func weigh(cell []byte) int {
	const longestPair = 80
	if decimal.IsMissing(cell) {
		return 0
	} else if _, n := decimal.Parse(cell); n == len(cell) {
		return number
	} else if text.Geometry(cell) != "" {
		return shape
	} else if len(cell) > longestPair || !bytes.ContainsAny(cell[:min(len(cell), 5)], "0123456789") {
		return label
	} else if _, err := (decimal.Notation{Axis: decimal.AnyAxis, Grouped: true}).Read(cell); err == nil {
		return number
	} else if _, _, err := decimal.LatLon(cell); err == nil && bytes.ContainsAny(cell, ",NS") && bytes.ContainsAny(cell, ".°") {
		return shape
	}
	return label
}

// filled returns the number of cells, less the empty ones at the end.
func (r row) filled() int {
	n := len(r.cells)
	for n > 0 && len(r.cells[n-1]) == 0 {
		n--
	}
	return n
}

// holdsPoints reports whether the first value in a column is the text of a point.
func holdsPoints(rows []row, column int) bool {
	for _, r := range rows {
		if column < len(r.cells) && r.weights[column] != 0 {
			return r.weights[column] == shape && text.Geometry(r.cells[column]) == "POINT"
		}
	}
	return false
}

// lineEnd tells the carriage returns of old Macintosh files from line feeds.
// Such a file may still have line feeds within quotes.
func lineEnd(head []byte) byte {
	quoted, returns := false, 0
	for _, c := range head {
		switch {
		case c == '"':
			quoted = !quoted
		case c == '\n' && !quoted:
			return '\n'
		case c == '\r' && !quoted:
			returns++
		}
	}
	if returns == 0 {
		return '\n'
	}
	return '\r'
}
