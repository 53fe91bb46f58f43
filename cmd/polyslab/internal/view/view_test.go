package view

import (
	"context"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/crs"
)

func testScene(t testing.TB) *Scene {
	polygons := new(index.Polygons)
	if err := polygons.AddRing([]float64{0, 0, 4, 0, 4, 4, 0, 4}); err != nil {
		t.Fatal(err)
	}
	text := arrow.BinaryTypes.String
	schema := arrow.NewSchema([]arrow.Field{{Name: "kind", Type: text}, {Name: "NAME", Type: text}, {Name: "note", Type: text, Nullable: true}, {Name: "area", Type: arrow.PrimitiveTypes.Float64}}, nil)
	attributes, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"kind":"room","NAME":"hall","area":3045212795.2}]`))
	if err != nil {
		t.Fatal(err)
	}
	points := NewPoints()
	points.Add([]float64{1, 5, 20, math.NaN()}, []float64{1, 5, 20, 0}, []int32{0, index.Invalid, index.None, index.Invalid})
	return &Scene{Layer: &polyslab.Layer{Polygons: polygons, Attributes: attributes}, Index: index.New(polygons, index.Options{}), Points: points, Counts: []int64{1}}
}

// overlapping winds twice around (5, 5) and once around (1, 1).
const overlapping = `"ring":[[0,0],[9,0],[9,9],[0,9],[0,0],[3,2],[7,3],[7,7],[3,7],[3,2]]`

var exchanges = []struct {
	path, body string
	status     int
	want       string
}{
	{"scene", `{}`, 200, `"polygons":1,"total":3,`},
	{"points", `{}`, 200, `{"x":[1,5,20],"y":[1,5,20],"owners":[0,-1,-1],"within":3,"lit":[]}`},
	{"locate", `{"x":4,"y":2}`, 200, `[{"polygon":0,"name":"hall","points":1,"attributes":[["kind","room"],["NAME","hall"],["area","3045212795.2"]]}]`},
	{"locate", `{"x":4.1,"y":2}`, 200, `"regions":[]`},
	{"points", `{` + overlapping + `}`, 200, `"lit":[0]`},
	{"points", `{` + overlapping + `,"nonzero":true}`, 200, `"lit":[0,1]`},
	{"loop", `{` + overlapping + `}`, 200, `"count":1`},
	{"loop", `{` + overlapping + `,"nonzero":true}`, 200, `"count":2`},
	{"loop", `{"ring":[]}`, 200, `"count":0`},
	{"loop", `{"ring":[[1,2,3]]}`, 400, ""},
	{"loop", `{"ring":[` + strings.Repeat("[1,1],", maxLoopVertices) + `[1,1]]}`, 400, "too long"},
	{"loop", `{"nonzero":true,"ring":[` + strings.Repeat("[1,1],[2,1],[1,2],[2,2],", 500) + `[1,1]]}`, 400, "crosses itself"},
	{"loop", `{"ring":[` + strings.Repeat(" ", maxRequestBytes) + `]}`, 413, "limit of 1 MiB"},
	{"regions", `{"scaleX":1,"scaleY":-1,"width":9,"height":9}`, 200, "PNG"},
	{"regions", `{"scaleX":1,"scaleY":1,"width":9000,"height":9000}`, 400, "pixels"},
	{"regions", `{"scaleX":1,"scaleY":1,"width":4294967296,"height":4294967296}`, 400, ""},
}

func post(handler http.Handler, path, body string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest("POST", "/"+path, strings.NewReader(body)))
	return response
}

func TestAnswers(t *testing.T) {
	handler := routes(testScene(t))
	for _, tc := range exchanges {
		if got := post(handler, tc.path, tc.body); got.Code != tc.status || !strings.Contains(got.Body.String(), tc.want) {
			t.Errorf("%s %.60s: got %d %.200q, want %d with %q", tc.path, tc.body, got.Code, got.Body, tc.status, tc.want)
		}
	}
}

func TestOnlyThePageItselfIsAnswered(t *testing.T) {
	server, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- server.Serve(ctx, RandomScene()) }()
	for _, tc := range []struct {
		method, path, host, origin string
		status                     int
		want                       string
	}{
		{"GET", "", "", "", 200, "<canvas"},
		{"POST", "scene", "localhost:9", "", 200, `"total":200`},
		{"GET", "", "other.example", "", 403, "unknown host"},
		{"POST", "scene", "localhost.other.example", "", 403, "unknown host"},
		{"POST", "scene", "", "http://other.example", 403, "cross-origin"},
	} {
		request, _ := http.NewRequest(tc.method, server.URLs()[0]+tc.path, strings.NewReader("{}"))
		request.Host = tc.host
		request.Header.Set("Origin", tc.origin)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != tc.status || !strings.Contains(string(body), tc.want) {
			t.Errorf("%+v: got %d %.100q", tc, response.StatusCode, body)
		}
	}
	stop()
	if err := <-done; err != nil || !server.Local() {
		t.Errorf("Serve returned %v, and Local %v", err, server.Local())
	}
}

func TestAPageOfAnotherRunIsTold(t *testing.T) {
	first, second := routes(testScene(t)), routes(testScene(t))
	run := post(first, "scene", "{}").Header().Get("Run")
	for i, handler := range []http.Handler{first, second} {
		request, response := httptest.NewRequest("POST", "/loop", strings.NewReader("{}")), httptest.NewRecorder()
		request.Header.Set("Run", run)
		if handler.ServeHTTP(response, request); response.Code != []int{200, 409}[i] {
			t.Errorf("run %d answered %d", i, response.Code)
		}
	}
}

func TestAllInterfacesGiveAddressesThatOthersCanUse(t *testing.T) {
	var interfaces []net.Addr
	for _, ip := range []string{"127.0.0.1", "169.254.0.9", "fe80::1", "192.0.2.7"} {
		interfaces = append(interfaces, &net.IPNet{IP: net.ParseIP(ip)})
	}
	for n, want := range map[int]string{3: "http://127.0.0.1:80/", 4: "http://192.0.2.7:80/"} {
		if got := urls(net.TCPAddr{IP: net.IPv6unspecified, Port: 80}, interfaces[:n]); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestZoomingInRevealsTheRest(t *testing.T) {
	const side = 500
	points := NewPoints()
	for row := range side {
		var b block
		for column := range side {
			b.add(float64(column), float64(row), index.None)
		}
		points.Add(b.X, b.Y, b.Owners)
	}
	sample, within := points.sample(points.bounds)
	var columns [side]int
	for _, x := range sample.X {
		columns[int(x)]++
	}
	if within != side*side || math.Abs(float64(len(sample.X)-sampleSize)) > 1000 || slices.Min(columns[:]) < 60 || slices.Max(columns[:]) > 140 {
		t.Errorf("%d of %d points, by column %v", len(sample.X), within, columns)
	}
	if sample, within = points.sample(index.Box{MaxX: 99, MaxY: 199}); len(sample.X) != 20_000 || within != 20_000 {
		t.Errorf("%d of %d points, want all 20,000", len(sample.X), within)
	}
}

func TestTheOutlineOfALoopIsWhatNonzeroFills(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	rounds := 300
	if testing.Short() {
		rounds = 10
	}
	for round := range rounds {
		// Few distinct vertices, so that the loop retraces and touches itself, far from the origin.
		const origin, unit = -97, 1e-4
		var drawn index.Polygons
		var xy []float64
		l := loop{NonZero: true}
		for range 3 + round%40 {
			v := vertex{origin + unit*float64(random.IntN(6)), origin + unit*float64(random.IntN(6))}
			l.Ring, xy = append(l.Ring, v), append(xy, v[:]...)
		}
		_, got, err := RandomScene().indexed(l)
		if err != nil || drawn.AddRing(xy) != nil {
			t.Fatal(err)
		}
		want := index.New(&drawn, index.Options{Fill: index.NonZero})
		for i := range 400 {
			// These keep clear of the lines through two vertices.
			x, y := origin+unit*(float64(i%20)+1.0/11)/4, origin+unit*(float64(i/20)+6.0/11)/4+unit/400
			a, _ := got.Locate(x, y)
			if b, _ := want.Locate(x, y); a >= 0 != (b >= 0) {
				t.Fatalf("%v: (%v, %v) is in the outline: %v", l.Ring, x, y, a >= 0)
			}
		}
	}
}

func TestKnownHosts(t *testing.T) {
	for _, tc := range []struct {
		host, listening string
		local, want     bool
	}{
		{"::1", "127.0.0.1", true, true},
		{"192.0.2.7", "127.0.0.1", true, false},
		{"192.0.2.7", "", false, true},
		{"DESK.example", "desk.example", false, true},
		{"other.example", "", false, false},
		{"", "", false, false},
	} {
		if got := knownHost(tc.host, tc.listening, tc.local); got != tc.want {
			t.Errorf("%+v: got %v", tc, got)
		}
	}
}

func FuzzRequest(f *testing.F) {
	for _, tc := range exchanges {
		if len(tc.body) < 1000 {
			f.Add(tc.body)
		}
	}
	handler := routes(testScene(f))
	f.Fuzz(func(t *testing.T, body string) {
		for _, path := range []string{"locate", "points", "loop", "regions"} {
			got := post(handler, path, body)
			if got.Code != 200 && got.Code != 400 {
				t.Errorf("%s: status %d", path, got.Code)
			}
			if _, err := png.DecodeConfig(got.Body); path == "regions" && got.Code == 200 && err != nil {
				t.Error(err)
			}
		}
	})
}

func TestTooManyPointsAreRefused(t *testing.T) {
	points := NewPoints()
	points.total = maxPoints - 1
	add := func() error { return points.Add([]float64{1}, []float64{1}, []int32{0}) }
	if last, extra := add(), add(); last != nil || extra == nil || !strings.Contains(extra.Error(), "use plot") {
		t.Errorf("got %v at the limit, and %v beyond it", last, extra)
	}
}

func TestAPointWithNoPlaceLeavesTheMapItsSize(t *testing.T) {
	scene := testScene(t)
	before, _ := scene.describe(struct{}{})
	scene.Points.Add([]float64{crs.Nowhere}, []float64{crs.Nowhere}, []int32{index.None})
	want := before.(description)
	want.Total++
	if got, _ := scene.describe(struct{}{}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestALoopBesideTheMapIsReadBackAsItWasCounted(t *testing.T) {
	x, y := []float64{-175, 175, 0, 0}, []float64{0, 0, 0, 85}
	scene := testScene(t)
	scene.Layer.CRS, scene.Points = crs.LonLat, NewPoints()
	scene.Points.Add(slices.Clone(x), slices.Clone(y), make([]int32, len(x)))
	for _, tc := range []struct {
		west, east, north float64
		want              []int
	}{{170, 195, 10, []int{1}}, {-120, 120, 10, []int{2}}, {-200, 200, 110, []int{0, 1, 2, 3}}} {
		for _, nonZero := range []bool{false, true} {
			shape, ix, err := scene.indexed(loop{[]vertex{{tc.west, -10}, {tc.east, -10}, {tc.east, tc.north}, {tc.west, tc.north}}, nonZero})
			if got := scene.Points.blocks[0].in(ix); err != nil || !slices.Equal(got, tc.want) {
				t.Fatalf("%+v: the page has %v, %v", tc, got, err)
			}
			saved := new(index.Polygons)
			var xy []float64
			for _, v := range shape[0][0] {
				xy = append(xy, v[:]...)
			}
			saved.AddRing(xy)
			classifier, err := polyslab.New(&polyslab.Layer{Polygons: saved, CRS: crs.LonLat}, polyslab.Options{PointsCRS: crs.LonLat})
			if err != nil {
				t.Fatalf("%+v: %v", tc, err)
			}
			for i := range x {
				if owner, _ := classifier.Locate(x[i], y[i]); owner >= 0 != slices.Contains(tc.want, i) {
					t.Errorf("%+v: point %d has the owner %d in the saved loop", tc, i, owner)
				}
			}
		}
	}
}
