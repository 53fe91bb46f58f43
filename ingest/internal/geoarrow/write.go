package geoarrow

import (
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/rings"
	"github.com/polyslab/polyslab/internal/geometa"
	"github.com/polyslab/polyslab/internal/wkb"
)

// A batch of shapes ends when it reaches either of these.
const (
	batchRows  = 1 << 16
	batchBytes = 1 << 23
)

// WriteLayer is a format.LayerWriter for the format of create. The shapes are a
// last column of WKB, described for both GeoArrow and GeoParquet.
func WriteLayer(w io.Writer, create format.SinkCreator, layer *polyslab.Layer, rows arrow.RecordBatch) error {
	field := arrow.Field{Name: "geometry", Type: arrow.BinaryTypes.Binary, Nullable: true}
	for rows.Schema().HasField(field.Name) {
		field.Name += "_"
	}
	fields := append(rows.Schema().Fields(), geometa.Mark(field, geometa.NewGeometry(layer.CRS, "")))
	geo, err := geometa.FileMetadata(arrow.NewSchema(fields, nil))
	if err != nil {
		return err
	}
	schema := arrow.NewSchema(fields, new(geometa.Set(rows.Schema().Metadata(), geometa.FileKey, geo)))
	sink, err := create(w, schema)
	if err != nil {
		return err
	}

	numbers, shapes := rows.Column(0).(*array.Int32), array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	var shape []byte
	for row, last := 0, -1; row < numbers.Len(); row++ {
		// The groups of one polygon come together, and share its shape.
		if polygon := int(numbers.Value(row)); numbers.IsValid(row) && polygon != last {
			shells, err := rings.Shells(layer.Polygons, polygon)
			if err != nil {
				return fmt.Errorf("polygon %d: %w", polygon, err)
			}
			shape, last = appendArea(shape[:0], shells), polygon
		}
		if numbers.IsValid(row) && len(shape) > 0 {
			shapes.Append(shape)
		} else {
			shapes.AppendNull()
		}
		if end := row + 1; end == numbers.Len() || shapes.Len() == batchRows || shapes.DataLen() >= batchBytes {
			if err := writeBatch(sink, schema, rows.NewSlice(int64(end-shapes.Len()), int64(end)), shapes.NewArray()); err != nil {
				return err
			}
		}
	}
	return sink.Close()
}

// writeBatch writes some rows beside their shapes, and releases both.
func writeBatch(sink format.Sink, schema *arrow.Schema, rows arrow.RecordBatch, shapes arrow.Array) error {
	defer rows.Release()
	defer shapes.Release()
	return format.Write(sink, array.NewRecordBatch(schema, append(slices.Clip(rows.Columns()), shapes), rows.NumRows()))
}

// appendArea appends a polygon or a multipolygon, or nothing if there is no shell.
func appendArea(b []byte, shells []*rings.Ring) []byte {
	if len(shells) > 1 {
		b = wkb.AppendCount(wkb.AppendType(b, wkb.TypeMultiPolygon), len(shells))
	}
	for _, shell := range shells {
		b = wkb.AppendCount(wkb.AppendType(b, wkb.TypePolygon), 1+len(shell.Holes))
		for _, ring := range append([]*rings.Ring{shell}, shell.Holes...) {
			b = wkb.AppendCount(b, len(ring.XY)/2)
			for i := 0; i < len(ring.XY); i += 2 {
				b = wkb.AppendVertex(b, ring.XY[i], ring.XY[i+1])
			}
		}
	}
	return b
}
