package ingest

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// hiveNull is how a key=value folder spells null.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// reading is a request to a table, as one of its files carries it out.
type reading struct {
	table   *Table
	source  *source
	request Request       // by the file's own positions
	fields  []arrow.Field // of the batches that the table gives: the file's columns, then keys
	decoded []int         // where the file's batches have each of its columns
	retyped []bool        // whether it has another type there
	direct  bool          // its batches are the table's as they are
}

func (t *Table) newReading(s *source, request Request) (*reading, error) {
	r := &reading{table: t, source: s, request: request, fields: t.Decoded(request)}
	own, _ := slices.BinarySearch(request.Columns, t.first.Schema().NumFields())
	columns := request.Columns[:own]
	if s != t.first {
		if difference := t.differ(s, columns); difference != "" {
			return nil, t.mismatch(difference)
		}
	}
	positions := t.positions(s)
	moved := func(paths [][]int) (to [][]int) {
		for _, path := range paths {
			if path[0] < len(positions) {
				to = append(to, append([]int{positions[path[0]]}, path[1:]...))
			}
		}
		return to
	}
	r.request.Columns, r.request.Numbers, r.request.Points = nil, moved(request.Numbers), moved(request.Points)
	for _, column := range columns {
		r.request.Columns = append(r.request.Columns, positions[column])
	}
	slices.Sort(r.request.Columns)
	r.direct = own == len(request.Columns)
	for i, column := range columns {
		at, _ := slices.BinarySearch(r.request.Columns, positions[column])
		field, want := s.Schema().Field(positions[column]), t.schema.Field(column)
		r.decoded, r.retyped = append(r.decoded, at), append(r.retyped, !arrow.TypeEqual(field.Type, want.Type))
		r.direct = r.direct && at == i && field.Equal(want)
	}
	return r, nil
}

// conform returns the table's batch for one of the file's.
func (r *reading) conform(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	fields, columns := slices.Clone(r.fields), make([]arrow.Array, len(r.fields))
	for i := range fields {
		if i >= len(r.decoded) {
			columns[i] = r.source.keyColumn(fields[i].Name, batch.NumRows())
		} else {
			own := batch.Column(r.decoded[i])
			if r.request.Notations { // which may differ from file to file
				fields[i].Metadata = batch.Schema().Field(r.decoded[i]).Metadata
			}
			if !r.retyped[i] {
				fields[i].Type = own.DataType() // nested fields that are not needed may be left out
			}
			if columns[i] = recast(own, fields[i].Type); columns[i] == nil {
				return nil, r.table.mismatch(fmt.Sprintf("%q is %v instead of %v", fields[i].Name, own.DataType(), fields[i].Type))
			}
		}
		defer columns[i].Release()
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, batch.NumRows()), nil
}

// keyColumn repeats the value of one of the key=value folders that a file lies in.
func (m *member) keyColumn(key string, rows int64) arrow.Array {
	value := m.values[slices.Index(m.keys, key)]
	if value == hiveNull {
		return array.MakeArrayOfNull(memory.DefaultAllocator, arrow.BinaryTypes.String, int(rows))
	}
	column := array.NewStringBuilder(memory.DefaultAllocator)
	defer column.Release()
	column.Reserve(int(rows))
	column.ReserveData(int(rows) * len(value))
	for range rows {
		column.Append(value)
	}
	return column.NewArray()
}

// block is a block of one of a table's files.
type block struct {
	format.Block
	*reading
}

func (b *block) Decode() (batch arrow.RecordBatch, err error) {
	err = b.source.read(func() error {
		if batch, err = b.Block.Decode(); err == nil && !b.direct {
			own := batch
			defer own.Release()
			batch, err = b.conform(own)
		}
		return err
	})
	return batch, err
}

// Place names the file as well as the row.
func (b *block) Place(row int) string {
	return display(b.source.path, Points) + ": " + b.Block.Place(row)
}

func (b *block) Release() {
	b.Block.Release()
	b.source.release()
}
