package job

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab"
)

// blockBytes is about how much one block of points may add to the output, unless
// it is as short as minBlockRows. Sources choose the size of a block by what they
// read, which suits results of up to usualRowBytes.
const (
	blockBytes    = 4 << 20
	minBlockRows  = 8
	usualRowBytes = 128
)

// maxRows returns the most rows that a block should have if each match adds so many
// bytes to its number, or 0 for the source's choice.
func (j *Job) maxRows(width int) int {
	const numberBytes = 12 // as text, or in a list with its offset
	if width += numberBytes; j.spec.Options.Pick == polyslab.All {
		width *= j.Classifier.MostMatches()
	}
	if width <= usualRowBytes {
		return 0
	}
	return max(blockBytes/width, minBlockRows)
}

// matchBytes returns a bound on what one match adds to the written rows, beside its number.
func (j *Job) matchBytes() (width int) {
	if attributes := j.Layer.Attributes; attributes != nil && len(j.spec.Options.Keep) > 0 {
		var kept Polygons
		kept.Only(j.spec.Options.Keep...)
		for i, column := range attributes.Columns() {
			if kept.Read.Attributes(attributes.ColumnName(i)) {
				width += widest(column)
			}
		}
	}
	if j.spec.Options.Explode {
		width += usualRowBytes // the point's own row
	}
	return width
}

// widest returns a bound on the bytes of one value. Most points may fall in the polygon that has it.
func widest(column arrow.Array) (most int) {
	switch column := column.(type) {
	case array.ExtensionArray:
		return widest(column.Storage())
	case *array.Dictionary:
		return widest(column.Dictionary())
	case *array.Struct:
		for i := range column.NumField() {
			most += widest(column.Field(i))
		}
		return most
	case array.ListLike:
		for row := range column.Len() {
			start, end := column.ValueOffsets(row)
			most = max(most, int(end-start))
		}
		return most * widest(column.ListValues())
	case interface{ ValueLen(int) int }:
		for row := range column.(arrow.Array).Len() {
			most = max(most, column.ValueLen(row))
		}
		return most
	}
	return 8
}
