package kml

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

const shape = "[(0 0,4 0,0 4,0 0)]"

// expand writes out the abbreviations of the tests' KML.
var expand = strings.NewReplacer(
	"RING", `<LinearRing><coordinates>0,0 4,0 0,4</coordinates></LinearRing>`,
	"AREA", `<Polygon><outerBoundaryIs><LinearRing><coordinates>0,0,9 4,0,9 0,4,9</coordinates></LinearRing></outerBoundaryIs></Polygon>`,
	"<P>", "<Placemark>", "</P>", "</Placemark>",
).Replace

func show(text string, o format.Options) string {
	return formattest.Layer(ReadLayer, formattest.Stream(expand(text)), o)
}

func ring(coordinates string) string {
	return "<P><Polygon><outerBoundaryIs><LinearRing><coordinates>" + coordinates + "</coordinates></LinearRing></outerBoundaryIs></Polygon></P>"
}

const town = `<?xml version="1.0"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Document><name>Town</name>
<Style id="s"><name>no</name></Style>
<Folder><name>North</name>
 <P><name> Zoë </name><description><![CDATA[<b>1</b>]]></description>AREA
  <ExtendedData><Data name="zip"><displayName>Zip</displayName><value>007</value></Data><Data name="name"><value>z</value></Data></ExtendedData></P>
 <Folder><P><ExtendedData><SchemaData schemaUrl="#t"><SimpleData name="n">7</SimpleData><SimpleData name="b">1</SimpleData></SchemaData></ExtendedData></P><name>Park</name></Folder>
</Folder>
<P><name>pin</name><Point><coordinates>1,2</coordinates></Point></P>
<Schema id="t"><SimpleField name="n" type="int"/><SimpleField name="b" type="bool"/></Schema>
</Document></kml>`

var layers = map[string]string{
	town: shape + `{"name":"Zoë","description":"<b>1</b>","folder":"North","zip":"007","name_":"z","n":null,"b":null}
{"name":null,"description":null,"folder":"Park","zip":null,"name_":null,"n":7,"b":true}
<1 2>{"name":"pin","description":null,"folder":null,"zip":null,"name_":null,"n":null,"b":null}`,
	`<kml/>`: "",
	`<k:kml xmlns:k="http://earth.google.com/kml/2.1"><k:Placemark>AREA</k:Placemark></k:kml>`:                     shape,
	`<P><Polygon><outerBoundaryIs>RING</outerBoundaryIs><innerBoundaryIs>RINGRING</innerBoundaryIs></Polygon></P>`: "[" + strings.Repeat("(0 0,4 0,0 4,0 0)", 3) + "]",
	`<P><MultiGeometry>AREA<MultiGeometry>AREARING</MultiGeometry></MultiGeometry></P>`:                            shape + shape + "<0 0 4 0 0 4 0 0>",
	`<P><LineString><coordinates>0,0 4,0 0,4 0,0</coordinates></LineString></P>`:                                   "<0 0 4 0 0 4 0 0>",
	`<P><gx:Track><gx:coord>1 2 3</gx:coord><gx:coord>4 5 6</gx:coord></gx:Track></P>`:                             "<>",
	`<?xml version="1.0" encoding="ISO-8859-1"?><P><name>` + "\xe9</name></P>":                                     `{"name":"é"}`,
	ring("\n\t0, 0, 9\r\n4e0 ,0 <!-- a --> 0,+4.\n"):                                                               shape,
	`<Folder><P>AREA</P><NetworkLink><Link><href>more.kml</href></Link></NetworkLink></Folder>`:                    shape + "\n" + `network links not followed: 1, the first to "more.kml"`,

	`<kml><NetworkLink><Link><href>more.kml</href></Link></NetworkLink></kml>`: `error: only a NetworkLink to "more.kml"`,
	"\n" + ring("0 0 4 0 0 4"):      `error: line 2: feature 0: the coordinates at "0 0 4 0 0 4"`,
	ring("0,0,4,0,0,4"):             "error: spaces between positions",
	ring("0,0 4,0-1,4"):             `error: at "4,0-1,4"`,
	ring("0,0 4,0 0,"):              `error: at "0,"`,
	ring("0,0 4,0 0,1e999"):         "error: must be finite",
	"<P><name>\xe9</name></P>":      "error: Options.Encoding",
	"<kml><P>AREA</P>":              "error: not valid XML",
	"<html/>":                       "error: not KML",
	"":                              "error: not KML",
	strings.Repeat("<Folder>", 300): "error: limit of 256",
}

