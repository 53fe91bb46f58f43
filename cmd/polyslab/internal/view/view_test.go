package view

import (
	"context"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/plot"
	"github.com/polyslab/polyslab/index"
)

func testScene(t testing.TB) *Scene {
	polygons := new(index.Polygons)
	if err := polygons.AddRing([]float64{0, 0, 4, 0, 4, 4, 0, 4}); err != nil {
		t.Fatal(err)
	}
	text := arrow.BinaryTypes.String
	schema := arrow.NewSchema([]arrow.Field{{Name: "kind", Type: text}, {Name: "NAME", Type: text}, {Name: "note", Type: text, Nullable: true}}, nil)
	attributes, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"kind":"room","NAME":"hall"}]`))
	if err != nil {
		t.Fatal(err)
	}
	points := plot.NewSample(SampleSize)
	points.Add([]float64{1, 5, 20, 0}, []float64{1, 5, 20, 0}, []int32{0, index.None, index.None, index.Invalid})
	return &Scene{Layer: &polyslab.Layer{Polygons: polygons, Attributes: attributes}, Index: index.New(polygons, index.Options{}), Points: points}
}

// overlapping winds twice around (5, 5) and once around (1, 1).
const overlapping = `"ring":[0,0,9,0,9,9,0,9,0,0,3,3,7,3,7,7,3,7,3,3]`

var exchanges = []struct {
	path, body string
	status     int
	want       string
}{
	{"scene", `{}`, 200, `"total":3,"x":[1,5,20],"y":[1,5,20],"owners":[0,-1,-1]`},
	{"locate", `{"x":4,"y":2}`, 200, `{"polygon":0,"name":"hall","attributes":[["kind","room"],["NAME","hall"]]}`},
	{"locate", `{"x":4.1,"y":2}`, 200, `"polygon":-1`},
	{"loop", `{` + overlapping + `}`, 200, `[0]`},
	{"loop", `{` + overlapping + `,"nonzero":true}`, 200, `[0,1]`},
	{"loop", `{"ring":[]}`, 200, `[]`},
	{"loop", `{"ring":[1,2,3]}`, 400, "an x and a y"},
	{"loop", `{"ring":[` + strings.Repeat("1,", 2*maxLoopVertices+1) + `1]}`, 400, "too long"},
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
		request, _ := http.NewRequest(tc.method, server.URL()+tc.path, strings.NewReader("{}"))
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
		for _, path := range []string{"locate", "loop", "regions"} {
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
