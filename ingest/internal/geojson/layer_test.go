package geojson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
	"github.com/polyslab/polyslab/internal/crs"
)

const shape = "[(0 0,4 0,0 4,0 0)]"

const partial = "it is marked exceededTransferLimit, so the server sent only some of the features; download the rest in pages, with resultOffset"

// expand writes out the abbreviations of the tests' GeoJSON.
var expand = strings.NewReplacer(
	"RING", `[[0,0],[4,0],[0,4]]`,
	"AREA", `{"type":"Polygon","coordinates":[[[0,0],[4,0],[0,4]]]}`,
	"SPOT", `{"type":"Point","coordinates":[1,2]}`,
	"FEAT", `"type":"Feature"`,
	"LIST", `"type":"FeatureCollection","features"`,
	"'", `"`,
).Replace

var layers = map[string]string{
	`AREA`:                           shape,
	`{FEAT,'geometry':AREA}`:         shape,
	`{LIST:[]}`:                      "",
	"\uFEFF[AREA, AREA]":             shape + "\n" + shape,
	"\x1eAREA\r\n\n\x1eSPOT\nAREA\n": shape + "\n<1 2>\n" + shape,
	`{LIST:[AREA]} {'features':[AREA],'bbox':[0,0,4,4],'type':'FeatureCollection'}`:                                     shape + "\n" + shape,
	`{'coordinates' : [ [ [0 , 0,9 ,9],[4e0,0,9], [0.0,4,null] ], [] ] , 'type':'polygon'}`:                             shape,
	`{'type':'MultiPolygon','coordinates':[[RING,RING],[],[[]],[RING]]}`:                                                "[(0 0,4 0,0 4,0 0)(0 0,4 0,0 4,0 0)]" + shape,
	`{'type':'GeometryCollection','geometries':[SPOT,AREA,{'geometries':[AREA],'type':'GeometryCollection'}]}`:          shape + shape + "<1 2>",
	`[{FEAT,'geometry':null},{'type':'MultiLineString','coordinates':[RING]},{'type':'Polygon','coordinates':[]},AREA]`: "\n<>\n\n" + shape,

	`{LIST:[{FEAT,'id':7,'properties':{'a':1,'s':'\u00e9\'}','o':{'features': [1, 2]}},'geometry':AREA},
	        {'properties':{'a':2.5,'id':8,'n':NaN,'b':true},'id':9,'geometry':null},{FEAT,'properties':[]}]}`: shape +
		`{"a":1.0,"s":"é\"}","o":"{\"features\":[1,2]}","id":7,"n":null,"b":null}` + "\n" +
		`{"a":2.5,"s":null,"o":null,"id":8,"n":null,"b":true}` + "\n" +
		`{"a":null,"s":null,"o":null,"id":null,"n":null,"b":null}`,
	`{FEAT,'properties':{'i':9007199254740993,'u':18446744073709551615,'h':'\ud83d'}}`: `{"i":9007199254740993,"u":"18446744073709551615","h":"` + "\uFFFD" + `"}`,

	" \n":                                                          "error: is empty",
	`{LIST:[AREA,AREA`:                                             "error: feature 2: the text ends early",
	`{LIST:[AREA,]}`:                                               `error: not valid JSON: invalid character ','`,
	`{LIST:null}`:                                                  `error: expected "["`,
	`AREA x`:                                                       `error: at "x"`,
	`{'type':'Topology'}`:                                          "error: this is TopoJSON",
	`{'rings':[RING]}`:                                             "error: not GeoJSON",
	`{'type':'CurvePolygon'}`:                                      "error: a CurvePolygon may have curved edges",
	`{'type':'Polygon'}`:                                           `error: must have "coordinates"`,
	`[{LIST:[AREA]}]`:                                              "error: must be at the top level",
	"{FEAT,'properties':{'a':'\xe9'}}":                             "error: Options.Encoding",
	`{FEAT,'geometry':AREA,'geometry':AREA}`:                       "error: given twice",
	`{'type':'Polygon','coordinates':RING}`:                        "error: [[[x, y]]]",
	`{'type':'Polygon','coordinates':[[RING]]}`:                    "error: not nested",
	`{'type':'Polygon','coordinates':[RING],[RING]}`:               `error: not valid JSON`,
	`{'type':'Polygon','coordinates':[RING,[1,2]]}`:                "error: not nested",
	`{'type':'Polygon','coordinates':[[[0,0],[1]]]}`:               "error: a second number",
	`{'type':'Polygon','coordinates':[[[0,0],['1','2']]]}`:         "error: expected a number",
	"[AREA,\n{'type':'Polygon','coordinates':[[[0,NaN]]]}]":        "error: line 2: feature 1: vertex 0",
	`{FEAT,'properties':{'a':` + strings.Repeat("[", 10001) + "}}": "error: limit of 10000",
	strings.Repeat(`{'geometries':[`, 300) + strings.Repeat("]}", 300): "error: limit of 256",
	`{'features':[{'attributes':{},'geometry':{'rings':[RING]}}]}`:     "error: this is Esri JSON",
	`{FEAT,'properties':{'a':1NaN}}`:                                   "error: expected a number",

	`{FEAT,'properties':{'NaN':'Infinity','a':-Infinity,'b':[NaN]}}`: `{"NaN":"Infinity","a":-1e999,"b":"[NaN]"}`,
	`{LIST:[AREA],'exceededTransferLimit':true}`:                     shape + "\n" + partial,
	`{'properties':{'exceededTransferLimit':true},LIST:[AREA]}`:      shape + "\n" + partial,
	`{'exceededTransferLimit':false,LIST:[AREA]}`:                    shape,
}

