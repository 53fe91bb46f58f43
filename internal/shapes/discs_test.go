package shapes

import (
	"math"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/index"
)

func radius(texts ...string) func(int) string {
	return func(polygon int) string { return texts[polygon] }
}

func TestDiscsAgreeWithPROJ(t *testing.T) {
	// The points are 11 mm inside and outside the circle, by pyproj's Geod.fwd.
	for _, tc := range []struct {
		x, y           float64
		radius, points string
	}{
		{10.7, 59.9, "500", "10.705376851367 59.903584009914 interior, 10.705377087979 59.903584167609 exterior"},
		{179.999, -17, "2000", "-179.982562998059 -17.003447420537 interior, -179.982562795247 -17.003447458450 exterior"},
		{-60, 0, "3000000", "-78.793198059901 -19.804336649078 interior, -78.793198209175 -19.804336788841 exterior"},
		{30, 89.9, "50000", "-153.862118087176 89.652171931126 interior, -153.862117598983 89.652171734182 exterior"},
		{0, -90, "100000", "77.000000000000 -89.104695958811 interior, 77.000000000000 -89.104695761844 exterior"},
		{45, 89, "111700", "135.110026788729 89.991273421973 interior, 135.111319932641 89.991273419874 exterior"},
		{100, -45, "9000000", "-96.655662272663 -53.266875712003 interior, -96.655662205003 -53.266875518530 exterior"},
		{-434, 40, "0.5", "-74.000004959214 40.000002202016 interior, -74.000005182328 40.000002301084 exterior"},
	} {
		expect(t, indexOf(t, withMarks(layer(t), []float64{tc.x, tc.y}), Options{CRS: wgs84, Radius: radius(tc.radius)}), tc.points)
	}
}

func TestADiscHoldsThePoleAndTheAntimeridian(t *testing.T) {
	p := withMarks(layer(t), []float64{30, 89.9}, []float64{180, 0})
	expect(t, indexOf(t, p, Options{CRS: wgs84, Radius: radius("50000", "1000")}),
		"0 90 interior, 180 89.9 interior, -150 89.6 exterior, 30 89.6 interior, 180 0 interior, -179.999 0 interior, 0 0 exterior")
}

func TestPlanarDiscs(t *testing.T) {
	p := withMarks(layer(t, rings(box(0, 0, 1, 1))), []float64{1000, 2000}, []float64{-5, -5}, point)
	s := mustSettle(t, p, Options{CRS: "EPSG:2263", Radius: radius("ignored", "300", " 0.05", "")})
	ix := index.New(s.Polygons, index.Options{})
	expect(t, ix, "0.5 0.5 interior, 1300 2000 boundary, 1000 1700 boundary")
	for angle := range 1000 {
		sin, cos := math.Sincos(float64(angle))
		in, _ := ix.Locate(1000+299.99*cos, 2000+299.99*sin)
		out, _ := ix.Locate(1000+300.001*cos, 2000+300.001*sin)
		if small, _ := ix.Locate(-5+0.0499*cos, -5+0.0499*sin); in != 1 || out != index.None || small != 2 {
			t.Fatalf("at %d radians the owners are %d, %d and %d; want 1, none and 2", angle, in, out, small)
		}
	}
	if len(s.Notes) != 1 || !strings.HasPrefix(s.Notes[0], "1 feature (number 3) has points with no radius") {
		t.Errorf("got the notes %q", s.Notes)
	}
}

func TestBadRadii(t *testing.T) {
	for text, want := range map[string]string{"-1": "feature 0: Options.Radius is \"-1\"", "5 km": "plain number", "Inf": "plain number", "2e7": "limit of 9900000 m"} {
		expectError(t, withMarks(layer(t), point), Options{CRS: wgs84, Radius: radius(text)}, want)
	}
	expectError(t, withMarks(layer(t), []float64{5e5, 4e6}), Options{CRS: wgs84, Radius: radius("1")}, "no longitude and latitude")
	expectError(t, withMarks(layer(t), point), Options{Radius: radius("1e300")}, "set a larger Options.Tolerance")
}
