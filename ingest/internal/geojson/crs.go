package geojson

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/crs"
)

// declaredCRS is what the "crs" members of the 2008 specification say. They may
// stand on a collection, a feature or, as PostGIS writes them, every geometry.
type declaredCRS struct {
	name   string
	member string // the text of the last one read
}

func (d *declaredCRS) read(member []byte) error {
	if string(member) == d.member {
		return nil
	}
	d.member = string(member)
	name, err := CRSName(member)
	if err != nil {
		return err
	}
	return d.add(name)
}

func (d *declaredCRS) add(name string) error {
	if name != "" && d.name != "" && name != d.name {
		return fmt.Errorf("declares two coordinate systems, %q and %q; convert the features to one", d.name, name)
	}
	d.name = cmp.Or(d.name, name)
	return nil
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

// crsMember returns the member that names a coordinate system as GDAL reads it,
// or none for GeoJSON's own and for one that is unknown.
func crsMember(name string) [][]byte {
	if system, err := crs.Parse(name); err == nil && (system == nil || system.Geographic() && isLonLat(name)) {
		return nil
	}
	if _, err := strconv.Atoi(name); err == nil {
		name = "EPSG:" + name
	}
	member, _ := jsontext.AppendQuote([]byte(`"crs":{"type":"name","properties":{"name":`), name) // it mends bad UTF-8
	return [][]byte{append(member, "}}"...)}
}

// isLonLat reports whether points in a system need no change to be GeoJSON's.
func isLonLat(name string) bool {
	alignment, err := crs.Align(crs.Points{Declared: name}, crs.LonLat, crs.Extent{MinX: -180, MinY: -90, MaxX: 180, MaxY: 90})
	return err == nil && alignment.String() == ""
}
