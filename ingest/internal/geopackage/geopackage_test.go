package geopackage

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

const areas = `[(0 0,8 0,8 8,0 8,0 0)(2 2,2 6,6 6,6 2,2 2)]{"fid":1,"name":"Zoë","big":1152921504606846977,"share":0.25,"open":true,"seen":"2024-02-29T13:30:00.000000Z"}
{"fid":2,"name":null,"big":null,"share":null,"open":null,"seen":null}
[(3 3,5 3,5 5,3 3)][(10 0,12 0,12 2,10 0)]{"fid":3,"name":"東京","big":-3,"share":-1.5,"open":false,"seen":null}`

// edited returns the path of the sample after a script, and the editor, which is still open.
func edited(t *testing.T, script string) (string, *sql.DB) {
	path := formattest.Save(t, "both.gpkg", formattest.Sample(t, "both.gpkg"))
	return path, edit(t, path, script)
}

func edit(t testing.TB, path, script string) *sql.DB {
	db, err := sql.Open("sqlite", path)
	if err == nil {
		t.Cleanup(func() { db.Close() })
		_, err = db.Exec("PRAGMA synchronous = off;" + script)
	}
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func show(t *testing.T, path, name string) string {
	return formattest.Layer(ReadLayer, formattest.File(t, path), format.Options{Layer: name})
}

func TestReadLayer(t *testing.T) {
	const odd = "a\"`'; DROP TABLE spots --"
	for _, tc := range []struct{ script, layer, want string }{
		{"", "areas", areas},
		{"", "", `error: has 2 layers; set Options.Layer to one of "areas", "spots"`},
		{"DELETE FROM gpkg_geometry_columns WHERE table_name = 'spots'", "", areas},
		{"DELETE FROM areas", "areas", ""},
		{fmt.Sprintf("ALTER TABLE areas RENAME TO [%s]; UPDATE gpkg_geometry_columns SET table_name = '%s' WHERE table_name = 'areas'",
			odd, strings.ReplaceAll(odd, "'", "''")), odd, areas},
		{"ALTER TABLE areas RENAME name TO [a`b]", "areas", strings.ReplaceAll(areas, `"name"`, "\"a`b\"")},
		{"UPDATE areas SET share = '', seen = '' WHERE fid = 2", "areas", areas},
		{"UPDATE areas SET share = 2 WHERE fid = 1", "areas", strings.Replace(areas, "0.25", "2.0", 1)},
		{"ALTER TABLE areas ADD twice AS (2 * fid); ALTER TABLE areas ADD late INT DEFAULT '-7'; ALTER TABLE areas ADD none TEXT", "areas",
			strings.ReplaceAll(areas, "}", `,"late":-7,"none":null}`)},
		{"UPDATE areas SET big = 'many' WHERE fid = 2", "areas", `error: feature 1: attribute "big": "many" is not of the column's type`},
		{"UPDATE areas SET geom = x'4750000100000000010a00000000000000' WHERE fid = 3", "areas", "error: feature 2: a CurvePolygon"},
		{"UPDATE areas SET geom = 'POINT (1 2)'", "areas", "error: not in GeoPackage's standard form"},
		{"DROP TABLE areas; CREATE VIEW areas AS WITH RECURSIVE r(geom) AS (SELECT 1 UNION ALL SELECT geom FROM r) SELECT * FROM r", "areas", "error: is a view"},
	} {
		path, _ := edited(t, tc.script)
		formattest.Check(t, tc.script, show(t, path, tc.layer), tc.want)
	}
}

func TestPointsComeInOrderOfTheirIDs(t *testing.T) {
	const more = 20000 // over one run
	path, _ := edited(t, fmt.Sprintf(`DELETE FROM spots WHERE fid < 3;
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) INSERT INTO spots(fid) SELECT -i * i FROM n`, more))
	var want strings.Builder
	for i := more; i > 0; i-- {
		fmt.Fprintf(&want, `{"fid":%d,"name":null,"big":null,"share":null,"open":null,"seen":null,"geometry":null}`+"\n", -i*i)
	}
	want.WriteString(`{"fid":3,"name":"東京","big":-3,"share":-1.5,"open":false,"seen":null,"geometry":"POINT Z (-4 3.25 8)"}`)
	formattest.Check(t, "spots", formattest.Points(Open, formattest.File(t, path), format.Options{Layer: "spots"}), want.String())
}

func TestRowsAgreeWithSQLiteAfterManyEdits(t *testing.T) {
	// Values of every size up to a few pages and of every width, in pages that have been split, emptied and reused.
	path, db := edited(t, `DROP TABLE spots; CREATE TABLE spots(id INTEGER PRIMARY KEY, n INT, geom BLOB, s TEXT);
		WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 1600)
		INSERT INTO spots SELECT i * 7919 % 1601, (i % 3 - 1) << (i % 63), NULL, substr(replace(hex(zeroblob(i)), '00', i), 1, i) FROM n;
		DELETE FROM spots WHERE id % 5 = 0 OR id BETWEEN 300 AND 500;
		UPDATE spots SET s = substr(s, 1 + id % 4) WHERE id % 3 = 0;
		UPDATE spots SET s = substr(s, 1, id % 30) WHERE id % 7 < 3`)
	var want string
	if err := db.QueryRow(`SELECT group_concat(json_object('id', id, 'n', n, 's', s, 'geometry', NULL), char(10) ORDER BY id) FROM spots`).Scan(&want); err != nil {
		t.Fatal(err)
	}
	formattest.Check(t, "spots", formattest.Points(Open, formattest.File(t, path), format.Options{Layer: "spots"}), want)
}

func TestWriteAheadLog(t *testing.T) {
	path, editor := edited(t, "PRAGMA journal_mode = wal; UPDATE areas SET name = 'Ann' WHERE fid = 1")
	want := strings.Replace(areas, "Zoë", "Ann", 1)
	formattest.Check(t, "while the editor is open", show(t, path, "areas"), want)

	// What is saved once the file has been opened goes unseen.
	spots := formattest.Points(Open, formattest.File(t, path), format.Options{Layer: "spots"})
	formattest.Check(t, "edited meanwhile", formattest.Points(func(in format.Input, o format.Options) (format.Source, error) {
		source, err := Open(in, o)
		edit(t, path, "UPDATE spots SET name = 'late'").Close()
		return source, err
	}, formattest.File(t, path), format.Options{Layer: "spots"}), spots)

	editor.Close()
	formattest.Check(t, "after", show(t, path, "areas"), want)
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("reading left %v", files)
	}
}

