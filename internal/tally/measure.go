package tally

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/value"
)

// statistic is something that is worked out from a column, for each group.
type statistic int

const (
	sum statistic = iota
	mean
	least
	most
)

var statisticOptions = [...]option.Name{"Sum", "Mean", "Min", "Max"}

// output is a column of the result that follows "count".
type output struct {
	statistic
	measure int
}

// The forms that a value in text may have.
const (
	aNumber = iota
	aDate
	aTime
	forms
)

// measure is a column of the points, and which statistics are wanted of it.
type measure struct {
	name     string
	wants    [len(statisticOptions)]bool
	examples [forms]atomic.Pointer[string] // nil for a form that has not turned up
}

func (m *measure) adds() bool { return m.wants[sum] || m.wants[mean] }

func (m *measure) saw(form int, column *value.Column, row int) {
	if m.examples[form].Load() == nil {
		m.examples[form].Store(new(column.Show(row)))
	}
}

// holds returns a field with the type that its text has turned out to hold, if that is not numbers.
func (m *measure) holds(field value.Field) (value.Field, error) {
	number, date, time := m.examples[aNumber].Load(), m.examples[aDate].Load(), m.examples[aTime].Load()
	switch {
	case number != nil && cmp.Or(time, date) != nil:
		return field, fmt.Errorf("column %q holds both numbers, such as %s, and times, such as %s, so it has no least or greatest; "+
			"correct or empty those that do not belong", m.name, *number, *cmp.Or(time, date))
	case time != nil:
		field.Type = &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	case date != nil:
		field.Type = arrow.FixedWidthTypes.Date32
	}
	return field, nil
}

// countedAs returns the type in which a column is added up or compared, or nil if it cannot be.
func (s statistic) countedAs(t arrow.DataType) arrow.DataType {
	storage, adds := coords.Storage(t), s == sum || s == mean
	switch id := storage.ID(); {
	case id == arrow.DECIMAL128 && adds:
		return &arrow.Decimal128Type{Precision: 38, Scale: storage.(arrow.DecimalType).GetScale()}
	case id == arrow.DECIMAL256 && adds:
		return &arrow.Decimal256Type{Precision: 76, Scale: storage.(arrow.DecimalType).GetScale()}
	case id == arrow.BOOL, arrow.IsInteger(id) && adds:
		return arrow.PrimitiveTypes.Int64
	case !adds && id != arrow.DICTIONARY && (arrow.IsInteger(id) || id == arrow.FLOAT32 || value.KindOf(t) == value.Time):
		return storage
	case coords.IsNumber(t) || value.KindOf(t) == value.Text:
		return arrow.PrimitiveTypes.Float64
	}
	return nil
}
