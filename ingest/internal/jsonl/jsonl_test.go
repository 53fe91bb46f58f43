package jsonl

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

// filler is longer than the sample that the first schema is taken from.
var filler = strings.Repeat(`{"x":1,"y":2,"n0":3,"padding":"`+strings.Repeat(".", 1000)+`"}`+"\n", 1100)

var xy = format.Request{Columns: []int{0, 1}, Numbers: [][]int{{0}, {1}}}

// convert surveys an input and writes it through its columns.
func convert(in format.Input) (string, error) {
	first, err := Open(in, format.Options{})
	if err != nil {
		return "", err
	}
	defer first.Close()
	if err := first.(format.Surveyor).Survey(context.Background(), first); err != nil {
		return "", err
	}
	var out strings.Builder
	sink, err := Create(&out, first.Schema())
	if err != nil {
		return "", err
	}
	err = formattest.Each(first, format.Everything(first.Schema()), func(_ format.Block, batch arrow.RecordBatch) error {
		return formattest.Write(sink, format.Rows{Record: batch})
	})
	return out.String(), err
}

func TestColumnsHoldEveryValue(t *testing.T) {
	for _, tc := range []struct{ from, want string }{
		{`1 9007199254740993 null`, `1 9007199254740993 null`},
		{`1 2.5 1e2 NaN -Infinity 1e999`, `1.0 2.5 100.0 null -1e999 1e999`},
		{`0.5 9007199254740993`, `"0.5" "9007199254740993"`},
		{`1 123456789012345678901234567890`, `"1" "123456789012345678901234567890"`},
		{`1.5 2e400`, `"1.5" "2e400"`},
		{`true false null`, `true false null`},
		{`"\u00e9\ud83d\ude00\/\n" ""`, `"é😀/\n" ""`},
		{`"a" 1 {"b":[]}`, `"a" "1" "{\"b\":[]}"`},
		{`[1] [] null [2.5,null]`, `[1.0] [] null [2.5,null]`},
		{`{"a":1} null {"b":[{"c":true},{}]}`, `{"a":1,"b":null} null {"a":null,"b":[{"c":true},{"c":null}]}`},
		{`{} null`, `"{}" null`},
	} {
		lines := func(values string) string { return `{"v":` + strings.ReplaceAll(values, " ", "}\n{\"v\":") + "}\n" }
		if got, err := convert(formattest.Stream(lines(tc.from))); got != lines(tc.want) || err != nil {
			t.Errorf("%s: got %s, %v", tc.from, got, err)
		}
	}
}

func TestLateFieldsAndTypesAreKept(t *testing.T) {
	content := "\ufeff" + filler + filler + `{"late":[1],"n0":0.5}`
	file := formattest.File(t, formattest.Save(t, "late.jsonl", []byte(content)))
	for _, in := range []format.Input{formattest.Stream(content), file} {
		got, err := convert(in)
		const last = `{"x":null,"y":null,"n0":0.5,"padding":null,"late":[1]}` + "\n"
		if err != nil || strings.Count(got, "\n") != 2201 || !strings.HasPrefix(got, `{"x":1,"y":2,"n0":3.0,`) || !strings.HasSuffix(got, last) {
			t.Errorf("%d rows, %v", strings.Count(got, "\n"), err)
		}
	}
}

func TestRowsWithNamesOfTheirOwn(t *testing.T) {
	var content strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&content, `{"x":1,"y":2,"name%d":3}`+"\n", i)
	}
	s, err := Open(formattest.Stream(content.String()), format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if copied, err := formattest.CopyText(xy, s); err != nil || strings.Count(copied, `"n":1.0}`) != 100_000 {
		t.Errorf("the copy lacks rows: %v", err)
	}
	s, _ = Open(formattest.Stream(content.String()), format.Options{})
	defer s.Close()
	if err := s.(format.Surveyor).Survey(t.Context(), s); !strings.Contains(fmt.Sprint(err), "limit of 65536 fields") || s.Schema() == nil {
		t.Errorf("the survey gave %v", err)
	}
}

