package csv

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

const (
	triangle    = `"POLYGON ((0 0, 4 0, 0 4, 0 0))"`
	triangleWKB = "0103000020E61000000100000003000000" + "00000000000000000000000000000000" +
		"00000000000010400000000000000000" + "00000000000000000000000000001040"
)

func TestReadLayer(t *testing.T) {
	for _, tc := range []struct{ content, column, want string }{
		{"id,shape\n007," + triangle + "\n8,\n,POLYGON EMPTY\n", "", `3 polygons, 3 edges, "", [["007" "8" (null)]]`},
		{"Zones\ngeometry;outline\nPOINT (1 1);" + triangle + "\n", "", `1 polygons, 3 edges, "", [["POINT (1 1)"]]`},
		{"geom,id\n" + triangleWKB + ",a\n", "", `1 polygons, 3 edges, "EPSG:4326", [["a"]]`},
		{"a,b\n" + triangle + "," + triangle + "\n", "", `the columns ["a" "b"] all hold shapes`},
		{"a,b\nNA," + triangle + "\n", "B", `1 polygons, 3 edges, "", [["NA"]]`},
		{"id,wkt\n" + strings.Repeat("a,"+triangle+"\n", 50_000) + "b,POLYGON ((\n", "", `line 50002: column "wkt"`},
		{"id,wkt\na," + triangleWKB + "\nb,SRID=3857;POINT (1 1)\n", "", "in EPSG:4326 and others in EPSG:3857"},
		{"x,y\n1,2\n", "", "if each row is a vertex, set Options.Format to vertices"},
		{"a,b\n1,2\n", "", `no column holds polygons as WKT, GeoJSON or hexadecimal WKB; the columns are ["a" "b"]`},
		{"a,b,c,d\nVinh Long," + triangle + ",Y,Y\nTotal,,N,N\n", "", `2 polygons, 3 edges, "", [["Vinh Long" "Total"]`},
		{"a,\nb,\nc," + triangle + "\n", "", "there is no header"},
		{"id,at\na," + `"{""type"":""Polygon"",""coordinates"":[[[0,0],[4,0],[0,4]]]}"`, "", `1 polygons, 3 edges, "OGC:CRS84", [["a"]]`},
	} {
		layer, err := Commas.ReadLayer(formattest.Stream(tc.content), format.Options{Layer: tc.column})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d polygons, %d edges, %q, %v", layer.Polygons.Len(), layer.Polygons.Edges(), layer.CRS, layer.Attributes.Columns())
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%.50q: got %.200s, want %s", tc.content, got, tc.want)
		}
	}
}

func TestReadVertices(t *testing.T) {
	const square, hole = "0,0\n4,0\n4,4\n0,4\n", "1,1\n2,1\n2,2\n"
	for content, want := range map[string]string{
		"lat,lon\n0,0\n0,4\n1,4\n":                                         `1 polygons, 3 edges, {0 0 4 1} "EPSG:4326" []`,
		"x,y\n" + square + "0,0\n" + hole + ",\n5,5\n6,5\n6,6":             `1 polygons, 10 edges, {0 0 6 6} "" []`,
		"corner,x,y\nA,0,0\nB,4,0\nC,4,4\n":                                `1 polygons, 3 edges, {0 0 4 4} "" []`,
		"x,y,zone,n\n0,0,b,1\n5,5,a,1\n6,5,,2\n6,6,,3\n4,0,b,2\n4,4,b,3\n": `2 polygons, 6 edges, {0 0 6 6} "" [["b" "a"]]`,
		"n,x,y\n1,0,0\n2,4,0\n3,4,4\n1,5,5\n":                              `column "n" changes with every row`,
		"id,zone,x,y\n1,a,0,0\n2,a,4,0\n3,a,4,4\n":                         `column "id" changes with every row`,
		"zone,x,y\na,0,0\na,4,0\nb,4,4\n":                                  "line 2: the polygon that starts here has a ring of fewer than 3",
		"x,y\n" + square + "5,\n":                                          "only one coordinate",
		"a,b\n" + square:                                                   "needs one pair of columns",
	} {
		layer, err := ReadVertices(formattest.Stream(content), format.Options{})
		got := fmt.Sprint(err)
		if err == nil {
			var attributes []arrow.Array
			if layer.Attributes != nil {
				attributes = layer.Attributes.Columns()
			}
			got = fmt.Sprintf("%d polygons, %d edges, %v %q %v", layer.Polygons.Len(), layer.Polygons.Edges(), layer.Polygons.Bounds(), layer.CRS, attributes)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}

func TestOneColumnOfTSVNeedsNoQuotes(t *testing.T) {
	layer, err := Tabs.ReadLayer(formattest.Stream("geometry\n"+strings.Trim(triangle, `"`)+"\n\nPOLYGON EMPTY\n"), format.Options{})
	if err != nil || layer.Polygons.Len() != 3 || layer.Polygons.Edges() != 3 {
		t.Errorf("got %v, %v", layer, err)
	}
}

func FuzzReadLayer(f *testing.F) {
	f.Add("id,wkt\na," + triangle + "\nb," + triangleWKB + "\n")
	f.Add("id,area,wkt\n,ha,\na,1," + triangle + "\nb,2,\nTotal,3,\n")
	f.Add("zone,x,y\na,0,0\na,1,0\n,1,1\n,,\n")
	f.Fuzz(func(t *testing.T, content string) {
		for _, read := range []format.LayerReader{Commas.ReadLayer, ReadVertices} {
			layer, err := read(formattest.Stream(content), format.Options{})
			if err == nil && layer.Attributes != nil && layer.Attributes.NumRows() != int64(layer.Polygons.Len()) {
				t.Errorf("%d polygons have %d rows of attributes", layer.Polygons.Len(), layer.Attributes.NumRows())
			}
		}
	})
}

func TestUnwantedAttributesAndMarks(t *testing.T) {
	options := format.Options{Attributes: func(name string) bool { return name == "b" }}
	layer, err := Commas.ReadLayer(formattest.Stream("a,b,wkt\n1,2,"+triangle+"\n3,4,POINT (1 1)\n"), options)
	if err != nil {
		t.Fatal(err)
	}
	marks := slices.Collect(layer.Polygons.Marks())
	if got := fmt.Sprint(layer.Attributes.Column(0).DataType(), layer.Attributes.Column(1), len(marks)); got != `null ["2" "4"] 1` {
		t.Errorf("got %s", got)
	}
}
