package ipc

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

var (
	text     = arrow.BinaryTypes.String
	view     = arrow.BinaryTypes.StringView
	category = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}
)

// arrowWrites returns a file and a stream as Arrow's own writers make them.
func arrowWrites(t testing.TB, batches []arrow.RecordBatch, options ...ipc.Option) (file, stream []byte) {
	var f, s bytes.Buffer
	options = append(options, ipc.WithSchema(batches[0].Schema()))
	fileWriter, err := ipc.NewFileWriter(&f, options...)
	formattest.Must(t, err)
	streamWriter := ipc.NewWriter(&s, options...)
	for _, batch := range batches {
		formattest.Must(t, fileWriter.Write(batch))
		formattest.Must(t, streamWriter.Write(batch))
	}
	formattest.Must(t, fileWriter.Close())
	formattest.Must(t, streamWriter.Close())
	return f.Bytes(), s.Bytes()
}

// arrowReads returns the rows that Arrow's own reader finds in a file.
func arrowReads(t *testing.T, file []byte) (rows []string) {
	reader, err := ipc.NewFileReader(bytes.NewReader(file))
	formattest.Must(t, err)
	for i := range reader.NumRecords() {
		batch, err := reader.RecordBatchAt(i)
		formattest.Must(t, err)
		formattest.Must(t, array.ValidateFull(batch.Column(0)))
		rows = append(rows, formattest.BatchRows(t, batch)...)
	}
	return rows
}

func mixed(t testing.TB) arrow.RecordBatch {
	return formattest.OneColumn(t, arrow.StructOf(
		arrow.Field{Name: "x", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
		arrow.Field{Name: "kind", Type: category, Nullable: true},
		arrow.Field{Name: "notes", Type: arrow.ListOf(view), Nullable: true},
	), `[{"x": 1, "kind": "a", "notes": ["longer than twelve bytes", null]}, null, {"x": null, "kind": "b", "notes": ["short"]}]`)
}

func TestReadsWhatArrowWrites(t *testing.T) {
	batches := []arrow.RecordBatch{mixed(t), mixed(t).NewSlice(0, 0), mixed(t).NewSlice(1, 3)}
	for _, options := range [][]ipc.Option{nil, {ipc.WithLZ4()}, {ipc.WithZstd()}} {
		file, stream := arrowWrites(t, batches, options...)
		for _, in := range []format.Input{formattest.OnDisk(t, file), formattest.Stream(file), formattest.OnDisk(t, stream), formattest.Stream(stream)} {
			_, rows := formattest.ReadBatches(t, Open, in)
			formattest.EqualRows(t, rows, formattest.BatchRows(t, batches...))
		}
	}
}

func TestHugeBatchIsCutAndItsTextWrittenOnce(t *testing.T) {
	const rows = 3*blockRows + 5
	values := array.NewStringViewBuilder(allocator)
	for i := range rows {
		values.Append(fmt.Sprintf("the text of row %d", i))
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: view}}, nil)
	whole := array.NewRecordBatch(schema, []arrow.Array{values.NewArray()}, rows)
	file, _ := arrowWrites(t, []arrow.RecordBatch{whole})

	var blocks []arrow.RecordBatch
	_, err := formattest.EachBatch(Open, formattest.Stream(file), func(block arrow.RecordBatch) {
		block.Retain()
		blocks = append(blocks, block)
	})
	formattest.Must(t, err)
	written, err := formattest.WriteBatches(Create, blocks...)
	formattest.Must(t, err)
	if len(blocks) != 4 || len(written) > len(file)+4096 {
		t.Errorf("%d blocks took %d bytes; want 4 blocks and about %d", len(blocks), len(written), len(file))
	}
	formattest.EqualRows(t, arrowReads(t, written), formattest.BatchRows(t, whole))
}

func TestDroppedRowsLeaveNoText(t *testing.T) {
	for _, create := range []format.SinkCreator{Create, CreateStream} {
		rest := mixed(t).NewSlice(1, 3)
		written, err := formattest.WriteBatches(create, rest)
		formattest.Must(t, err)
		if bytes.Contains(written, []byte("than twelve")) {
			t.Error("the text of a row that was left out is in the file")
		}
		_, rows := formattest.ReadBatches(t, Open, formattest.Stream(written))
		formattest.EqualRows(t, rows, formattest.BatchRows(t, rest))
	}
}

func TestFileMergesDictionaries(t *testing.T) {
	wide := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint32, ValueType: text}
	for dataType, values := range map[arrow.DataType][]string{
		category:               {`["a", "b"]`, `["c", null, "a", "d"]`, `["a", "b"]`, `["d"]`},
		wide:                   {`[null]`, `["b", "a"]`, `["a", "c"]`},
		arrow.ListOf(category): {`[["a"], ["b"]]`, `[["c", "b"], null]`},
	} {
		var batches []arrow.RecordBatch
		for _, v := range values {
			batches = append(batches, formattest.OneColumn(t, dataType, v))
		}
		file, err := formattest.WriteBatches(Create, batches...)
		formattest.Must(t, err)
		formattest.EqualRows(t, arrowReads(t, file), formattest.BatchRows(t, batches...))
		_, rows := formattest.ReadBatches(t, Open, formattest.OnDisk(t, file))
		formattest.EqualRows(t, rows, formattest.BatchRows(t, batches...))
	}
}

