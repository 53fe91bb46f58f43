package serve

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/arrow18"
)

var (
	xy  = schemaOf(arrow.PrimitiveTypes.Float64, "x", "y")
	wkt = schemaOf(arrow.BinaryTypes.String, "wkt")
)

func schemaOf(t arrow.DataType, names ...string) *arrow.Schema {
	var fields []arrow.Field
	for _, name := range names {
		fields = append(fields, arrow.Field{Name: name, Type: t, Nullable: true})
	}
	return arrow.NewSchema(fields, nil)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func batchOf(schema *arrow.Schema, rows string) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	return must(batch, err)
}

// testLayer is an empty polygon, then a square gone round twice, which only its
// nonzero fill rule keeps from being hollow.
func testLayer() *polyslab.Layer {
	p := new(index.Polygons)
	p.AddPolygon()
	p.AddPolygon()
	p.AddPart(index.NonZero)
	for range 2 {
		must(0, p.AddRing([]float64{0, 0, 4, 0, 4, 4, 0, 4}))
	}
	names := batchOf(schemaOf(arrow.BinaryTypes.String, "name"), `[{"name":"none"},{"name":"square"}]`)
	return &polyslab.Layer{Polygons: p, Attributes: arrow18.ToV15(names), CRS: "OGC:CRS84"}
}

func configFor(layer *polyslab.Layer) Config {
	config := Config{Message: error.Error, Read: func() (*polyslab.Layer, error) { return layer, nil }}
	config.Spec.Options.Keep = []string{"name"}
	return config
}

const load = `{"op":"load"}` + "\n"

func afterLoad(requests ...[]byte) io.Reader {
	return strings.NewReader(load + string(bytes.Join(requests, nil)))
}

func encode(line string, schema *arrow.Schema, batches ...string) []byte {
	request := bytes.NewBufferString(line + "\n")
	if schema != nil {
		w := ipc.NewWriter(request, ipc.WithSchema(schema))
		for _, rows := range batches {
			must(0, w.Write(batchOf(schema, rows)))
		}
		must(0, w.Close())
	}
	return request.Bytes()
}

type reply struct {
	header
	body []byte
}

// converse returns the replies after the first.
func converse(t *testing.T, layer *polyslab.Layer, requests ...[]byte) (replies []reply) {
	var out bytes.Buffer
	if err := Run(t.Context(), afterLoad(requests...), &out, configFor(layer)); err != nil {
		t.Fatal(err)
	}
	for out.Len() > 0 {
		var lengths [2]int64
		var r reply
		must(0, binary.Read(&out, binary.LittleEndian, &lengths))
		must(0, json.Unmarshal(out.Next(int(lengths[0])), &r.header))
		r.body = out.Next(int(lengths[1]))
		replies = append(replies, r)
	}
	if len(replies) != len(requests)+1 {
		t.Fatalf("%d replies to %d requests", len(replies)-1, len(requests))
	}
	return replies[1:]
}

func (r reply) String() string {
	if r.Error != "" {
		return "error: " + r.Error
	}
	text := fmt.Sprint(r.Paths)
	if len(r.body) == 0 {
		return text
	}
	stream := must(ipc.NewReader(bytes.NewReader(r.body)))
	for _, field := range stream.Schema().Fields() {
		text += " " + field.Name
	}
	for stream.Next() {
		text += fmt.Sprint(" ", stream.RecordBatch().Columns())
	}
	return text
}

