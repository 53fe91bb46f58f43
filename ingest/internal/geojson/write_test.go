package geojson

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/wkb"
)

func batchOf(t *testing.T, rows string, fields ...arrow.Field) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(expand(rows)))
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

func TestWriteLayerPutsRingsInOrder(t *testing.T) {
	// A hole, its shell and an island, all in one part and each the wrong way round.
	layer, err := ReadLayer(formattest.Stream(expand(`{'crs':'EPSG:2263',LIST:[AREA,SPOT,{'type':'Polygon','coordinates':
		[[[1,1],[2,1],[1,2]], [[0,0],[0,9],[9,0]], [[20,0],[20,1],[21,0]], [[5,5]]]}]}`)), format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	rows := batchOf(t, `[{'polygon':2,'name':'a\'b'},{'polygon':0},{'polygon':1},{}]`,
		arrow.Field{Name: "polygon", Type: arrow.PrimitiveTypes.Int32, Nullable: true}, arrow.Field{Name: "name", Type: arrow.BinaryTypes.String, Nullable: true})
	var got strings.Builder
	if err := Collection.WriteLayer(&got, layer, rows); err != nil {
		t.Fatal(err)
	}
	formattest.Check(t, "layer", got.String(), expand(`{'type':'FeatureCollection','crs':{'type':'name','properties':{'name':'EPSG:2263'}},'features':[
{FEAT,'properties':{'polygon':2,'name':'a\'b'},'geometry':{'type':'MultiPolygon','coordinates':[[[[0,0],[9,0],[0,9],[0,0]],[[1,1],[1,2],[2,1],[1,1]]],[[[20,0],[21,0],[20,1],[20,0]]]]}},
{FEAT,'properties':{'polygon':0,'name':null},'geometry':{'type':'Polygon','coordinates':[[[0,0],[4,0],[0,4],[0,0]]]}},
{FEAT,'properties':{'polygon':1,'name':null},'geometry':null},
{FEAT,'properties':{'polygon':null,'name':null},'geometry':null}
]}
`))

	got.Reset()
	if err := Sequence.WriteLayer(&got, layer, rows.NewSlice(2, 4)); err != nil {
		t.Fatal(err)
	}
	formattest.Check(t, "sequence", got.String(), expand(`{FEAT,'crs':{'type':'name','properties':{'name':'EPSG:2263'}},'properties':{'polygon':1,'name':null},'geometry':null}
{FEAT,'crs':{'type':'name','properties':{'name':'EPSG:2263'}},'properties':{'polygon':null,'name':null},'geometry':null}
`))
}

func TestCreate(t *testing.T) {
	number := func(name string) arrow.Field { return table.Field(name, arrow.PrimitiveTypes.Float64) }
	geometry := (&features.Table{}).Schema().Field(0)
	pointZ := base64.StdEncoding.EncodeToString(wkb.AppendPointZM(nil, 1, 2, 3, math.NaN()))
	for _, tc := range []struct {
		create format.SinkCreator
		rows   arrow.RecordBatch
		want   string
	}{
		{Collection.Create, batchOf(t, `[{'lat':2,'lon':1},{'lat':2}]`, number("lat"), number("lon")),
			"{'lat':2.0,'lon':1.0},'geometry':SPOT},\n{FEAT,'properties':{'lat':2.0,'lon':null},'geometry':null"},
		{Collection.CreateAt(coords.Names{X: "a", Y: "b"}, "", ""), batchOf(t, `[{'a':1,'b':2}]`, number("a"), number("b")), "{'a':1.0,'b':2.0},'geometry':SPOT"},
		{Collection.Create, batchOf(t, `[{'geometry':'`+pointZ+`','a':1}]`, geometry, number("a")), "{'a':1.0},'geometry':{'type':'Point','coordinates':[1,2,3]}"},
		{Collection.Create, batchOf(t, `[{'a':1}]`, number("a")), "{'a':1.0},'geometry':null"},
	} {
		var got strings.Builder
		sink, err := tc.create(&got, tc.rows.Schema())
		if err != nil {
			t.Fatal(err)
		}
		write, err := sink.Encode(format.Rows{Record: tc.rows})
		if err != nil || write() != nil || sink.Close() != nil {
			t.Fatal("writing failed: ", err)
		}
		formattest.Check(t, "points", got.String(), expand("{LIST:[\n{FEAT,'properties':"+tc.want+"}\n]}\n"))
	}
}

func TestSystemComesFromTheSRID(t *testing.T) {
	const named = "'crs':{'type':'name','properties':{'name':'EPSG:2263'}}"
	field := table.Field("g", arrow.BinaryTypes.String)
	for _, tc := range []struct {
		form    Form
		assumed string
		batches []string
		want    string // in the output or the error
	}{
		{Collection, "EPSG:3857", []string{"SRID=2263;POINT(1 2)", "SRID=2263;POINT(3 4)"}, named + ",'features'"},
		{Collection, "", []string{"", "SRID=2263;POINT(1 2)"}, "\n]," + named + "}\n"},
		{Collection, "EPSG:2263", []string{"POINT(1 2)"}, named + ",'features'"},
		{Collection, "EPSG:2263", []string{"SRID=4326;POINT(1 2)"}, "{LIST:["},
		{Sequence, "", []string{"SRID=2263;POINT(1 2)"}, "{FEAT," + named},
		{Sequence, "", []string{"SRID=2263;POINT(1 2)", "SRID=4326;POINT(1 2)"}, "in EPSG:2263 and others in EPSG:4326"},
	} {
		var got strings.Builder
		sink, err := tc.form.CreateAt(coords.Names{Geometry: "g"}, "", tc.assumed)(&got, arrow.NewSchema([]arrow.Field{field}, nil))
		if err != nil {
			t.Fatal(err)
		}
		for _, point := range tc.batches {
			err = errors.Join(err, formattest.Write(sink, format.Rows{Record: batchOf(t, "[{'g':'"+point+"'}]", field)}))
		}
		if shown := fmt.Sprint(errors.Join(err, sink.Close()), &got); !strings.Contains(shown, expand(tc.want)) {
			t.Errorf("%q: got %s, want %s", tc.batches, shown, tc.want)
		}
	}
}

func TestOnlyOtherSystemsAreNamed(t *testing.T) {
	for name, want := range map[string]int{"": 0, "OGC:CRS84": 0, "EPSG:4326": 0, "EPSG:4277": 1, "EPSG:3857": 1} {
		if got := crsMember(name); len(got) != want {
			t.Errorf("%q: got %s", name, got)
		}
	}
}