func TestDictionariesThatCannotMerge(t *testing.T) {
	var many []arrow.RecordBatch
	for i := range 129 {
		many = append(many, formattest.OneColumn(t, category, fmt.Sprintf(`["%d"]`, i)))
	}
	ordered := &arrow.DictionaryType{IndexType: category.IndexType, ValueType: text, Ordered: true}
	for _, batches := range [][]arrow.RecordBatch{many, {formattest.OneColumn(t, ordered, `["a", "b"]`), formattest.OneColumn(t, ordered, `["b", "a"]`)}} {
		if _, err := formattest.WriteBatches(Create, batches...); err == nil || !strings.Contains(err.Error(), `column "c"`) {
			t.Errorf("got %v, want an error that names the column", err)
		}
		stream, err := formattest.WriteBatches(CreateStream, batches...)
		formattest.Must(t, err)
		_, rows := formattest.ReadBatches(t, Open, formattest.Stream(stream))
		formattest.EqualRows(t, rows, formattest.BatchRows(t, batches...))
	}
}

// Each batch must come out of a pipe before the next goes in, or this test hangs.
func TestStreamPassesEachBatchOn(t *testing.T) {
	r, w := io.Pipe()
	batch, received := mixed(t), make(chan bool)
	go func() {
		sink, _ := CreateStream(w, batch.Schema())
		for range 3 {
			write, _ := sink.Encode(format.Rows{Record: batch})
			write()
			<-received
		}
		sink.Close()
	}()
	source, err := Open(format.Input{Reader: r}, format.Options{})
	formattest.Must(t, err)
	var places []string
	for block, err := range source.Blocks(context.Background(), format.Everything(source.Schema())) {
		formattest.Must(t, err)
		places = append(places, block.Place(1))
		received <- true
	}
	formattest.EqualRows(t, places, []string{"row 2", "row 5", "row 8"})
}

func TestMaxRows(t *testing.T) {
	file, _ := arrowWrites(t, []arrow.RecordBatch{mixed(t), mixed(t)})
	formattest.CheckMaxRows(t, Open, file)
}

func TestRangeIndexBecomesAColumn(t *testing.T) {
	metadata := arrow.MetadataFrom(map[string]string{"pandas": `{"index_columns": [{"kind": "range", "name": "id", "start": 10, "stop": 14, "step": 1}]}`})
	half := formattest.OneColumn(t, text, `["a", "b"]`)
	half = array.NewRecordBatch(arrow.NewSchema(half.Schema().Fields(), &metadata), half.Columns(), 2)
	file, stream := arrowWrites(t, []arrow.RecordBatch{half, half})
	for _, in := range []format.Input{formattest.OnDisk(t, file), formattest.OnDisk(t, stream), formattest.Stream(stream)} {
		_, rows := formattest.ReadBatches(t, Open, in)
		formattest.EqualRows(t, rows, []string{`["a",10]`, `["b",11]`, `["a",12]`, `["b",13]`})
	}

	// A range of another length belongs to the table that these rows were cut from.
	_, stream = arrowWrites(t, []arrow.RecordBatch{half})
	_, rows := formattest.ReadBatches(t, Open, formattest.OnDisk(t, stream))
	formattest.EqualRows(t, rows, []string{`["a"]`, `["b"]`})
	if _, err := formattest.CountRows(t, Open, stream); err == nil || !strings.Contains(err.Error(), "ids for 4 rows, but it has 2") {
		t.Errorf("from a pipe: got %v", err)
	}
}

func TestJoinedStreamsAreRefused(t *testing.T) {
	_, stream := arrowWrites(t, []arrow.RecordBatch{mixed(t)})
	if _, err := formattest.EachBatch(Open, formattest.OnDisk(t, slices.Concat(stream, stream)), func(arrow.RecordBatch) {}); err == nil {
		t.Error("the second stream was passed over")
	}
}

func TestDamage(t *testing.T) {
	batches := []arrow.RecordBatch{mixed(t), mixed(t)}
	file, _ := arrowWrites(t, batches)
	_, stream := arrowWrites(t, batches, ipc.WithLZ4())
	formattest.DamageTable(t, Open, file)
	formattest.DamageTable(t, Open, stream)
}

// Arrow's reader would take the bytes after the list for a count, and allocate that many buffers.
func TestTooFewCountsOfViewBuffers(t *testing.T) {
	_, stream := arrowWrites(t, []arrow.RecordBatch{formattest.OneColumn(t, view, `["longer than twelve bytes"]`)})
	counts := []byte("\x01\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00") // a list of one, which is 1
	at := bytes.Index(stream, counts)
	stream[at], stream[at+9] = 0, 0x7F
	if _, err := formattest.CountRows(t, Open, stream); err == nil {
		t.Error("no error")
	}
}

func FuzzOpen(f *testing.F) {
	for _, options := range [][]ipc.Option{nil, {ipc.WithZstd()}} {
		file, stream := arrowWrites(f, []arrow.RecordBatch{mixed(f)}, options...)
		f.Add(file)
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		formattest.CountRows(t, Open, data)
		ReadLayer(formattest.Stream(data), format.Options{})
	})
}
