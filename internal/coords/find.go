// Package coords finds the coordinate columns of an Arrow schema, and reads
// them from record batches as float64 slices.
//
// It may import Arrow v15, kernel and internal/{decimal,option,wkb,wkt}.
package coords

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/internal/option"
)

const (
	optionX        option.Name = "X"
	optionY        option.Name = "Y"
	optionGeometry option.Name = "Geometry"
	optionLatLon   option.Name = "LatLon"
)

// SeenPoints is a key of a field's metadata, by which a reader of text says that
// the column's first values are points. Such a column is Find's last choice.
const SeenPoints = "polyslab:points"

// Names chooses the coordinate columns. The zero value has Find look for them.
type Names struct {
	X, Y, Geometry string
	LatLon         string // a column of text that holds both, as in "40.75, -74.0"
}

// Columns says where a schema keeps its points.
type Columns struct {
	// Paths leads to the x and the y column, or to the one column of points: a
	// position in the schema, then a position in each nested struct.
	Paths [][]int
	// Names has the dotted name of each path.
	Names []string
	// CRS is the coordinate system that the metadata declares, or is empty.
	CRS string
	// LonLat reports whether x and y are named like longitude and latitude, or
	// come from a column of both.
	LonLat bool
	// Reason says why these were taken, as in "named like x and y".
	Reason string
}

const asked = "chosen by name"

// Find returns the columns that names asks for. By default they are a column of
// points, or else the one pair named like x and y or longitude and latitude.
// It goes by names and metadata alone; Points.Bind checks the types.
func Find(schema *arrow.Schema, names Names) (*Columns, error) {
	all := columnsOf(schema)
	switch {
	case names.LatLon != "" && names.X+names.Y+names.Geometry != "":
		return nil, option.Errorf("%v names both coordinates, so leave out %v, %v and %v", optionLatLon, optionX, optionY, optionGeometry)
	case names.LatLon != "":
		both, err := all.named(names.LatLon)
		if err != nil {
			return nil, err
		}
		return &Columns{Paths: [][]int{both.path}, Names: []string{both.name}, LonLat: true, Reason: asked}, nil
	case names.Geometry != "" && names.X+names.Y != "":
		return nil, option.Errorf("set either %v, or %v and %v, not both", optionGeometry, optionX, optionY)
	case names.Geometry != "":
		points, err := all.named(names.Geometry)
		if err != nil {
			return nil, err
		}
		return geometry(points, asked)
	case names.X+names.Y != "":
		return all.namedPair(names)
	}
	return all.guess()
}

// Lookup returns the path of the column with a name, which may be dotted.
func Lookup(schema *arrow.Schema, name string) ([]int, error) {
	c, err := columnsOf(schema).named(name)
	return c.path, err
}

// Numbers returns the paths whose values are numbers rather than geometries.
func (c *Columns) Numbers() [][]int {
	if len(c.Paths) == 1 {
		return nil
	}
	return c.Paths
}

// Columns returns the top-level columns that hold the points, ascending.
func (c *Columns) Columns() []int {
	first, last := c.Paths[0][0], c.Paths[len(c.Paths)-1][0]
	return slices.Compact([]int{min(first, last), max(first, last)})
}

// column is a field of a schema or of a struct within it.
type column struct {
	arrow.Field
	name string // dotted
	path []int
}

type columns []column

func columnsOf(schema *arrow.Schema) columns {
	return columns(nil).add(schema.Fields(), "", nil)
}

func (all columns) add(fields []arrow.Field, prefix string, parent []int) columns {
	for i, field := range fields {
		c := column{field, prefix + field.Name, append(slices.Clip(parent), i)}
		all = append(all, c)
		if inner, ok := Storage(field.Type).(*arrow.StructType); ok {
			all = all.add(inner.Fields(), c.name+".", c.path)
		}
	}
	return all
}

func (all columns) where(keep func(column) bool) columns {
	return slices.DeleteFunc(slices.Clone(all), func(c column) bool { return !keep(c) })
}

