package geometa

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/internal/crs"
)

// file is GeoParquet's metadata, in the parts that versions 0.1 to 2.0 share.
type file struct {
	Version string            `json:"version"`
	Primary string            `json:"primary_column"`
	Columns map[string]column `json:"columns"`
}

type column struct {
	Encoding string          `json:"encoding"`
	Types    []string        `json:"geometry_types"`
	CRS      json.RawMessage `json:"crs,omitempty"` // absent is lon/lat, and null is unknown
	Edges    string          `json:"edges,omitempty"`
	Epoch    json.RawMessage `json:"epoch,omitempty"`
	Covering json.RawMessage `json:"covering,omitempty"` // names the columns with each row's box
}

func parseFile(metadata arrow.Metadata) (f file, err error) {
	if text, ok := metadata.GetValue(FileKey); ok {
		if err := json.Unmarshal([]byte(text), &f); err != nil {
			return f, fmt.Errorf("the GeoParquet metadata is damaged: %v", err)
		}
	}
	return f, nil
}

// Primary names the main column of geometries, if the schema's metadata does.
func Primary(schema *arrow.Schema) string {
	f, _ := parseFile(schema.Metadata()) // Annotate reports damage
	return f.Primary
}

// isNative reports whether an encoding is one of those, other than WKB, that GeoParquet has.
func isNative(encoding string) bool {
	simple := strings.TrimPrefix(encoding, "multi")
	return simple == "point" || simple == "linestring" || simple == "polygon"
}

// IsNative reports whether a field holds geometries as nested lists of coordinates.
func IsNative(f arrow.Field) bool {
	g, _ := Describe(f)
	return isNative(g.Encoding)
}

// FileMetadata returns the GeoParquet metadata for the geometry columns of a
// schema, or nothing if GeoParquet can describe none of them. Of any that the
// schema has, it keeps what holds whichever of the rows are written.
func FileMetadata(schema *arrow.Schema) (string, error) {
	f := file{Version: "1.1.0", Columns: map[string]column{}}
	old, _ := parseFile(schema.Metadata()) // Annotate reports damage
	for _, field := range schema.Fields() {
		g, err := Describe(field)
		if err != nil {
			return "", err
		}
		c := column{Encoding: g.Encoding, Types: []string{}, CRS: projJSON(g.System())}
		if c.Epoch = old.Columns[field.Name].Epoch; covers(schema, old.Columns[field.Name].Covering) {
			c.Covering = old.Columns[field.Name].Covering
		}
		if g.Encoding == "wkb" {
			c.Encoding = "WKB"
		} else if !isNative(g.Encoding) {
			continue
		}
		if g.Edges != "" {
			c.Edges = "spherical" // the only curved edges that version 1.1 has
		}
		f.Columns[field.Name], f.Primary = c, cmp.Or(f.Primary, field.Name)
	}
	if len(f.Columns) == 0 {
		return "", nil
	} else if _, ok := f.Columns[old.Primary]; ok {
		f.Primary = old.Primary
	}
	text, err := json.Marshal(f)
	return string(text), err
}

// covers reports whether the column that a covering names is in the schema.
func covers(schema *arrow.Schema, covering json.RawMessage) bool {
	var named struct {
		Box struct{ XMin []string } `json:"bbox"`
	}
	return json.Unmarshal(covering, &named) == nil && len(named.Box.XMin) > 0 && schema.HasField(named.Box.XMin[0])
}

// projJSON returns a system as GeoParquet must have it. One that cannot be put so
// is null there, and only the field's own metadata has it.
func projJSON(text string) json.RawMessage {
	if text == crs.LonLat {
		return nil
	}
	if !strings.HasPrefix(text, "{") {
		if system, _ := crs.Parse(text); system != nil {
			text = system.PROJJSON()
		}
	}
	if strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return json.RawMessage("null")
}

// JoinFileMetadata returns the GeoParquet metadata of a file that has the rows of
// two: that of the first, with each column's box and types widened to cover both.
func JoinFileMetadata(first, second string) string {
	type summary struct {
		Columns map[string]struct {
			Box         []float64 `json:"bbox"`
			Types       []string  `json:"geometry_types"`
			Covering    any       `json:"covering"`
			Orientation string    `json:"orientation"`
		} `json:"columns"`
	}
	var a, b summary
	var whole map[string]json.RawMessage
	var columns map[string]map[string]any
	json.Unmarshal([]byte(second), &b) // what it fails to say is taken as unknown
	if first == second || json.Unmarshal([]byte(first), &a) != nil || json.Unmarshal([]byte(first), &whole) != nil ||
		json.Unmarshal(whole["columns"], &columns) != nil {
		return first
	}
	for name, c := range columns {
		if c == nil {
			continue
		}
		x, y := a.Columns[name], b.Columns[name]
		types := []string{} // which means any
		if len(x.Types) > 0 && len(y.Types) > 0 {
			types = slices.Compact(slices.Sorted(slices.Values(append(x.Types, y.Types...))))
		}
		c["geometry_types"] = types
		if !reflect.DeepEqual(x.Covering, y.Covering) {
			delete(c, "covering")
		}
		if x.Orientation != y.Orientation {
			delete(c, "orientation")
		}
		delete(c, "bbox")
		// A box whose west exceeds its east crosses 180°, and has no simple union.
		if half := len(x.Box) / 2; half >= 2 && len(x.Box) == len(y.Box) && x.Box[0] <= x.Box[half] && y.Box[0] <= y.Box[half] {
			for i := range half {
				x.Box[i], x.Box[half+i] = min(x.Box[i], y.Box[i]), max(x.Box[half+i], y.Box[half+i])
			}
			c["bbox"] = x.Box
		}
	}
	whole["columns"], _ = json.Marshal(columns)
	text, _ := json.Marshal(whole)
	return string(text)
}