func TestTimesAreTextIfOnlySomeHaveAZone(t *testing.T) {
	for _, tc := range []struct{ first, last, want string }{
		{"2024-01-01T10:00:00", "2024-01-01T10:00:00+02:00", "2024-01-01T10:00:00+02:00"},
		{"2024-01-01T10:00:00Z", "2024-01-01T10:00:00", "2024-01-01T10:00:00"},
		{"2024-01-01T10:00:00Z", "2024-01-01T10:00:00-02:00", "2024-01-01T12:00:00.000000Z"},
		{"2024-01-01", "2024-01-01 10:00:00", "2024-01-01T10:00:00.000000"},
	} {
		path, _ := edited(t, fmt.Sprintf("UPDATE areas SET seen = iif(fid = 3, '%s', '%s')", tc.last, tc.first))
		if got := show(t, path, "areas"); !strings.HasSuffix(got, `"seen":"`+tc.want+`"}`) {
			t.Errorf("%s and %s: got %s, want %s last", tc.first, tc.last, got, tc.want)
		}
	}
}

func TestTimesAmongDatesAreKept(t *testing.T) {
	for _, tc := range []struct{ first, last, want string }{
		{"2024-01-01", "2024-01-02", "2024-01-02"},
		{"2024-01-01", "2024-01-02T00:00:00.000Z", "2024-01-02"},
		{"2024-01-03", "2024-01-02 10:30:00", "2024-01-02T10:30:00.000000"},
		{"2024-01-01T00:00:00Z", "2024-01-02T00:00:00+02:00", "2024-01-01T22:00:00.000000Z"},
		{"2024-01-01", "2024-01-02T10:30:00Z", "2024-01-02T10:30:00Z"},
	} {
		path, _ := edited(t, fmt.Sprintf("ALTER TABLE areas ADD day DATE; UPDATE areas SET day = iif(fid = 3, '%s', '%s')", tc.last, tc.first))
		if got := show(t, path, "areas"); !strings.HasSuffix(got, `"day":"`+tc.want+`"}`) {
			t.Errorf("%s and %s: got %s, want %s last", tc.first, tc.last, got, tc.want)
		}
	}
}

