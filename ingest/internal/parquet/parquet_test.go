package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
	"github.com/polyslab/polyslab/internal/geometa"
)

var (
	double   = arrow.PrimitiveTypes.Float64
	text     = arrow.BinaryTypes.String
	category = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}
)

// fixtures returns the files that testdata/make.py had pyarrow write, and the table in them.
func fixtures(t testing.TB) (map[string][]byte, arrow.RecordBatch) {
	paths, _ := filepath.Glob("testdata/*.parquet")
	files := map[string][]byte{}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		formattest.Must(t, err)
		files[filepath.Base(path)] = file
	}
	twin, err := os.ReadFile("testdata/table.arrow")
	formattest.Must(t, err)
	reader, err := ipc.NewMappedFileReader(twin)
	formattest.Must(t, err)
	batch, err := reader.RecordBatchAt(0)
	formattest.Must(t, err)
	if len(files) == 0 {
		t.Fatal("no files in testdata")
	}
	return files, batch
}

func TestReadsWhatPyarrowWrites(t *testing.T) {
	files, want := fixtures(t)
	for name, file := range files {
		t.Run(name, func(t *testing.T) {
			schema, rows := formattest.ReadBatches(t, Open, formattest.OnDisk(t, file))
			formattest.EqualRows(t, rows, formattest.BatchRows(t, want))
			for i, f := range schema.Fields() {
				if f.Type.Fingerprint() != want.Column(i).DataType().Fingerprint() {
					t.Errorf("%s is %v, want %v", f.Name, f.Type, want.Column(i).DataType())
				}
			}
		})
	}
}

func TestEveryTypeComesBack(t *testing.T) {
	field := func(name string, t arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: t, Nullable: true}
	}
	for _, tc := range []struct {
		written arrow.DataType
		values  string
		read    arrow.DataType // if it is another
	}{
		{arrow.Null, `[null, null, null]`, nil},
		{arrow.FixedWidthTypes.Boolean, `[true, null, false, true]`, nil},
		{arrow.PrimitiveTypes.Int8, `[1, null, -128]`, nil},
		{arrow.PrimitiveTypes.Uint16, `[1, null, 65535]`, nil},
		{arrow.PrimitiveTypes.Uint64, `[1, null, 18446744073709551615]`, nil},
		{arrow.FixedWidthTypes.Float16, `[1, null, -0.5]`, nil},
		{double, `[null, null, null]`, nil},
		{text, `["a", "", null, "a"]`, nil},
		{arrow.BinaryTypes.LargeString, `["a", null, "b"]`, nil},
		{arrow.BinaryTypes.StringView, `["a", null, "longer than twelve bytes"]`, nil},
		{arrow.BinaryTypes.Binary, `["", null, "AP8="]`, nil},
		{category, `["b", null, "a", "b"]`, nil},
		{category, `[null, null]`, nil},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int64, ValueType: double}, `[1, null, 2, 1]`, double},
		{arrow.FixedWidthTypes.Date64, `["1960-01-02", null, "2024-02-29"]`, arrow.FixedWidthTypes.Date32},
		{arrow.FixedWidthTypes.Time64ns, `[1, null, 3]`, nil},
		{arrow.FixedWidthTypes.Duration_s, `[1, null, 3]`, nil},
		{&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "+09:00"}, `[1, null, 3]`, nil},
		{&arrow.TimestampType{Unit: arrow.Second}, `[1, null, -3]`, &arrow.TimestampType{Unit: arrow.Millisecond}},
		{&arrow.Decimal32Type{Precision: 5, Scale: 1}, `["1.5", null, "-3.5"]`, nil},
		{&arrow.Decimal128Type{Precision: 12, Scale: 1}, `["1.5", null, "-3.5"]`, nil},
		{&arrow.Decimal256Type{Precision: 60}, `["1", null, "-100000000000000000000000000000000000000000000"]`, nil},
		{arrow.LargeListOf(arrow.ListOf(text)), `[[["a"]], null, [], [[], null, [null, "b"]]]`, nil},
		{arrow.FixedSizeListOf(2, double), `[[1, 2], null, [3, null], null]`, nil},
		{arrow.ListViewOf(double), `[[1, 2], null, [3]]`, arrow.ListOf(double)},
		{arrow.MapOf(text, arrow.ListOf(double)), `[[], null, [{"key": "a", "value": [1]}, {"key": "b", "value": null}]]`, nil},
		{arrow.StructOf(field("a", arrow.StructOf(field("b", category))), arrow.Field{Name: "must", Type: double}),
			`[{"a": {"b": "x"}, "must": 1}, null, {"a": null, "must": 2}, {"a": {"b": null}, "must": 3}]`, nil},
	} {
		t.Run(tc.written.String(), func(t *testing.T) {
			whole := formattest.OneColumn(t, tc.written, tc.values)
			batches := []arrow.RecordBatch{whole.NewSlice(1, whole.NumRows()), whole.NewSlice(1, 1), whole}
			file, err := formattest.WriteBatches(Create, batches...)
			formattest.Must(t, err)
			schema, rows := formattest.ReadBatches(t, Open, formattest.Stream(file))
			formattest.EqualRows(t, rows, formattest.BatchRows(t, batches...))
			if tc.read == nil {
				tc.read = tc.written
			}
			if got := schema.Field(0).Type; !arrow.TypeEqual(got, tc.read) {
				t.Errorf("came back as %v", got)
			}
		})
	}
}

