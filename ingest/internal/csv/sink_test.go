package csv

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

func TestCreate(t *testing.T) {
	name := arrow.Field{Name: "a,b", Type: arrow.BinaryTypes.String, Nullable: true}
	list := arrow.Field{Name: "c", Type: arrow.ListOf(arrow.PrimitiveTypes.Int32), Nullable: true}
	const rows = `[{"a,b":"say \"hi\"\n","c":[1,2]}, {"a,b":"","c":[]}, {}]`
	for _, tc := range []struct {
		create format.SinkCreator
		fields []arrow.Field
		want   string
	}{
		{Commas.Create, []arrow.Field{name, list}, "\"a,b\",c\n\"say \"\"hi\"\"\n\",\"[1,2]\"\n\"\",[]\n,\n"},
		{Tabs.Create, []arrow.Field{name, list}, "a,b\tc\n\"say \"\"hi\"\"\n\"\t[1,2]\n\"\"\t[]\n\t\n"},
		{Commas.Create, []arrow.Field{list}, "c\n\"[1,2]\"\n[]\n\"\"\n"},
	} {
		if got, err := formattest.CreateText(tc.create, rows, tc.fields...); got != tc.want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, tc.want)
		}
	}
}

func TestLaterFilesTakeTheDialectOfTheFirst(t *testing.T) {
	first, request, _ := points("z,x,y\na,1.5,2\n", format.Options{})
	second, _, _ := points(utf16("Title\r\ny;x;Z\r\n\"4\";3,5;b,c\r\n"), format.Options{})
	request.Columns, request.Numbers, request.Points = []int{1}, [][]int{{1}}, nil
	const want = "z,x,y,n\na,1.5,2,1.5\n\"b,c\",3.5,4,3.5\n"
	if got, err := formattest.CopyText(request, first, second); got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestCopyKeepsTheEncodingAndOnlyTheRowsAskedFor(t *testing.T) {
	s, request, _ := points("z,x,y\n\xe9,1,2\nb,3,4\nc,,\n", format.Options{Encoding: "latin1"})
	var out strings.Builder
	none := arrow.NewSchema(nil, nil)
	sink, err := s.(format.Copier).Copy(&out, none, true)
	if err != nil {
		t.Fatal(err)
	}
	keep, _, _ := array.FromJSON(memory.DefaultAllocator, arrow.FixedWidthTypes.Boolean, strings.NewReader("[true,false,null]"))
	err = formattest.Each(s, request, func(b format.Block, _ arrow.RecordBatch) error {
		return formattest.Write(sink, format.Rows{Record: array.NewRecordBatch(none, nil, 3), Block: b, Keep: keep.(*array.Boolean)})
	})
	if want := "z,x,y\n\xe9,1,2\n"; out.String() != want || err != nil {
		t.Errorf("got %q, %v; want %q", out.String(), err, want)
	}
}

func TestCopyAddsABoolean(t *testing.T) {
	s, request, _ := points("x;y\r\n1;2\r\n3;4\r\n;\r\n", format.Options{})
	var out strings.Builder
	added := arrow.NewSchema([]arrow.Field{{Name: "inside", Type: arrow.FixedWidthTypes.Boolean, Nullable: true}}, nil)
	sink, err := s.(format.Copier).Copy(&out, added, false)
	if err != nil {
		t.Fatal(err)
	}
	answers, _, _ := array.RecordFromJSON(memory.DefaultAllocator, added, strings.NewReader(`[{}, {"inside":true}, {"inside":false}, {}]`))
	err = formattest.Each(s, request, func(b format.Block, _ arrow.RecordBatch) error {
		return formattest.Write(sink, format.Rows{Record: answers.NewSlice(1, 4), Block: b})
	})
	if want := "x;y;inside\r\n1;2;true\r\n3;4;false\r\n;;\r\n"; out.String() != want || err != nil {
		t.Errorf("got %q, %v; want %q", out.String(), err, want)
	}
}
