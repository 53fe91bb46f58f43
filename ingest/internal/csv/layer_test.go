package csv

import (
	"fmt"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/texttest"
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
		{"id,wkt\na," + triangleWKB + "\nb,SRID=3857;POINT (1 1)\n", "", "SRID 4326 and others 3857"},
		{"x,y\n1,2\n", "", `no column holds polygons as WKT or hexadecimal WKB; the columns are ["x" "y"]`},
	} {
		layer, err := ReadLayer(texttest.Input(tc.content), format.Options{Layer: tc.column})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d polygons, %d edges, %q, %v", layer.Polygons.Len(), layer.Polygons.Edges(), layer.CRS, layer.Attributes.Columns())
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%.50q: got %.200s, want %s", tc.content, got, tc.want)
		}
	}
}

func TestUnitsAndTotalsAreNoPolygons(t *testing.T) {
	const header, rows = "id,area,shape\n", "a,8," + triangle + "\nb,8.5," + triangle + "\n"
	for content, want := range map[string]string{
		header + ",km²,\n" + rows:                    "2 [line 2: left out a row of units]",
		header + "-,[ha],-\n" + rows + "Total,16.5,": "2 [line 2: left out a row of units line 5: left out a row of totals",
		header + "c,unknown,\n" + rows:               "3 [line 2: the row has no shape",
		header + "c,,\n" + rows:                      "3 []",
		header + "m,1,\n" + rows:                     "3 []",
		header + rows + "Total,3,":                   `3 [line 4: the row labelled "Total"`,
		header + rows + "Total,16.5," + triangle:     "3 []",
	} {
		layer, err := ReadLayer(texttest.Input(content), format.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(layer.Polygons.Len(), layer.Notes)
		if !strings.HasPrefix(got, want) || layer.Attributes.NumRows() != int64(layer.Polygons.Len()) {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}

func TestOneColumnOfTSVNeedsNoQuotes(t *testing.T) {
	layer, err := ReadLayerTSV(texttest.Input("geometry\n"+strings.Trim(triangle, `"`)+"\n\nPOLYGON EMPTY\n"), format.Options{})
	if err != nil || layer.Polygons.Len() != 3 || layer.Polygons.Edges() != 3 {
		t.Errorf("got %v, %v", layer, err)
	}
}

func FuzzReadLayer(f *testing.F) {
	f.Add("id,wkt\na," + triangle + "\nb," + triangleWKB + "\n")
	f.Add("id,area,wkt\n,ha,\na,1," + triangle + "\nb,2,\nTotal,3,\n")
	f.Fuzz(func(t *testing.T, content string) {
		layer, err := ReadLayer(texttest.Input(content), format.Options{})
		if err == nil && layer.Attributes != nil && layer.Attributes.NumRows() != int64(layer.Polygons.Len()) {
			t.Errorf("%d polygons have %d rows of attributes", layer.Polygons.Len(), layer.Attributes.NumRows())
		}
	})
}
