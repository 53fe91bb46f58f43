package geojson

import (
	"errors"
	"fmt"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/attrs"
	"github.com/polyslab/polyslab/ingest/internal/jsonscan"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/wkb"
)

// ErrEsriJSON is the error for the JSON of ArcGIS, which has features but is not GeoJSON.
var ErrEsriJSON = errors.New("this is Esri JSON and not GeoJSON; convert it with ogr2ogr")

// parser reads the features of a chunk, and hands on what is in them.
type parser struct {
	jsonscan.Cursor
	crs declaredCRS

	// onProperty is nil if the properties are not wanted, and need not be checked.
	onProperty func(name []byte, value attrs.Value)
	// onGeometry is called for each geometry but collections, with the cursor on
	// its coordinates and its data ending where they do.
	onGeometry func(wkb.Type)

	layout layout // of the last feature
}

// layout is what it takes to add properties to a feature's text.
type layout struct {
	bare       bool // it is a geometry with no Feature around it
	properties span // the value of that member, if there is one
}

// feature reads one feature of a chunk, which may be a bare geometry.
func (p *parser) feature(k *chunk, i int) error {
	p.Cursor = jsonscan.Cursor{Data: k.data[:k.features[i].end], At: k.features[i].start}
	p.layout = layout{}
	if p.object(0); !p.AtEnd() {
		p.Unexpected("the end of the feature")
	}
	if p.Err != nil {
		return fmt.Errorf("%s: %w", k.place(i, p.At), p.Err)
	}
	return nil
}

// object reads a feature or a geometry. Its members may come in any order.
func (p *parser) object(depth int) {
	var (
		kind                          []byte
		coordinates                   span
		id                            attrs.Value
		hasGeometry, hasMembers, esri bool
		hasCoordinates, idIsProperty  bool
	)
	once := func(seen *bool, key []byte) {
		if *seen {
			p.Fail(fmt.Errorf("%q is given twice", key))
		}
		*seen = true
	}
	for more := p.Deeper(depth) && p.Open('{'); more; more = p.More('}') {
		switch key := p.Key(); {
		case string(key) == "type":
			kind = p.Text()
		case string(key) == "coordinates" && string(kind) != "Feature" && !hasGeometry:
			if once(&hasCoordinates, key); !p.Word("null") {
				text := p.PassNumbers()
				coordinates = span{p.At - len(text), p.At}
			}
		case string(key) == "geometry" && depth == 0:
			if once(&hasGeometry, key); !p.Word("null") {
				p.object(depth + 1)
			}
		case string(key) == "geometries":
			once(&hasMembers, key)
			for more := p.Open('['); more; more = p.More(']') {
				if !p.Word("null") {
					p.object(depth + 1)
				}
			}
		case string(key) == "properties" && depth == 0:
			idIsProperty = p.properties()
		case string(key) == "id" && depth == 0:
			id = p.Value()
		case string(key) == "rings" && depth > 0, string(key) == "x" && depth > 0:
			esri = true
			p.Skip()
		case string(key) == "crs":
			p.Fail(p.crs.read(p.Skip()))
		default:
			p.Skip()
		}
	}
	if id.Kind() != attrs.KindNull && !idIsProperty && p.onProperty != nil {
		p.onProperty([]byte("id"), id)
	}
	if p.Err != nil || depth == 0 && !hasMembers && (hasGeometry || strings.EqualFold(string(kind), "Feature")) {
		return
	}
	p.layout.bare = depth == 0
	switch t := geometryType(kind); {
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
	case t != wkb.TypeCollection && coordinates.end > 0:
		after := p.Cursor
		p.Data, p.At = p.Data[:coordinates.end], coordinates.start
		if p.onGeometry(t); p.Err == nil {
			p.Cursor = after
		}
	}
}

// properties reads that member's value, and reports whether one is named "id".
func (p *parser) properties() (hasID bool) {
	first := p.Peek()
	start := p.At
	switch {
	case first == '[' && p.Open('['): // PHP writes an empty object as an empty array
		p.Fail(errors.New(`"properties" is an array; it must be an object or null`))
	case first == '[' || p.Word("null"):
	case p.onProperty == nil:
		p.PassObject()
	default:
		hasID = p.Properties(p.onProperty)
	}
	p.layout.properties = span{start, p.At}
	return hasID
}

// geometryType returns the type with a name, or 0. It knows the curves of
// JSON-FG and GDAL too, so that they can be refused by name.
func geometryType(name []byte) wkb.Type {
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
