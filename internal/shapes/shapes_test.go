package shapes

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/crs"
)

const wgs84 = "EPSG:4326"

// layer makes a polygon of one part from each list of rings.
func layer(t testing.TB, polygons ...[][]float64) *index.Polygons {
	t.Helper()
	p := new(index.Polygons)
	for _, rings := range polygons {
		p.AddPolygon()
		for _, xy := range rings {
			if err := p.AddRing(xy); err != nil {
				t.Fatal(err)
			}
		}
	}
	return p
}

func box(x0, y0, x1, y1 float64) []float64 { return []float64{x0, y0, x1, y0, x1, y1, x0, y1} }

func rings(r ...[]float64) [][]float64 { return r }

func mustSettle(t testing.TB, p *index.Polygons, o Options) Settled {
	t.Helper()
	s, err := Settle(p, o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func indexOf(t testing.TB, p *index.Polygons, o Options) *index.Index {
	t.Helper()
	return index.New(mustSettle(t, p, o).Polygons, index.Options{Fill: o.Fill})
}

// expect checks points that are written as "x y location, x y location".
func expect(t *testing.T, ix *index.Index, points string) {
	t.Helper()
	for point := range strings.SplitSeq(points, ",") {
		var x, y float64
		var want string
		if _, err := fmt.Sscan(point, &x, &y, &want); err != nil {
			t.Fatal(err)
		}
		if _, got := ix.Locate(x, y); got.String() != want {
			t.Errorf("%v, %v is %v, want %s", x, y, got, want)
		}
	}
}

func expectError(t *testing.T, p *index.Polygons, o Options, want string) {
	t.Helper()
	if _, err := Settle(p, o); !errors.Is(err, ErrFeatures) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestOrdinaryLayersAreNotCopied(t *testing.T) {
	antarctica := []float64{-179.9999, -84, -60, -70, 60, -68, 180.00000000000006, -84, 180, -89.9989, -179.9999, -89.9989}
	for name, tc := range map[string]struct {
		ring []float64
		Options
	}{
		"narrow":                  {box(0, 0, 10, 10), Options{CRS: wgs84}},
		"narrow, wrapped":         {box(170, 0, 190, 10), Options{CRS: wgs84, Edges: Wrap}},
		"half the world":          {box(-90, 0, 90, 10), Options{CRS: wgs84}},
		"the world":               {box(-180, -60, 180, 60), Options{CRS: crs.LonLat}},
		"the world from 0 to 360": {box(0, -60, 360, 60), Options{CRS: wgs84}},
		"Antarctica":              {antarctica, Options{CRS: crs.LonLat}},
		"along a pole":            {[]float64{-100, 80, 0, 80, 100, 80, 100, 90, -100, 90}, Options{CRS: wgs84}},
		"wide, as written":        {box(-170, 0, 170, 10), Options{CRS: wgs84, Edges: Planar}},
		"numbers as they are":     {box(-170, 0, 500, 10), Options{CRS: crs.LonLat, PointsCRS: crs.Same}},
		"projected":               {box(-170, 0, 500, 10), Options{CRS: "EPSG:3857", PointsCRS: wgs84}},
		"a level":                 {box(-170, 0, 170, 100), Options{}},
	} {
		p := layer(t, rings(tc.ring))
		if s, err := Settle(p, tc.Options); err != nil || s.Polygons != p || s.Notes != nil || s.ChangesFor(wgs84) {
			t.Errorf("%s: got %+v, %v; want the polygons as they are", name, s, err)
		}
	}
}

func TestALongEdgeNeedsAChoice(t *testing.T) {
	p := layer(t, rings(box(0, 0, 1, 1)), rings(box(176, -20, -178, -15)))
	const want = "feature 1 has an edge from longitude 176 to -178, which can go either way round the Earth; " +
		"give Options.Edges wrap for the short way, or Options.Edges planar for the long way, as written"
	for _, o := range []Options{{CRS: wgs84}, {CRS: crs.LonLat}, {PointsCRS: wgs84}, {CRS: wgs84, PointsCRS: crs.Same}} {
		expectError(t, p, o, want)
	}
	for _, ring := range rings(box(-180, 0, 170, 1), box(179.995, 0, -179.995, 0.01)) {
		expectError(t, layer(t, rings(ring)), Options{CRS: wgs84}, "either way")
	}
}

func TestThePointsDecideWhatMayBeAGame(t *testing.T) {
	for name, tc := range map[string]struct {
		crs      string
		polygons *index.Polygons
	}{
		"a long edge, no system": {"", layer(t, rings(box(-100, 0, 100, 10)))},
		"a long edge, GeoJSON":   {crs.LonLat, layer(t, rings(box(0, 0, 300, 10)))},
		"far, no system":         {"", layer(t, rings(box(-435, 0, -434, 10)))},
		"wide, GeoJSON":          {crs.LonLat, layer(t, rings(box(-215, 0, -214, 10)), rings(box(150, 0, 152, 10)))},
	} {
		s := mustSettle(t, tc.polygons, Options{CRS: tc.crs})
		if s.Polygons != tc.polygons || s.ChangesFor("") || !s.ChangesFor(wgs84) || s.ChangesFor("EPSG:3857") != (tc.crs != "") {
			t.Errorf("%s: got %+v; want the polygons as they are until the points are known", name, s)
		}
	}
}

func TestOptionsThatCannotApply(t *testing.T) {
	p := layer(t, rings(box(0, 0, 1, 1)))
	expectError(t, p, Options{Edges: "round"}, `Options.Edges is "round"`)
	expectError(t, p, Options{Tolerance: -1}, "Options.Tolerance is -1")
	expectError(t, p, Options{CRS: "EPSG:3857", Edges: Spherical}, "need longitude and latitude")
	expectError(t, layer(t, rings(box(0, 0, 500, 500))), Options{Edges: Wrap}, "cannot be degrees")
}

var (
	point      = []float64{1, 1}
	openLine   = []float64{0, 0, 3, 3}
	closedLine = []float64{0, 0, 4, 0, 4, 4, 0, 4, 0, 0}
)

// withMarks adds a feature for each point or line.
func withMarks(p *index.Polygons, marks ...[]float64) *index.Polygons {
	for _, xy := range marks {
		p.AddPolygon()
		p.AddMark(xy)
	}
	return p
}

func TestPointsAndLinesAreCounted(t *testing.T) {
	p := withMarks(layer(t, rings(box(8, 8, 9, 9))), closedLine, point, openLine)
	p.AddMark(openLine)
	s := mustSettle(t, p, Options{})
	const want = "2 features (the first is number 1) have lines, which have no area and match nothing\n" +
		"1 feature (number 2) has points, which have no area and match nothing; a radius makes discs of them (--radius, Layer.Radius in Go, radius= in Python)"
	if got := strings.Join(s.Notes, "\n"); got != want || s.Polygons != p {
		t.Errorf("got the notes\n%s\nwant\n%s", got, want)
	}
}

func TestClosedLinesAloneAreAreas(t *testing.T) {
	p := withMarks(layer(t, nil), closedLine)
	p.AddMark([]float64{1, 1, 2, 1, 2, 2, 1, 2, 1, 1})
	p.AddPolygon()
	s := mustSettle(t, p, Options{})
	ix := index.New(s.Polygons, index.Options{})
	expect(t, ix, "3 3 interior, 1.5 1.5 exterior, 4 1 boundary")
	if owner, _ := ix.Locate(3, 3); owner != 1 || s.Polygons.Len() != 3 || len(s.Notes) != 1 {
		t.Errorf("got owner %d of %d polygons, and notes %q; want 1 of 3, and one note", owner, s.Polygons.Len(), s.Notes)
	}
	fiji := withMarks(layer(t), append(box(176, -20, -178, -15), 176, -20))
	expectError(t, fiji, Options{CRS: wgs84}, "either way")
}

func TestNoAreaIsAnError(t *testing.T) {
	expectError(t, withMarks(layer(t), point, closedLine), Options{}, "set Options.Radius")
	expectError(t, withMarks(layer(t), point), Options{Radius: radius("")}, "no point has a radius")
	expectError(t, withMarks(layer(t), closedLine, openLine), Options{}, "ends where it starts")
	expectError(t, layer(t, nil), Options{}, "null or empty")
	if s := mustSettle(t, layer(t), Options{}); len(s.Notes) != 1 {
		t.Errorf("a layer with no feature has the notes %q, want one", s.Notes)
	}
}
