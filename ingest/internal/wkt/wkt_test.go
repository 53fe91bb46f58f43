package wkt

import (
	"testing"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

func TestReadLayer(t *testing.T) {
	const shape = "[(0 0,4 0,0 4,0 0)]"
	for text, want := range map[string]string{
		"POLYGON((0 0,4 0,0 4))\nPOINT(1 2)\n\nPOLYGON((0 0,4 0,0 4))":                                   shape + "\n<1 2>\n" + shape,
		"MULTIPOINT(1 2, EMPTY, (3 4)) MULTILINESTRING((0 0,1 1), EMPTY, (0 0,4 0,0 4,0 0)) POINT EMPTY": "<1 2><3 4>\n<><0 0 4 0 0 4 0 0>\n",
		"\uFEFF\"POLYGON (\r\n  (0 0,\r\n   4 0, 0 4)\r\n)\";\r\n":                                       shape,
		"POINT(1 2)\nPOLYGON((0 0,\n4 x))":                                                               `error: line 3: feature 1: not valid WKT: expected a number, found "x))"`,
		"SRID=4326;POINT(1 2)\nSRID=2263;POINT(1 2)":                                                     "error: SRID=2263 follows SRID=4326",
		"\n": "error: is empty",
	} {
		formattest.Check(t, text, formattest.Layer(ReadLayer, formattest.Stream(text), format.Options{}), want)
	}
}

func TestSRIDGivesTheCoordinateSystem(t *testing.T) {
	for text, want := range map[string]string{"SRID=2263;POLYGON EMPTY": "EPSG:2263", "SRID=0;POLYGON EMPTY": "", "POLYGON((0 0,4 0,0 4))": ""} {
		if layer, err := ReadLayer(formattest.Stream(text), format.Options{}); err != nil || layer.CRS != want {
			t.Errorf("%s: got %v, %v; want %q", text, layer, err, want)
		}
	}
}