func TestWhatCannotBeWrittenIsNamed(t *testing.T) {
	for dataType, values := range map[arrow.DataType]string{
		arrow.FixedWidthTypes.MonthInterval:                     `[{"months": 1}]`,
		arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, text): `["a"]`,
		&arrow.TimestampType{Unit: arrow.Second}:                `[9000000000000000000]`,
		arrow.FixedWidthTypes.Date64:                            `[1]`,
		arrow.StructOf():                                        `[{}]`,
	} {
		if _, err := formattest.WriteBatches(Create, formattest.OneColumn(t, dataType, values)); err == nil || !strings.Contains(err.Error(), `column "c"`) {
			t.Errorf("%v: got %v, want an error that names the column", dataType, err)
		}
	}
}

func TestListsOfOlderWriters(t *testing.T) {
	element := func(name string, repetition, children int, more ...thrift.Field) thrift.Struct {
		if children == 0 {
			more = append(more, thrift.I32(elementType, 1))
		}
		return thrift.Struct{thrift.I32(elementRepetition, repetition), thrift.String(elementName, name), thrift.I32(elementChildren, children)}.With(more...)
	}
	list := element("l", optional, 1, thrift.I32(elementConverted, 3))
	for want, elements := range map[string][]thrift.Struct{
		"list<l: int32>":               {element("l", repeated, 0)},
		"list<item: int32>":            {list, element("item", repeated, 0)},
		"list<array: struct<a: int32":  {list, element("array", repeated, 1), element("a", required, 0)},
		"list<l_tuple: struct<a: int3": {list, element("l_tuple", repeated, 1), element("a", required, 0)},
		"list<a: int32, nullable>":     {list, element("bag", repeated, 1), element("a", optional, 0)},
	} {
		tree, err := parseSchema(append([]thrift.Struct{element("root", required, 1)}, elements...), nil, arrow.Metadata{})
		if formattest.Must(t, err); !strings.HasPrefix(tree.columns[0].field.Type.String(), want) {
			t.Errorf("got %v, want %s", tree.columns[0].field.Type, want)
		}
	}
}

