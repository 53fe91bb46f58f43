package tiled

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

// beside are the files that the maps of these tests refer to.
var beside = map[string]string{
	"sets/props.tsx": `<tileset tilewidth="16" tileheight="32">
		<tile id="1" type="chest"><properties><property name="gold" type="int" value="5"/><property name="locked" type="bool" value="true"/></properties></tile></tileset>`,
	"sets/pictures.tsj": `{"tilewidth":99,"tileheight":99,"objectalignment":"center","tileoffset":{"x":0,"y":5},
		"tiles":[{"id":0,"image":"a.png","imagewidth":40,"imageheight":20}]}`,
	"parts/wedge.tx": `<template><object name="wedge" type="trap" rotation="90"><properties>
		<property name="damage" type="int" value="3"/><property name="sound" value="snap"/></properties>
		<polygon points="0,0 20,0 0,10"/></object></template>`,
	"parts/chest.tj": `{"type":"template","tileset":{"firstgid":1,"source":"../sets/props.tsx"},"object":{"gid":2,"width":16,"height":32}}`,
	"parts/loop.tx":  `<template><object template="loop.tx"/></template>`,
	"parts/empty.tx": ``,
	"parts/fat.tx":   `<template><object><properties><property name="p" value="` + strings.Repeat("x", 1<<20) + `"/></properties></object></template>`,
}

