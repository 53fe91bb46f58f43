package formattest

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// Must stops the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// OneColumn returns a batch of one column, "c", from a JSON array.
func OneColumn(t testing.TB, dataType arrow.DataType, values string) arrow.RecordBatch {
	t.Helper()
	column, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(values))
	Must(t, err)
	schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: dataType, Nullable: true}}, nil)
	return array.NewRecordBatch(schema, []arrow.Array{column}, int64(column.Len()))
}

// WriteBatches returns a file of the given batches.
func WriteBatches(create format.SinkCreator, batches ...arrow.RecordBatch) ([]byte, error) {
	var file bytes.Buffer
	sink, err := create(&file, batches[0].Schema())
	if err != nil {
		return nil, err
	}
	for _, batch := range batches {
		if err := Write(sink, format.Rows{Record: batch}); err != nil {
			return nil, err
		}
	}
	err = sink.Close()
	return file.Bytes(), err
}

// OnDisk returns an input that is a file on disk.
func OnDisk(t testing.TB, data []byte) format.Input {
	t.Helper()
	return File(t, Save(t, "table", data))
}

// EachBatch calls use with every block of a file, decoded, and returns the schema.
func EachBatch(open format.SourceOpener, in format.Input, use func(arrow.RecordBatch)) (*arrow.Schema, error) {
	source, err := open(in, format.Options{})
	if err != nil {
		return nil, err
	}
	defer source.Close()
	err = Each(source, format.Everything(source.Schema()), func(_ format.Block, batch arrow.RecordBatch) error {
		use(batch)
		return nil
	})
	return source.Schema(), err
}

// ReadBatches returns the schema of a file, and its rows as BatchRows gives them.
func ReadBatches(t testing.TB, open format.SourceOpener, in format.Input) (schema *arrow.Schema, rows []string) {
	t.Helper()
	schema, err := EachBatch(open, in, func(batch arrow.RecordBatch) {
		for _, column := range batch.Columns() {
			Must(t, array.ValidateFull(column))
		}
		rows = append(rows, BatchRows(t, batch)...)
	})
	Must(t, err)
	return schema, rows
}

// BatchRows returns each row as a JSON array.
func BatchRows(t testing.TB, batches ...arrow.RecordBatch) (rows []string) {
	t.Helper()
	for _, batch := range batches {
		values := make([]any, batch.NumCols())
		for row := range int(batch.NumRows()) {
			for i, column := range batch.Columns() {
				values[i] = column.GetOneForMarshal(row)
			}
			text, err := json.Marshal(values)
			Must(t, err)
			rows = append(rows, string(text))
		}
	}
	return rows
}

// EqualRows reports the first row that differs.
func EqualRows(t testing.TB, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d is %s, want %s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

// CheckMaxRows checks that a file gives the same rows in blocks of two as in its own.
func CheckMaxRows(t *testing.T, open format.SourceOpener, file []byte) {
	t.Helper()
	schema, want := ReadBatches(t, open, Stream(file))
	source, err := open(Stream(file), format.Options{})
	Must(t, err)
	request := format.Everything(schema)
	request.MaxRows = 2
	var got []string
	Must(t, Each(source, request, func(_ format.Block, batch arrow.RecordBatch) error {
		if got = append(got, BatchRows(t, batch)...); batch.NumRows() > 2 {
			t.Errorf("a block has %d rows", batch.NumRows())
		}
		return nil
	}))
	EqualRows(t, got, want)
}

// DamageTable reads a file cut short at every length, and with each byte changed.
// EachBatch must give an error or valid columns with all of the rows.
func DamageTable(t *testing.T, open format.SourceOpener, file []byte) {
	t.Helper()
	want, err := CountRows(t, open, file)
	Must(t, err)
	for at := range file {
		if rows, err := CountRows(t, open, file[:at]); err == nil {
			t.Errorf("cut to %d bytes, it gave %d rows and no error", at, rows)
		}
		for _, mask := range []byte{0x01, 0x7E, 0xFF} {
			file[at] ^= mask
			if rows, err := CountRows(t, open, file); err == nil && rows != want {
				t.Errorf("with byte %d changed by %#x, it gave %d of %d rows and no error", at, mask, rows, want)
			}
			file[at] ^= mask
		}
	}
}

// CountRows returns the number of rows in a file, and checks that its columns are safe to use.
func CountRows(t testing.TB, open format.SourceOpener, file []byte) (rows int64, err error) {
	t.Helper()
	_, err = EachBatch(open, Stream(file), func(batch arrow.RecordBatch) {
		rows += batch.NumRows()
		for _, column := range batch.Columns() {
			Must(t, array.Validate(column))
		}
	})
	return rows, err
}