func TestUnknownLogicalTypeIsKept(t *testing.T) {
	file, err := formattest.WriteBatches(Create, formattest.OneColumn(t, arrow.BinaryTypes.Binary, `["AP8=", null]`))
	formattest.Must(t, err)
	opened, err := Open(formattest.Stream(file), format.Options{})
	formattest.Must(t, err)
	s, unknown := opened.(*source), thrift.Nested(elementLogical, thrift.Nested(99, thrift.String(1, "parameter")))
	s.elements[1] = s.elements[1].With(unknown)
	footer := s.footer.With(thrift.Structs(fileSchema, s.elements)).Append(nil)
	file = append(binary.LittleEndian.AppendUint32(append(file[:s.dataEnd], footer...), uint32(len(footer))), magic...)
	for _, keep := range []func(int) bool{nil, func(row int) bool { return row == 0 }} {
		copied, err := copyFiles(t, keep, formattest.Stream(file))
		if formattest.Must(t, err); !bytes.Contains(copied, s.elements[1].Append(nil)) {
			t.Error("the column's type was changed")
		}
	}
}

func TestColumnsOfOneNameAreRefused(t *testing.T) {
	twice := []arrow.Field{{Name: "a", Type: double}, {Name: "a", Type: text}}
	for _, fields := range [][]arrow.Field{twice, {{Name: "c", Type: arrow.ListOf(arrow.StructOf(twice...))}}} {
		if _, err := Create(io.Discard, arrow.NewSchema(fields, nil)); err == nil || !strings.Contains(err.Error(), `two columns are named "a"`) {
			t.Errorf("%v: got %v", fields, err)
		}
	}
}

func TestRangeIndexBecomesAColumn(t *testing.T) {
	write := func(index string, columns ...arrow.RecordBatch) []byte {
		var fields []arrow.Field
		var arrays []arrow.Array
		for i, c := range columns {
			fields, arrays = append(fields, arrow.Field{Name: []string{"c", "id"}[i], Type: c.Column(0).DataType(), Nullable: true}), append(arrays, c.Column(0))
		}
		metadata := arrow.MetadataFrom(map[string]string{"pandas": `{"index_columns": [` + index + `]}`})
		file, err := formattest.WriteBatches(Create, array.NewRecordBatch(arrow.NewSchema(fields, &metadata), arrays, 2))
		formattest.Must(t, err)
		return file
	}
	values := formattest.OneColumn(t, text, `["a", "b"]`)
	ranged := write(`{"kind": "range", "name": "id", "start": 10, "stop": 30, "step": 10}`, values)
	stored := write(`"id"`, values, formattest.OneColumn(t, arrow.PrimitiveTypes.Int64, `[7, 3]`))
	checkCopies(t, ranged, []string{`["a",10]`, `["b",20]`}, func(row int) bool { return row%2 == 1 })
	joined, err := copyFiles(t, nil, formattest.Stream(stored), formattest.Stream(ranged), formattest.Stream(stored))
	formattest.Must(t, err)
	_, rows := formattest.ReadBatches(t, Open, formattest.Stream(joined))
	formattest.EqualRows(t, rows, []string{`["a",7,0]`, `["b",3,1]`, `["a",10,2]`, `["b",20,3]`, `["a",7,4]`, `["b",3,5]`})

	// A range of another length belongs to the table that these rows were cut from.
	_, rows = formattest.ReadBatches(t, Open, formattest.Stream(write(`{"kind": "range", "name": "id", "start": 0, "stop": 5, "step": 1}`, values)))
	formattest.EqualRows(t, rows, []string{`["a"]`, `["b"]`})
}

func TestMaxRows(t *testing.T) {
	files, _ := fixtures(t)
	formattest.CheckMaxRows(t, Open, files["snappy-dictionary.parquet"])
}

func TestEncryptedFilesAreRefused(t *testing.T) {
	footer := thrift.Struct{thrift.Nested(fileEncryption)}.Append(nil)
	for _, file := range []string{"PARE....\x04\x00\x00\x00PARE", fmt.Sprintf("PAR1%s%c\x00\x00\x00PAR1", footer, len(footer))} {
		if _, err := Open(formattest.Stream([]byte(file)), format.Options{}); err != errEncrypted {
			t.Errorf("got %v", err)
		}
	}
}

