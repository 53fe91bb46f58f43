package tiled

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

var ground = format.Options{Layer: "ground"}

// tiled returns a map of 16 by 8 cells, whose tile 1 is solid from (1, 1) to (5, 3) and whose tile 2 is not solid.
func tiled(attributes, tileset, data string) string {
	return `<map ` + attributes + ` height="2" tilewidth="16" tileheight="8"><tileset firstgid="1" ` + tileset + `
		<tile id="0" type="rock"><properties><property name="row" value="r"/></properties>
		<objectgroup><object id="4" name="ledge" x="1" y="1" width="4" height="2"/></objectgroup></tile></tileset>
		<group name="all" offsetx="100"><layer name="ground" width="2" height="2">` + data + `</layer></group></map>`
}

const (
	orthogonal = `orientation="orthogonal"`
	plainTiles = `tilewidth="16" tileheight="8">`
)

func lastCell(gid uint32) string {
	return fmt.Sprintf("<data encoding='csv'>\n2,0,\n0,%d\n</data>", gid)
}

// On the orthogonal map, the last cell reaches from (116, 8) to (132, 16).
var workedTiles = []struct {
	name, attributes, tileset string
	flags                     uint32
	box                       string
}{
	{"plain", orthogonal, plainTiles, 0, "{117 9 121 11}"},
	{"flipped across", orthogonal, plainTiles, flipX, "{127 9 131 11}"},
	{"flipped down", orthogonal, plainTiles, flipY, "{117 13 121 15}"},
	// The picture is then 8 by 16, and still stands on the cell's bottom left.
	{"flipped diagonally", orthogonal, plainTiles, flipDiagonal, "{117 1 119 5}"},
	{"turned clockwise", orthogonal, plainTiles, flipDiagonal | flipX, "{121 1 123 5}"},
	{"turned anticlockwise", orthogonal, plainTiles, flipDiagonal | flipY, "{117 11 119 15}"},
	{"tall, with an offset", orthogonal, `tilewidth="16" tileheight="32"><tileoffset x="2" y="3"/>`, 0, "{119 -12 123 -10}"},
	{"stretched to the cell", orthogonal, `tilewidth="8" tileheight="8" tilerendersize="grid">`, 0, "{118 9 126 11}"},
	{"fitted in the cell", orthogonal, `tilewidth="8" tileheight="8" tilerendersize="grid" fillmode="preserve-aspect-fit">`, 0, "{121 9 125 11}"},
	{"oblique", `orientation="oblique" skewx="4" skewy="2"`, plainTiles, 0, "{125 11 129 13}"},
	{"isometric", `orientation="isometric"`, plainTiles, 0, "{109 9 113 11}"},
	{"on an isometric grid", `orientation="isometric"`, `tilewidth="16" tileheight="32"><grid orientation="isometric" width="16" height="8"/>`, 0, "{114 9 120 12}"},
	{"staggered rows", `orientation="staggered" staggeraxis="y" staggerindex="odd"`, plainTiles, 0, "{125 5 129 7}"},
	{"staggered columns", `orientation="staggered" staggeraxis="x" staggerindex="even"`, plainTiles, 0, "{109 9 113 11}"},
	{"hexagonal rows", `orientation="hexagonal" hexsidelength="4" staggeraxis="y" staggerindex="even"`, plainTiles, 0, "{117 7 121 9}"},
	{"hexagonal columns, half a turn", `orientation="hexagonal" hexsidelength="8" staggeraxis="x" staggerindex="odd"`, plainTiles, flipDiagonal | turn120, "{123 17 127 19}"},
}

func TestWorkedTiles(t *testing.T) {
	for _, tc := range workedTiles {
		b := mustRead(t, "", tiled(tc.attributes, tc.tileset, lastCell(1|tc.flags)), ground).Polygons.Bounds()
		if got := fmt.Sprintf("{%v %v %v %v}", b.MinX, b.MinY, b.MaxX, b.MaxY); got != tc.box {
			t.Errorf("%s: the shape fills %s, want %s", tc.name, got, tc.box)
		}
	}
}

func pack(compression string, ids ...uint32) string {
	var packed bytes.Buffer
	var w io.WriteCloser = base64.NewEncoder(base64.StdEncoding, &packed)
	z := w
	switch compression {
	case "gzip":
		z = gzip.NewWriter(w)
	case "zlib":
		z = zlib.NewWriter(w)
	case "zstd":
		z, _ = zstd.NewWriter(w)
	}
	binary.Write(z, binary.LittleEndian, ids)
	z.Close()
	w.Close()
	return packed.String()
}

