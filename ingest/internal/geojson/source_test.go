package geojson

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

var points = map[string]string{
	`{LIST:[{FEAT,'properties':{'a':1},'geometry':SPOT},{FEAT,'id':'x','properties':{'a':0.5},'geometry':null}]}`: `{"a":1.0,"id":null,"geometry":"POINT (1 2)"}
{"a":0.5,"id":"x","geometry":null}`,
	`{'type':'MultiPoint','coordinates':[[1,2,3]]}`:      `{"geometry":"POINT Z (1 2 3)"}`,
	`{FEAT,'properties':{'geometry':1},'geometry':SPOT}`: `{"geometry":1,"geometry_":"POINT (1 2)"}`,
	`{'type':'MultiPoint','coordinates':[[1,2],[3,4]]}`:  "error: several points",
	`{'type':'Point','coordinates':[1]}`:                 "error: one number",
	"SPOT\nAREA":                                         "error: line 2: feature 1: a Polygon is not a point",
}

func TestOpen(t *testing.T) {
	for text, want := range points {
		formattest.Check(t, text, formattest.Points(Open, formattest.Stream(expand(text)), format.Options{}), want)
	}
}

func TestOtherShapesMayBeNull(t *testing.T) {
	s, err := Open(formattest.Stream(expand(`AREA SPOT {'type':'MultiPoint','coordinates':[[1,2],[3,4]]}`)), format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var null []bool
	err = formattest.Each(s, format.Request{Columns: []int{0}, BadRowsNull: true}, func(_ format.Block, batch arrow.RecordBatch) error {
		for row := range int(batch.NumRows()) {
			null = append(null, batch.Column(0).IsNull(row))
		}
		return nil
	})
	formattest.Check(t, "nulls", fmt.Sprint(null, err), "[true false true] <nil>")
}

func TestPropertyOfTheLastFeatureIsAColumn(t *testing.T) {
	const rows = 10000
	text := strings.Repeat(expand(`{FEAT,'properties':{'a':1},'geometry':SPOT}`+"\n"), rows) + expand(`{FEAT,'properties':{'b':true,'a':'007'}}`)
	want := strings.Repeat(`{"a":"1","b":null,"geometry":"POINT (1 2)"}`+"\n", rows) + `{"a":"007","b":true,"geometry":null}`
	formattest.Check(t, "late", formattest.Points(Open, formattest.Stream(text), format.Options{}), want)
}

func TestBlocksOfWideRowsAreShortAndNumberedThroughTheFile(t *testing.T) {
	const rows = 9000
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, expand(`{FEAT,'properties':{'p%d':1},'geometry':SPOT}`), i%1000)
	}
	s, err := Open(formattest.Stream(text.String()), format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	seen := 0
	for block, err := range s.Blocks(context.Background(), format.Request{Columns: []int{1000}}) {
		if err != nil {
			t.Fatal(err)
		}
		batch, err := block.Decode()
		if err != nil || batch.NumRows() > 1100 || block.Place(0) != fmt.Sprint("feature ", seen) {
			t.Fatalf("after %d rows: %s: %v, %v", seen, block.Place(0), batch, err)
		}
		seen += int(batch.NumRows())
	}
	if seen != rows {
		t.Errorf("got %d rows, want %d", seen, rows)
	}
}

// copyOf adds a column "n" of zeros, or else keeps only the rows that keep says.
func copyOf(t *testing.T, text string, keep []bool) (string, error) {
	s, err := Open(formattest.Stream(text), format.Options{})
	if err != nil {
		return "", err
	}
	defer s.Close()
	var (
		out     bytes.Buffer
		rows    format.Rows
		fields  []arrow.Field
		columns []arrow.Array
	)
	if keep != nil {
		b := array.NewBooleanBuilder(memory.DefaultAllocator)
		b.AppendValues(keep, nil)
		rows.Keep = b.NewBooleanArray()
	} else {
		b := array.NewInt32Builder(memory.DefaultAllocator)
		b.AppendEmptyValues(int(s.Rows()))
		fields, columns = []arrow.Field{{Name: "n", Type: b.Type()}}, []arrow.Array{b.NewArray()}
	}
	rows.Record = array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, s.Rows())
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	sink, err := s.(format.Copier).Copy(&out, rows.Record.Schema(), keep != nil)
	must(err)
	for rows.Block, err = range s.Blocks(context.Background(), format.Request{}) {
		must(err)
		write, err := sink.Encode(rows)
		must(err)
		must(write())
	}
	must(sink.Close())
	return out.String(), nil
}

func TestCopyKeepsEveryByteOfAFeature(t *testing.T) {
	for _, tc := range []struct {
		text string
		keep []bool
		want string
	}{
		{`{FEAT, 'properties': {'a': 1.50 }, 'x': [1], 'geometry':SPOT}`, nil, `{FEAT, 'properties': {'a': 1.50,'n':0}, 'x': [1], 'geometry':SPOT}` + "\n"},
		{"\x1e{FEAT,'properties':{ }}\n\x1e{'properties':null,FEAT}", nil, "\x1e{FEAT,'properties':{'n':0}}\n\x1e{'properties':{'n':0},FEAT}\n"},
		{`[{FEAT},SPOT]`, nil, "{LIST:[\n{FEAT,'properties':{'n':0}},\n{FEAT,'geometry':SPOT,'properties':{'n':0}}\n]}\n"},
		{`{'bbox':[1,2,1,2],LIST:[{FEAT},{FEAT,'id':1}],'name':'x'}`, []bool{false, true},
			"{'type':'FeatureCollection','name':'x','features':[\n{FEAT,'id':1}\n],'bbox':[1,2,1,2]}\n"},
		{`{'name':'a','bbox':[1,2,1,2],LIST:[{FEAT}]} {'name':'b','crs':'2263',LIST:[{FEAT}]} {'crs':'2263',LIST:[]}`, []bool{true, true},
			"{'type':'FeatureCollection','name':'a','crs':'2263','features':[\n{FEAT},\n{FEAT}\n]}\n"},
		{`{LIST:[SPOT]}`, []bool{false}, "{LIST:[\n]}\n"},
	} {
		got, err := copyOf(t, expand(tc.text), tc.keep)
		if err != nil {
			t.Fatal(err)
		}
		formattest.Check(t, tc.text, got, expand(tc.want))
	}
}

func FuzzPoints(f *testing.F) {
	for text := range points {
		f.Add(expand(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		before := formattest.Points(Open, formattest.Stream(text), format.Options{})
		copied, err := copyOf(t, text, nil)
		if err != nil || formattest.Failed(before) {
			return
		}
		after := formattest.Points(Open, formattest.Stream(copied), format.Options{})
		if formattest.Failed(after) || strings.Count(after, "\n") != strings.Count(before, "\n") || json.Valid([]byte(text)) && !json.Valid([]byte(copied)) {
			t.Errorf("the copy %s gives %s, not %s", copied, after, before)
		}
	})
}
