package formattest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// Trickle writes the opening parts into a pipe with pauses, and each later one only
// when a block has come out. It returns the columns' names and each block's rows.
func Trickle(t *testing.T, open format.SourceOpener, opening []string, parts ...string) string {
	var blocks []int64
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer time.AfterFunc(30*time.Second, func() { w.Close() }).Stop() // so that a failure is no hang
	go func() {
		for _, part := range opening {
			w.WriteString(part)
			time.Sleep(200 * time.Millisecond)
		}
	}()
	s, err := open(format.Input{Reader: r}, format.Options{})
	if err == nil {
		err = Each(s, format.Request{}, func(_ format.Block, batch arrow.RecordBatch) (err error) {
			if blocks = append(blocks, batch.NumRows()); len(parts) == 0 {
				return w.Close()
			}
			_, err = w.WriteString(parts[0])
			parts = parts[1:]
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, field := range s.Schema().Fields() {
		names = append(names, field.Name)
	}
	return fmt.Sprint(names, blocks)
}

// Values returns each value as Arrow prints it.
func Values(s format.Source, request format.Request) (rows [][]string, err error) {
	err = Each(s, request, func(_ format.Block, batch arrow.RecordBatch) error {
		for row := range int(batch.NumRows()) {
			var values []string
			for _, column := range batch.Columns() {
				values = append(values, column.ValueStr(row))
			}
			rows = append(rows, values)
		}
		return nil
	})
	return rows, err
}

// CopyText copies the sources as one, adding a column "n" of the first requested column's values.
func CopyText(request format.Request, sources ...format.Source) (string, error) {
	var out strings.Builder
	added := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Float64, Nullable: true}}, nil)
	sink, err := sources[0].(format.Copier).Copy(&out, added, false)
	for i, s := range sources {
		if err == nil && i > 0 {
			err = sink.(interface{ Follow(format.Source) error }).Follow(s)
		}
		if err == nil {
			err = Each(s, request, func(b format.Block, batch arrow.RecordBatch) error {
				return Write(sink, format.Rows{Record: array.NewRecordBatch(added, batch.Columns()[:1], batch.NumRows()), Block: b})
			})
		}
	}
	return out.String(), err
}

// CreateText returns the file that a sink makes of rows given as JSON.
func CreateText(create format.SinkCreator, rows string, fields ...arrow.Field) (string, error) {
	schema := arrow.NewSchema(fields, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	if err != nil {
		return "", err
	}
	var out strings.Builder
	sink, err := create(&out, schema)
	if err == nil {
		err = Write(sink, format.Rows{Record: batch})
	}
	return out.String(), err
}

// BenchmarkText times each path of a format on a typical table: an integer, x, y and a word.
func BenchmarkText(b *testing.B, open format.SourceOpener, create format.SinkCreator) {
	const rows = 200_000
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "x", Type: arrow.PrimitiveTypes.Float64},
		{Name: "y", Type: arrow.PrimitiveTypes.Float64},
		{Name: "kind", Type: arrow.BinaryTypes.String},
	}, nil)
	builder, random := array.NewRecordBuilder(memory.DefaultAllocator, schema), rand.New(rand.NewPCG(1, 2))
	for row := range rows {
		builder.Field(0).(*array.Int64Builder).Append(int64(row))
		builder.Field(1).(*array.Float64Builder).Append(random.Float64()*360 - 180)
		builder.Field(2).(*array.Float64Builder).Append(random.Float64()*180 - 90)
		builder.Field(3).(*array.StringBuilder).Append("voucher"[random.IntN(4):])
	}
	batch := builder.NewRecordBatch()
	var file bytes.Buffer
	run := func(name string, work func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := work(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
		})
	}
	write := func() error {
		file.Reset()
		sink, err := create(&file, schema)
		if err != nil {
			return err
		}
		return Write(sink, format.Rows{Record: batch})
	}
	read := func(request format.Request) func() error {
		return func() error {
			s, err := open(format.Input{Reader: bytes.NewReader(file.Bytes())}, format.Options{})
			if err != nil {
				return err
			}
			return Each(s, request, func(format.Block, arrow.RecordBatch) error { return nil })
		}
	}
	if err := write(); err != nil {
		b.Fatal(err)
	}
	numbers := [][]int{{1}, {2}}
	run("write", write)
	run("coordinates", read(format.Request{Columns: []int{1, 2}, Numbers: numbers}))
	run("whole", read(format.Request{Columns: []int{0, 1, 2, 3}, Numbers: numbers, Whole: true}))
}
