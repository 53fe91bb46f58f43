package job

import (
	"cmp"
	"slices"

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

// maxRows returns the most rows that a block should have, or 0 for the source's choice.
func (j *Job) maxRows() int {
	const numberBytes = 12 // a polygon's number, as text or in a list with its offset
	width := numberBytes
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
	if j.spec.Options.Pick == polyslab.All {
		width *= deepest(j.Layer)
	}
	if width <= usualRowBytes {
		return 0
	}
	return max(blockBytes/width, minBlockRows)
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

// deepest estimates the most matches that a point may have: the most boxes that
// hold the middle of one, among a sample. A pile large enough to matter has a polygon in it.
func deepest(layer *polyslab.Layer) int {
	const samples = 1 << 12
	var middles [][2]float64
	for polygon := 0; polygon < layer.Polygons.Len(); polygon += 1 + layer.Polygons.Len()/samples {
		for part := range layer.Polygons.Parts(polygon) {
			box := part.Bounds()
			middles = append(middles, [2]float64{box.MinX/2 + box.MaxX/2, box.MinY/2 + box.MaxY/2})
			break
		}
	}
	byX := func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) }
	slices.SortFunc(middles, byX)
	depths := make([]int, len(middles))
	for polygon := range layer.Polygons.Len() {
		for part := range layer.Polygons.Parts(polygon) {
			box := part.Bounds()
			i, _ := slices.BinarySearchFunc(middles, [2]float64{box.MinX}, byX)
			for ; i < len(middles) && middles[i][0] <= box.MaxX; i++ {
				if y := middles[i][1]; box.MinY <= y && y <= box.MaxY {
					depths[i]++
				}
			}
		}
	}
	return slices.Max(append(depths, 1))
}