// encodings returns one layer in each way that Tiled saves it.
func encodings() (maps []string) {
	xml := func(data string) { maps = append(maps, tiled(orthogonal, plainTiles, data)) }
	json := func(data string) {
		maps = append(maps, `{"orientation":"orthogonal","tilewidth":16,"tileheight":8,"tilesets":[{"firstgid":1,"tilewidth":16,"tileheight":8,
			"tiles":[{"id":0,"type":"rock","properties":[{"name":"row","value":"r"}],"objectgroup":{"objects":[{"id":4,"name":"ledge","x":1,"y":1,"width":4,"height":2}]}}]}],
			"layers":[{"type":"tilelayer","name":"ground","offsetx":100,"width":2,"height":2,`+data+`}]}`)
	}
	xml(lastCell(1 | flipX))
	xml(`<data><tile gid="2"/><tile/><tile/><tile gid="2147483649"/></data>`)
	xml(`<data encoding="csv"> <chunk x="-16" y="0" width="1" height="1">2</chunk> <chunk x="1" y="-1" width="1" height="3">0,0,2147483649</chunk> </data>`)
	xml(`<data><chunk x="1" y="1" width="1" height="1"><tile gid="2147483649"/></chunk></data>`)
	json(`"data":[2, 0, 0, 2147483649]`)
	json(`"chunks":[{"x":-1,"y":1,"width":3,"height":1,"data":[2,0,2147483649]}]`)
	for _, compression := range []string{"", "gzip", "zlib", "zstd"} {
		text := pack(compression, 2, 0, 0, 1|flipX)
		xml(`<data encoding="base64" compression="` + compression + "\">\n  " + text + "\n </data>")
		xml(`<data encoding="base64" compression="` + compression + `"><chunk width="2" height="2">` + text + `</chunk></data>`)
		json(`"encoding":"base64","compression":"` + compression + `","data":"` + strings.ReplaceAll(text, "/", `\/`) + `"`)
		json(`"encoding":"base64","compression":"` + compression + `","chunks":[{"width":2,"height":2,"data":"` + text + `"}]`)
	}
	return maps
}

func TestEveryEncodingGivesTheSameTiles(t *testing.T) {
	for _, text := range encodings() {
		layer := mustRead(t, "", text, ground)
		formattest.Expect(t, layer, "127,9 131,11", "119,10 103,2")
		if got, want := formattest.Rows(layer), "name=ledge class=rock layer=ground id=4 visible=true tile=0 column=1 row=1 property_row=r"; got != want {
			t.Errorf("got %q, want %q, from %s", got, want, text)
		}
	}
}

func TestTileRefusals(t *testing.T) {
	for data, want := range map[string]string{
		lastCell(2):                                             `no tile in the layer "ground" has a collision shape`,
		`<data encoding="csv">1,1,1</data>`:                     "do not fill 2 by 2 cells",
		`<data encoding="csv">1,1,1,-1</data>`:                  `"-1" is not a tile's number`,
		`<data encoding="hex">01</data>`:                        `encoding "hex" is unknown`,
		`<data encoding="base64" compression="lz4">AAAA</data>`: `compression "lz4" is unknown`,
		`<data encoding="base64" compression="gzip">` + pack("gzip", 1, 1, 1, 1)[:32] + `</data>`:        "cannot be read",
		`<data encoding="base64" compression="zlib">` + pack("zlib", make([]uint32, 1e5)...) + `</data>`: "do not fill",
		`<data encoding="csv"><chunk width="99999" height="99999">1</chunk></data>`:                      "limit of 67108864",
		`<data encoding="csv"><chunk width="-1" height="-1">1</chunk></data>`:                            "-1 by -1 cells",
	} {
		_, err := ReadLayer(input("", tiled(orthogonal, plainTiles, data)), ground)
		formattest.Refused(t, err, want)
	}
	_, err := ReadLayer(input("", tiled(orthogonal, plainTiles, lastCell(1))), format.Options{})
	formattest.Refused(t, err, `set Options.Layer to one of "ground"`)
}

func FuzzTileLayer(f *testing.F) {
	for _, tc := range workedTiles {
		f.Add(tiled(tc.attributes, tc.tileset, lastCell(1|tc.flags)))
	}
	for _, text := range encodings() {
		f.Add(text)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "source") || strings.Contains(text, "template") {
			t.Skip()
		}
		if layer, err := ReadLayer(input(dir, text), ground); err == nil {
			formattest.WellFormed(t, layer)
		}
	})
}