func folder(t testing.TB) string {
	dir := t.TempDir()
	for name, text := range beside {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func input(dir, text string) format.Input {
	return format.Input{Reader: strings.NewReader(text), Path: filepath.Join(dir, "map")}
}

func mustRead(t *testing.T, dir, text string, options format.Options) *polyslab.Layer {
	t.Helper()
	layer, err := ReadLayer(input(dir, text), options)
	if err != nil {
		t.Fatal(err)
	}
	return layer
}

func tmx(orientation, objects string) string {
	return `<map orientation="` + orientation + `" width="6" height="4" tilewidth="64" tileheight="32" skewx="16" skewy="-16">
		<tileset firstgid="1" source="sets/props.tsx"/><tileset firstgid="50" source="sets/pictures.tsj"/>
		<tileset firstgid="60" source="lost.tsx"/><objectgroup name="things">` + objects + `</objectgroup></map>`
}

func tmj(orientation, objects string) string {
	return `{"orientation":"` + orientation + `","width":6,"height":4,"tilewidth":64,"tileheight":32,"skewx":16,"skewy":-16,
		"tilesets":[{"firstgid":1,"source":"sets/props.tsx"},{"firstgid":50,"source":"sets/pictures.tsj"}],
		"layers":[{"type":"objectgroup","name":"things","objects":[` + objects + `]}]}`
}

var workedObjects = []struct{ name, orientation, xml, json, inside, outside string }{
	{"rectangle", "orthogonal", `<object x="10" y="20" width="30" height="5"/>`,
		`{"x":10,"y":20,"width":30,"height":5}`, "10,20 40,25", "9.9,22 25,19.9 25,25.1"},
	{"rectangle turned clockwise about its corner", "staggered", `<object x="10" y="20" width="30" height="5" rotation="90"/>`,
		`{"x":10,"y":20,"width":30,"height":5,"rotation":90}`, "10,20 5,50 10,50", "10.1,30 4.9,30 25,22"},
	{"polygon with relative points", "hexagonal", `<object x="100" y="100"><polygon points="0,0 -20,0 0,10"/></object>`,
		`{"x":100,"y":100,"polygon":[{"x":0,"y":0},{"x":-20,"y":0},{"x":0,"y":10}]}`, "95,102 90,105", "85,108 -5,2"},
	// Centre (20, 10), radii 20 and 10: (36, 16) is on it, since 0.8² + 0.6² = 1.
	{"ellipse", "orthogonal", `<object width="40" height="20"><ellipse/></object>`,
		`{"width":40,"height":20,"ellipse":true}`, "0,10 20,20 35.98,15.98", "36.02,16.02 1,1"},
	// Its right end is a circle of radius 10 about (30, 10).
	{"capsule", "orthogonal", `<object width="40" height="20"><capsule/></object>`,
		`{"width":40,"height":20,"capsule":true}`, "10,0 30,20 37.98,15.98", "38.02,16.02 1,1"},
	{"tile, anchored bottom left and flipped", "orthogonal", `<object gid="2147483649" x="10" y="100" width="32" height="64"/>`,
		`{"gid":2147483649,"x":10,"y":100,"width":32,"height":64}`, "10,100 42,36", "20,101 9,50 20,35"},
	{"tile of its tileset's size, turned", "orthogonal", `<object gid="1" x="10" y="100" rotation="90"/>`,
		`{"gid":1,"x":10,"y":100,"rotation":90}`, "10,100 42,116", "20,99 43,110 20,117"},
	// Twice the picture's size, so the offset of 5 becomes 10.
	{"centred tile with an offset", "orthogonal", `<object gid="50" x="100" y="100" width="80" height="40"/>`,
		`{"gid":50,"x":100,"y":100,"width":80,"height":40}`, "60,90 140,130", "100,89 100,131 59,100"},
	{"template", "orthogonal", `<object template="parts/wedge.tx" x="50" y="50"/>`,
		`{"template":"parts/wedge.tx","x":50,"y":50}`, "48,55 50,70", "55,52"},
	{"template with its rotation set back", "orthogonal", `<object template="parts/wedge.tx" x="50" y="50" rotation="0"/>`,
		`{"template":"parts/wedge.tx","x":50,"y":50,"rotation":0}`, "55,52", "48,55"},
	{"template of a tile", "orthogonal", `<object template="parts/chest.tj" x="50" y="50"/>`,
		`{"template":"parts/chest.tj","x":50,"y":50}`, "50,50 66,18", "55,51 67,30"},
	// The second cell of the second row: each row is 16 to the right, and each column 16 up.
	{"oblique rectangle", "oblique", `<object x="64" y="32" width="64" height="32"/>`,
		`{"x":64,"y":32,"width":64,"height":32}`, "80,16 144,0 160,32 96,48", "80,20 100,8 156,20 140,40"},
	{"oblique tile, upright", "oblique", `<object gid="1" x="64" y="32"/>`,
		`{"gid":1,"x":64,"y":32}`, "80,16 96,-16", "79,0 97,0 90,17"},
	// The map's top corner is at (128, 0). One tile to the right of it is the
	// diamond (160, 16), (192, 32), (160, 48), (128, 32).
	{"isometric rectangle", "isometric", `<object x="32" y="0" width="32" height="32"/>`,
		`{"x":32,"y":0,"width":32,"height":32}`, "160,16 192,32 160,48 128,32", "130,18 190,46 40,10"},
	{"isometric rectangle, turned on screen", "isometric", `<object x="32" y="0" width="32" height="32" rotation="90"/>`,
		`{"x":32,"y":0,"width":32,"height":32,"rotation":90}`, "160,16 144,48 128,16 144,-16", "144,49 127,16 170,32"},
	// Centre (160, 32), radii 32/√2 and 16/√2.
	{"isometric circle", "isometric", `<object x="32" y="0" width="32" height="32"><ellipse/></object>`,
		`{"x":32,"y":0,"width":32,"height":32,"ellipse":true}`, "182.6,32 160,43.3", "182.7,32 160,43.4"},
	{"isometric tile, upright and anchored bottom centre", "isometric", `<object gid="1" x="32" y="0"/>`,
		`{"gid":1,"x":32,"y":0}`, "152,16 168,-16", "151,0 169,0 160,17"},
}

func TestWorkedObjects(t *testing.T) {
	dir := folder(t)
	for _, tc := range workedObjects {
		for notation, text := range map[string]string{"tmx": tmx(tc.orientation, tc.xml), "tmj": tmj(tc.orientation, tc.json)} {
			t.Run(tc.name+"/"+notation, func(t *testing.T) {
				formattest.Expect(t, mustRead(t, dir, text, format.Options{}), tc.inside, tc.outside)
			})
		}
	}
}

const grouped = `<map orientation="isometric" height="4" tilewidth="64" tileheight="32">
	<layer name="floor"><data><tile gid="1"/></data></layer>
	<group name="town" offsetx="1000" offsety="100" visible="0"><group name="inn" offsety="10">
		<objectgroup name="beds" offsetx="1"><object id="1" width="32" height="32"/></objectgroup></group></group>
	<objectgroup name="wild"><object id="2" width="32" height="32"/><object id="3" template="lost.tx"/></objectgroup></map>`

func TestGroupsAddOffsetsAndSelect(t *testing.T) {
	for _, name := range []string{"town", "inn", "beds"} {
		layer := mustRead(t, "", grouped, format.Options{Layer: name})
		formattest.Expect(t, layer, "1129,110 1161,126", "1129,109 1162,126 128,16")
		if got, want := formattest.Rows(layer), "layer=beds id=1 visible=false"; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	names, err := Layers(input("", grouped), format.Options{})
	if want := []string{"floor", "town", "inn", "beds", "wild"}; err != nil || !slices.Equal(names, want) {
		t.Errorf("Layers = %q, %v; want %q", names, err, want)
	}
	_, err = ReadLayer(input("", grouped), format.Options{Layer: "roof"})
	formattest.Refused(t, err, `one of "floor", "town", "inn", "beds", "wild"`)
}

func TestAttributes(t *testing.T) {
	const want = "name=wedge class=trap layer=things id=1 visible=true damage=9 sound=snap\n" +
		"class=chest layer=things id=2 visible=false gold=5 locked=false\n" +
		"name=é class=sign layer=things id=3 visible=true property_name=a\nb stats.hp=1.5 tags.0=x"
	dir := folder(t)
	for _, text := range []string{
		"\ufeff" + tmx("orthogonal", `
			<object id="1" template="parts/wedge.tx"><properties><property name="damage" type="int" value="9"/></properties></object>
			<object id="2" template="parts/chest.tj" visible="0"><properties><property name="locked" type="bool" value="false"/></properties></object>
			<object id="3" name="é" class="sign"><properties><property name="name">a`+"\r\n"+`b</property>
				<property name="stats" type="class"><properties><property name="hp" type="float" value="1.5"/></properties></property>
				<property name="tags" type="list"><item value="x"/></property></properties></object>`),
		"\ufeff" + tmj("orthogonal", `
			{"id":1,"template":"parts/wedge.tx","properties":[{"name":"damage","type":"int","value":9}]},
			{"id":2,"template":"parts/chest.tj","visible":false,"properties":[{"name":"locked","type":"bool","value":false}]},
			{"id":3,"name":"é","type":"sign","properties":[{"name":"name","type":"string","value":"a\nb"},
				{"name":"stats","type":"class","value":{"hp":1.5}},{"name":"tags","type":"list","value":[{"type":"string","value":"x"}]}]}`),
	} {
		layer := mustRead(t, dir, text, format.Options{})
		if got := formattest.Rows(layer); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
		if damage, _ := layer.Attributes.Schema().FieldsByName("damage"); damage[0].Type.Name() != "int64" {
			t.Errorf("damage is %v, want int64", damage[0].Type)
		}
	}
}

func TestObjectsWithoutAreaKeepTheirNumbers(t *testing.T) {
	layer := mustRead(t, "", tmx("orthogonal", `<object x="1" y="1"><point/></object><object x="1" y="1"/>
		<object><polyline points="0,0 9,0 0,9 0,0"/></object><object width="9" height="9"><text>hello</text></object>`), format.Options{})
	formattest.Expect(t, layer, "", "1,1 2,2")
	want := []string{"objects that enclose nothing: text (1)"}
	if got, want := fmt.Sprint(slices.Collect(layer.Polygons.Marks())), "[{0 [1 1]} {1 [1 1]} {2 [0 0 9 0 0 9 0 0]}]"; got != want {
		t.Errorf("the marks are %s, want %s", got, want)
	}
	if layer.Polygons.Len() != 4 || !slices.Equal(layer.Notes, want) || !layer.YDown {
		t.Errorf("got %d polygons, YDown %v and the notes %q", layer.Polygons.Len(), layer.YDown, layer.Notes)
	}
}

func TestMapInAZipFindsItsFilesThere(t *testing.T) {
	t.Chdir(folder(t)) // which has another wedge
	archive := fstest.MapFS{"game/parts/wedge.tx": {Data: []byte(`<template><object width="4" height="4"/></template>`)}}
	read := func(template string) (*polyslab.Layer, error) {
		in := formattest.Stream(tmx("orthogonal", `<object template="`+template+`"/>`))
		in.Archive, in.Member = archive, "game/map.tmx"
		return ReadLayer(in, format.Options{})
	}
	layer, err := read("parts/wedge.tx")
	formattest.Must(t, err)
	formattest.Expect(t, layer, "3,3", "-1,5")
	_, err = read("../../parts/chest.tj")
	formattest.Refused(t, err, "there is no file")
}

func TestToleranceIsTheUsers(t *testing.T) {
	text := tmx("orthogonal", `<object width="20" height="20"><ellipse/></object>`)
	formattest.Expect(t, mustRead(t, "", text, format.Options{Tolerance: 5}), "14,14", "16,16")
	formattest.Expect(t, mustRead(t, "", text, format.Options{Tolerance: 1e-6}), "17.99999,15.99999", "18.00001,16.00001")
}

func TestRefusals(t *testing.T) {
	dir := folder(t)
	one := func(attributes string) string { return tmx("orthogonal", `<object id="7" `+attributes+`/>`) }
	for _, tc := range []struct{ text, want string }{
		{one(`template="parts/lost.tx"`), `layer "things": object 7: template "parts/lost.tx": there is no file`},
		{one(`gid="60"`), `tileset "lost.tsx": there is no file`},
		{one(`template="parts/loop.tx"`), "refers to itself"},
		{one(`template="parts"`), "not a regular file"},
		{one(`template="parts/empty.tx"`), "is empty"},
		{one(`template="sets/props.tsx"`), "not a Tiled template"},
		{one(`x="1,5"`), `line 3: "1,5" is not the number`},
		{one(`x="NaN" width="1" height="1"`), "finite"},
		{tmx("orthogonal", `<object><polygon points="0,0 1"/></object>`), `"1" of a polygon is not two numbers`},
		{tmx("orthogonal", strings.Repeat(`<object template="parts/fat.tx"/>`, 300)), "limit of 256 MiB"},
		{tmx("round", ""), `orientation "round" is not supported`},
		{beside["sets/props.tsx"], "not a Tiled map"},
		{"", "neither XML nor JSON"},
		{`<map orientation="orthogonal">` + strings.Repeat("<group>", 300), "limit of 256 levels"},
		{strings.Repeat(`{"layers":[`, 300) + strings.Repeat("]}", 300), "limit of 256 levels"},
		{tmj("orthogonal", `{"properties":[{"name":"p","value":`+strings.Repeat(`{"a":`, 300)+"1"+strings.Repeat("}", 300)+`}]}`), "limit of 256 levels"},
	} {
		_, err := ReadLayer(input(dir, tc.text), format.Options{})
		formattest.Refused(t, err, tc.want)
	}
}

func TestTruncatedMapIsRefused(t *testing.T) {
	for _, text := range []string{tmx("orthogonal", workedObjects[2].xml), tmj("orthogonal", workedObjects[2].json)} {
		for end := range len(text) {
			if _, err := ReadLayer(input("", text[:end]), format.Options{}); err == nil {
				t.Fatalf("read %q", text[:end])
			}
		}
	}
}

func FuzzReadLayer(f *testing.F) {
	for _, tc := range workedObjects {
		f.Add(tmx(tc.orientation, tc.xml))
		f.Add(tmj(tc.orientation, tc.json))
	}
	f.Add(grouped)
	f.Add(tmx("orthogonal", `<object><properties><property name="a" type="list"><item type="int" value="1"/></property></properties></object>`))
	dir, leavesFolder := folder(f), regexp.MustCompile(`\.\.|[=:]\s*["'][/\\&]`)
	f.Fuzz(func(t *testing.T, text string) {
		if leavesFolder.MatchString(text) {
			t.Skip()
		}
		if layer, err := ReadLayer(input(dir, text), format.Options{}); err == nil {
			formattest.WellFormed(t, layer)
		}
	})
}
