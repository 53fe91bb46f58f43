package crs

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// PROJJSON describes the system in the one form that GeoParquet allows. It is
// empty if the system has no known code and a projection that we cannot read.
func (s *System) PROJJSON() string {
	// The table's wording is EPSG's, which every reader knows.
	own, identified := s.datum.own, false
	if known, _ := parseCode(s.code); known != nil && known.datum.id == s.datum.id && known.equal(s) {
		s, identified = known, true
	}
	description := s.datum.geographic(s.name, s.unit)
	if !s.Geographic() {
		c := s.conversion
		if !identified {
			p, err := s.projection()
			if err != nil {
				return ""
			}
			if c = p.conversion(); c == nil {
				return ""
			}
		}
		description = object{
			"type": "ProjectedCRS", "name": s.name,
			"base_crs":          s.datum.geographic(s.datum.name, 1),
			"conversion":        c.object(),
			"coordinate_system": axes("Cartesian", c.directions, unitObject("LinearUnit", "metre", s.unit, 1)),
		}
	}
	if identified {
		authority, code, _ := strings.Cut(s.code, ":")
		description["id"] = object{"authority": authority, "code": json.Number(code)}
	}
	if own != nil {
		description = own.bound(description)
	}
	text, _ := json.Marshal(description) // empty for a number that is not finite
	return string(text)
}

func (d datum) geographic(name string, unit float64) object {
	shape := object{"name": "ellipsoid of " + d.name, "radius": d.ellipsoid.a}
	if d.ellipsoid.f != 0 {
		shape = object{"name": shape["name"], "semi_major_axis": d.ellipsoid.a, "inverse_flattening": 1 / d.ellipsoid.f}
	}
	frame := object{"type": "GeodeticReferenceFrame", "name": d.name, "ellipsoid": shape}
	if d.meridian != 0 {
		frame["prime_meridian"] = object{"name": "meridian of " + d.name, "longitude": d.meridian}
	}
	return object{
		"type": "GeographicCRS", "name": name, "datum": frame,
		"coordinate_system": axes("ellipsoidal", []string{"north", "east"}, unitObject("AngularUnit", "degree", unit, radian)),
	}
}

// unitObject describes a unit that is size times a usual one, itself of a size in metres or radians.
func unitObject(kind, usual string, size, usualSize float64) any {
	if near(size, 1, 1e-12) {
		return usual
	}
	name := strconv.FormatFloat(size, 'g', -1, 64) + " " + usual
	for known, factor := range map[string]float64{"foot": 0.3048, "US survey foot": 1200. / 3937, "grad": 0.9 * radian} {
		if near(size*usualSize, factor, 1e-12) {
			name = known
		}
	}
	return object{"type": kind, "name": name, "conversion_factor": size * usualSize}
}

func axes(subtype string, directions []string, unit any) object {
	var list []object
	for i, direction := range directions {
		name := strings.ToUpper(direction[:1]) + direction[1:] + "ing"
		short := name[:1]
		if subtype == "ellipsoidal" {
			name, short = []string{"Geodetic latitude", "Geodetic longitude"}[i], []string{"Lat", "Lon"}[i]
		} else if directions[0] == directions[1] { // a polar map
			name, short = []string{"Easting", "Northing"}[i], "EN"[i:i+1]
		}
		list = append(list, object{"name": name, "abbreviation": short, "direction": direction, "unit": unit})
	}
	return object{"subtype": subtype, "axis": list}
}

func (c *conversion) object() object {
	parameters := []object{}
	for _, label := range c.labels {
		unit := map[kind]string{ratio: "unity", angle: "degree", length: "metre"}[kindOf(squash(label))]
		parameters = append(parameters, object{"name": label, "value": c.parameters[squash(label)], "unit": unit})
	}
	return object{"name": c.method, "method": object{"name": c.method}, "parameters": parameters}
}

// conversion words the projection as EPSG would, or returns nil if EPSG has no method for it.
func (p projection) conversion() *conversion {
	c := newConversion(methods[p.family][0], []string{"east", "north"})
	if p.scale < 0 {
		switch p.scale = -p.scale; p.family {
		case transverseMercator:
			c.method, c.directions = southOriented, []string{"west", "south"}
		case krovak:
			c.method, c.directions = "Krovak", []string{"south", "west"}
		default:
			return nil
		}
	}
	tangent := p.family == lambertConic && p.lat1 == p.lat0 && p.lat2 == p.lat0
	if tangent {
		c.method = "Lambert Conic Conformal (1SP)"
	}
	scaled := tangent || !slices.Contains([]family{lambertConic, albers, lambertAzimuthal, webMercator, cassini, sinusoidal, mollweide}, p.family)
	if !scaled && p.scale != 1 {
		return nil
	}
	easting, northing := "False easting", "False northing"
	switch {
	case p.family == albers || p.family == lambertConic && !tangent:
		c.set("Latitude of false origin", p.lat0)
		c.set("Longitude of false origin", p.lon0)
		c.set("Latitude of 1st standard parallel", p.lat1)
		c.set("Latitude of 2nd standard parallel", p.lat2)
		easting, northing = "Easting at false origin", "Northing at false origin"
	case p.family == obliqueMercator:
		c.set("Latitude of projection centre", p.lat0)
		c.set("Longitude of projection centre", p.lon0)
		c.set("Azimuth at projection centre", p.azimuth)
		c.set("Angle from Rectified to Skew Grid", p.skew)
		c.set("Scale factor at projection centre", p.scale)
		easting, northing = "Easting at projection centre", "Northing at projection centre"
	case p.family == krovak:
		c.set("Latitude of projection centre", p.lat0)
		c.set("Longitude of origin", p.lon0)
		c.set("Co-latitude of cone axis", p.azimuth)
		c.set("Latitude of pseudo standard parallel", p.lat1)
		c.set("Scale factor on pseudo standard parallel", p.scale)
	default:
		if p.family != sinusoidal && p.family != mollweide {
			c.set("Latitude of natural origin", p.lat0)
		}
		c.set("Longitude of natural origin", p.lon0)
		if scaled {
			c.set("Scale factor at natural origin", p.scale)
		}
	}
	c.set(easting, p.easting)
	c.set(northing, p.northing)
	return c
}

// bound wraps a system's description with this shift to WGS 84.
func (h *helmert) bound(source object) object {
	arcSecond := object{"type": "AngularUnit", "name": "arc-second", "conversion_factor": radian / 3600}
	millionth := object{"type": "ScaleUnit", "name": "parts per million", "conversion_factor": 1e-6}
	var parameters []object
	for i, name := range []string{
		"X-axis translation", "Y-axis translation", "Z-axis translation", "X-axis rotation", "Y-axis rotation", "Z-axis rotation", "Scale difference",
	} {
		parameters = append(parameters, object{
			"name": name, "value": h[i], "unit": []any{"metre", arcSecond, millionth}[i/3],
			"id": object{"authority": "EPSG", "code": 8605 + i},
		})
	}
	method := object{"name": "Position Vector transformation (geog2D domain)", "id": object{"authority": "EPSG", "code": 9606}}
	return object{
		"type": "BoundCRS", "source_crs": source, "target_crs": json.RawMessage(lookupCode("4326").PROJJSON()),
		"transformation": object{"name": "to WGS 84", "method": method, "parameters": parameters},
	}
}
