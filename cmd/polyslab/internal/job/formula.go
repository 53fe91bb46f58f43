package job

import (
	"errors"
	"iter"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// formulaGuard puts an apostrophe before text that a spreadsheet would run as a
// formula, and counts how often it did.
type formulaGuard struct {
	inNames  int64
	inValues atomic.Int64
}

func isFormula(text string) bool {
	if text == "" || text[0] != '=' && text[0] != '+' && text[0] != '-' && text[0] != '@' {
		return false
	}
	// ParseFloat alone would pass "-inf" and "+0x1p4", which a spreadsheet evaluates.
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return true
	}
	_, err := strconv.ParseFloat(text, 64)
	return errors.Is(err, strconv.ErrSyntax)
}

// name returns the guarded name of an added column.
func (g *formulaGuard) name(name string) string {
	if !isFormula(name) {
		return name
	}
	g.inNames++
	return "'" + name
}

// column returns a guarded column of the same type, for the caller to release.
// If written is set, only the rows where it is true are counted.
func (g *formulaGuard) column(column arrow.Array, written *array.Boolean) arrow.Array {
	var count int64
	for i := range formulas(column) {
		if written == nil || written.Value(i) {
			count++
		}
	}
	if count == 0 {
		column.Retain()
		return column
	}
	g.inValues.Add(count)
	return withApostrophes(column)
}

// text is an array of any kind of string.
type text interface {
	arrow.Array
	Value(int) string
}

// formulas yields the rows of a column that need an apostrophe.
func formulas(column arrow.Array) iter.Seq[int] {
	position := func(row int) int { return row }
	values, ok := column.(text)
	if dictionary, encoded := column.(*array.Dictionary); encoded {
		values, ok = dictionary.Dictionary().(text)
		position = dictionary.GetValueIndex
	}
	return func(yield func(int) bool) {
		for row := 0; ok && row < column.Len(); row++ {
			if column.IsValid(row) && isFormula(values.Value(position(row))) && !yield(row) {
				return
			}
		}
	}
}

func withApostrophes(column arrow.Array) arrow.Array {
	if dictionary, ok := column.(*array.Dictionary); ok {
		values := withApostrophes(dictionary.Dictionary())
		defer values.Release()
		return array.NewDictionaryArray(column.DataType(), dictionary.Indices(), values)
	}
	guarded := array.NewBuilder(memory.DefaultAllocator, column.DataType()).(interface {
		array.Builder
		Append(string)
	})
	defer guarded.Release()
	guarded.Reserve(column.Len())
	for i := range column.Len() {
		if column.IsNull(i) {
			guarded.AppendNull()
		} else if value := column.(text).Value(i); isFormula(value) {
			guarded.Append("'" + value)
		} else {
			guarded.Append(value)
		}
	}
	return guarded.NewArray()
}
