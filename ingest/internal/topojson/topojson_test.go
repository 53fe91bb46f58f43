package topojson

import (
	"strings"
	"testing"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

// Two squares that share arc 0, their border.
const neighbours = `{"type":"Topology","objects":{
"land":{"arcs":[[1,2]],"type":"Polygon"},
"states":{"type":"GeometryCollection","geometries":[
 {"type":"Polygon","id":"W","properties":{"n":1},"arcs":[[0,1]]},
 {"type":null},{"type":"LineString","arcs":[0]},
 {"type":"GeometryCollection","geometries":[{"type":"MultiPolygon","arcs":[[[2,-1]]]}]}]}},
"arcs":[[[1,0],[0,1]],[[1,1],[-1,0],[0,-1],[1,0]],[[1,0],[1,0],[0,1,7],[-1,0]]],
"transform":{"scale":[2,0.5],"translate":[10,20]}}`

func TestReadLayer(t *testing.T) {
	single := func(object, arcs string) string {
		return `{"arcs":[` + arcs + `],"objects":{"a":` + object + `},"type":"Topology"}`
	}
	for _, tc := range []struct{ text, layer, want string }{
		{neighbours, "States", `[(12 20,12 20.5,10 20.5,10 20,12 20)]{"n":1,"id":"W"}
{"n":null,"id":null}
<>{"n":null,"id":null}
[(12 20,14 20,14 20.5,12 20.5,12 20)]{"n":null,"id":null}`},
		{neighbours, "land", "[(12 20.5,10 20.5,10 20,12 20,14 20,14 20.5,12 20.5)]"},
		{neighbours, "", `error: has 2 layers; set Options.Layer to one of "land", "states"`},
		{neighbours, "sea", `error: has no layer "sea"`},
		{single(`{"type":"Polygon","arcs":[[0]]}`, "[[1,1],[4,1],[1,4]]"), "", "[(1 1,4 1,1 4,1 1)]"},
		{single(`{"type":"Polygon","arcs":[[-2]]}`, "[[1,1]]"), "", "error: feature 0: it uses arc -2, but the topology has 1 arcs"},
		{single(`{"type":"LineString","arcs":[0,1]}`, "[[1,1],[4,1]],[[4,1],[1,4],[1,1]]"), "", "<1 1 4 1 1 4 1 1>"},
		{`{"transform":{"scale":[2,3],"translate":[1,1]},` + single(`{"type":"MultiPoint","coordinates":[[1,1],[2,2]]}`, "")[1:], "", "<3 4><5 7>"},
		{single(`{"type":"Polygon","arcs":[0]}`, "[[1,1]]"), "", "error: not nested"},
		{`{"type":"Point","coordinates":[1,1]}`, "a", "error: " + format.ErrNoLayers.Error()},
		{`{"type":"map","layers":[]}`, "a", "error: this is a Tiled map"},
		{single(`{"type":"Polygon"}`, ""), "", `error: no "arcs"`},
		{single(`{"type":"Sphere"}`, ""), "", `error: "Sphere" is not`},
		{`{"type":"Polygon","coordinates":[[[1,1],[4,1],[1,4]]]}`, "", "[(1 1,4 1,1 4,1 1)]"},
	} {
		formattest.Check(t, tc.text, formattest.Layer(ReadJSON, formattest.Stream(tc.text), format.Options{Layer: tc.layer}), tc.want)
	}
}

func TestArcsUsedWithoutEndAreRefused(t *testing.T) {
	text := `{"type":"Topology","arcs":[[` + strings.Repeat("[1,2],", 5000) + `[3,4]]],"objects":{"a":{"type":"Polygon","arcs":[[` + strings.Repeat("0,", 5000) + `0]]}}}`
	formattest.Check(t, "bomb", formattest.Layer(ReadLayer, formattest.Stream(text), format.Options{}), "error: more than the limit")
}

func states(text []byte) string {
	return formattest.Layer(ReadLayer, formattest.Stream(text), format.Options{Layer: "states"})
}

func TestDamage(t *testing.T) { formattest.CheckDamage(t, []byte(neighbours), 1, states) }

func FuzzReadLayer(f *testing.F) {
	f.Add([]byte(neighbours))
	f.Fuzz(func(_ *testing.T, text []byte) { states(text) })
}
