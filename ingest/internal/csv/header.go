package csv

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/decimal"
)

// separators are those that a file may use, the least likely in other text first.
const separators = "\t;,|"

const (
	sampleRows = 200 // how far down the header is looked for
	fitRows    = 20  // how many of the rows after it are compared with it
)

// header is a row that may name the columns.
//
// Choosing the wrong row cannot give wrong answers: the coordinate columns are
// then not found, and the error lists the names that were.
type header struct {
	syntax
	row
	below []row
	data  bool   // whether a row below holds a point
	score [3]int // whether the rows below fit it, its coordinate names, all its names
}

// row is a row of the sample.
type row struct {
	cells     [][]byte
	end, next int  // where its line end starts, and where the next row does
	quoted    bool // whether its last cell is
}

// findHeader chooses the separator and the header row from the head of a file.
func findHeader(lines *text.Splitter, usual byte) (header, error) {
	for {
		var best header
		head, whole := lines.Head()
		eol := lineEnd(head)
		if whole && !bytes.HasSuffix(head, []byte{eol}) {
			head = append(head, eol)
		}
		head = head[:bytes.LastIndexByte(head, eol)+1]
		for _, separator := range []byte(separators) {
			s := syntax{separator, eol}
			for _, h := range s.headers(s.sample(head), separator == usual) {
				if best.cells == nil || slices.Compare(h.score[:], best.score[:]) > 0 {
					best = h
				}
			}
		}
		switch {
		case best.cells != nil && (!lines.Paused() || best.data || len(best.below) >= fitRows):
			return best, nil
		case whole && len(bytes.TrimSpace(head)) == 0:
			return best, errors.New("the file is empty; it needs a header row that names the columns")
		case whole || best.cells == nil && bytes.Count(head, []byte{eol}) > sampleRows:
			return best, errors.New("no header row found; the file needs one that names the columns, with every quote in it closed")
		}
		if err := lines.Extend(); err != nil {
			return best, err
		}
	}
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

// sample returns the first rows that are not blank, as far as they can be read.
func (s syntax) sample(data []byte) (rows []row) {
	for at, cells := 0, 0; at < len(data) && len(rows) < sampleRows && cells <= 4*text.MaxColumns; {
		if next := s.blankLine(data, at); next > at {
			at = next
			continue
		}
		var r row
		for r.next == 0 {
			f, err := s.field(data, at)
			if err != nil {
				return rows
			}
			if len(r.cells) <= text.MaxColumns {
				r.cells = append(r.cells, bytes.TrimSpace(data[f.start:f.end]))
				if f.quoted {
					r.cells[len(r.cells)-1] = bytes.TrimSpace(f.appendValue(nil, data))
				}
			}
			if data[f.stop] == s.eol {
				r.end, r.next, r.quoted = s.trimReturns(data, at, f.stop), f.stop+1, f.quoted
			}
			at = f.stop + 1
		}
		rows, cells = append(rows, r), cells+len(r.cells)
	}
	return rows
}

// headers scores the rows down to the first that holds a point.
func (s syntax) headers(rows []row, usual bool) (headers []header) {
	for i, r := range rows {
		var coordinates, names, numbers int
		for _, cell := range r.cells {
			switch {
			case isGeometry(cell):
				numbers += 2
			case decimal.IsMissing(cell):
			case isNumeric(cell):
				numbers++
			case isCoordinateName(cell):
				coordinates++
				fallthrough
			default:
				names++
			}
		}
		isData := numbers >= 2 && coordinates < 2
		unsplit := len(r.cells) == 1 && (!usual || !r.quoted && bytes.ContainsAny(r.cells[0], separators))
		if !unsplit && (!isData || i == 0) {
			h := header{s, r, rows[i+1:], false, [3]int{0, min(coordinates, 2), names}}
			if h.fits() && (len(h.below) > 0 || i == 0 || coordinates > 0) {
				h.score[0] = 1
			}
			headers = append(headers, h)
		}
		if isData {
			for j := range headers {
				headers[j].data = headers[j].next < r.next
			}
			break
		}
	}
	return headers
}

// fits reports whether at least half of the next rows are as wide as the header.
func (h header) fits() bool {
	below, fitting := h.below[:min(len(h.below), fitRows)], 0
	for _, r := range below {
		if len(r.cells) >= h.filled() && r.filled() <= len(h.cells) {
			fitting++
		}
	}
	return 2*fitting >= len(below)
}

// filled returns the number of cells, less the empty ones at the end.
func (r row) filled() int {
	n := len(r.cells)
	for n > 0 && len(r.cells[n-1]) == 0 {
		n--
	}
	return n
}

func isNumeric(cell []byte) bool {
	return len(bytes.Trim(cell, "0123456789+-.,eE")) == 0 && bytes.ContainsAny(cell, "0123456789")
}

func isCoordinateName(cell []byte) bool {
	word := cell[bytes.LastIndexAny(cell, "_ .")+1:]
	if len(word) > len("longitude") {
		return false
	}
	switch strings.ToLower(string(word)) {
	case "x", "y", "lon", "lng", "long", "lat", "longitude", "latitude", "geometry", "geom", "wkt":
		return true
	}
	return false
}

// isGeometry reports whether a cell starts as WKT or hexadecimal WKB does.
func isGeometry(cell []byte) bool {
	const shortestWKB = 18
	start := strings.ToUpper(string(cell[:min(len(cell), 40)]))
	if strings.HasPrefix(start, "SRID=") {
		return true
	}
	if len(start) >= shortestWKB && strings.Trim(start, "0123456789ABCDEF") == "" {
		return start[0] == '0' && start[1] <= '1' && strings.Contains(start[2:10], "00")
	}
	for _, kind := range [...]string{"POINT", "LINESTRING", "POLYGON", "GEOMETRYCOLLECTION"} {
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(start, "MULTI"), kind); ok {
			rest = strings.TrimLeft(rest, " ZM")
			inner := strings.TrimLeft(rest, "( ")
			return rest == "EMPTY" || strings.HasPrefix(rest, "(") &&
				(kind == "GEOMETRYCOLLECTION" || inner == "" || !unicode.IsLetter(rune(inner[0])))
		}
	}
	return false
}
