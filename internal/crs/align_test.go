package crs

import (
	"math"
	"slices"
	"testing"
)

var (
	newYork       = Extent{-74.3, 40.5, -73.7, 40.9}
	newYorkInFeet = Extent{913000, 120000, 1067000, 273000}
)

func TestWhatMakesPointsLonLat(t *testing.T) {
	const cannotBeDegrees = "cannot be degrees and do not say what they are; name their system with Options.PolygonsCRS"
	for _, tc := range []struct {
		points Points
		want   string
	}{
		{Points{X: "lon", Y: "lat"}, cannotBeDegrees},
		{Points{X: "pickup_LONGITUDE", Y: "pickup_LATITUDE"}, cannotBeDegrees},
		{Points{X: "place.lng", Y: "place.lat"}, cannotBeDegrees},
		{Points{X: "startLong", Y: "startLat"}, cannotBeDegrees},
		{Points{X: "lon2", Y: "lat2"}, cannotBeDegrees},
		{Points{Declared: LonLat}, cannotBeDegrees},
		{Points{Given: "EPSG:4326", X: "x", Y: "y"}, cannotBeDegrees},
		{Points{LonLat: true}, cannotBeDegrees},
		{Points{X: "x", Y: "y"}, ""},
		{Points{X: "along", Y: "flat"}, ""},
		{Points{Given: "Same", X: "lat", Y: "lon"}, ""},
		{Points{Given: "EPSG:2263", Declared: LonLat, X: "lon", Y: "lat"}, ""},
		{Points{Declared: "EPSG:2263", X: "lat", Y: "lon"}, ""},
		{Points{X: "lat", Y: "lon"}, `Options.X is "lat" and Options.Y is "lon"; exchange them`},
		{Points{Given: LonLat, X: "Latitude", Y: "Longitude"}, cannotBeDegrees},
		{Points{Declared: "nonsense"}, "the points' coordinate system"},
	} {
		_, err := Align(tc.points, "", newYorkInFeet)
		wantError(t, err, tc.want)
	}
}

func TestPolygonsThatFalselyClaimDegrees(t *testing.T) {
	_, err := Align(Points{X: "lon", Y: "lat"}, LonLat, newYorkInFeet)
	wantError(t, err, "claim to be in WGS 84 (EPSG:4326), but they (x 913000 to 1067000, y 120000 to 273000) cannot be degrees")
}

func TestLongitudesFoldToThePolygons(t *testing.T) {
	for _, tc := range []struct {
		west, east  float64
		given, want []float64
	}{
		{-180, 180, []float64{-180, 180, 181, 286, 360, -190}, []float64{-180, 180, -179, -74, 0, 170}},
		{-183, 182, []float64{181, -182}, []float64{-179, 178}},
		{0, 360, []float64{-180, -74, 0, 180, 360}, []float64{180, 286, 0, 180, 360}},
		{170, 190, []float64{-175, 175, 185, -180}, []float64{185, 175, 185, 180}},
		{-190, -130, []float64{175, 200, -140}, []float64{-185, -160, -140}},
		{-180, -170, []float64{180, 179}, []float64{-180, 179}},
		{170, 180, []float64{-180, -179}, []float64{180, -179}},
		{-10, 10, []float64{355, 5}, []float64{-5, 5}},
	} {
		for _, polygons := range []string{LonLat, "EPSG:4269", ""} {
			a := mustAlign(t, LonLat, polygons, Extent{tc.west, 0, tc.east, 1})
			for i, lon := range tc.given {
				for at := range 9 { // each place in the unrolled scan, and its tail
					x := slices.Repeat([]float64{(tc.west + tc.east) / 2}, 9)
					x[at] = lon
					if got, _ := apply(a, x, make([]float64, 9), nil); got[at] != tc.want[i] {
						t.Errorf("polygons from %v to %v: %v became %v, want %v", tc.west, tc.east, lon, got[at], tc.want[i])
					}
				}
			}
		}
	}

	wantX, wantY := applyOne(mustAlign(t, LonLat, "EPSG:2263", newYorkInFeet), -74, 40.7)
	if x, y := applyOne(mustAlign(t, LonLat, "EPSG:2263", newYorkInFeet), 286, 40.7); !near(x, wantX, 1e-6) || !near(y, wantY, 1e-6) {
		t.Errorf("286° projects to %v, %v, and -74° to %v, %v", x, y, wantX, wantY)
	}
	if lon, _ := applyOne(mustAlign(t, "EPSG:2263", LonLat, Extent{285, 40, 287, 41}), wantX, wantY); !near(lon, 286, 1e-9) {
		t.Errorf("a projected point came to longitude %v, want 286", lon)
	}
	if x, _ := applyOne(mustAlign(t, LonLat, "EPSG:3857", Extent{1.9e7, 0, 2.1e7, 1e6}), -179, 1); !near(x, 181*radian*6378137, 1e-6) {
		t.Errorf("-179° came to %v on a web map that runs past 180°", x)
	}
}