func TestFilesShareOneSchema(t *testing.T) {
	open := func(content string) format.Surveyor {
		s, err := Open(formattest.Stream(content), format.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return s.(format.Surveyor)
	}
	const later = `{"b":"text","a":0.5}`
	first, second, other := open(`{"a":1,"b":null}`), open(later), open(`{"a":1,"c":1}`)
	if err := first.Survey(t.Context(), open(later).(format.Source)); err != nil {
		t.Fatal(err)
	}
	second.Adopt(first.(format.Source))
	other.Adopt(first.(format.Source))
	s := second.(format.Source)
	if rows, err := formattest.Values(s, format.Everything(s.Schema())); fmt.Sprint(rows) != "[[0.5 text]]" || err != nil {
		t.Errorf("got %v, %v", rows, err)
	}
	xy := xy
	xy.Points = xy.Numbers
	if _, err := formattest.Values(other.(format.Source), xy); !strings.Contains(fmt.Sprint(err), `it has ["a" "c"] but no "b"`) {
		t.Errorf("a file without the coordinates gave %v", err)
	}
	sparse := open(`{"c":1,"b":2,"a":3}`)
	sparse.Adopt(first.(format.Source))
	if rows, err := formattest.Values(sparse.(format.Source), xy); fmt.Sprint(rows) != "[[3 2]]" || err != nil {
		t.Errorf("a file with one more field gave %v, %v", rows, err)
	}
}

func TestLoneEmptyObjectIsARow(t *testing.T) {
	if s, err := Open(formattest.Stream("{}"), format.Options{}); err != nil {
		t.Fatal(err)
	} else if s.Rows() != 1 {
		t.Errorf("it has %d rows", s.Rows())
	}
}

func TestCopyKeepsEachObject(t *testing.T) {
	const content = "\ufeff" + `{"x":1.50, "y":"2", "id":12345678901234567890, "s":"\xff"}` + "\r\n\r\n" +
		` { } ` + "\r\n" + `{"y":NaN,"x":" -1e2 ","x2":{"n":[]} }` + "\r\n" + `{"x":"NA"}`
	const want = "\ufeff" + `{"x":1.50, "y":"2", "id":12345678901234567890, "s":"\xff","n":1.5}` + "\r\n" +
		`{ "n":null}` + "\r\n" + `{"y":NaN,"x":" -1e2 ","x2":{"n":[]} ,"n":-100.0}` + "\r\n" + `{"x":"NA","n":null}` + "\r\n"
	latin := strings.NewReplacer(`\xff`, "\xff")
	s, err := Open(formattest.Stream(latin.Replace(content)), format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := formattest.CopyText(xy, s); got != latin.Replace(want) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestNestedCoordinatesIgnoreTheirNeighbours(t *testing.T) {
	content := strings.Repeat(`{"pos":{"z":1,"x":1,"y":2}}`+"\n", 50_000) + `{"pos":{"y":4,"z":"high","w":0,"x":3}}` + "\n" + `{"pos":null}`
	s, err := Open(formattest.Stream(content), format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	rows, err := formattest.Values(s, format.Request{Columns: []int{0}, Numbers: [][]int{{0, 1}, {0, 2}}})
	if err != nil || fmt.Sprint(rows[50_000:]) != `[[{"x":3,"y":4,"z":null}] [(null)]]` {
		t.Errorf("%d rows, %v", len(rows), err)
	}
}

func TestSlowPipeIsAnsweredRowByRow(t *testing.T) {
	got := formattest.Trickle(t, Open, []string{`{"pid":7}` + "\n", `{"x":1,"y":2}` + "\n{"}, "}\n")
	if want := "[pid x y] [2 1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadLines(t *testing.T) {
	for line, want := range map[string]string{
		`{"x":"east","y":1}`:                     `field "x": "east" is not a number`,
		`{"x":true,"y":1}`:                       `field "x": "true" is not a number`,
		`{"x":1,"x":2}`:                          `field "x": it comes twice`,
		`{"x":1,"n":2}`:                          `the row already has a field "n"`,
		`{"x":1,"y":2`:                           "the object does not end on this line",
		`{"x":1,"s":"cut`:                        "the object does not end on this line",
		`{"x":01}`:                               `invalid character '1' after object value (expecting ',' or '}'); each line must be one whole object`,
		`{"x":1,}`:                               "invalid character ','",
		`{"x":1}{"x":2}`:                         "expected the end of the line",
		`{"x":"\ud83d"}`:                         `"\\ud83d" has half of a surrogate pair`,
		`[1,2]`:                                  `expected an object, found "[1,2]"`,
		`{"z":` + strings.Repeat("[", 1_000_000): "exceeded max depth",
		"{\"x\":1,\n\"y\":2}":                    "the object does not end on this line",
		`{"x":1NaN}`:                             "invalid character 'N'",
	} {
		s, err := Open(formattest.Stream(filler+"\n"+line), format.Options{})
		if err == nil {
			_, err = formattest.CopyText(xy, s)
		}
		if want = "line 1102: " + want; !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%.30s: got %v, want %s", line, err, want)
		}
	}
}

func TestWholeDocuments(t *testing.T) {
	const rows = `{"x":1,"s":"a ],\"\\"}` + "\n" + `{"x":null,"s":"NaN, [NaN]"}` + "\n"
	for content, want := range map[string]string{
		"\n[\r\n {\"s\": null,\n \"x\": NaN\n }\n]\n":                               `{"s":null,"x":null}`,
		"[" + strings.Replace(rows, "\n", ",", 1) + "]":                             rows,
		"[" + strings.Repeat(strings.ReplaceAll(rows, "\n", ",\n"), 40_000) + "{}]": strings.Repeat(rows, 40_000) + `{"x":null,"s":null}`,
		`[{"x":1},{"x":1 2}]`:              "object 2: invalid character '2'",
		`[{"x":1},2]`:                      "object 2: expected an object",
		`[{"x":1},`:                        "the JSON array never closes",
		`[{"x":1}] {}`:                     "text follows",
		`{"n":1,"data":[{"x":1,"y":2}]}`:   `the rows seem to lie in the array "data"`,
		`{"rows":[{"x":1}]}`:               `the rows seem to lie in the array "rows" of one object; take them out, as jq -c '.rows[]' does`,
		"{\n\"n\":1,\"';\":[{}]}":          `the rows seem to lie in the array "';" of one object; take them out, as jq -c '.NAME[]' does`,
		`{"z":` + strings.Repeat("[", 300): "line 1: nested deeper than the limit of 256",
	} {
		got, err := convert(formattest.Stream(content))
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%.60q: got %.200s, want %.200s", content, got, want)
		}
	}
}

// FuzzOpen checks that whatever can be read is written as one valid object for each row.
func FuzzOpen(f *testing.F) {
	f.Add(`{"x":1,"y":"2","p":{"a":[1,{"b":null}]}}` + "\n\n" + `{"p":{"a":[]},"x":1e3,"s":"\u00e9"}`)
	f.Add(`[{"x":NaN, "s":"]"}, {"x":-Infinity}]`)
	f.Fuzz(func(t *testing.T, content string) {
		if s, err := Open(formattest.Stream(content), format.Options{}); err == nil && s.Schema().NumFields() > 0 {
			request := format.Request{Columns: []int{0}, Numbers: [][]int{{0}}, BadRowsNull: true}
			if copied, err := formattest.CopyText(request, s); err == nil {
				if _, err := Open(formattest.Stream(copied), format.Options{}); err != nil {
					t.Errorf("the copy %q cannot be read: %v", copied, err)
				}
			}
		}
		out, err := convert(formattest.Stream(content))
		if err != nil && strings.Contains(err.Error(), "another type") {
			t.Errorf("the survey chose a type that does not fit: %v", err)
		}
		for line := range strings.Lines(out) {
			if !json.Valid([]byte(line)) {
				t.Errorf("wrote %q", line)
			}
		}
	})
}

func BenchmarkRows(b *testing.B) { formattest.BenchmarkText(b, Open, Create) }
