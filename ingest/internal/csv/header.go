package csv

import (
	"bytes"
	"errors"
	"slices"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/option"
)

// separators are those that a file may use, the least likely in other text first.
const separators = "\t;|, "

const optionHeader option.Name = "Header"

// fitRows is how many of the rows after a header are compared with it.
const fitRows = 20

// header is the top of a table, as one separator divides it.
//
// It is found by shape alone: it is the row with names above the columns of
// numbers and shapes. It never lies below a row that holds a point or a shape, so
// a wrong choice loses none: the columns are then not found, or a name is no number.
type header struct {
	syntax
	row
	below  []row
	absent bool // whether the first row of values has no names above it
	labels int  // the weight of the columns of values that it names
	values int  // the weight of them all
}

// findHeader chooses the separator and the header from the head of a file. The
// line is that of format.Options.Header.
func findHeader(lines *text.Splitter, usual byte, line int) (header, error) {
	for {
		head, whole := lines.Head()
		eol := lineEnd(head)
		if whole && !bytes.HasSuffix(head, []byte{eol}) {
			head = append(head, eol)
		}
		head = head[:bytes.LastIndexByte(head, eol)+1]
		start := 0
		for above := line - 1; above > 0 && start < len(head); above-- {
			start += bytes.IndexByte(head[start:], eol) + 1
		}
		best, found := bestHeader(head, start, syntax{separator: usual, eol: eol}, line)
		settled := !lines.Paused() || !best.absent && best.values >= wholePoint || len(best.below) >= fitRows
		switch {
		case found && settled && best.absent:
			return best, option.Errorf("there is no header above the first row of values; set %v to none and choose the columns by number, or to the number of the line that names them", optionHeader)
		case found && settled:
			return best, nil
		case whole && len(bytes.TrimSpace(head)) == 0:
			return best, errors.New("the file is empty; it needs a header row that names the columns")
		case whole && start == len(head):
			return best, option.Errorf("%v: the file has no line %d", optionHeader, line)
		case whole || !found && bytes.Count(head[start:], []byte{eol}) > sampleRows:
			return best, errors.New("no header row found; the file needs one that names the columns, with every quote in it closed")
		}
		if err := lines.Extend(); err != nil {
			return best, err
		}
	}
}

// bestHeader tries each separator on the rows from start.
func bestHeader(head []byte, start int, usual syntax, line int) (best header, found bool) {
	var bestScore []int
	for _, separator := range []byte(separators) {
		s := syntax{separator: separator, eol: usual.eol}
		if s != usual && bytes.IndexByte(head[start:], separator) < 0 {
			continue
		}
		rows := s.sample(head, start)
		if len(rows) == 0 {
			continue
		}
		h := s.header(rows, line)
		if separator == ' ' && len(h.cells) == h.usualWidth()+1 && string(h.cells[0]) == "#" {
			h.cells = h.cells[1:] // as NumPy and gnuplot set off their names
		}
		unsplit := len(h.cells) == 1 && (s != usual || !h.quoted && bytes.ContainsAny(h.cells[0], "\t;,|") && weigh(h.cells[0]) <= 0)
		// Spaces are in all kinds of text, so they separate only what is plainly a table of points.
		if unsplit || separator == ' ' && (!h.fits() || h.values < wholePoint) {
			continue
		}
		// A row with nothing below it fits anything.
		fits := h.fits() && (len(h.below) > 0 || len(rows) == 1)
		score := []int{
			count(fits && h.labels >= wholePoint), count(fits && h.values >= wholePoint), count(fits && len(h.cells) > 1 && !h.comment),
			count(fits && len(h.cells) > 1), min(h.labels, wholePoint), count(h.usualWidth() == len(h.cells) && len(h.below) > 0),
		}
		if slices.Compare(score, bestScore) > 0 {
			best, bestScore = h, score
		}
	}
	return best, bestScore != nil
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// header picks the first of the rows that name the most columns of values.
func (s syntax) header(rows []row, line int) header {
	weights := columnWeights(rows)
	h := header{syntax: s, row: rows[0], below: rows[1:]}
	for _, weight := range weights {
		h.values += weight
	}
	if line == format.NoHeader {
		h.below = rows
		return h
	} else if line == 0 && h.values < wholePoint {
		// With no points to go by, only what is plainly a title is passed over.
		for width := h.usualWidth(); len(h.below) > 0; h.row, h.below = h.below[0], h.below[1:] {
			// Any two of these signs make one.
			signs := count(len(h.cells) != width) + count(h.comment) + count(h.below[0].afterBlank)
			if h.filled() >= min(width, 2) && signs < 2 {
				break
			}
		}
		return h
	}
	var bestScore []int
	for i, r := range rows {
		var labels, values, names int
		for column, weight := range r.weights {
			if weight == label {
				labels, names = labels+weights[column], names+1
			} else if weights[column] > 0 {
				values += weight
			}
		}
		if line > 0 {
			h.labels = labels
			return h
		} else if values >= shape || values >= wholePoint && (labels == 0 || labels < h.labels) {
			break
		}
		// A title may be as wide as the table, but is a comment or prose, or has a blank line below it.
		score := []int{labels / shape, count(labels >= wholePoint && !r.comment), labels, count(!r.prose), count(r.afterBlank), names}
		if slices.Compare(score, bestScore) > 0 {
			h.row, h.below, h.labels, bestScore = r, rows[i+1:], labels, score
		}
	}
	h.absent = h.labels == 0
	return h
}

// columnWeights returns the weight of each column of shapes, or that has numbers
// in at least half of the rows that could hold a point, and 0 for the others.
func columnWeights(rows []row) []int {
	var weights []int
	valued := 0
	for _, r := range rows {
		weights = append(weights, make([]int, max(len(r.cells)-len(weights), 0))...)
		total := 0
		for _, weight := range r.weights {
			total += max(weight, 0)
		}
		if total >= wholePoint {
			valued++
			for column, weight := range r.weights {
				weights[column] += max(weight, 0)
			}
		}
	}
	for column, total := range weights {
		if weights[column] = count(total > 0 && 2*total >= valued); total >= shape {
			weights[column] = shape
		}
	}
	return weights
}

// fits reports whether at least half of the next rows are divided, and no wider than
// the header. Between spaces no field is empty, so there none may be narrower.
func (h header) fits() bool {
	below, fitting := h.below[:min(len(h.below), fitRows)], 0
	for _, r := range below {
		fitting += count(len(r.cells) == len(h.cells) || h.separator != ' ' && len(r.cells) > 1 && r.filled() <= len(h.cells))
	}
	return 2*fitting >= len(below)
}

// usualWidth returns how many fields most of the rows have, or else the header.
func (h header) usualWidth() int {
	var widths []int
	for _, r := range h.below {
		widths = append(widths, len(r.cells))
	}
	if slices.Sort(widths); widths == nil {
		return len(h.cells)
	}
	return widths[(len(widths)-1)/2]
}

// spare returns how many fields too many every row has that is not short of them.
func (h header) spare() int {
	var extra []int
	for _, r := range h.below {
		if len(r.cells) >= len(h.cells) && r.filled() > 0 {
			extra = append(extra, len(r.cells)-len(h.cells))
		}
	}
	if extra == nil {
		return 0
	}
	return slices.Min(extra)
}