func TestUnknownPointsAreLeftAlone(t *testing.T) {
	for _, given := range []string{"", Same} {
		if x, y := applyOne(mustAlign(t, given, LonLat, newYork), 286, 95); x != 286 || y != 95 {
			t.Errorf("with %q, got %v, %v", given, x, y)
		}
	}
}

func TestImpossibleDegreesAreNullAndCounted(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	x := slices.Repeat([]float64{-74, -74, -74, -74, nan, -74, inf, -999, 646}, 100)
	y := slices.Repeat([]float64{40.7, 90, 90.0000001, -999, 95, inf, 40, 40, 40.7}, 100)
	for polygons, extent := range map[string]Extent{LonLat: newYork, "": newYork, "EPSG:2263": newYorkInFeet} {
		var survey Survey
		u, v := apply(mustAlign(t, LonLat, polygons, extent), x, y, &survey)
		for i := range u {
			if finite(u[i], v[i]) != (i%9 < 2) {
				t.Fatalf("%q: %v, %v became %v, %v", polygons, x[i], y[i], u[i], v[i])
			}
		}
		if got := survey.Impossible(); got != 400 {
			t.Errorf("%q: counted %d, want 400", polygons, got)
		}
	}
}

func TestApplyWorksInPlaceWithoutAllocating(t *testing.T) {
	for _, code := range append([]string{LonLat, "EPSG:27700"}, oneOfEachFamily...) {
		a := mustAlign(t, LonLat, code, emptyExtent())
		x, y := slices.Repeat([]float64{-74, 286, 3}, 200), slices.Repeat([]float64{40, 41, 42}, 200)
		wantX, wantY := apply(a, x, y, nil)
		u, v := slices.Clone(x), slices.Clone(y)
		if a.Apply(u, v, u, v, nil); !slices.Equal(u, wantX) || !slices.Equal(v, wantY) {
			t.Errorf("%s: the result in place differs", code)
		}
		back := mustAlign(t, code, LonLat, newYork)
		if n := testing.AllocsPerRun(5, func() { a.Apply(x, y, u, v, nil); back.Apply(u, v, u, v, nil) }); n != 0 {
			t.Errorf("%s: %v allocations", code, n)
		}
	}
}

func TestBothEndsOfTheWorldAreOnePlace(t *testing.T) {
	northIsEast := func(west, east, y float64) float64 { return map[bool]float64{true: east, false: west}[y > 0] }
	for _, west := range []float64{-180, 0} {
		east := west + 360
		a, _ := Align(Points{Given: LonLat, Side: northIsEast}, LonLat, Extent{west, -90, east, 90})
		for _, lon := range []float64{west, east} {
			north, _ := applyOne(a, lon, 10)
			if south, _ := applyOne(a, lon, -10); north != east || south != west {
				t.Errorf("%v became %v in the north and %v in the south", lon, north, south)
			}
		}
	}
}
