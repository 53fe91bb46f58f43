package parquet

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

// copyFiles joins files, adding each row's number, and keeps the rows that keep chooses if it is set.
func copyFiles(t testing.TB, keep func(row int) bool, inputs ...format.Input) ([]byte, error) {
	added := arrow.NewSchema([]arrow.Field{{Name: "row", Type: arrow.PrimitiveTypes.Int32}}, nil)
	var out bytes.Buffer
	var sink format.Sink
	row := 0
	for _, in := range inputs {
		source, err := Open(in, format.Options{})
		if err == nil && sink == nil {
			sink, err = source.(format.Copier).Copy(&out, added, keep != nil)
		} else if err == nil {
			err = sink.(*copier).Follow(source)
		}
		if err != nil {
			return nil, err
		}
		for block, err := range source.Blocks(context.Background(), format.Request{}) {
			if err != nil {
				return nil, err
			}
			batch, err := block.Decode()
			formattest.Must(t, err)
			numbers, chosen := array.NewInt32Builder(allocator), array.NewBooleanBuilder(allocator)
			for range batch.NumRows() {
				numbers.Append(int32(row))
				chosen.Append(keep == nil || keep(row))
				row++
			}
			record := array.NewRecordBatch(added, []arrow.Array{numbers.NewArray()}, batch.NumRows())
			write, err := sink.Encode(format.Rows{Record: record, Block: block, Keep: chosen.NewBooleanArray()})
			if err == nil {
				err = write()
			}
			if block.Release(); err != nil {
				return nil, err
			}
		}
	}
	err := sink.Close()
	return out.Bytes(), err
}

// checkCopies joins a file to itself, whole and through some filters.
func checkCopies(t *testing.T, file []byte, rows []string, filters ...func(int) bool) {
	for _, keep := range append(filters, nil) {
		var want []string
		for i, row := range slices.Concat(rows, rows) {
			if keep == nil || keep(i) {
				want = append(want, fmt.Sprintf("%s,%d]", row[:len(row)-1], i))
			}
		}
		copied, err := copyFiles(t, keep, formattest.OnDisk(t, file), formattest.Stream(file))
		formattest.Must(t, err)
		_, got := formattest.ReadBatches(t, Open, formattest.Stream(copied))
		formattest.EqualRows(t, got, want)
	}
}

func TestCopiesAndFilters(t *testing.T) {
	files, want := fixtures(t)
	for name, file := range files {
		t.Run(name, func(t *testing.T) {
			checkCopies(t, file, formattest.BatchRows(t, want), func(i int) bool { return i%3 == 1 }, func(int) bool { return false }, func(int) bool { return true })
		})
	}
}

func TestCopyRepeatsRows(t *testing.T) {
	files, whole := fixtures(t)
	rows := formattest.BatchRows(t, whole)
	opened, err := Open(formattest.Stream(files["snappy-dictionary.parquet"]), format.Options{})
	formattest.Must(t, err)
	var out bytes.Buffer
	numbers := array.NewRecordBuilder(allocator, arrow.NewSchema([]arrow.Field{{Name: "match", Type: arrow.PrimitiveTypes.Int32}}, nil))
	sink, err := opened.(*source).Copy(&out, numbers.Schema(), true)
	formattest.Must(t, err)
	var want []string
	formattest.Must(t, formattest.Each(opened, format.Request{}, func(block format.Block, batch arrow.RecordBatch) error {
		from := []int32{}
		for row := range int32(batch.NumRows()) {
			for match := range row % 4 {
				numbers.Field(0).(*array.Int32Builder).Append(match)
				from, want = append(from, row), append(want, fmt.Sprintf("%s,%d]", strings.TrimSuffix(rows[row], "]"), match))
			}
		}
		rows = rows[batch.NumRows():]
		return formattest.Write(sink, format.Rows{Record: numbers.NewRecordBatch(), Block: block, From: from})
	}))
	formattest.Must(t, sink.Close())
	_, got := formattest.ReadBatches(t, Open, formattest.Stream(out.Bytes()))
	formattest.EqualRows(t, got, want)
}

func TestCopyLeavesChunksUntouched(t *testing.T) {
	files, _ := fixtures(t)
	file := files["brotli-split.parquet"]
	copied, err := copyFiles(t, nil, formattest.Stream(file))
	formattest.Must(t, err)
	opened, err := Open(formattest.Stream(file), format.Options{})
	formattest.Must(t, err)
	if !bytes.HasPrefix(copied, file[:opened.(*source).dataEnd]) {
		t.Error("the chunks were changed")
	}
}

func TestCopyNoticesDamage(t *testing.T) {
	files, _ := fixtures(t)
	for name, damage := range map[string]func(chunk []byte){
		"snappy-dictionary.parquet": func(chunk []byte) { chunk[len(chunk)-1] ^= 1 }, // it has checksums
		"lz4-small-pages.parquet":   func(chunk []byte) { clear(chunk[:8]) },
	} {
		opened, err := Open(formattest.Stream(files[name]), format.Options{})
		formattest.Must(t, err)
		s := opened.(*source)
		g := &group{source: s, chunks: s.groups[0].Structs(groupChunks)}
		for i, leaf := range s.leaves {
			file := bytes.Clone(files[name])
			start, size := g.extent(i)
			damage(file[start:][:size])
			_, err := copyFiles(t, nil, formattest.Stream(file))
			if want := fmt.Sprintf("column %q: damaged", leaf.path[0]); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: got %v, want %s", name, err, want)
			}
		}
	}
}

// The pages here end where no block does, and the values outgrow their dictionary.
func TestBlocksSharePages(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: arrow.ListOf(arrow.PrimitiveTypes.Int64), Nullable: true}}, nil)
	builder := array.NewRecordBuilder(allocator, schema)
	lists := builder.Field(0).(*array.ListBuilder)
	var batches []arrow.RecordBatch
	for _, size := range []int{7, 40000, 3, 27000} {
		for i := range size {
			lists.Append(i%5 != 0)
			for j := range i % 5 % 3 {
				lists.ValueBuilder().(*array.Int64Builder).Append(int64(i * j * (len(batches) / 3)))
			}
		}
		batches = append(batches, builder.NewRecordBatch())
	}
	file, err := formattest.WriteBatches(Create, batches...)
	formattest.Must(t, err)
	blocks := 0
	_, err = formattest.EachBatch(Open, formattest.Stream(file), func(arrow.RecordBatch) { blocks++ })
	if formattest.Must(t, err); blocks != 2 {
		t.Errorf("got %d blocks, want 2", blocks)
	}
	checkCopies(t, file, formattest.BatchRows(t, batches...), func(i int) bool { return i%11 == 2 })
}

func TestFilterLeavesNoTraceOfDroppedRows(t *testing.T) {
	file, err := formattest.WriteBatches(Create, formattest.OneColumn(t, text, `["kept", "secret", "kept"]`))
	formattest.Must(t, err)
	filtered, err := copyFiles(t, func(row int) bool { return row != 1 }, formattest.Stream(file))
	if formattest.Must(t, err); !bytes.Contains(file, []byte("secret")) || bytes.Contains(filtered, []byte("secret")) {
		t.Error("the dropped value should be in the input and not in the output")
	}
}

func TestFilesStoredDifferentlyAreNotJoined(t *testing.T) {
	files, _ := fixtures(t)
	_, err := copyFiles(t, nil, formattest.Stream(files["brotli-split.parquet"]), formattest.Stream(files["gzip-plain-int96.parquet"]))
	if err == nil || !strings.Contains(err.Error(), `column "time"`) {
		t.Errorf("got %v, want an error that names the column", err)
	}
}
