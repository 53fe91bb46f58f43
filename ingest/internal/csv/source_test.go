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

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

// points opens a file and requests its columns x and y.
func points(content string, options format.Options) (format.Source, format.Request, error) {
	s, err := Commas.Open(formattest.Stream(content), options)
	if err != nil {
		return nil, format.Request{}, err
	}
	var request format.Request
	for i, field := range s.Schema().Fields() {
		if field.Name == "x" || field.Name == "y" {
			request.Columns, request.Numbers = append(request.Columns, i), append(request.Numbers, []int{i})
		}
	}
	if request.Points = slices.Clone(request.Numbers); len(request.Points) != 2 {
		request.Points = nil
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
		{"quoted decimal commas", "x,y\n\"1,500\",2\n-3,\"4,25\"\n", "x,y,n\n\"1,500\",2,1.5\n-3,\"4,25\",-3.0\n"},
		{"angles", "x,y\n1°30'E,N2\n3W,\"4°15'00\"\"\"\n", ""},
		{"short rows", "x,y,z\n1.5,2\n-3,4.25", "x,y,z,n\n1.5,2,,1.5\n-3,4.25,,-3.0\n"},
		{"aligned by spaces", "  z      x  y\n\"a b\"  1.5  2 \n  \n c      -3  4.25\n", "  z      x  y n\n\"a b\"  1.5  2 1.5\n c      -3  4.25 -3.0\n"},
		{"title", "Towns, by size\n\nx,y\n1.5,2\n-3,4.25\n", "Towns, by size\n\nx,y,n\n1.5,2,1.5\n-3,4.25,-3.0\n"},
		{"padded title", "Towns;;\nSaved;today;\n;;\nid;x;y\na;1,5;2\nb;-3;4,25\n", ""},
		{"separator hint", "sep=;\nx;y\n1.5;2\n-3;4.25\n", ""},
		{"years as names", "Census\nx,y,2020,2021\n1.5,2,7,8\n-3,4.25,7,8\n", ""},
		{"unnamed index", ",,x,y\na,b,1.5,2\nc,d,-3,4.25\n", ""},
		{"separator after rows", "x,y\n1.5,2,\n-3,4.25,\n", "x,y,n\n1.5,2,1.5\n-3,4.25,-3.0\n"},
		{"separator after header", "x,y,\n1.5,2\n-3,4.25,\n", "x,y,,n\n1.5,2,,1.5\n-3,4.25,,-3.0\n"},
		{"not UTF-8", "caf\xe9,x,y\n\xff,1.5,2\nb,-3,4.25\n", "caf\xe9,x,y,n\n\xff,1.5,2,1.5\nb,-3,4.25,-3.0\n"},
		{"UTF-16", utf16("x\ty\n1.5\t2\n-3\t4.25\n"), utf16("x\ty\tn\n1.5\t2\t1.5\n-3\t4.25\t-3.0\n")},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s, request, err := points(tc.content, format.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if rows, err := formattest.Values(s, request); fmt.Sprint(rows) != "[[1.5 2] [-3 4.25]]" || err != nil {
				t.Errorf("got %v, %v", rows, err)
			}
			s, _, _ = points(tc.content, format.Options{})
			if got, err := formattest.CopyText(request, s); tc.copied != "" && got != tc.copied || err != nil {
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
		{"x,y\n\"12,500\",1\n", `line 2: column "x": "12,500" could have`, "[(null) 1]"},
		{"x,y\n1e999,1\n", `"1e999" is not a number`, "[(null) 1]"},
		{"x;y\n1,5;2,5\n1.234;5\n", `line 3: column "x": "1.234" could have`, "[(null) 5]"},
		{"x\ty\n1,234\t5\n", `"1,234" could have`, "[(null) 5]"},
		{"x,y,z\n1,2,3\n4,5", "line 3: the header has 3 fields and this row has 2", "[(null) (null)]"},
		{"x,y\n1,5,2,5\n", `line 2: the header has 2 fields and this row has 4`, ""},
		{"a,b,x,y,c\nMill,2,1,2,\nBarn, east,3,1,2,\n", "line 3: the header has 5 fields and this row has 6", ""},
		{"a,b,x,y,c\nBarn, east,3,1,2,\nBarn, west,3,1,2,\nMill,2,1,2,\n", "line 2: the header has 5 fields and this row has 6", ""},
		{"z x y\n1 2 3\n1 2 3\n4 5 \n", "line 4: the header has 3 fields and this row has 2", "[(null) (null)]"},
		{"a,b\nc,c(1, 2)\nd,c(3, 4)\n", "line 2: the header has 2 fields and this row has 3", ""},
		{"x,y\nm,m\n1,2\n", `line 2: column "x": "m" is not a number`, "[1 2]"},
		{"x,y\n40N,74W\n", `"40N" is a latitude`, "[(null) (null)]"},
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
				rows, err = formattest.Values(s, request)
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
	got := formattest.Trickle(t, Commas.Open, []string{"Stops, by line\n", "x,y\n", "1,2\n3,"}, "4\n5,6\n", "7,8\n")
	if want := "[x y] [1 2 1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestARowIsARow(t *testing.T) {
	for content, want := range map[string]string{
		"name,x,y\na,1,2\nb,2,3\nTotal,3,5\n":       "[[1 2] [2 3] [3 5]]",
		"name,x,y\na,1,2\n,,\n,,,,\n":               "[[1 2] [(null) (null)] [(null) (null)]]",
		",x,y\na,NA,NA\nb,1,2\n":                    "[[(null) (null)] [1 2]]",
		"id,x,y,lit,paved\n1,5,6,Y,Y\n2,7,8,N,Y\n":  "[[5 6] [7 8]]",
		"x,y,z,w\n1,2\n3\n5,6,7":                    "[[1 2] [3 (null)] [5 6]]",
		"x\ty\tz\n1\t2\t\"a\n3\t4\tb\n5\t6\t9\"\n":  "[[1 2] [3 4] [5 6]]",
		"z\tx\ty\tw\n\"a\t1\t2\t9\"\n\"b\t3\t4\t\n": "[[1 2] [3 4]]",
		"x\ty\tz\n1\t2\t\"a\n\n3\t4\t\"b\" c\n":     "[[1 2] [3 4]]",
	} {
		s, request, err := points(content, format.Options{})
		var rows [][]string
		if err == nil {
			rows, err = formattest.Values(s, request)
		}
		if fmt.Sprint(rows) != want || err != nil {
			t.Errorf("%q: got %v, %v; want %s", content, rows, err, want)
		}
	}
}

func TestHeaderOption(t *testing.T) {
	for _, tc := range []struct {
		content string
		line    int
		want    string
	}{
		{"a,1,2\nb,3,4\n", 0, "there is no header"},
		{"Paris, Nord\t1,5\t2\n", 0, "there is no header"},
		{"a;1,5;2\r\nb;3;4\r\n", format.NoHeader, "1;2;3;n\r\na;1,5;2;1,5\r\nb;3;4;3,0\r\n"},
		{"0,1\n5,6\n", 1, "0,1,n\n5,6,6.0\n"},
		{"\"lat,lon\n1,2\n\nx;y\n3;4\n", 4, "\"lat,lon\n1,2\n\nx;y;n\n3;4;4.0\n"},
		{"x,y\n", 2, "Options.Header: the file has no line 2"},
	} {
		s, err := Commas.Open(formattest.Stream(tc.content), format.Options{Header: tc.line})
		var got string
		if err == nil {
			got, err = formattest.CopyText(format.Request{Columns: []int{1}, Numbers: [][]int{{1}}}, s)
		}
		if got != tc.want && !strings.HasPrefix(fmt.Sprint(err), tc.want) {
			t.Errorf("%q at line %d: got %q, %v; want %q", tc.content, tc.line, got, err, tc.want)
		}
	}
}

// TestEveryDialectKeepsEveryRow writes random tables, with cells that tempt a reader to guess.
func TestEveryDialectKeepsEveryRow(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 4000 {
		separator, newline, mark := pick(",", ";", "\t", "|", " "), pick("\n", "\r\n", "\r"), pick(".", ",")
		style := pick("minimal", "minimal", "all", "short")
		if separator == "\t" {
			style = pick(style, "none")
		}
		names := []string{"x", "y", "name", "2020", "a b"}[:2+random.IntN(4)]
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		write := func(cells []string) string {
			cells = slices.Clone(cells)
			for i, cell := range cells {
				if style == "all" && cell != "" || style != "none" && strings.ContainsAny(cell, separator+"\"\n") || cell == "" && separator == " " {
					cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
				}
			}
			for style == "short" && len(cells) > 2 && cells[len(cells)-1] == "" {
				cells = cells[:len(cells)-1]
			}
			return strings.Join(cells, separator) + newline
		}
		content := pick("", "\ufeff") + pick("", "", "Towns"+newline, "# Towns, by size"+newline+newline) + write(names)
		var want [][]string
		for row := range 1 + random.IntN(6) {
			var cells, point []string
			null := row > 0 && random.IntN(4) == 0 || row == 0 && separator != " " && random.IntN(4) == 0
			for _, name := range names {
				cell := pick("", "Y", "x", "Total", "Vinh Long", "km²", "7", "a,b", "a;b", "a|b", `"open`, `9"`, "two\nlines", "a\tb", "NA")
				if name != "x" && name != "y" {
					// Among short rows, a line with a quoted tab is also a row with two stray quotes.
					if style == "none" && strings.ContainsAny(cell, "\t\n") || style == "short" && separator == "\t" && cell == "a\tb" {
						cell = ""
					}
				} else if null {
					cell, point = pick("", "NA", "#N/A"), append(point, "(null)")
				} else {
					cell = fmt.Sprint(float64(random.IntN(800)-400) / 4)
					cell, point = strings.Replace(cell, ".", mark, 1), append(point, cell)
				}
				cells = append(cells, cell)
			}
			content, want = content+write(cells), append(want, point)
		}
		if separator == " " && !slices.ContainsFunc(want, func(point []string) bool { return point[0] != "(null)" }) {
			continue
		}
		s, request, err := points(content, format.Options{})
		var got [][]string
		if err == nil {
			got, err = formattest.Values(s, request)
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v; want %v", content, got, err, want)
		}
	}
}

func TestBlocksOfTSVWithStrayQuotes(t *testing.T) {
	const rows = 150_000
	s, request, err := points("x\ty\tz\n"+strings.Repeat("1\t2\t\"a\n3\t4\tb\n5\t6\t9\"\n", rows/3), format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	request.MaxRows = 1000
	total := 0
	err = formattest.Each(s, request, func(_ format.Block, batch arrow.RecordBatch) error {
		if total += int(batch.NumRows()); batch.NumRows() > 1000 {
			t.Errorf("a block has %d rows", batch.NumRows())
		}
		return nil
	})
	if total != rows || err != nil {
		t.Errorf("got %d rows, %v", total, err)
	}
}

func TestWholeRows(t *testing.T) {
	for _, tc := range []struct {
		content, encoding string
		numbers           [][]int
		want              string
	}{
		{"id,x\n007,NA\n\"\", null \n,NaN\n\"a\"\"b\",\n", "", [][]int{{1}}, `[["007" "(null)"] ["" "(null)"] ["(null)" "(null)"] ["a\"b" "(null)"]] <nil>`},
		{"a,b,c\n,,\n1,,\n,,\n", "", nil, `[["(null)" "(null)" "(null)"] ["1" "(null)" "(null)"] ["(null)" "(null)" "(null)"]] <nil>`},
		{"x,y\n,\n", "", nil, `[["(null)" "(null)"]] <nil>`},
		{"x,y\n\"1,234\",\"1,234.5\"\n\"1,234,567\",1\n", "", [][]int{{0}, {1}}, `[["1234" "1234.5"] ["1.234567e+06" "1"]] <nil>`},
		{"geometry\nSRID=4326;POINT (1 2)\n\nPOINT EMPTY\n", "", nil, `[["SRID=4326;POINT (1 2)"] ["(null)"] ["POINT EMPTY"]] <nil>`},
		{"id,x\ncaf\xe9,1\n", "latin1", nil, `[["café" "1"]] <nil>`},
		{"id,x\ncaf\xe9,1\n", "", nil, `[] line 2: column "id": "caf\xe9" is not UTF-8`},
		{"caf\xe9,x\n1,1\n", "", nil, `[] the header: "caf\xe9" is not UTF-8`},
	} {
		s, _, err := points(tc.content, format.Options{Encoding: tc.encoding})
		if err != nil {
			t.Fatal(err)
		}
		rows, err := formattest.Values(s, format.Everything(s.Schema(), tc.numbers...))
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
	if got, err := formattest.Values(s, format.Everything(s.Schema(), request.Numbers...)); err != nil || !reflect.DeepEqual(got, want[1:]) {
		t.Errorf("read %d rows of %d, or other values: %v", len(got), len(want)-1, err)
	}
}

// FuzzCut checks the quick search for a block's end against reading field by field.
func FuzzCut(f *testing.F) {
	f.Add("a,\"b\n\"\"c\",d\"\n \"e\nf\"\ng", 20, uint8(0))
	f.Add("\"\"\"\n\"\"\"\n\",\"\n", 9, uint8(0))
	f.Add("a  \"b\nc\" d\ne \"f\"\n", 14, uint8(1))
	f.Add("a\t\"b\nc\td\ne\t\"f\ng\"\n", 14, uint8(2))
	f.Fuzz(func(t *testing.T, content string, length int, which uint8) {
		s, data := []syntax{{',', '\n', 0}, {' ', '\n', 0}, {'\t', '\n', 1}}[which%3], slices.Grow([]byte(content+"\n"), 8)
		length = int(uint(length) % uint(len(data)+1))
		ends := []int{0}
		for at := 0; at < length; {
			field, err := s.field(data, at)
			if err != nil {
				return
			}
			if at = field.stop + 1; data[field.stop] == '\n' && at <= length {
				ends = append(ends, at)
			}
		}
		// In TSV a row may have to wait for the lines that show what its quote is.
		if got := s.cut(data[:length]); !slices.Contains(ends, got) || s.tabs == 0 && got != slices.Max(ends) {
			t.Errorf("cut(%q) = %d, but rows end at %d", data[:length], got, ends)
		}
	})
}

// FuzzOpen checks that whatever can be read has as many rows whole, and can be copied.
func FuzzOpen(f *testing.F) {
	for _, seed := range []string{"x,y\n1,2\n", "Title\r\nid;x;y\r\n\"a\r\nb\";1,5;NA", "x\ty\t\r1\t2\r", utf16("x,y\n1,2"), "z x  y\n\"\" 1°2'N 3 \n", "x\ty\tz\n1\t2\t\"a\n3\t4\n", "a,x,y\n,1,2\n,3,4\nTotal,4,6"} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, content string, asNull bool) {
		s, request, err := points(content, format.Options{})
		if request.BadRowsNull = asNull; err != nil || len(request.Columns) == 0 {
			return
		}
		rows, err := formattest.Values(s, request)
		if err != nil {
			return
		}
		s, _, _ = points(content, format.Options{})
		whole := format.Everything(s.Schema(), request.Numbers...)
		whole.BadRowsNull = asNull
		if all, err := formattest.Values(s, whole); err == nil && len(all) != len(rows) {
			t.Fatalf("%d rows of coordinates, but %d whole", len(rows), len(all))
		}
		s, _, _ = points(content, format.Options{})
		again, _, _ := points(content, format.Options{})
		again.(*source).mark ^= '.' ^ ',' // so that its rows are rewritten
		if _, err := formattest.CopyText(request, s, again); err != nil && asNull {
			t.Fatal(err)
		}
	})
}

func BenchmarkRows(b *testing.B) { formattest.BenchmarkText(b, Commas.Open, Commas.Create) }
