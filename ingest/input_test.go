package ingest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

// countRows reads a file of points, and calls meanwhile once it is open.
func countRows(t *testing.T, path string, o Options, meanwhile func()) (rows int64, err error) {
	table, err := OpenPoints([]string{path}, o, "")
	if err != nil {
		return 0, err
	}
	defer table.Close()
	meanwhile()
	err = formattest.Each(table, format.Everything(table.Schema()), func(_ Block, batch arrow.RecordBatch) error {
		rows += batch.NumRows()
		return nil
	})
	return rows, err
}

func parsed(t *testing.T, of arrow.DataType, values string) arrow.Array {
	column, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader(values))
	if err != nil {
		t.Fatal(of, err)
	}
	return column
}

func TestAFileThatChangesIsAnError(t *testing.T) {
	number := parsed(t, arrow.PrimitiveTypes.Float64, "[1,2,3]")
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: number.DataType()}, {Name: "y", Type: number.DataType()}}, nil)
	for _, name := range []string{"p.csv", "p.csv.gz", "p.jsonl", "p.parquet", "p.arrow", "p.arrows", "p.geojson"} {
		var content bytes.Buffer
		target, err := NewTarget(name, Options{}, nil)
		if err == nil {
			err = target.WriteRows(&content, schema, array.NewRecordBatch(schema, []arrow.Array{number, number}, 3))
		}
		if err != nil {
			t.Fatal(name, err)
		}
		for change, apply := range map[string]func(string) error{
			"nothing": func(string) error { return nil },
			"shrinks": func(path string) error { return os.Truncate(path, int64(content.Len()/2)) },
			"edited":  func(path string) error { return os.Chtimes(path, time.Time{}, time.Now().Add(time.Minute)) },
		} {
			path := formattest.Save(t, name, content.Bytes())
			refused := false // Windows will not shorten a file that is mapped
			rows, err := countRows(t, path, Options{}, func() { refused = apply(path) != nil })
			if same := change == "nothing" || refused; same && (err != nil || rows != 3) || !same && !strings.Contains(fmt.Sprint(err), name+": changed while") {
				t.Errorf("%s, %s: %d rows, %v", name, change, rows, err)
			}
		}
	}
}

func zipOf(t *testing.T, namesAndContents ...string) string {
	var content bytes.Buffer
	w := zip.NewWriter(&content)
	for i := 0; i < len(namesAndContents); i += 2 {
		file, _ := w.Create(namesAndContents[i])
		io.WriteString(file, namesAndContents[i+1])
	}
	w.Close()
	return formattest.Save(t, "download.zip", content.Bytes())
}

func TestZipOfOneFile(t *testing.T) {
	const one, two = "x,y\n1,2\n", "x,y\n1,2\n3,4\n"
	const collection = `{"type":"FeatureCollection","features":[{"type":"Feature","geometry":{"type":"Point","coordinates":[1,2]}}]}`
	packed := string(compressed(t, gzipped, []byte(two)))
	for _, tc := range []struct {
		members     []string
		layer, want string
	}{
		{[]string{"d/", "", "d/a.csv", two, "__MACOSX/d/._a.csv", "junk", "README.txt", "hello", "terms.pdf", ""}, "", "2 <nil>"},
		{[]string{"a.json", collection}, "", "1 <nil>"},
		{[]string{"a.csv", one, "b.csv", two}, "", `set Options.Layer to one of "a.csv", "b.csv"`},
		{[]string{"a.csv", one, "b.csv", two}, "b.csv", "2 <nil>"},
		{[]string{"a.csv", one, "b.csv.gz", packed}, "", `one of "a.csv", "b.csv.gz"`},
		{[]string{"b.csv.gz", packed}, "", "2 <nil>"},
		{[]string{"terms.pdf", ""}, "", "nor any other file of points"},
	} {
		rows, err := countRows(t, zipOf(t, tc.members...), Options{Layer: tc.layer}, func() {})
		if got := fmt.Sprint(rows, err); !strings.Contains(got, tc.want) {
			t.Errorf("%q: got %s, want %s", tc.members, got, tc.want)
		}
	}
	temporary := t.TempDir()
	database, _ := os.ReadFile("internal/formattest/testdata/both.gpkg")
	zipped := zipOf(t, "both.GPKG", string(database))
	t.Setenv("TMPDIR", temporary)
	names, err := Layers(zipped, Options{})
	if left, _ := os.ReadDir(temporary); err != nil || len(names) != 2 || len(left) > 0 {
		t.Errorf("a GeoPackage: layers %q, %v, leaving %v", names, err, left)
	}
	if layer, err := ReadLayer(zipOf(t, "a.wkt", "POLYGON ((0 0, 1 0, 1 1))"), Options{}); err != nil || layer.Polygons.Len() != 1 {
		t.Errorf("polygons: %v, %v", layer, err)
	}
}

func TestAdviceWithoutGDAL(t *testing.T) {
	t.Setenv("PATH", "")
	for member, want := range map[string]string{
		"my book.xlsx": `unzip the file and convert it where they are: ogr2ogr converted.csv "my book.xlsx"`,
		"$it's.gpx":    `converted.gpkg '$it'\''s.gpx'`,
	} {
		if _, err := OpenPoints([]string{zipOf(t, member, "")}, Options{}, ""); !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRecastChangesOnlyTheLayout(t *testing.T) {
	text, large, view := arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView
	number := arrow.PrimitiveTypes.Int32
	field := func(name string, of arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: of, Nullable: true}
	}
	const texts = `["cut off", "a", null, "", "a text too long to lie inline"]`
	for _, tc := range []struct {
		from, to arrow.DataType
		values   string
		refused  bool
	}{
		{from: large, to: text, values: texts},
		{from: text, to: view, values: texts},
		{from: &arrow.DictionaryType{IndexType: number, ValueType: text}, to: text, values: texts},
		{from: arrow.BinaryTypes.LargeBinary, to: arrow.BinaryTypes.Binary, values: `["AA==", "AQI=", null]`},
		{from: arrow.LargeListOf(large), to: arrow.ListOf(text), values: `[["cut"], ["a", null], null, []]`},
		{from: arrow.ListOf(number), to: arrow.LargeListOf(number), values: `[[1], [2, 3], null]`},
		{from: arrow.StructOf(field("a", large), field("b", number)), to: arrow.StructOf(field("b", number), field("a", text)), values: `[null, {"a":"v","b":1}, null]`},
		{from: number, to: text, values: `[null, null]`},
		{from: number, to: text, values: `[1, 2]`, refused: true},
		{from: arrow.FixedWidthTypes.Timestamp_s, to: arrow.FixedWidthTypes.Timestamp_ms, values: `[1, 2]`, refused: true},
	} {
		sliced := func(of arrow.DataType) arrow.Array {
			whole := parsed(t, of, tc.values)
			return array.NewSlice(whole, 1, int64(whole.Len()))
		}
		if got := recast(sliced(tc.from), tc.to); (got == nil) != tc.refused || got != nil && !array.Equal(got, sliced(tc.to)) {
			t.Errorf("%v as %v: got %v", tc.from, tc.to, got)
		}
	}
}
