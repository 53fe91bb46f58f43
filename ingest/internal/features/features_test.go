package features

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// show reads one run of so many rows.
func show(rows int, set func(row int, values []table.Value), types ...arrow.DataType) string {
	file := new(Table)
	for i, kind := range types {
		file.Fields = append(file.Fields, table.Field(fmt.Sprintf("%c", 'a'+i), kind))
	}
	file.Runs = func(yield func(*Run, error) bool) {
		yield(&Run{Len: rows, Decode: func(to *Rows) error {
			for row := range rows {
				set(row, to.Values)
				to.Next()
			}
			return nil
		}}, nil)
	}
	shown := formattest.Points(func(format.Input, format.Options) (format.Source, error) { return file, nil }, format.Input{}, format.Options{})
	return strings.ReplaceAll(shown, `,"geometry":null`, "")
}

func text(s string) table.Value { return table.Text([]byte(s)) }

func TestValuesTakeTheirColumnsType(t *testing.T) {
	numbers, others, words := arrow.PrimitiveTypes, arrow.FixedWidthTypes, arrow.BinaryTypes.String
	const mistyped = "error: is not of the column's type"
	for _, tc := range []struct {
		kind  arrow.DataType
		value table.Value
		want  string
	}{
		{numbers.Int16, table.Int(-32768), `{"a":-32768}`},
		{numbers.Int16, table.Int(32768), mistyped},
		{numbers.Int32, table.Float(-7), `{"a":-7}`},
		{numbers.Int64, table.Float(0.5), mistyped},
		{numbers.Int64, table.Int(1<<60 + 1), `{"a":1152921504606846977}`},
		{numbers.Int64, text(""), `{"a":null}`},
		{numbers.Int64, text("7"), mistyped},
		{numbers.Uint8, table.Bits(200), `{"a":200}`},
		{numbers.Float32, table.Bits(0x3fc00000), `{"a":1.5}`},
		{numbers.Float64, table.Int(3), `{"a":3.0}`},
		{others.Boolean, table.Int(2), `{"a":true}`},
		{others.Date32, text("1960-01-02"), `{"a":"1960-01-02"}`},
		{others.Date32, table.Int(5), mistyped},
		{words, table.Float(0.5), `{"a":"0.5"}`},
		{words, text(""), `{"a":""}`},
	} {
		got := show(1, func(_ int, values []table.Value) { values[0] = tc.value }, tc.kind)
		formattest.Check(t, fmt.Sprintf("%s as %v", tc.value.Text(), tc.kind), got, tc.want)
	}
}

func TestRowsKeepTheirValuesAndNulls(t *testing.T) {
	var want []string
	got := show(2000, func(row int, values []table.Value) {
		a, b := "null", "null"
		if long := strings.Repeat("é", row%200); row%3 != 0 {
			values[0], a = text(long), `"`+long+`"`
		}
		if row%7 != 0 {
			values[1], b = table.Bool(row%2 == 0), fmt.Sprint(row%2 == 0)
		}
		want = append(want, fmt.Sprintf(`{"a":%s,"b":%s}`, a, b))
	}, arrow.BinaryTypes.String, arrow.FixedWidthTypes.Boolean)
	formattest.Check(t, "rows", got, strings.Join(want, "\n"))
}

func TestFirstBadRowIsNamed(t *testing.T) {
	// The two halves of a character are valid together, and the earlier column fails later.
	got := show(2000, func(row int, values []table.Value) {
		if row == 700 || row == 701 {
			values[1] = text("é"[row-700:][:1])
		} else if row > 701 {
			values[0] = text("many")
		}
	}, arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String)
	formattest.Check(t, "halves", got, `error: feature 700: attribute "b": the text "\xc3" is not UTF-8`)
}

func TestSeekableKeepsAStreamOfAnyLength(t *testing.T) {
	for _, size := range []int{0, inMemory + 1} {
		want := bytes.Repeat([]byte("abc"), size/3)
		data, done, err := Seekable(formattest.Stream(want))
		if err != nil {
			t.Fatal(err)
		}
		got := make([]byte, data.Size())
		if _, err := io.ReadFull(data, got); err != nil || done() != nil || !bytes.Equal(got, want) {
			t.Errorf("%d bytes gave %d and %v", size, len(got), err)
		}
	}
}
