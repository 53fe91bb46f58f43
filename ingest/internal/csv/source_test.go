package csv

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/ingest/internal/texttest"
)

// points opens a file and requests its columns x and y.
func points(content string, options format.Options) (format.Source, format.Request, error) {
	s, err := Open(texttest.Input(content), options)
	if err != nil {
		return nil, format.Request{}, err
	}
	var request format.Request
	for i, field := range s.Schema().Fields() {
		if field.Name == "x" || field.Name == "y" {
			request.Columns, request.Numbers = append(request.Columns, i), append(request.Numbers, []int{i})
		}
	}
	return s, request, nil
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, tc := range []struct{ name, content, copied string }{
		{"clean", "id,x,y\na,1.5,2\nb,-3,4.25\n", "id,x,y,n\na,1.5,2,1.5\nb,-3,4.25,-3.0\n"},
		{"no final newline", "x,y\n1.5,2\n-3,4.25", "x,y,n\n1.5,2,1.5\n-3,4.25,-3.0\n"},
		{"mark and CRLF", "\ufeffx,y\r\n1.5,2\r\n-3,4.25\r\n", "\ufeffx,y,n\r\n1.5,2,1.5\r\n-3,4.25,-3.0\r\n"},
		{"CR alone", "x,y,z\r1.5,2,\"a\nb\"\r-3,4.25,c\r", "x,y,z,n\r1.5,2,\"a\nb\",1.5\r-3,4.25,c,-3.0\r"},
		{"decimal commas", "x;y\n1,5;2\n-3;4,25\n", "x;y;n\n1,5;2;1,5\n-3;4,25;-3,0\n"},
		{"three decimals", "x;y\n1,500;2,000\n-3,000;4,250\n", ""},
		{"semicolons and points", "a, b;x;y\nc, d;1.5;2\ne, f;-3;4.25\n", ""},
		{"tabs", "x\ty\tz\n1,5\t2\t\"Big\" Apple\n-3\t4,25\t5\" pipe\n", ""},
		{"bars", "x|y\n1.5|2\n-3|4.25\n", ""},
		{"quotes", "\"x\",\"y\"\n\"1.5\",\"2\"\n\"-3\",\"4.25\"\n", "\"x\",\"y\",\"n\"\n\"1.5\",\"2\",1.5\n\"-3\",\"4.25\",-3.0\n"},
		{"spaces", " x , y , z\n 1.5 ,\u00a02, \"a, b\" \n\t-3, \" 4.25\",c\n", ""},
		{"other spellings", "x,y\n+15e-1,2.\n−3,4.2500000000000000000000\n", ""},
		{"blank lines", "\nx,y\n\n1.5,2\n \t\r\n-3,4.25\n\n\x1a", "\nx,y,n\n1.5,2,1.5\n-3,4.25,-3.0\n"},
		{"empty rows below", "x,y,z\n1.5,2,\n-3,4.25,\n" + strings.Repeat(",,\n", 800_000), "x,y,z,n\n1.5,2,,1.5\n-3,4.25,,-3.0\n"},
		{"title", "Towns, by size\n\nx,y\n1.5,2\n-3,4.25\n", "Towns, by size\n\nx,y,n\n1.5,2,1.5\n-3,4.25,-3.0\n"},
		{"padded title", "Towns;;\nSaved;today;\n;;\nid;x;y\na;1,5;2\nb;-3;4,25\n", ""},
		{"separator hint", "sep=;\nx;y\n1.5;2\n-3;4.25\n", ""},
		{"years as names", "Census\nx,y,2020,2021\n1.5,2,7,8\n-3,4.25,7,8\n", ""},
		{"unnamed index", ",,x,y\na,b,1.5,2\nc,d,-3,4.25\n", ""},
		{"separator after rows", "x,y\n1.5,2,\n-3,4.25,,\n", "x,y,n\n1.5,2,1.5\n-3,4.25,-3.0\n"},
		{"separator after header", "x,y,\n1.5,2\n-3,4.25,\n", "x,y,,n\n1.5,2,,1.5\n-3,4.25,,-3.0\n"},
		{"not UTF-8", "caf\xe9,x,y\n\xff,1.5,2\nb,-3,4.25\n", "caf\xe9,x,y,n\n\xff,1.5,2,1.5\nb,-3,4.25,-3.0\n"},
		{"UTF-16", utf16("x\ty\n1.5\t2\n-3\t4.25\n"), utf16("x\ty\tn\n1.5\t2\t1.5\n-3\t4.25\t-3.0\n")},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s, request, err := points(tc.content, format.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if rows, err := texttest.Rows(s, request); fmt.Sprint(rows) != "[[1.5 2] [-3 4.25]]" || err != nil {
				t.Errorf("got %v, %v", rows, err)
			}
			s, _, _ = points(tc.content, format.Options{})
			if got, err := texttest.Copy(request, s); tc.copied != "" && got != tc.copied || err != nil {
				t.Errorf("copied %q, %v; want %q", got, err, tc.copied)
			}
		})
	}
}

