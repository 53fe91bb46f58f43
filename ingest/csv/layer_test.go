package csv

import (
	"fmt"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/ingest/format"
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

func TestOneColumnOfTSVNeedsNoQuotes(t *testing.T) {
	layer, err := ReadLayerTSV(texttest.Input("geometry\n"+strings.Trim(triangle, `"`)+"\n\nPOLYGON EMPTY\n"), format.Options{})
	if err != nil || layer.Polygons.Len() != 3 || layer.Polygons.Edges() != 3 {
		t.Errorf("got %v, %v", layer, err)
	}
}

func FuzzReadLayer(f *testing.F) {
	f.Add("id,wkt\na," + triangle + "\nb," + triangleWKB + "\n")
	f.Fuzz(func(t *testing.T, content string) {
		layer, err := ReadLayer(texttest.Input(content), format.Options{})
		if err == nil && layer.Attributes != nil && layer.Attributes.NumRows() != int64(layer.Polygons.Len()) {
			t.Errorf("%d polygons have %d rows of attributes", layer.Polygons.Len(), layer.Attributes.NumRows())
		}
	})
}
