package geojson

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/wkb"
)

// ErrEsriJSON is the error for the JSON of ArcGIS, which has features but is not GeoJSON.
var ErrEsriJSON = errors.New("this is Esri JSON and not GeoJSON; convert it with ogr2ogr")

// parser reads the features of a chunk, and hands on what is in them.
type parser struct {
	Decoder
	crs declaredCRS

	// onProperty is nil if the properties are not wanted.
	onProperty func(name []byte, value table.Value)
	// onGeometry is called for each geometry but collections.
	onGeometry func(kind wkb.Type, coordinates []byte)

	layout layout // of the last feature
	cell   bool   // the next object may be a collection, whose features count as one
}

// layout is what it takes to add properties to a feature's text.
type layout struct {
	bare       bool // it is a geometry with no Feature around it
	properties span // the value of that member, if there is one and onProperty is nil
}

// feature reads one feature of a chunk, which may be a bare geometry.
func (p *parser) feature(k *chunk, i int) error {
	f := k.features[i]
	p.Start(k.Data[:f.end], f.start)
	if p.layout = (layout{}); p.object(0) {
		p.crs.inherit(f.list)
	}
	if p.Err != nil {
		return fmt.Errorf("%s: %w", k.place(i, p.At()), p.Err)
	}
	return nil
}

// object reads a feature or a geometry, whose members may come in any order. It
// reports whether it has coordinates for which it declares no system.
func (p *parser) object(depth int) (inherits bool) {
	var (
		kind, coordinates                       []byte
		id                                      table.Value
		hasGeometry, hasMembers, hasCoordinates bool
		idIsProperty, hasCRS, esri              bool
	)
	once := func(seen *bool, key []byte) {
		if *seen {
			p.Fail(fmt.Errorf("%q is given twice", key))
		}
		*seen = true
	}
	p.Deeper(depth)
	for p.Open('{'); p.More(); {
		switch key := p.Text(); {
		case string(key) == "type":
			kind = p.Text()
		case string(key) == "coordinates" && string(kind) != "Feature" && !hasGeometry:
			if once(&hasCoordinates, key); !p.Null() {
				coordinates = p.Raw()
			}
		case string(key) == "geometry" && depth == 0:
			once(&hasGeometry, key)
			inherits = !p.Null() && p.object(depth+1) || inherits
		case string(key) == "geometries":
			once(&hasMembers, key)
			for p.Open('['); p.More(); {
				inherits = !p.Null() && p.object(depth+1) || inherits
			}
		case string(key) == "features" && depth == 0 && p.cell:
			p.cell, hasGeometry = false, true
			for p.Open('['); p.More(); {
				p.object(0)
			}
		case string(key) == "properties" && depth == 0:
			idIsProperty = p.properties()
		case string(key) == "id" && depth == 0:
			id = p.Value()
		case string(key) == "crs":
			var err error
			hasCRS, err = p.crs.read(p.Raw())
			p.Fail(err)
		default:
			esri = esri || depth > 0 && (string(key) == "rings" || string(key) == "x")
			p.Raw()
		}
	}
	if id.Kind() != table.KindNull && !idIsProperty && p.onProperty != nil {
		p.onProperty([]byte("id"), id)
	}
	if p.Err != nil || depth == 0 && !hasMembers && (hasGeometry || strings.EqualFold(string(kind), "Feature")) {
		return inherits && !hasCRS
	}
	p.layout.bare = depth == 0
	switch t := GeometryType(kind); {
	case t == 0 && esri:
		p.Fail(ErrEsriJSON)
	case t == 0:
		p.Fail(notGeoJSON(string(kind)))
	case t.Curved():
		p.Fail(t.Unsupported())
	case t == wkb.TypeCollection && !hasMembers:
		p.Fail(errors.New(`a GeometryCollection has no "geometries"`))
	case t != wkb.TypeCollection && (!hasCoordinates || hasMembers):
		p.Fail(fmt.Errorf(`a %s must have "coordinates", and no "geometries"`, t))
	case t != wkb.TypeCollection && coordinates != nil:
		p.onGeometry(t, coordinates)
		inherits = true
	}
	return inherits && !hasCRS
}

// properties reads that member's value, and reports whether one is named "id".
func (p *parser) properties() (hasID bool) {
	if p.Peek() == '{' && p.onProperty != nil {
		return p.Properties(p.onProperty)
	}
	raw := p.Raw()
	p.layout.properties = span{p.At() - len(raw), p.At()}
	// PHP writes an empty object as an empty array.
	if len(raw) > 0 && raw[0] != '{' && raw[0] != 'n' && (raw[0] != '[' || len(bytes.TrimSpace(raw[1:])) > 1) {
		p.Fail(fmt.Errorf(`"properties" is %.24q; it must be an object or null`, raw))
	}
	return false
}

// GeometryType returns the type with a name, or 0. It knows the curves of
// JSON-FG and GDAL too, so that they can be refused by name.
func GeometryType(name []byte) wkb.Type {
	for t := wkb.TypePoint; t < wkb.TypeMultiSurface; t++ {
		if len(name) == len(t.String()) && strings.EqualFold(string(name), t.String()) {
			return t
		}
	}
	return 0
}

func notGeoJSON(kind string) error {
	switch kind {
	case "":
		return errors.New(`an object has no "type", so this is not GeoJSON; convert other JSON, such as Esri's, with ogr2ogr`)
	case "Topology":
		return option.Errorf("this is TopoJSON; give the file the extension .topojson, or set %v to topojson", option.Name("Format"))
	case "map":
		return option.Errorf("this is a Tiled map; give the file the extension .tmj, or set %v to tmj", option.Name("Format"))
	case "FeatureCollection":
		return errors.New(`a FeatureCollection must be at the top level and have "features"`)
	}
	return fmt.Errorf("%.40q is not a GeoJSON geometry type", kind)
}