func TestReadLayer(t *testing.T) {
	for text, want := range layers {
		formattest.Check(t, text, formattest.Layer(ReadLayer, formattest.Stream(expand(text)), format.Options{}), want)
	}
}

func TestEveryPlaceMayFallAtTheEndOfAChunk(t *testing.T) {
	text := expand(`{'name':'x\'{','n':-Infinity,LIST:[{FEAT,'properties':{'a':'é'},'geometry':AREA} , AREA],'b':true}[SPOT]AREA`)
	want := formattest.Layer(ReadLayer, formattest.Stream(text), format.Options{})
	if strings.Count(want, shape) != 3 {
		t.Fatal(want)
	}
	slow := format.Input{Reader: iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(text)))}
	formattest.Check(t, "a byte at a time", formattest.Layer(ReadLayer, slow, format.Options{}), want)
	for i := range len(text) + 1 {
		padded := strings.Repeat(" ", chunkSize-i) + text
		formattest.Check(t, text[:i], formattest.Layer(ReadLayer, formattest.Stream(padded), format.Options{}), want)
	}
}

func TestLargeFilesAgreeWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var (
		want     index.Polygons
		features []any
	)
	for i := range 600 {
		want.AddPolygon()
		var parts [][][][]float64
		for range 1 + r.IntN(3) {
			want.AddPart(index.EvenOdd)
			parts = append(parts, nil)
			for range 1 + r.IntN(2) {
				n := 3 + r.IntN(9)
				if i == 300 {
					n = 20000 // longer than a chunk
				}
				var xy []float64
				var ring [][]float64
				for range n {
					xy = append(xy, r.NormFloat64()*1e3, r.NormFloat64()/1e5)
					ring = append(ring, xy[len(xy)-2:])
				}
				parts[len(parts)-1] = append(parts[len(parts)-1], ring)
				if err := want.AddRing(xy); err != nil {
					t.Fatal(err)
				}
			}
		}
		features = append(features, map[string]any{"id": i, "geometry": map[string]any{"type": "MultiPolygon", "coordinates": parts}})
	}
	lines := make([]string, want.Len())
	for i := range lines {
		lines[i] = fmt.Sprintf(`%s{"id":%d}`, formattest.Shape(&want, i), i)
	}
	compact, _ := json.Marshal(map[string]any{"features": features})
	indented, _ := json.MarshalIndent(map[string]any{"features": features}, "", " ")
	for workers, text := range map[int][]byte{1: compact, 3: indented} {
		got := formattest.Layer(ReadLayer, formattest.Stream(text), format.Options{Workers: workers})
		formattest.Check(t, fmt.Sprint(workers, " workers"), got, strings.Join(lines, "\n"))
	}

	at := len(indented) / 2
	at += strings.Index(string(indented[at:]), ".")
	indented[at] = '?'
	place := fmt.Sprintf("error: line %d: feature 300: ", 1+strings.Count(string(indented[:at]), "\n"))
	formattest.Check(t, "damaged", formattest.Layer(ReadLayer, formattest.Stream(indented), format.Options{}), place)
}