func TestReadLayer(t *testing.T) {
	for text, want := range layers {
		formattest.Check(t, text, show(text, format.Options{}), want)
	}
	const mislabelled = `<?xml version="1.0" encoding="ISO-8859-1"?><P><name>` + "\xeb</name></P>"
	formattest.Check(t, "encoding", show(mislabelled, format.Options{Encoding: "windows-1251"}), `{"name":"л"}`)
}

func TestEncodings(t *testing.T) {
	declaring := func(label string) string {
		return `<?xml version="1.0" encoding="` + label + `"?><P><name>é</name></P>`
	}
	formattest.Check(t, "saved again with a mark", show("\uFEFF"+declaring("ISO-8859-1"), format.Options{}), `{"name":"é"}`)
	formattest.Check(t, "saved again as UTF-8", show(declaring("utf-16"), format.Options{}), `{"name":"é"}`)
	formattest.Check(t, "unknown", show(declaring("ANSI"), format.Options{}), "error: correct it on the first line")
}

func TestOtherKindsOfData(t *testing.T) {
	const old = `<Document><Schema name="zone" parent="Placemark"><SimpleField name="n" type="int"/></Schema><zone><n>7</n>AREA</zone></Document>`
	formattest.Check(t, "KML 2.0", show(old, format.Options{}), shape+`{"n":7}`)
	formattest.Check(t, "own namespace", show(`<P><ExtendedData xmlns:c="c"><c:site>14</c:site></ExtendedData></P>`, format.Options{}), `{"site":"14"}`)
}

func TestFoldersAreLayers(t *testing.T) {
	names, err := Layers(formattest.Stream(expand(town)), format.Options{})
	formattest.Check(t, "names", fmt.Sprint(names, err), "[North Park] <nil>")
	formattest.Check(t, "inner", show(town, format.Options{Layer: "park"}), `{"folder":"Park","n":7,"b":true}`)
	if got := show(town, format.Options{Layer: "North"}); strings.Count(got, "{") != 2 {
		t.Errorf("got %s, want the folder's placemark and its subfolder's", got)
	}
	formattest.Check(t, "other", show(town, format.Options{Layer: "South"}), `error: has no layer "South"`)
}

func TestPoints(t *testing.T) {
	text := expand(`<kml><P><name>a</name><Point><coordinates>1,2,3</coordinates></Point></P><P></P></kml>`)
	formattest.Check(t, "pins", formattest.Points(Open, formattest.Stream(text), format.Options{}),
		`{"name":"a","geometry":"POINT Z (1 2 3)"}`+"\n"+`{"name":null,"geometry":null}`)
}

// zipped takes each member's name and then its text.
func zipped(members ...string) []byte {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for i := 0; i < len(members); i += 2 {
		w, _ := z.Create(members[i]) // writing to memory cannot fail
		_, _ = w.Write([]byte(expand(members[i+1])))
	}
	z.Close()
	return b.Bytes()
}

func asLayer(data []byte) string {
	return formattest.Layer(ReadLayer, formattest.Stream(data), format.Options{})
}

func TestKMZ(t *testing.T) {
	link := func(to string) string { return "<NetworkLink><Link><href>" + to + "</href></Link></NetworkLink>" }
	for _, tc := range []struct {
		members []string
		want    string
	}{
		{[]string{"files/a.kml", "<P></P>", "._map.kml", "", "Map.KML", "<P>AREA</P>"},
			shape + "\n" + `KML files left out, since the main one does not link to them: 1, such as "files/a.kml"; unzip it and give the folder`},
		{[]string{
			"doc.kml", "<kml>" + link("layers/a%20b.kml") + link("layers/a b.kml") + "</kml>",
			"layers/a b.kml", "<Document><name>A</name><P>AREA</P>" + link("../doc.kml") + "</Document>",
		}, shape + `{"folder":"A"}`},
		{[]string{"doc.kml", "<kml>"}, "error: doc.kml: line 1: not valid XML"},
		{[]string{"a.png", ""}, "error: holds no .kml"},
	} {
		formattest.Check(t, fmt.Sprint(tc.members), asLayer(zipped(tc.members...)), tc.want)
	}
}

func TestDamage(t *testing.T) { formattest.CheckDamage(t, []byte(expand(town)), 3, asLayer) }

func FuzzReadLayer(f *testing.F) {
	for text := range layers {
		f.Add([]byte(expand(text)))
	}
	f.Add(zipped("doc.kml", town))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := asLayer(data); !bytes.HasPrefix(data, []byte("PK")) && !formattest.Failed(got) && !bytes.Contains(data, []byte("href")) {
			if inZip := asLayer(zipped("doc.kml", string(data))); expand(string(data)) == string(data) && inZip != got {
				t.Errorf("as KML it gives %s, and as KMZ %s", got, inZip)
			}
		}
	})
}
