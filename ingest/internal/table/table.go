// Package table is where readers put what they decode: a pool of buffers, a
// Column of a known type, and a Builder for formats that declare no columns.
//
// It may import Arrow, ingest/arrow18 and the standard library.
package table

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrow15 "github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/ingest/arrow18"
)

// MaxMissing is the most values that the rows of a layer may leave out in all.
// Each takes memory, so rows with names of their own would cost their number squared.
const MaxMissing = 1 << 27

// ErrSparse says that MaxMissing has been passed.
var ErrSparse = fmt.Errorf("the features lack more than the limit of %d attribute values in all; remove the attributes that you do not need", MaxMissing)

// Field returns the field of an attribute.
func Field(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

// Attributes returns the record of a layer, or nil if there are no fields. A nil
// column is one that was not wanted: it keeps its name and takes the null type.
func Attributes(fields []arrow.Field, columns []arrow.Array, rows int) arrow15.Record {
	if len(fields) == 0 {
		return nil
	}
	fields, columns = slices.Clone(fields), slices.Clone(columns)
	for i := range columns {
		if columns[i] == nil {
			fields[i], columns[i] = Field(fields[i].Name, arrow.Null), array.NewNull(rows)
		}
	}
	return arrow18.ToV15(array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(rows)))
}
