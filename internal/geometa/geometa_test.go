package geometa

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func schemaWith(geo string) *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{{Name: "g", Type: arrow.BinaryTypes.Binary}}, new(arrow.NewMetadata([]string{FileKey}, []string{geo})))
}

func TestAnnotate(t *testing.T) {
	geography := map[string]Geometry{"g": NewGeometry("EPSG:4269", "karney")}
	for _, tc := range []struct {
		column                  string
		typed                   map[string]Geometry
		encoding, system, edges string
	}{
		{`{"encoding": "WKB"}`, nil, "wkb", "OGC:CRS84", ""},
		{`{"encoding": "point", "crs": null, "edges": "planar"}`, nil, "point", "", ""},
		{`{"encoding": "WKB", "crs": {"name":"n"}, "edges": "spherical"}`, nil, "wkb", `{"name":"n"}`, "spherical"},
		{`{"encoding": "WKB", "crs": "GEOGCRS[]", "geometry_type": "Polygon"}`, nil, "wkb", "GEOGCRS[]", ""},
		{`{"encoding": "WKB", "edges": "planar"}`, geography, "wkb", "EPSG:4269", "karney"},
	} {
		schema, err := Annotate(schemaWith(`{"columns": {"g": `+tc.column+`}}`), tc.typed)
		if err != nil {
			t.Fatal(err)
		}
		if g, _ := Describe(schema.Field(0)); g.Encoding != tc.encoding || g.System() != tc.system || g.Edges != tc.edges {
			t.Errorf("%s: got %q, %q, %q", tc.column, g.Encoding, g.System(), g.Edges)
		}
	}
	if _, err := Annotate(schemaWith(`{"columns": `), nil); err == nil {
		t.Error("damaged metadata was accepted")
	}
}

func TestJoinedMetadataCoversBothFiles(t *testing.T) {
	of := func(column string) string { return `{"columns":{"g":{` + column + `}},"version":"1.1.0"}` }
	first := of(`"bbox":[0,0,1,1],"encoding":"WKB","geometry_types":["Point"]`)
	for second, want := range map[string]string{
		of(`"bbox":[-1,0.5,0,3],"geometry_types":["Point Z"]`): of(`"bbox":[-1,0,1,3],"encoding":"WKB","geometry_types":["Point","Point Z"]`),
		of(`"bbox":[170,0,-170,1]`):                            of(`"encoding":"WKB","geometry_types":[]`),
		first:                                                  first,
	} {
		if got := JoinFileMetadata(first, second); got != want {
			t.Errorf("with %s: got %s, want %s", second, got, want)
		}
	}
}

func TestCoveringLastsAsLongAsItsColumn(t *testing.T) {
	const covering = `"covering":{"bbox":{"xmin":["box","xmin"]}}`
	without, err := Annotate(schemaWith(`{"columns":{"g":{"encoding":"WKB","bbox":[0,0,1,1],`+covering+`}}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	with, _ := without.AddField(1, arrow.Field{Name: "box", Type: arrow.Null})
	for schema, rest := range map[*arrow.Schema]string{with: "," + covering, without: ""} {
		want := `{"version":"1.1.0","primary_column":"g","columns":{"g":{"encoding":"WKB","geometry_types":[]` + rest + `}}}`
		if got, _ := FileMetadata(schema); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzMetadata(f *testing.F) {
	f.Add(`{"primary_column": "g", "columns": {"g": {"encoding": "WKB", "crs": {}, "bbox": [0, 0, 1, 1]}}}`, `{"columns": {"g": null}}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		JoinFileMetadata(first, second)
		if schema, err := Annotate(schemaWith(first), nil); err == nil {
			if _, err := FileMetadata(schema); err != nil {
				t.Error(err)
			}
		}
	})
}