func TestCoordinateSystem(t *testing.T) {
	const named = `'crs':{'type':'name','properties':{'name':'EPSG:2263'}}`
	for text, want := range map[string]string{
		`AREA`: crs.LonLat,
		`{'type':'Polygon','coordinates':[[[0,0],[400,0],[0,400]]]}`: "",
		`SPOT`: crs.LonLat,
		`{'type':'Point','coordinates':[500,700]}`:                                                         "",
		`{'crs':null,LIST:[AREA]}`:                                                                         crs.LonLat,
		`{LIST:[AREA],` + named + `}`:                                                                      "EPSG:2263",
		`{` + named + `,'type':'Polygon','coordinates':[RING]}`:                                            "EPSG:2263",
		`{'crs':{'type':'EPSG','properties':{'code':3857}},LIST:[]}`:                                       "EPSG:3857",
		`{'crs':'EPSG:3857',LIST:[{FEAT,` + named + `}]}`:                                                  "error: two coordinate systems",
		`{` + named + `,LIST:[AREA]} {LIST:[AREA]}`:                                                        "error: and others none",
		`{LIST:[AREA]} {LIST:[AREA],` + named + `}`:                                                        "error: and others none",
		`{FEAT,'geometry':AREA,` + named + `} AREA`:                                                        "error: and others none",
		`{LIST:[AREA],` + named + `} {LIST:[{FEAT,'geometry':null}]} {FEAT,'geometry':AREA,` + named + `}`: "EPSG:2263",
		`{'crs':'EPSG:4326',LIST:[AREA]} {LIST:[AREA]}`:                                                    "EPSG:4326",
		`{'crs':'EPSG:2263',LIST:[AREA]} {'crs':'urn:ogc:def:crs:EPSG::2263',LIST:[AREA]}`:                 "EPSG:2263",
		`{'crs':{},LIST:[]}`:                                                                               "error: names no coordinate system",
	} {
		if layer, err := ReadLayer(formattest.Stream(expand(text)), format.Options{}); err != nil {
			formattest.Check(t, text, "error: "+err.Error(), want)
		} else {
			formattest.Check(t, text, layer.CRS, want)
		}
	}
}

func TestOnlyWantedAttributesAreKept(t *testing.T) {
	o := format.Options{Attributes: func(name string) bool { return name == "b" }}
	got := formattest.Layer(ReadLayer, formattest.Stream(expand(`{FEAT,'id':1,'properties':{'a':'x','b':2}}`)), o)
	formattest.Check(t, "b", got, `{"a":null,"b":2,"id":null}`)
}

func TestAddParts(t *testing.T) {
	for text, want := range map[string]string{
		` AREA `: shape,
		`{FEAT,'crs':'EPSG:2263','geometry':AREA}`: shape + "EPSG:2263",
		`SPOT`: "<1 2>",
		`{'type':'MultiPoint','coordinates':[[1,2],[],[3,4,5]]}`:                       "<1 2><3 4>",
		`{'type':'MultiLineString','coordinates':[RING,[],[[0,0],[4,0],[0,4],[0,0]]]}`: "<><0 0 4 0 0 4 0 0>",
		`{LIST:[{FEAT,'geometry':AREA},{FEAT,'geometry':AREA}]}`:                       shape + shape,
		`AREA AREA`: "error: expected the end of the text",
		``:          "error: the text ends",
	} {
		var p index.Polygons
		p.AddPolygon()
		system, err := AddParts(&p, []byte(expand(text)))
		got := formattest.Shape(&p, 0) + system
		if err != nil {
			got = "error: " + err.Error()
		}
		formattest.Check(t, text, got, want)
	}
}

func TestDamage(t *testing.T) {
	text := expand(`{LIST:[{FEAT,'id':1,'geometry':AREA},{FEAT,'id':2,'properties':{'a':'b'},'geometry':AREA}]}`)
	formattest.CheckDamage(t, []byte(text), 1, func(b []byte) string { return formattest.Layer(ReadLayer, formattest.Stream(b), format.Options{}) })
}

func FuzzReadLayer(f *testing.F) {
	for text := range layers {
		f.Add([]byte(expand(text)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got := formattest.Layer(ReadLayer, formattest.Stream(text), format.Options{})
		// White space must not matter, except within an attribute that holds JSON.
		var indented bytes.Buffer
		if json.Indent(&indented, text, "", "\t") == nil && !formattest.Failed(got) && !strings.Contains(got, `\"`) {
			formattest.Check(t, "indented", formattest.Layer(ReadLayer, formattest.Stream(indented.Bytes()), format.Options{}), got)
		}
	})
}
