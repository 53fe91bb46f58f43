package geojson

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/crs"
)

// declaredCRS is what the "crs" members of the 2008 specification say. They may
// stand on a collection, a feature or, as PostGIS writes them, every geometry.
type declaredCRS struct {
	name  string
	heirs []int // the lists with coordinates for which no feature or geometry declares a system

	member     string // the text of the last one read
	memberName string
}

// read reports whether the member names a system.
func (d *declaredCRS) read(member []byte) (named bool, err error) {
	if string(member) != d.member {
		if d.memberName, err = CRSName(member); err == nil {
			d.member, err = string(member), d.add(d.memberName)
		}
	}
	return d.memberName != "", err
}

func (d *declaredCRS) add(name string) error {
	if name != "" && d.name != "" && name != d.name && !crs.Equal(name, d.name) {
		return fmt.Errorf("declares two coordinate systems, %q and %q; convert the features to one", d.name, name)
	}
	d.name = cmp.Or(d.name, name)
	return nil
}

func (d *declaredCRS) inherit(list int) {
	if n := len(d.heirs); n == 0 || d.heirs[n-1] != list {
		d.heirs = append(d.heirs, list)
	}
}

// join adds what a later part of the file declares.
func (d *declaredCRS) join(part *declaredCRS) error {
	for _, list := range part.heirs {
		d.inherit(list)
	}
	return d.add(part.name)
}

// system returns the coordinate system of a file that has been read to its end.
// Where no member declares one it is lon/lat, whatever other features declare.
func (s *splitter) system(extent index.Box) (string, error) {
	undeclared := func(list int) bool { return !s.named[list] }
	if name := s.crs.name; name != "" && slices.ContainsFunc(s.crs.heirs, undeclared) && !crs.Equal(name, crs.LonLat) {
		return "", fmt.Errorf(`some features declare the coordinate system %q and others none, which means lon/lat; `+
			`convert them to one, or give every collection a "crs" member`, name)
	}
	return CRS(s.crs.name, extent), nil
}

// CRSName returns the coordinate system that the value of a "crs" member names, or "" for null.
func CRSName(member []byte) (name string, err error) {
	if json.Unmarshal(member, &name) == nil {
		return name, nil
	}
	var object struct {
		Type       string
		Properties struct {
			Name, URN, Href string
			Code            any
		}
	}
	err = json.Unmarshal(member, &object, json.MatchCaseInsensitiveNames(true))
	p := object.Properties
	if name = cmp.Or(p.Name, p.URN, p.Href); name == "" && p.Code != nil {
		name = fmt.Sprintf("%s:%v", object.Type, p.Code)
	}
	if err != nil || name == "" {
		return "", fmt.Errorf(`the "crs" member %.80s names no coordinate system; write {"type": "name", "properties": {"name": "EPSG:2263"}}`, member)
	}
	return name, nil
}

// CRS returns the declared coordinate system if there is one. Otherwise the
// specification says lon/lat, which is believed only if the extent allows it.
func CRS(declared string, extent index.Box) string {
	if declared == "" && (extent.Empty() || crs.Extent(extent).FitsDegrees()) {
		return crs.LonLat
	}
	return declared
}

// Extent returns the box around a layer's areas or, if it has none, around the
// points and closed lines that may yet become areas.
func Extent(polygons *index.Polygons) index.Box {
	box := polygons.Bounds()
	if !box.Empty() {
		return box
	}
	for mark := range polygons.Marks() {
		for xy := range slices.Chunk(mark.XY, 2) {
			box = box.Union(index.Box{MinX: xy[0], MinY: xy[1], MaxX: xy[0], MaxY: xy[1]})
		}
	}
	return box
}

// crsMember returns the member that names a coordinate system as GDAL reads it,
// or none for GeoJSON's own and for one that is unknown.
func crsMember(name string) [][]byte {
	if system, err := crs.Parse(name); err == nil && (system == nil || crs.Equal(name, crs.LonLat)) {
		return nil
	}
	if _, err := strconv.Atoi(name); err == nil {
		name = "EPSG:" + name
	}
	member, _ := jsontext.AppendQuote([]byte(`"crs":{"type":"name","properties":{"name":`), name) // it mends bad UTF-8
	return [][]byte{append(member, "}}"...)}
}