func small(t testing.TB) []byte {
	batch := formattest.OneColumn(t, arrow.StructOf(
		arrow.Field{Name: "x", Type: double, Nullable: true},
		arrow.Field{Name: "l", Type: arrow.ListOf(category), Nullable: true},
	), `[{"x": 1, "l": ["a", null]}, null, {"x": null, "l": []}]`)
	file, err := formattest.WriteBatches(Create, batch, batch)
	formattest.Must(t, err)
	return file
}

func TestDamage(t *testing.T) { formattest.DamageTable(t, Open, small(t)) }

// eachColumn returns a small file for each column of a file's first row group.
func eachColumn(t testing.TB, file []byte) (files [][]byte) {
	opened, err := Open(formattest.Stream(file), format.Options{})
	formattest.Must(t, err)
	s := opened.(*source)
	g := &group{Struct: s.groups[0], source: s, chunks: s.groups[0].Structs(groupChunks)}
	elements := s.footer.Structs(fileSchema)[1:]
	for _, n := range s.columns {
		_, rest := unflatten(elements, 0)
		root := thrift.Struct{thrift.String(elementName, "schema"), thrift.I32(elementChildren, 1)}
		schema := append([]thrift.Struct{root}, elements[:len(elements)-len(rest)]...)
		elements = rest

		var out bytes.Buffer
		w := newWriter(&out, nil, 0)
		var chunks []writtenChunk
		for leaf := n.first; leaf < n.last; leaf++ {
			start, size := g.extent(leaf)
			chunks = append(chunks, g.moved(leaf, s.leaves[leaf].path, w.position-start))
			w.Write(file[start:][:size])
		}
		w.pending = g.Int(groupRows)
		formattest.Must(t, w.endGroup(nil, chunks))
		formattest.Must(t, w.close(thrift.Struct{thrift.Structs(fileSchema, schema)}))
		_, err := formattest.CountRows(t, Open, out.Bytes())
		formattest.Must(t, err)
		files = append(files, out.Bytes())
	}
	return files
}

// FuzzOpen does one job on one column, since a run takes time for every column and page.
func FuzzOpen(f *testing.F) {
	const read, readLayer, copyAll, filter, jobs = 0, 1, 2, 3, 4
	files, _ := fixtures(f)
	for _, file := range files {
		for i, column := range eachColumn(f, file) {
			f.Add(column, uint8(read))
			f.Add(column, uint8(copyAll+i%2))
		}
	}
	for job := range uint8(jobs) {
		f.Add(small(f), job)
	}
	shapes := formattest.OneColumn(f, text, `["POLYGON ((0 0, 1 0, 0 1))", null]`)
	named := arrow.NewSchema([]arrow.Field{geometa.WithExtension(shapes.Schema().Field(0), "geoarrow.wkt", "{}")}, nil)
	layer, err := formattest.WriteBatches(Create, array.NewRecordBatch(named, shapes.Columns(), shapes.NumRows()))
	formattest.Must(f, err)
	f.Add(layer, uint8(readLayer))

	f.Fuzz(func(t *testing.T, data []byte, job uint8) {
		// A few bytes can rightly hold billions of equal rows, which would only be slow.
		if footer, _, err := readFooter(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))); err != nil || footer.Int(fileRows) > 1<<12 {
			return
		}
		switch job % jobs {
		case read:
			formattest.CountRows(t, Open, data)
		case readLayer:
			ReadLayer(formattest.Stream(data), format.Options{})
		case copyAll:
			copyFiles(t, nil, formattest.Stream(data))
		case filter:
			copyFiles(t, func(row int) bool { return row%2 == 0 }, formattest.Stream(data))
		}
	})
}
