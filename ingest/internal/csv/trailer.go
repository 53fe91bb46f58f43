package csv

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/text"
)

// A spreadsheet may leave lines of bare separators below its data, and a row of
// totals. Since a place may be called Total, a label is not enough to drop a row:
// its numbers must be the sums of their columns too.

// trimEmptyRows returns the length of rows without the lines of bare separators at their end.
func (s *source) trimEmptyRows(rows []byte) int {
	if s.schema.NumFields() <= 2 { // such a line may be all that is written for a missing point
		return len(rows)
	}
	last := len(bytes.TrimRight(rows, string([]byte{s.separator, ' ', '\r', s.eol, endOfFileMark})))
	if last == 0 {
		return 0
	}
	return last + bytes.IndexByte(rows[last:], s.eol) + 1
}

// trimTrailer is trimEmptyRows that also leaves out a last row that is labelled as
// totals, with the empty rows above it if they are few enough for any block.
func (s *source) trimTrailer(rows []byte) int {
	end := s.trimEmptyRows(rows)
	above := rows[:max(end-1, 0)]
	start := bytes.LastIndexByte(above, s.eol) + 1
	if last := s.sample(rows[start:end]); len(last) == 1 && totalLabel(last[0].cells) != nil && s.cut(above) == start {
		if gap := s.trimEmptyRows(rows[:start]); bytes.Count(rows[gap:start], []byte{s.eol}) < text.MaxLines(s.schema.NumFields()) {
			return gap
		}
		return start
	}
	return end
}

// hasLabels reports whether a row above the last filled one is labelled as totals are.
func hasLabels(rows []row) bool {
	i := slices.IndexFunc(rows, func(r row) bool { return totalLabel(r.cells) != nil })
	return i >= 0 && slices.ContainsFunc(rows[i+1:], func(r row) bool { return r.filled() > 0 })
}

// totalLabel returns the cell that calls a row one of totals, or nil.
func totalLabel(cells [][]byte) []byte {
	for _, cell := range cells {
		if len(cell) > len("gesamtergebnis: ") {
			continue
		}
		switch strings.ToLower(strings.TrimRight(string(cell), ": ")) {
		case "total", "totals", "grand total", "sum", "summe", "gesamt", "gesamtergebnis", "totale", "totaal", "somme", "suma", "итого", "合計", "合计":
			return cell
		}
	}
	return nil
}

// isSum reports whether a total is a sum, as far as a spreadsheet's rounding allows.
func isSum(total, sum float64) bool { return math.Abs(total-sum) < math.Abs(sum)/200 }

// sums adds up the columns of numbers as their blocks are decoded.
type sums struct {
	sync.Mutex
	of      []float64 // by position in a batch
	rows    int64
	waiting map[*block]bool
}

func (s *sums) await(b *block) {
	s.Lock()
	defer s.Unlock()
	s.waiting[b] = true
}

func (s *sums) add(b *block) {
	s.Lock()
	defer s.Unlock()
	if delete(s.waiting, b); b.batch == nil {
		return
	}
	s.rows += b.batch.NumRows()
	for i, column := range b.batch.Columns() {
		if numbers, ok := column.(*array.Float64); ok {
			sum := s.of[i]
			for _, number := range numbers.Values() {
				sum += number
			}
			s.of[i] = sum
		}
	}
}

// complete decodes the blocks that no worker has reached yet.
func (s *sums) complete() {
	s.Lock()
	waiting := slices.Collect(maps.Keys(s.waiting))
	s.Unlock()
	for _, b := range waiting {
		b.Decode() // its worker is given the error
	}
}

// isTotals judges the last block, which is a row labelled as totals after any
// empty ones. It must hold the sums of at least two columns and two rows.
func (p *plan) isTotals(b *block) bool {
	if p.labelIsUsual {
		return false
	}
	if p.sums.complete(); b.err != nil || len(b.spans) == 0 {
		return false
	}
	last, matches := len(b.spans)-1, 0
	for i, column := range b.batch.Columns() {
		if numbers, ok := column.(*array.Float64); ok && isSum(numbers.Value(last), p.sums.of[i]-numbers.Value(last)) {
			matches++
		}
	}
	if matches >= 2 && p.sums.rows-b.batch.NumRows() >= 2 {
		p.notes = []string{b.Place(last) + leftOutTotals}
		return true
	}
	label := totalLabel(b.sample(b.chunk.Data[b.spans[last].start:])[0].cells)
	p.notes = []string{fmt.Sprintf("%s: the row labelled %s is read like any other; delete it if it holds totals", b.Place(last), text.Quote(label))}
	return false
}

const leftOutTotals = ": left out a row of totals, whose numbers are the sums of those above"
