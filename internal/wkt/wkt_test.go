package wkt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/index"
)

func TestPoint(t *testing.T) {
	for text, want := range map[string]string{
		"POINT(1 2)":                       "1 2",
		" point zm ( +1.5e0\t-.5 3 4 )\n":  "1.5 -0.5",
		"SRID=4326;POINTM(1 2 3)":          "1 2",
		"MULTIPOINT (1 2)":                 "1 2",
		"MULTIPOINT Z ((1 2 3))":           "1 2",
		"GEOMETRYCOLLECTION (POINT (1 2))": "1 2",
		"POINT Z EMPTY":                    "NaN NaN",
		"POINT (nan nan)":                  "NaN NaN",
		" ":                                "NaN NaN",
		"POINT (1, 2)":                     `expected a number, found ", 2)"`,
		"POINT (1,5 2,5)":                  "expected a number",
		"POINT (1-2)":                      "expected a number",
		"POINT (0x1p2 2)":                  "expected a number",
		"POINT (1 2":                       "the end of the text",
		"POINT (1 2) x":                    "nothing after the geometry",
		"MULTIPOINT (1 2, 3 4)":            "several points",
		"LINESTRING (1 2, 3 4)":            "a LineString is not a point",
		"Paris":                            "expected a geometry",
	} {
		x, y, err := Point([]byte(text))
		if got := fmt.Sprint(x, y); err != nil && !strings.Contains(err.Error(), want) || err == nil && got != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestPointDoesNotAllocate(t *testing.T) {
	text := []byte("SRID=4326;POINT Z (-73.98765432101234 4.0e1 3)")
	if n := testing.AllocsPerRun(10, func() { _, _, _ = Point(text) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAddParts(t *testing.T) {
	const ring, one = "(0 0, 4 0, 0 4)", "[0 4 0 0][0 0 4 0]"
	for text, want := range map[string]string{
		"POLYGON (@, @)":                        "|" + one + one,
		"polygon z ((0 0 1,4 0 1,0 4 1,0 0 1))": "|" + one,
		"MULTIPOLYGON ((@), EMPTY, (@))":        "|" + one + "|" + one,
		"MULTISURFACE ((@), POLYGON (@))":       "|" + one + "|" + one,
		"TIN ((@))":                             "|" + one,
		"GEOMETRYCOLLECTION (MULTIPOINT (1 2, (3 4)), MULTILINESTRING (@), GEOMETRYCOLLECTION (TRIANGLE (@)))": "|" + one,
		"POLYGON EMPTY":                            "|",
		"POLYGON @":                                `expected "(" or EMPTY`,
		"POLYGON ((0 0 4 0 0 4))":                  `expected "," or ")"`,
		"POLYGON ((0 0, 1e999 1))":                 "finite",
		"MULTISURFACE (CURVEPOLYGON (@))":          "a CurvePolygon may have curved edges",
		strings.Repeat("GEOMETRYCOLLECTION(", 300): "limit of 256",
	} {
		var p index.Polygons
		p.AddPolygon()
		err := AddParts(&p, []byte(strings.ReplaceAll(text, "@", ring)))
		got := ""
		for part := range p.Parts(0) {
			got += "|"
			for x, y := range part.Rings() {
				got += fmt.Sprintf("%v%v", x, y)
			}
		}
		if err != nil && (want == "" || !strings.Contains(err.Error(), want)) || err == nil && got != want {
			t.Errorf("%.80q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func FuzzWKT(f *testing.F) {
	f.Add([]byte("SRID=1;GEOMETRYCOLLECTION(MULTIPOINT Z(1 2 3),MULTIPOLYGON(((0 0,4 0,0 4)),EMPTY))"))
	f.Add([]byte("MULTIPOINT((1e3 -.2))"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var p index.Polygons
		err := AddParts(&p, text)
		if _, _, asPoint := Point(text); asPoint == nil && (err != nil || p.Vertices() > 0) {
			t.Errorf("a point gave %d vertices and the error %v", p.Vertices(), err)
		}
	})
}
