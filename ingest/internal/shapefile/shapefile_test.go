package shapefile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

const (
	first  = `[(0 0,0 8,8 8,8 0,0 0)(2 2,6 2,6 6,2 6,2 2)]{"name":"Zoë","big":1152921504606846977,"share":0.25,"open":true}` + "\n"
	second = `{"name":null,"big":null,"share":null,"open":null}` + "\n"
	third  = `[(3 3,5 5,5 3,3 3)][(10 0,12 2,12 0,10 0)]{"name":"東京","big":-3,"share":-1.5,"open":false}`
	areas  = first + second + third
)

// parts holds files by their extensions.
type parts map[string][]byte

func sample(t testing.TB, name string) parts {
	data := formattest.Sample(t, name+".shp.zip")
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	p := parts{}
	for _, member := range z.File {
		if p[path.Ext(member.Name)], err = fs.ReadFile(z, member.Name); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

// zipped holds the parts once under each stem.
func (p parts) zipped(stems ...string) []byte {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for _, stem := range stems {
		for _, extension := range slices.Sorted(maps.Keys(p)) {
			w, _ := z.CreateHeader(&zip.FileHeader{Name: stem + extension}) // writing to memory cannot fail
			_, _ = w.Write(p[extension])
		}
	}
	z.Close()
	return b.Bytes()
}

func (p parts) replace(extension, old, with string) {
	p[extension] = bytes.Replace(p[extension], []byte(old), []byte(with), 1)
}

func (p parts) layer(o format.Options) string {
	return formattest.Layer(ReadLayer, formattest.Stream(p.zipped("a")), o)
}

func TestReadLayer(t *testing.T) {
	latin := func(p parts) { p.replace(".dbf", "Zoë", "Zo\xeb "); p.replace(".dbf", "東京", "      ") }
	inLatin := strings.Replace(areas, `"東京"`, "null", 1)
	row := func(p parts, i int) []byte {
		return p[".dbf"][int(binary.LittleEndian.Uint16(p[".dbf"][8:]))+i*int(binary.LittleEndian.Uint16(p[".dbf"][10:])):]
	}
	for _, tc := range []struct {
		name     string
		edit     func(parts)
		encoding string
		want     string
	}{
		{"as written", func(parts) {}, "", areas},
		{"no .shx or .cpg", func(p parts) { delete(p, ".shx"); delete(p, ".cpg") }, "", areas},
		{"upper case", func(p parts) { p[".DBF"] = p[".dbf"]; delete(p, ".dbf") }, "", areas},
		{"deleted record", func(p parts) { row(p, 1)[0] = '*' }, "", first + third + "\ndeleted records left out: 1"},
		{"shape moved by an editor", func(p parts) {
			shp, entry := p[".shp"], p[".shx"][headerSize:]
			old := shp[headerSize:][:prefixSize+words(entry[4:])]
			p[".shp"] = slices.Concat(shp, old)
			binary.BigEndian.PutUint32(entry, uint32(len(shp)/2))
			clear(p[".shp"][headerSize+prefixSize : headerSize+len(old)])
		}, "", areas},
		{"code page", func(p parts) { latin(p); p[".cpg"] = []byte("ANSI 1251\r\n") }, "", strings.Replace(inLatin, "ë", "л", 1)},
		{"language driver", func(p parts) { latin(p); delete(p, ".cpg"); p[".dbf"][29] = 1 }, "", strings.Replace(inLatin, "ë", "δ", 1)},
		{"Greek driver", func(p parts) { latin(p); delete(p, ".cpg"); p[".dbf"][29] = 0x6a }, "", strings.Replace(inLatin, "ë", "Έ", 1)},
		{"Greek code page", func(p parts) { latin(p); p[".cpg"] = []byte("CP869") }, "", strings.Replace(inLatin, "ë", "ρ", 1)},
		{"Turkish driver", func(p parts) { latin(p); delete(p, ".cpg"); p[".dbf"][29] = 0x6b }, "", strings.Replace(inLatin, "ë", "Ù", 1)},
		{"Icelandic code page", func(p parts) { latin(p); p.replace(".dbf", "Zo\xeb", "Zo\x8c"); p[".cpg"] = []byte("861") }, "", strings.Replace(inLatin, "ë", "ð", 1)},
		{"driver that we lack", func(p parts) { p.replace(".dbf", "Zoë", "\xebZo "); delete(p, ".cpg"); p[".dbf"][29] = 0x69 }, "", "error: Options.Encoding"},
		{"no encoding", func(p parts) { latin(p); delete(p, ".cpg") }, "", inLatin + "\nthe .dbf names no encoding and is not UTF-8, so its text was read as Windows-1252"},
		{"chosen encoding", latin, "latin1", inLatin},
		{"wrong .cpg", func(p parts) { p.replace(".dbf", "Zoë", "\xebZo ") }, "", "error: Options.Encoding"},
		{"unknown .cpg", func(p parts) { p[".cpg"] = []byte("klingon") }, "", `error: "klingon"`},
		{"character cut in half", func(p parts) { p.replace(".dbf", "京", "京"[:2]+" ") }, "", strings.Replace(areas, "京", "", 1)},
		{"decimal comma", func(p parts) { p.replace(".dbf", "0.25", "0,25") }, "", areas},
		{"wide column of floats", func(p parts) { p.replace(".dbf", "1152921504606846977", "               1e30") }, "", strings.NewReplacer("1152921504606846977", "1e+30", "-3", "-3.0").Replace(areas)},
		{"text for a number", func(p parts) { p.replace(".dbf", "0.25", "many") }, "", `error: feature 0: attribute "share"`},
		{"fewer rows than shapes", func(p parts) { p[".dbf"][4]-- }, "", "error: the .dbf has 2 records"},
		{"MultiPatch", func(p parts) { p[".shp"][headerSize+prefixSize] = multiPatch }, "", "error: a MultiPatch"},
	} {
		p := sample(t, "areas")
		tc.edit(p)
		formattest.Check(t, tc.name, p.layer(format.Options{Encoding: tc.encoding}), tc.want)
	}
}

func TestPoints(t *testing.T) {
	formattest.Check(t, "spots", formattest.Points(Open, formattest.Stream(formattest.Sample(t, "spots.shp.zip")), format.Options{}),
		`{"name":"Zoë","big":1152921504606846977,"share":0.25,"open":true,"geometry":"POINT Z (1 1.5 7)"}
{"name":null,"big":null,"share":null,"open":null,"geometry":null}
{"name":"東京","big":-3,"share":-1.5,"open":false,"geometry":"POINT Z (-4 3.25 8)"}`)
}

func TestGuessedEncodingOfPointsIsNoted(t *testing.T) {
	p := sample(t, "spots")
	p.replace(".dbf", "Zoë", "\xebZo ")
	delete(p, ".cpg")
	source, err := Open(formattest.Stream(p.zipped("a")), format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	for range source.Blocks(t.Context(), format.Everything(source.Schema())) { // none is decoded yet
	}
	if notes := source.(*features.Table).Notes(); len(notes) != 1 || !strings.Contains(notes[0], "Windows-1252") {
		t.Errorf("got %q, want the guess", notes)
	}
}

func TestLayersOfAZip(t *testing.T) {
	p := sample(t, "areas")
	for _, tc := range []struct {
		stems       []string
		layer, want string
	}{
		{[]string{"../deep/er/zones", "__MACOSX/deep/._zones"}, "", areas},
		{[]string{"x/a", `y\a`, "z/b"}, "", `error: one of "x/a", "y/a", "b"`},
		{[]string{"x/a", `y\a`, "z/b"}, "y/a", areas},
		{nil, "", "error: holds no .shp"},
	} {
		formattest.Check(t, fmt.Sprint(tc.stems), formattest.Layer(ReadLayer, formattest.Stream(p.zipped(tc.stems...)), format.Options{Layer: tc.layer}), tc.want)
	}
}

func TestZipBombIsRefusedUnread(t *testing.T) {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	if _, err := z.CreateRaw(&zip.FileHeader{Name: "a.shp", Method: zip.Deflate, UncompressedSize64: 1 << 30}); err != nil {
		t.Fatal(err)
	}
	z.Close()
	formattest.Check(t, "bomb", formattest.Layer(ReadLayer, formattest.Stream(b.Bytes()), format.Options{}), "error: more than the limit")
}

func TestChecksumOfTheTableIsChecked(t *testing.T) {
	data := bytes.Replace(sample(t, "areas").zipped("a"), []byte("0.25"), []byte("0.26"), 1)
	formattest.Check(t, "changed", formattest.Layer(ReadLayer, formattest.Stream(data), format.Options{}), "error: its .dbf is damaged: zip: checksum")
}

func TestFilesBesideTheShp(t *testing.T) {
	p := sample(t, "areas")
	shp := formattest.Save(t, "a.b.shp", p[".shp"])
	beside := func(name string) string { return filepath.Join(filepath.Dir(shp), name) }
	for name, data := range map[string][]byte{"A.B.DBF": p[".dbf"], "a.b.prj": p[".prj"]} {
		if err := os.WriteFile(beside(name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	formattest.Check(t, "plain", formattest.Layer(ReadLayer, formattest.File(t, shp), format.Options{}), areas)
	if layer, err := ReadLayer(formattest.File(t, shp), format.Options{}); err != nil || layer.CRS != string(p[".prj"]) {
		t.Errorf("got %v, %v; want the .prj", layer, err)
	}
	formattest.Check(t, "stream", formattest.Layer(ReadLayer, formattest.Stream(p[".shp"]), format.Options{}), "error: needs the files beside it")
	if err := os.Mkdir(beside("a.b.cpg"), 0o700); err != nil {
		t.Fatal(err)
	}
	formattest.Check(t, "folder", formattest.Layer(ReadLayer, formattest.File(t, shp), format.Options{}), "error: its .cpg: is not a regular file")
}

func TestDamage(t *testing.T) {
	for _, tc := range []struct{ extension, without string }{{".shp", ""}, {".shp", ".shx"}, {".shx", ""}, {".dbf", ""}} {
		p := sample(t, "areas")
		delete(p, tc.without)
		formattest.CheckDamage(t, bytes.TrimSuffix(p[tc.extension], []byte{0x1a}), 3, func(data []byte) string {
			p[tc.extension] = data
			return p.layer(format.Options{})
		})
	}
}

func FuzzShapefile(f *testing.F) {
	for _, name := range []string{"areas", "spots"} {
		p := sample(f, name)
		f.Add(p[".shp"], p[".shx"], p[".dbf"], p[".cpg"])
	}
	f.Fuzz(func(t *testing.T, shp, shx, dbf, cpg []byte) {
		p := parts{".shp": shp, ".shx": shx, ".dbf": dbf, ".cpg": cpg}
		maps.DeleteFunc(p, func(_ string, data []byte) bool { return len(data) == 0 })
		table := formattest.Points(Open, formattest.Stream(p.zipped("a")), format.Options{})
		if !formattest.Failed(p.layer(format.Options{})) && formattest.Failed(table) {
			t.Errorf("it is a sound layer but not a sound table: %s", table)
		}
	})
}
