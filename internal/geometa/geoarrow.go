// Package geometa reads and writes the metadata that marks a column of
// geometries: GeoArrow's on a field, and GeoParquet's on a file.
//
// It may import internal/crs and Arrow v18.
package geometa

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/internal/crs"
)

// Keys of metadata.
const (
	NameKey     = "ARROW:extension:name"     // of a field
	MetadataKey = "ARROW:extension:metadata" // of a field
	FileKey     = "geo"                      // of a schema or a Parquet file
)

// Geometry describes a column of geometries.
type Geometry struct {
	Encoding string          `json:"-"`                  // "wkb", "wkt", "point", "polygon" and so on
	CRS      json.RawMessage `json:"crs,omitempty"`      // PROJJSON or a string; nil if unknown
	CRSType  string          `json:"crs_type,omitempty"` // how to read a string
	Edges    string          `json:"edges,omitempty"`    // empty if planar
}

// NewGeometry returns the description of a WKB column. System is PROJJSON, any
// other description of a coordinate system, or empty if that is unknown.
func NewGeometry(system, edges string) Geometry {
	g := Geometry{Encoding: "wkb", CRS: json.RawMessage(system), Edges: edges}
	if !strings.HasPrefix(system, "{") || !json.Valid(g.CRS) {
		g.CRS, _ = json.Marshal(system)
	}
	return g.normal()
}

func (g Geometry) normal() Geometry {
	if text := string(g.CRS); text == "null" || text == `""` {
		g.CRS = nil
	}
	if g.Edges == "planar" {
		g.Edges = ""
	}
	return g
}

// System returns the coordinate system in the form of Layer.CRS.
func (g Geometry) System() string {
	text := string(g.CRS)
	json.Unmarshal(g.CRS, &text) // fails, leaving the JSON itself, on all but a string
	if _, err := strconv.Atoi(text); err == nil {
		return "EPSG:" + text
	}
	return text
}

// Describe returns what a field's metadata says. Encoding is empty if it is not of geometries.
func Describe(f arrow.Field) (g Geometry, err error) {
	name, _ := f.Metadata.GetValue(NameKey)
	encoding, ok := strings.CutPrefix(strings.Replace(name, "ogc.", "geoarrow.", 1), "geoarrow.")
	if !ok {
		return g, nil
	}
	if text, _ := f.Metadata.GetValue(MetadataKey); text != "" {
		if err := json.Unmarshal([]byte(text), &g); err != nil {
			return g, fmt.Errorf("column %q: its GeoArrow metadata is damaged: %v", f.Name, err)
		}
	}
	g.Encoding = encoding
	return g.normal(), nil
}

// Mark returns a field whose metadata says g. One that says as much already is
// left as it is, although writers spell one system differently in the two places.
func Mark(f arrow.Field, g Geometry) arrow.Field {
	if old, _ := Describe(f); old.Encoding == g.Encoding && (old.CRS == nil) == (g.CRS == nil) && (old.Edges == "") == (g.Edges == "") {
		return f
	}
	text, _ := json.Marshal(g)
	return WithExtension(f, "geoarrow."+g.Encoding, string(text))
}

// Set returns metadata in which a key has a value or, if that is empty, is absent.
func Set(metadata arrow.Metadata, key, value string) arrow.Metadata {
	keys, values := slices.Clone(metadata.Keys()), slices.Clone(metadata.Values())
	at := slices.Index(keys, key)
	if at < 0 {
		at, keys, values = len(keys), append(keys, key), append(values, "")
	}
	if values[at] = value; value == "" {
		keys, values = slices.Delete(keys, at, at+1), slices.Delete(values, at, at+1)
	}
	return arrow.NewMetadata(keys, values)
}

// WithExtension returns a field whose metadata names an extension type.
func WithExtension(f arrow.Field, name, metadata string) arrow.Field {
	keys, values := []string{NameKey, MetadataKey}, []string{name, metadata}
	for i, key := range f.Metadata.Keys() {
		if key != NameKey && key != MetadataKey {
			keys, values = append(keys, key), append(values, f.Metadata.Values()[i])
		}
	}
	f.Metadata = arrow.NewMetadata(keys, values)
	return f
}

// Annotate gives GeoArrow metadata to the columns that the schema's GeoParquet
// metadata lists, and to those in typed, which are of Parquet's own geometry types.
func Annotate(schema *arrow.Schema, typed map[string]Geometry) (*arrow.Schema, error) {
	metadata := schema.Metadata()
	listed, err := parseFile(metadata)
	if err != nil {
		return nil, err
	}
	fields := schema.Fields()
	for i, f := range fields {
		g, isTyped := typed[f.Name]
		if c, isListed := listed.Columns[f.Name]; isListed {
			own, _ := Describe(f)
			g.Encoding, g.Edges = strings.ToLower(c.Encoding), cmp.Or(g.Edges, c.Edges, own.Edges)
			switch {
			case string(c.CRS) == "null":
				g.CRS, g.CRSType = own.CRS, own.CRSType
			case c.CRS != nil:
				g.CRS = c.CRS
			case !isTyped:
				g.CRS = NewGeometry(crs.LonLat, "").CRS
			}
		} else if !isTyped {
			continue
		}
		fields[i] = Mark(f, g.normal())
	}
	return arrow.NewSchema(fields, &metadata), nil
}
