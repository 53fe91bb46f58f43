// Package features holds what the map formats share. Each describes its file as
// a Table of attributes and geometries, which is then read as polygons or as points.
//
// It may import polyslab, index, Arrow, errgroup, ingest/internal/format, ingest/arrow18 and
// the internal packages that know no format.
package features

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// RunBytes is the size of a run: enough to repay handing it to a worker, and little enough to stay in cache.
const RunBytes = 1 << 18

// MaxColumns is the most attributes that a Table may have.
const MaxColumns = 1 << 12

// CheckColumns refuses more than MaxColumns.
func CheckColumns(names *table.Names) error {
	if names.Len() > MaxColumns {
		return fmt.Errorf("the features have more than the limit of %d different properties; remove those that you do not need", MaxColumns)
	}
	return nil
}

// Table is an open layer of a map file. It is a format.Source whose last column is the geometry.
type Table struct {
	Fields  []arrow.Field // the attributes
	CRS     string
	Count   int64 // of features; an estimate, or 0
	Size    int64 // bytes that hold the geometries, or 0 if unknown
	Runs    iter.Seq2[*Run, error]
	Remarks func() []string // nil, or what to tell the user once Runs has ended
	Closer  func() error    // nil if nothing is held open

	request format.Request // set before Runs is called
}

// Run is some consecutive features that have been found but not yet decoded.
type Run struct {
	First, Len int               // the number of its first feature in the file, and how many it has
	Size       int64             // its share of the Table's
	Decode     func(*Rows) error // adds each of them; it is called once, on a worker
	Data       *table.Buffer     // its bytes, which are released with it; may be nil
	Payload    any               // for the format's own sink
}

// NewBuffer returns an empty buffer for the bytes of a run.
func NewBuffer() *table.Buffer { return table.NewBuffer(2 * RunBytes) }

// RunRows returns the most features for a run. A null takes memory even where it takes no bytes in the file.
func (t *Table) RunRows() int {
	most := min(1<<14, 1<<20/(1+len(t.Fields)))
	return min(most, cmp.Or(max(t.request.MaxRows, 0), most))
}

// Columns returns the positions that are being read, ascending. The geometry's follows those of the Fields.
func (t *Table) Columns() []int { return t.request.Columns }

// Schema describes the attributes and the geometry.
func (t *Table) Schema() *arrow.Schema {
	geometry := table.Field("geometry", arrow.BinaryTypes.Binary)
	for slices.ContainsFunc(t.Fields, func(f arrow.Field) bool { return f.Name == geometry.Name }) {
		geometry.Name += "_"
	}
	metadata, _ := json.Marshal(struct { // a string cannot fail to marshal
		CRS string `json:"crs,omitempty"`
	}{t.CRS})
	geometry.Metadata = arrow.NewMetadata(
		[]string{"ARROW:extension:name", "ARROW:extension:metadata"}, []string{"geoarrow.wkb", string(metadata)})
	return arrow.NewSchema(append(slices.Clip(t.Fields), geometry), nil)
}

// Rows estimates the number of features, or 0 if it is unknown.
func (t *Table) Rows() int64 { return t.Count }

// Notes returns the Remarks.
func (t *Table) Notes() []string {
	if t.Remarks == nil {
		return nil
	}
	return t.Remarks()
}

// Close lets go of what the table holds open.
func (t *Table) Close() error {
	if t.Closer == nil {
		return nil
	}
	return t.Closer()
}

// Blocks yields a *Block for each run.
func (t *Table) Blocks(ctx context.Context, request format.Request) iter.Seq2[format.Block, error] {
	t.request = request
	schema := t.schemaOf(request.Columns)
	return func(yield func(format.Block, error) bool) {
		for run, err := range t.Runs {
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(&Block{run, t, request.Columns, schema}, nil) {
				return
			}
		}
	}
}

func (t *Table) schemaOf(columns []int) *arrow.Schema {
	all, fields := t.Schema().Fields(), make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = all[column]
	}
	return arrow.NewSchema(fields, nil)
}

// Block is a run as a block of points.
type Block struct {
	Run     *Run
	table   *Table
	columns []int
	schema  *arrow.Schema
}

// Decode returns the requested columns.
func (b *Block) Decode() (arrow.RecordBatch, error) { return b.decode(nil) }

// decode also lists the polygons in areas, unless that is nil.
func (b *Block) decode(areas *areas) (arrow.RecordBatch, error) {
	memory := table.NewArena()
	defer memory.Release()
	columns := make([]*table.Column, len(b.table.Fields)+1)
	for i, position := range b.columns {
		columns[position] = table.NewColumn(b.schema.Field(i), b.Run.Len, memory)
	}
	rows := newRows(b.Run.First, columns, areas)
	if err := b.Run.Decode(rows); err != nil {
		return nil, err
	}
	if err := rows.finish(); err != nil {
		return nil, err
	}
	arrays := make([]arrow.Array, len(b.columns))
	for i, position := range b.columns {
		arrays[i] = columns[position].Array(b.Run.Len)
		defer arrays[i].Release()
	}
	return array.NewRecordBatch(b.schema, arrays, int64(b.Run.Len)), nil
}

// Place names a feature by its number in the file.
func (b *Block) Place(row int) string { return fmt.Sprint("feature ", b.Run.First+row) }

// Release gives up the run's Data.
func (b *Block) Release() { b.Run.Data.Release() }