func utf16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestBadRows(t *testing.T) {
	many := strings.Repeat("\"a\nb\",1.25,2.25\n", 100_000)
	for _, tc := range []struct{ content, want, asNull string }{
		{"Title\nz,x,y\n\n" + many + "c,1,oops\n", `line 200004: column "y": "oops" is not a number`, "[1 (null)]"},
		{"x,y\n\"12,5\",1\n", `line 2: column "x": "12,5" is not a number; write decimals with a point`, "[(null) 1]"},
		{"x,y\n1e999,1\n", `"1e999" is not a number`, "[(null) 1]"},
		{"x;y\n1,5;2,5\n1.234;5\n", `line 3: column "x": "1.234" could have`, "[(null) 5]"},
		{"x\ty\n1,234\t5\n", `"1,234" could have`, "[(null) 5]"},
		{"x,y,z\n1,2,3\n4,5", "line 3: the header has 3 fields and this row has 2", "[(null) (null)]"},
		{"x,y\n1,5,2,5\n", `line 2: the header has 2 fields and this row has more, from "2" on`, ""},
		{"x,y,z\n1,2,a\n3,4,\"cut\nshort", `line 3: column "z": a quote opens here and never closes`, ""},
		{"x,y,z\n1,2,\"a\n3,4,\"b\"\n", `line 2: column "z": a quote opens here and closes in the middle`, ""},
		{" \n", "the file is empty", ""},
		{utf16("x,y\n1,2\n")[2:], "UTF-16", ""},
		{strings.Repeat("a,", 70_000) + "x,y\n", "limit of 65536 columns", ""},
	} {
		for _, asNull := range []bool{false, true} {
			var rows [][]string
			s, request, err := points(tc.content, format.Options{})
			if request.BadRowsNull = asNull; err == nil {
				rows, err = texttest.Rows(s, request)
			}
			if asNull && tc.asNull != "" {
				if err != nil || fmt.Sprint(rows[len(rows)-1]) != tc.asNull {
					t.Errorf("%.40q as null: error %v, or the last row is not %s", tc.content, err, tc.asNull)
				}
			} else if !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("%.40q: got %v, want %s", tc.content, err, tc.want)
			}
		}
	}
}

func TestSlowPipeIsAnsweredRowByRow(t *testing.T) {
	got := texttest.Trickle(t, Open, []string{"Stops, by line\n", "x,y\n", "1,2\n3,"}, "4\n5,6\n", "7,8\n")
	if want := "[x y] [1 2 1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRowOfTotals(t *testing.T) {
	const top = "name,x,y\na,1.25,2\nb,3.125,4\n"
	for _, tc := range []struct {
		content string
		rows    int
		note    string
	}{
		{top + "Total,4.38,6", 2, "line 4: left out a row of totals"},
		{top + ",,\n\n\"Grand total:\",4.375,6\r\n,,\n", 2, "line 6: left out a row of totals"},
		{top + strings.Repeat("c,1,2\n", 500_000) + "SUM,500004.375,1000006\n", 500_002, "left out"},
		{top + "Total,2.5,3\n", 3, `line 4: the row labelled "Total" is read like any other`},
		{top + "Total,,\n", 3, `line 4: the row labelled "Total" is read like any other`},
		{"name,x,y\na,1,2\nTotal,1,2\n", 2, "is read like any other"},
		{top + "c,4.375,6\n", 3, "[]"},
		{top + "Total,4.375,6\nc,1,1\n", 4, "[]"},
		{top + "Total,1,1\nTotal,2,2\n", 4, "[]"},
		{"x,y,kind\n1,1,sum\n2,2,sum\n3,3,sum\n", 3, "[]"},
		{top + "Total,1,1\n,,\n", 3, "is read like any other"},
		{"x,y,note\n1,2,a\n3,4,b\n4,6,\"c\nTotal,\"\n", 3, "[]"},
	} {
		s, request, err := points(tc.content, format.Options{})
		if err != nil {
			t.Fatal(err)
		}
		// No block is decoded before the last is asked for, as when workers are behind.
		var blocks []format.Block
		for b, err := range s.Blocks(t.Context(), request) {
			if blocks = append(blocks, b); err != nil {
				t.Fatal(err)
			}
		}
		rows := 0
		for _, b := range blocks {
			batch, err := b.Decode()
			if err != nil {
				t.Fatal(err)
			}
			rows += int(batch.NumRows())
		}
		if notes := fmt.Sprint(s.(format.Noter).Notes()); rows != tc.rows || !strings.Contains(notes, tc.note) {
			t.Errorf("%.70q: %d rows and %s, want %d and %s", tc.content, rows, notes, tc.rows, tc.note)
		}
	}
}