func TestOnlyWantedAttributesAreRead(t *testing.T) {
	path, _ := edited(t, "DELETE FROM areas WHERE fid > 1; UPDATE areas SET big = 'many'")
	o := format.Options{Layer: "areas", Attributes: func(name string) bool { return name == "share" }}
	formattest.Check(t, "share", formattest.Layer(ReadLayer, formattest.File(t, path), o),
		`[(0 0,8 0,8 8,0 8,0 0)(2 2,2 6,6 6,6 2,2 2)]{"fid":null,"name":null,"big":null,"share":0.25,"open":null,"seen":null}`)
}

func TestCoordinateSystem(t *testing.T) {
	const shifted = `GEOGCS["a",DATUM["b",SPHEROID["GRS 1980",6378137,298.257222101],TOWGS84[-48,55,52,0,0,0,0]],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]]`
	for script, want := range map[string]string{
		"": "EPSG:2263",
		"UPDATE gpkg_spatial_ref_sys SET definition = '" + shifted + "'":               shifted,
		"UPDATE gpkg_geometry_columns SET srs_id = 0":                                  "",
		"UPDATE gpkg_spatial_ref_sys SET organization = 'NONE', definition = 'PROJCS'": "PROJCS",
	} {
		path, _ := edited(t, script)
		if got, err := ReadLayer(formattest.File(t, path), format.Options{Layer: "areas"}); err != nil || got.CRS != want {
			t.Errorf("%s: got %v, %v; want %q", script, got, err, want)
		}
	}
}

func areasOf(t *testing.T, data []byte) string {
	return show(t, formattest.Save(t, "a b#%.gpkg", data), "areas")
}

func TestDamage(t *testing.T) {
	sample := formattest.Sample(t, "both.gpkg")
	formattest.Check(t, "sound", areasOf(t, sample), areas)
	formattest.CheckDamage(t, sample, 521, func(data []byte) string { return areasOf(t, data) })
}

// FuzzReadLayer starts from the least that is a GeoPackage to us, so that changes fall on what we read.
func FuzzReadLayer(f *testing.F) {
	path := formattest.Save(f, "a.gpkg", nil)
	edit(f, path, `PRAGMA page_size = 512;
		CREATE TABLE gpkg_geometry_columns(table_name, column_name, srs_id); INSERT INTO gpkg_geometry_columns VALUES ('a', 'g', 0);
		CREATE TABLE a(id INTEGER PRIMARY KEY, g, t DATETIME, s TEXT);
		INSERT INTO a VALUES (1, x'475000010000000001030000000100000001000000' || zeroblob(16), '2024-02-29T13:30:00Z', 's');
		ALTER TABLE a ADD n INT DEFAULT 7`).Close()
	seed, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	in := formattest.File(f, path)
	formattest.Check(f, "seed", formattest.Layer(ReadLayer, in, format.Options{}), `[(0 0,0 0)]{"id":1,"t":"2024-02-29T13:30:00.000000Z","s":"s","n":7}`)
	// One file for all inputs, never emptied: some file systems flush a file that is emptied and closed.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		f.Fatal(err)
	}
	defer file.Close()
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		in.Size = int64(len(data))
		if _, err := file.WriteAt(data, 0); err != nil || file.Truncate(in.Size) != nil {
			t.Fatal("cannot write the input: ", err)
		}
		formattest.Layer(ReadLayer, in, format.Options{})
	})
}
