package crs

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

// projCase has points in one system, PROJ's answers in another, and what PROJ makes of those going back.
type projCase struct {
	Name, From         string
	To                 []string // spellings of one system
	Given, There, Back [2][]float64
}

func readCases(t testing.TB) (cases []projCase) {
	file, err := os.Open("testdata/proj.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var c projCase
		if err := decoder.Decode(&c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func mustAlign(t testing.TB, from, to string, extent Extent) *Alignment {
	t.Helper()
	a, err := Align(Points{Given: from}, to, extent)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func apply(a *Alignment, x, y []float64, survey *Survey) ([]float64, []float64) {
	return a.Apply(x, y, make([]float64, len(x)), make([]float64, len(y)), survey)
}

func applyOne(a *Alignment, x, y float64) (float64, float64) {
	xs, ys := apply(a, []float64{x}, []float64{y}, nil)
	return xs[0], ys[0]
}

// metresApart measures between two nearby points of a system.
func metresApart(s *System, x1, y1, x2, y2 float64) float64 {
	if !s.Geographic() {
		return math.Hypot(x1-x2, y1-y2) * s.unit
	}
	east := math.Remainder(x1-x2, s.turn()) * math.Cos(y1*s.unit*radian)
	return math.Hypot(east, y1-y2) * s.unit * 111320
}

func TestAgreesWithPROJ(t *testing.T) {
	for _, c := range readCases(t) {
		for spelling, to := range c.To {
			t.Run(fmt.Sprint(c.Name, "/", spelling), func(t *testing.T) {
				check := func(a *Alignment, given, want [2][]float64) {
					x, y := apply(a, given[0], given[1], nil)
					for i := range x {
						if d := metresApart(a.to, x[i], y[i], want[0][i], want[1][i]); !(d < 0.002) {
							t.Errorf("%v: %v, %v gives %v, %v, which is %.3g m from PROJ", a, given[0][i], given[1][i], x[i], y[i], d)
						}
					}
				}
				check(mustAlign(t, c.From, to, emptyExtent()), c.Given, c.There)
				check(mustAlign(t, to, c.From, emptyExtent()), c.There, c.Back)
				system, _ := Parse(to)
				check(mustAlign(t, c.From, system.PROJJSON(), emptyExtent()), c.Given, c.There)
				if a := mustAlign(t, c.To[0], to, emptyExtent()); a.String() != "" {
					t.Errorf("two spellings of one system are transformed %v", a)
				}
			})
		}
	}
}

// custom returns the WKT of a projection on an ellipsoid, and of its geographic system.
func custom(spheroid, method string, parameters ...any) (geographic, projected string) {
	geographic = `GEOGCS["example",DATUM["example",SPHEROID["example",` + spheroid + `]],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]]`
	projected = fmt.Sprintf(`PROJCS["example",%s,PROJECTION[%q]`, geographic, method)
	for pair := range slices.Chunk(parameters, 2) {
		projected += fmt.Sprintf(`,PARAMETER[%q,%v]`, pair...)
	}
	return geographic, projected + `,UNIT["metre",1]]`
}

func TestPublishedExamples(t *testing.T) {
	type example struct {
		name, from, to      string
		lon, lat, x, y, off float64 // off allows for the printed digits
	}
	dms := func(d, m, s float64) float64 { return d + m/60 + s/3600 }
	examples := []example{
		// IOGP Guidance Note 7-2.
		{"transverse Mercator", "EPSG:4277", "EPSG:27700", 0.5, 50.5, 577274.99, 69740.50, 0.02},
		{"Lambert conic, two parallels, US feet", "EPSG:4267", "EPSG:32040", -96, 28.5, 2963503.91, 254759.80, 0.01},
		{"Lambert conic, one parallel", "EPSG:4242", "EPSG:24200", -dms(76, 56, 37.26), dms(17, 55, 55.80), 255966.58, 142493.51, 0.01},
		{"Lambert azimuthal", "EPSG:4258", "EPSG:3035", 5, 50, 3962799.45, 2999718.85, 0.01},
		{"Web Mercator", "EPSG:4326", "EPSG:3857", -dms(100, 20, 0), dms(24, 22, 54.433), -11169055.58, 2800000.00, 0.02},
	}
	// Snyder, "Map Projections: A Working Manual", appendix A.
	snyder := func(lon, lat, x, y, off float64, spheroid, method string, parameters ...any) {
		from, to := custom(spheroid, method, parameters...)
		examples = append(examples, example{method + " on " + spheroid, from, to, lon, lat, x, y, off})
	}
	const clarke, unitSphere = "6378206.4,294.9786982", "1,0"
	cone := []any{"standard_parallel_1", 29.5, "standard_parallel_2", 45.5, "latitude_of_origin", 23, "central_meridian", -96}
	snyder(-75, 35, 1885472.7, 1535925.0, 0.1, clarke, "Albers", cone...)
	snyder(-75, 35, 0.2952720, 0.2416774, 1e-7, unitSphere, "Albers", cone...)
	snyder(-73.5, 40.5, 127106.5, 4484124.4, 0.1, clarke, "Transverse_Mercator", "central_meridian", -75, "scale_factor", 0.9996)
	snyder(-110, 30, -965932.1, -1056814.9, 0.1, clarke, "Lambert_Azimuthal_Equal_Area", "latitude_of_origin", 40, "central_meridian", -100)

	for _, e := range examples {
		if x, y := applyOne(mustAlign(t, e.from, e.to, emptyExtent()), e.lon, e.lat); !(math.Hypot(x-e.x, y-e.y) <= e.off) {
			t.Errorf("%s: got %v, %v, want %v, %v", e.name, x, y, e.x, e.y)
		}
		if lon, lat := applyOne(mustAlign(t, e.to, e.from, emptyExtent()), e.x, e.y); !(math.Hypot(lon-e.lon, lat-e.lat) <= 1e-5) {
			t.Errorf("%s, inverse: got %v, %v, want %v, %v", e.name, lon, lat, e.lon, e.lat)
		}
	}
}

var krovakOnWGS84 = `PROJCS["example",` + esriLonLat + `,PROJECTION["Krovak"],PARAMETER["Pseudo_Standard_Parallel_1",78.5],` +
	`PARAMETER["Azimuth",30.288],PARAMETER["Longitude_Of_Center",24.8],PARAMETER["Latitude_Of_Center",49.5],UNIT["Meter",1.0]]`

var oneOfEachFamily = []string{"EPSG:32618", "EPSG:2263", "EPSG:3112", "EPSG:5070", "EPSG:3577", "EPSG:3035", "EPSG:6932", "EPSG:3857",
	"EPSG:3395", "EPSG:3031", "EPSG:2953", "EPSG:3078", "EPSG:3375", "ESRI:54008", "ESRI:54009", krovakOnWGS84, "ESRI:54028"}

// A point can be falsely inside only if two places share one image, so every
// image, however far from the area of use, must lead back to where it came from.
func TestNoTwoPlacesShareAnImage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const n = 50000
	for _, code := range oneOfEachFamily {
		forward, inverse := mustAlign(t, LonLat, code, emptyExtent()), mustAlign(t, code, LonLat, emptyExtent())
		for _, trip := range []struct {
			there, back   *Alignment
			width, height float64
		}{{forward, inverse, 180, 90}, {inverse, forward, 2e7, 4e7}} {
			x, y := make([]float64, n), make([]float64, n)
			for i := range x {
				x[i], y[i] = (2*random.Float64()-1)*trip.width, (2*random.Float64()-1)*trip.height
			}
			u, v := apply(trip.there, x, y, nil)
			backX, backY := apply(trip.back, u, v, nil)
			placed := 0
			for i := range x {
				if !finite(u[i], v[i]) {
					t.Fatalf("%v: %v, %v became null", trip.there, x[i], y[i])
				}
				if u[i] == Nowhere || backX[i] == Nowhere {
					continue
				}
				placed++
				// Near its limit the transverse series is off by kilometres, as PROJ's is.
				allowed := 0.01
				if code == "EPSG:32618" && max(math.Abs(u[i]), math.Abs(x[i])) > 9e6 {
					allowed = 5000
				}
				if d := metresApart(trip.there.from, x[i], y[i], backX[i], backY[i]); !(d < allowed) {
					t.Fatalf("%v: %v, %v comes back %.3g m away", trip.there, x[i], y[i], d)
				}
			}
			// Cassini's map is a narrow strip.
			if placed < n/20 && (code != "ESRI:54028" || placed < n/200) {
				t.Errorf("%v: only %d of %d points have an image", trip.there, placed, n)
			}
		}
	}
}

func TestPointsWithNoImageAreNowhere(t *testing.T) {
	for _, tc := range []struct {
		name, from, to string
		x, y           float64
	}{
		{"north pole in Web Mercator", LonLat, "EPSG:3857", 10, 90},
		{"south pole in Web Mercator", LonLat, "EPSG:3857", 10, -90},
		{"pole opposite a cone's apex", LonLat, "EPSG:2263", -74, -90},
		{"antipode of the centre", LonLat, "EPSG:3035", -170, -52},
		{"opposite pole", LonLat, "EPSG:6932", 0, 90},
		{"a quarter turn from the central meridian", LonLat, "EPSG:32618", 15, 0},
		{"near there", LonLat, "EPSG:32618", -163, 1},
		{"gap in the cone", "EPSG:2263", LonLat, 984250, 1e8},
		{"beyond the rim", "EPSG:3035", LonLat, 2e7, 2e7},
		{"beyond the pole's arc", "EPSG:5070", LonLat, 0, 8e6},
		{"northing a whole meridian too far", "EPSG:32618", LonLat, 5e5, 4.45e7},
		{"float32's largest", "EPSG:3857", LonLat, math.MaxFloat32, math.MaxFloat32},
		{"float64's largest", "EPSG:27700", "EPSG:3035", math.MaxFloat64, -math.MaxFloat64},
	} {
		if x, y := applyOne(mustAlign(t, tc.from, tc.to, emptyExtent()), tc.x, tc.y); x != Nowhere || y != Nowhere {
			t.Errorf("%s: got %v, %v", tc.name, x, y)
		}
	}
}

func TestCassiniRefusesPolygonsBeyondItsSeries(t *testing.T) {
	_, err := Align(Points{Given: LonLat}, "ESRI:54028", Extent{0, 0, 3e6, 1e6})
	wantError(t, err, "further from the central meridian")
}

func TestPolesThatHaveAnImage(t *testing.T) {
	for code, lat := range map[string]float64{"EPSG:32618": 90, "EPSG:2263": 90, "EPSG:5070": 90, "EPSG:3577": -90, "EPSG:6932": -90, "EPSG:3035": -90} {
		x, y := applyOne(mustAlign(t, LonLat, code, emptyExtent()), 20, lat)
		if _, back := applyOne(mustAlign(t, code, LonLat, emptyExtent()), x, y); !near(back, lat, 1e-4) {
			t.Errorf("%s: the pole goes to %v, %v and comes back at latitude %v", code, x, y, back)
		}
	}
}

func TestBetweenTwoShiftedProjectionsEqualsGoingThroughLonLat(t *testing.T) {
	const british, irish = "EPSG:27700", "EPSG:29903"
	lon, lat := applyOne(mustAlign(t, british, LonLat, emptyExtent()), 146000, 530000)
	wantX, wantY := applyOne(mustAlign(t, LonLat, irish, emptyExtent()), lon, lat)
	if x, y := applyOne(mustAlign(t, british, irish, emptyExtent()), 146000, 530000); !(math.Hypot(x-wantX, y-wantY) < 0.01) {
		t.Errorf("got %v, %v, want %v, %v", x, y, wantX, wantY)
	}
}

func TestElementaryFunctionsAgreeWithPackageMath(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		var a, b, sin, cos, angle scratch
		for i := range a {
			a[i], b[i] = (random.Float64()-0.5)*14, math.Exp((random.Float64()-0.5)*40)*random.NormFloat64()
		}
		a[0], a[1], b[2], a[3] = 0, math.Pi/2, 0, -math.Pi
		sincos(a[:], sin[:], cos[:])
		atan2(a[:], b[:], angle[:])
		powers := a
		exp(powers[:], 5)
		logs := powers
		log(logs[:])
		for i := range a {
			for name, off := range map[string]float64{
				"sin": sin[i] - math.Sin(a[i]), "cos": cos[i] - math.Cos(a[i]), "atan2": angle[i] - math.Atan2(a[i], b[i]),
				"exp": powers[i]/math.Exp(5*a[i]) - 1, "log": logs[i] - math.Log(powers[i]),
			} {
				if !near(off, 0, 2e-14) {
					t.Fatalf("%s is off by %g for %v, %v", name, off, a[i], b[i])
				}
			}
		}
	}
}