// String lists the names for a message.
func (all columns) String() string {
	const most = 60
	if len(all) == 0 {
		return "none"
	}
	names := make([]string, min(len(all), most))
	for i := range names {
		names[i] = fmt.Sprintf("%q", all[i].name)
	}
	if len(all) > most {
		names = append(names, fmt.Sprintf("and %d more", len(all)-most))
	}
	return strings.Join(names, ", ")
}

// fold is the form in which names are compared when they do not match exactly.
func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (all columns) named(name string) (column, error) {
	found := all.where(func(c column) bool { return c.name == name })
	if len(found) == 0 {
		found = all.where(func(c column) bool { return fold(c.name) == fold(name) })
	}
	switch len(found) {
	case 0:
		return column{}, fmt.Errorf("no column is named %q; the columns are %v", name, all)
	case 1:
		return found[0], nil
	}
	return column{}, fmt.Errorf("%d columns are named %q, so rename one; the columns are %v", len(found), name, all)
}

// guess tries each way of recognising points, from the surest down.
func (all columns) guess() (*Columns, error) {
	for _, way := range [...]struct {
		points func(column) bool
		axis   func(name string) (stem string, a axis)
		reason string
	}{
		{points: column.declaresPoints, reason: "declared as geometry by the file"},
		{axis: axisOf},
		{points: column.looksLikePoints, reason: "named like a geometry"},
		{axis: looseAxisOf},
		{points: func(c column) bool { return c.Metadata.FindKey(SeenPoints) >= 0 }, reason: "its first values are points"},
	} {
		if way.axis != nil {
			if pairs := all.pairs(way.axis); len(pairs) == 2 {
				return pair(pairs[0], pairs[1], ""), nil
			} else if len(pairs) > 2 {
				return nil, option.Errorf("several pairs of columns could be the coordinates (%v); choose with %v and %v", pairs, optionX, optionY)
			}
		} else if points := all.where(way.points); len(points) == 1 {
			return geometry(points[0], way.reason)
		} else if len(points) > 1 {
			return nil, option.Errorf("several columns could hold the points (%v); choose with %v", points, optionGeometry)
		}
	}
	return nil, option.Errorf("found no coordinate columns; name them with %v and %v, or %v, or %v; the columns are %v",
		optionX, optionY, optionGeometry, optionLatLon, all)
}

// extension returns the name and metadata of a column's extension type, whether
// or not the program has registered it.
func (c column) extension() (name, metadata string) {
	if t, ok := c.Type.(arrow.ExtensionType); ok {
		return t.ExtensionName(), t.Serialize()
	}
	name, _ = c.Metadata.GetValue("ARROW:extension:name")
	metadata, _ = c.Metadata.GetValue("ARROW:extension:metadata")
	return name, metadata
}

func (c column) declaresPoints() bool {
	name, _ := c.extension()
	return slices.Contains([]string{"geoarrow.point", "geoarrow.wkb", "geoarrow.wkt", "ogc.wkb"}, name)
}

func (c column) looksLikePoints() bool {
	usual := []string{"geometry", "geom", "the_geom", "wkb_geometry", "wkb", "wkt", "point"}
	return len(c.path) == 1 && slices.Contains(usual, fold(c.name)) && !IsNumber(c.Type)
}

func geometry(c column, reason string) (*Columns, error) {
	found := &Columns{Paths: [][]int{c.path}, Names: []string{c.name}, Reason: reason}
	_, metadata := c.extension()
	if metadata == "" {
		return found, nil
	}
	var declared struct{ CRS json.RawMessage }
	if err := json.Unmarshal([]byte(metadata), &declared); err != nil {
		return nil, fmt.Errorf("column %q has damaged GeoArrow metadata: %w", c.name, err)
	}
	// It is a string, null, or else PROJJSON.
	if json.Unmarshal(declared.CRS, &found.CRS) != nil {
		found.CRS = string(declared.CRS)
	}
	return found, nil
}

// Storage returns the type that an extension type is stored as, and any other type itself.
func Storage(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}
