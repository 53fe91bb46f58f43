package csv

import (
	"math"
	"regexp"
	"sync"
)

// unitPattern matches what a row of units holds: a usual unit, a dash, or anything in brackets.
var unitPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^([-–%‰°$€£#]|[\[(].*[\])]|(sq\.? ?)?(k?m|cm|mm|ft|mi)(\^?[23²³])?|ha|acres?|k?g|t|s|min|h|deg(rees)?|°[CF]|eur|usd|gbp)$`)
})

func isUnit(cell []byte) bool {
	const longest = 24
	return len(cell) <= longest && !isGeometry(cell) && unitPattern().Match(cell)
}

// dropMargins leaves out a first row of units and a last row of totals, which
// would count as polygons, and returns notes on them. Neither has a shape, but
// nor has a null feature, so the other columns must show what they are.
func (s *source) dropMargins(pieces []*piece, geometry int) (notes []string) {
	if len(pieces) == 0 {
		return nil
	}
	if top := pieces[0]; top.lacksShape(geometry, 0) {
		units, labels := true, false
		for column := range s.schema.NumFields() {
			if cell := top.cell(column, 0); cell != nil {
				_, numeric := s.sum(pieces, column, top, 0)
				_, err := s.number(cell)
				units, labels = units && isUnit(cell), labels || numeric > 0 && err != nil
			}
		}
		if labels && units {
			top.first, notes = 1, append(notes, top.Place(0)+": left out a row of units")
		} else if labels {
			notes = append(notes, top.Place(0)+": the row has no shape, and text where the others have numbers, but counts as polygon 0; delete it if it holds units")
		}
	}

	bottom := pieces[len(pieces)-1]
	last := len(bottom.spans) - 1
	if !bottom.isTrailer || !bottom.lacksShape(geometry, last) {
		return notes
	}
	for column := range s.schema.NumFields() {
		if total, err := s.number(bottom.cell(column, last)); err == nil {
			if sum, numbers := s.sum(pieces, column, bottom, last); numbers >= 2 && isSum(total, sum) {
				notes, bottom.spans = append(notes, bottom.Place(last)+leftOutTotals), nil
				return notes
			}
		}
	}
	return append(notes, s.notes...)
}

func (p *piece) lacksShape(column, row int) bool {
	return row >= 0 && row < len(p.spans) && (p.cell(column, row) == nil || isUnit(p.cell(column, row)))
}

// sum adds up a column but for one row, and counts its numbers. There are none if it has other text.
func (s *source) sum(pieces []*piece, column int, but *piece, butRow int) (sum float64, numbers int) {
	for _, p := range pieces {
		for row := p.first; row < len(p.spans); row++ {
			if p == but && row == butRow {
				continue
			}
			if number, err := s.number(p.cell(column, row)); err != nil {
				return 0, 0
			} else if !math.IsNaN(number) {
				sum, numbers = sum+number, numbers+1
			}
		}
	}
	return sum, numbers
}