func TestGapAboveTotalsIsDivided(t *testing.T) {
	const columns = 3000
	rest := strings.Repeat(",a", columns-3) + "\n"
	s, request, err := points("name,x,y"+rest+"a,1,2"+rest+strings.Repeat("\n", 20_000)+"Total,1,2"+rest, format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for b, err := range s.Blocks(t.Context(), request) {
		if err != nil {
			t.Fatal(err)
		} else if lines := b.(*block).chunk.Lines; lines > text.MaxLines(columns) {
			t.Errorf("a block has %d lines of %d columns", lines, columns)
		}
	}
}

func TestWholeRows(t *testing.T) {
	for _, tc := range []struct {
		content, encoding string
		numbers           [][]int
		want              string
	}{
		{"id,x\n007,NA\n\"\", null \n,NaN\n\"a\"\"b\",\n", "", [][]int{{1}}, `[["007" "(null)"] ["" "(null)"] ["(null)" "(null)"] ["a\"b" "(null)"]] <nil>`},
		{"a,b,c\n,,\n1,,\n,,\n", "", nil, `[["(null)" "(null)" "(null)"] ["1" "(null)" "(null)"]] <nil>`},
		{"x,y\n,\n", "", nil, `[["(null)" "(null)"]] <nil>`},
		{"geometry\nSRID=4326;POINT (1 2)\n\nPOINT EMPTY\n", "", nil, `[["SRID=4326;POINT (1 2)"] ["(null)"] ["POINT EMPTY"]] <nil>`},
		{"id,x\ncaf\xe9,1\n", "latin1", nil, `[["café" "1"]] <nil>`},
		{"id,x\ncaf\xe9,1\n", "", nil, `[] line 2: column "id": "caf\xe9" is not UTF-8`},
		{"caf\xe9,x\n1,1\n", "", nil, `[] the header: "caf\xe9" is not UTF-8`},
	} {
		s, _, err := points(tc.content, format.Options{Encoding: tc.encoding})
		if err != nil {
			t.Fatal(err)
		}
		rows, err := texttest.Rows(s, format.Everything(s.Schema(), tc.numbers...))
		if got := fmt.Sprintf("%q %v", rows, err); !strings.HasPrefix(got, tc.want) {
			t.Errorf("%q: got %s, want %s", tc.content, got, tc.want)
		}
	}
}

func TestBlocksAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "\n", `"`, ",", " ", "é", "\n1,2,3\n"}
	var content strings.Builder
	want := [][]string{{"x", "note", "y"}}
	for range 120_000 {
		note := pieces[random.IntN(len(pieces))]
		for random.IntN(3) > 0 {
			note += pieces[random.IntN(len(pieces))]
		}
		number := func() string { return strconv.FormatFloat(random.NormFloat64()*100, 'g', -1, 64) }
		want = append(want, []string{number(), note, number()})
	}
	if err := csv.NewWriter(&content).WriteAll(want); err != nil {
		t.Fatal(err)
	}
	s, request, err := points(content.String(), format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := texttest.Rows(s, format.Everything(s.Schema(), request.Numbers...)); err != nil || !reflect.DeepEqual(got, want[1:]) {
		t.Errorf("read %d rows of %d, or other values: %v", len(got), len(want)-1, err)
	}
}

// FuzzCut checks the quick search for a block's end against reading field by field.
func FuzzCut(f *testing.F) {
	f.Add("a,\"b\n\"\"c\",d\"\n \"e\nf\"\ng", 20)
	f.Add("\"\"\"\n\"\"\"\n\",\"\n", 9)
	f.Fuzz(func(t *testing.T, content string, length int) {
		s, data := syntax{',', '\n'}, slices.Grow([]byte(content+"\n"), 8)
		length = int(uint(length) % uint(len(data)+1))
		want := 0
		for at := 0; at < length; {
			field, err := s.field(data, at)
			if err != nil {
				return
			}
			if at = field.stop + 1; data[field.stop] == '\n' && at <= length {
				want = at
			}
		}
		if got := s.cut(data[:length]); got != want {
			t.Errorf("cut(%q) = %d, want %d", data[:length], got, want)
		}
	})
}

// FuzzOpen checks that whatever can be read has as many rows whole, and can be copied.
func FuzzOpen(f *testing.F) {
	for _, seed := range []string{"x,y\n1,2\n", "Title\r\nid;x;y\r\n\"a\r\nb\";1,5;NA", "x\ty\t\r1\t2\r", utf16("x,y\n1,2"), "a,x,y\n,1,2\n,3,4\nTotal,4,6"} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, content string, asNull bool) {
		s, request, err := points(content, format.Options{})
		if request.BadRowsNull = asNull; err != nil || len(request.Columns) == 0 {
			return
		}
		rows, err := texttest.Rows(s, request)
		if err != nil {
			return
		}
		s, _, _ = points(content, format.Options{})
		whole := format.Everything(s.Schema(), request.Numbers...)
		whole.BadRowsNull = asNull
		if all, err := texttest.Rows(s, whole); err == nil && len(all) != len(rows) {
			t.Fatalf("%d rows of coordinates, but %d whole", len(rows), len(all))
		}
		s, _, _ = points(content, format.Options{})
		again, _, _ := points(content, format.Options{})
		again.(*source).mark ^= '.' ^ ',' // so that its rows are rewritten
		if _, err := texttest.Copy(request, s, again); err != nil && asNull {
			t.Fatal(err)
		}
	})
}

func BenchmarkRows(b *testing.B) { texttest.Benchmark(b, Open, Create) }