func TestOneSessionAnswersEveryKindOfRequest(t *testing.T) {
	const metres, inside = `[{"x":500000,"y":4000000}]`, `[{"x":1,"y":1}]`
	const point = `[{"wkt":"POINT(1 1)"}]`
	steps := []struct {
		name    string
		request []byte
		want    string // the start of the reply
	}{
		{"describe", encode(`{"op":"describe","x":"b","y":"a"}`, schemaOf(arrow.PrimitiveTypes.Int32, "name", "a", "b")), "[] inside polygon_name"},
		{"find", encode(`{"op":"find","x":"b","y":"a","count":{"by":["name"]}}`, schemaOf(arrow.PrimitiveTypes.Int32, "name", "a", "b")), "[[2] [1] [0]]"},
		{"no coordinates", encode(`{"op":"describe"}`, schemaOf(arrow.PrimitiveTypes.Int32, "a")), "error: found no coordinate"},
		{"two batches", encode(`{"op":"classify","run":1,"last":true}`, xy, `[{"x":9,"y":1},{"y":1}]`, inside), `[] inside name [[false (null)] [(null) (null)]] [[true] ["square"]]`},
		{"contains", encode(`{"op":"contains","expect":1000000000}`, xy, inside, metres), "[] inside [[true]] [[false]]"},
		{"contains is checked", encode(`{"op":"contains","last":true}`, xy, metres), "error: "},

		{"a count starts", encode(`{"op":"count","run":6,"count":{}}`, xy, inside), "[]"},
		{"the count ends", encode(`{"op":"count","run":6,"count":{},"resumes":true,"last":true}`, xy, inside), `[] polygon name count [[0 1 (null)] ["none" "square" (null)] [0 2 0]]`},
		{"a count has lost its start", encode(`{"op":"count","run":7,"count":{},"resumes":true}`, xy, inside), "error: the process"},

		{"another schema", encode(`{"op":"classify","run":2}`, wkt, point, point), `[] inside name [[true] ["square"]] [[true]`},
		{"rows count through a run", encode(`{"op":"classify","run":2}`, wkt, point, `[{"wkt":"PINT"}]`, point, point, point), `error: row 4: column "wkt"`},

		{"a doubtful run starts", encode(`{"op":"classify","run":3}`, xy, metres), "[] inside name [[false]"},
		{"a sound run starts", encode(`{"op":"classify","run":4}`, xy, `[{"x":1,"y":2},{"x":1,"y":3},{"x":2,"y":3}]`), "[] inside name [[true true true]"},
		{"a run to be abandoned starts", encode(`{"op":"classify","run":5}`, xy, metres), "[] inside name [[false]"},
		{"the doubtful run ends", encode(`{"op":"classify","run":3,"last":true}`, xy), "error: "},
		{"the sound run ends", encode(`{"op":"classify","run":4,"last":true}`, xy, metres), "[] inside name [[false]"},
		{"the abandoned run is gone", encode(`{"op":"classify","run":5,"last":true,"forget":[5]}`, xy), "[] inside name"},
	}
	var requests [][]byte
	for _, step := range steps {
		requests = append(requests, step.request)
	}
	for i, got := range converse(t, testLayer(), requests...) {
		if !strings.HasPrefix(got.String(), steps[i].want) {
			t.Errorf("%s: got %v, want %s", steps[i].name, got, steps[i].want)
		}
	}
}

func TestSnapshotKeepsTheLayer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "snapshot")
	snapshot := converse(t, testLayer(), encode(`{"op":"snapshot"}`, nil))[0].body
	must(0, os.WriteFile(path, snapshot, 0o600))
	layer := must(ReadSnapshot(path))
	got := converse(t, layer, encode(`{"op":"classify"}`, xy, `[{"x":1,"y":3}]`))[0].String()
	if want := `[] inside name [[true] ["square"]]`; got != want || layer.CRS != "OGC:CRS84" {
		t.Errorf("got %s in %q, want %s", got, layer.CRS, want)
	}

	must(0, os.WriteFile(path, snapshot[:len(snapshot)-1], 0o600))
	if _, err := ReadSnapshot(path); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("a truncated snapshot gave %v", err)
	}
}

func TestSnapshotKeepsDiscsAndEdges(t *testing.T) {
	p := new(index.Polygons)
	p.AddMark([]float64{10, 10})
	p.AddPolygon()
	must(0, p.AddRing([]float64{-60, 50, 60, 50, 0, 20}))
	radii := batchOf(schemaOf(arrow.BinaryTypes.String, "name"), `[{"name":"500"},{}]`)
	var snapshot bytes.Buffer
	must(0, writeSnapshot(&snapshot, &polyslab.Layer{Polygons: p, Attributes: arrow18.ToV15(radii), CRS: "OGC:CRS84", Edges: polyslab.Spherical, Radius: "name", Tolerance: 5}))
	layer := must(readSnapshot(&snapshot))
	got := converse(t, layer, encode(`{"op":"contains"}`, xy, `[{"x":10.001,"y":10},{"x":10.01,"y":10},{"x":0,"y":60}]`))[0].String()
	if want := "[] inside [[true false true]]"; got != want || layer.Tolerance != 5 {
		t.Errorf("got %s within %v, want %s", got, layer.Tolerance, want)
	}
}

func TestUnreadableRequestEndsTheSession(t *testing.T) {
	whole := encode(`{"op":"classify"}`, xy, `[{"x":1,"y":1}]`)
	for _, request := range [][]byte{[]byte("hello\n"), encode(`{"op":"dance"}`, nil), whole[:5], whole[:40], whole[:len(whole)-12]} {
		if err := Run(t.Context(), afterLoad(request), io.Discard, configFor(testLayer())); !errors.Is(err, errOutOfStep) {
			t.Errorf("%q gave %v", request, err)
		}
	}
}

func TestSessionEndsWithItsClientEvenWhileLoading(t *testing.T) {
	endless := Config{Read: func() (*polyslab.Layer, error) {
		<-t.Context().Done()
		return nil, t.Context().Err()
	}}
	if err := Run(t.Context(), afterLoad(), io.Discard, endless); err != nil {
		t.Error(err)
	}
}

func TestFailedLoadEndsTheSessionWhileTheClientWaits(t *testing.T) {
	silent, client := io.Pipe()
	defer client.Close()
	truncated := Config{Read: func() (*polyslab.Layer, error) { return nil, io.ErrUnexpectedEOF }}
	if err := Run(t.Context(), io.MultiReader(afterLoad(), silent), io.Discard, truncated); err != io.ErrUnexpectedEOF {
		t.Errorf("got %v", err)
	}
}
