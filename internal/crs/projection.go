package crs

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

type family int

const (
	transverseMercator family = iota + 1
	lambertConic
	albers
	lambertAzimuthal
	webMercator
	trueMercator
	polarStereographic
	obliqueStereographic
	obliqueMercator
	krovak
	cassini
	sinusoidal
	mollweide
)

// methods lists each family's names in EPSG's, GDAL's and Esri's dialects. The first is the one that we write.
var methods = [...][]string{
	transverseMercator: {"Transverse Mercator", "Gauss Kruger", southOriented, "Transverse Mercator 3D"},
	lambertConic: {"Lambert Conic Conformal (2SP)", "Lambert Conic Conformal (1SP)", "Lambert Conic Conformal (1SP variant B)",
		"Lambert Conic Conformal (2SP Michigan)", "Lambert Conformal Conic", "Lambert Conformal Conic 1SP", "Lambert Conformal Conic 2SP"},
	albers:           {"Albers Equal Area", "Albers", "Albers Conic Equal Area"},
	lambertAzimuthal: {"Lambert Azimuthal Equal Area", "Lambert Azimuthal Equal Area (Spherical)"},
	webMercator:      {"Popular Visualisation Pseudo Mercator", "Mercator Auxiliary Sphere"},
	trueMercator: {"Mercator (variant A)", "Mercator (variant B)", "Mercator", "Mercator 1SP", "Mercator 2SP",
		"Mercator (1SP) (Spherical)", "Mercator (Spherical)"},
	polarStereographic: {"Polar Stereographic (variant A)", "Polar Stereographic (variant B)", "Polar Stereographic",
		"Stereographic North Pole", "Stereographic South Pole", "Stereographic"},
	obliqueStereographic: {"Oblique Stereographic", "Double Stereographic"},
	obliqueMercator: append([]string{"Hotine Oblique Mercator (variant B)", "Hotine Oblique Mercator Azimuth Center", "Oblique Mercator",
		"Rectified Skew Orthomorphic Center", "Swiss Oblique Cylindrical"}, fromNaturalOrigin...),
	krovak:     {northOriented, "Krovak"},
	cassini:    {"Cassini-Soldner", "Cassini"},
	sinusoidal: {"Sinusoidal"},
	mollweide:  {"Mollweide"},
}

const (
	southOriented = "Transverse Mercator (South Orientated)"
	northOriented = "Krovak (North Orientated)"
)

var fromNaturalOrigin = []string{"Hotine Oblique Mercator (variant A)", "Hotine Oblique Mercator",
	"Hotine Oblique Mercator Azimuth Natural Origin", "Rectified Skew Orthomorphic Natural Origin"}

// projection is a conversion that we can carry out, in one wording for all dialects.
type projection struct {
	family            family
	lat0, lon0        float64 // of the origin, in degrees
	lat1, lat2        float64 // a cone's standard parallels, ascending
	azimuth           float64 // of an oblique Mercator's line, or the tilt of Křovák's cone
	skew              float64 // the azimuth of that line on the map
	scale             float64 // negative if the axes point west and south
	easting, northing float64 // of the origin, in metres
}

func (p projection) equal(o projection) bool {
	same := func(a, b float64) bool { return near(math.Remainder(a-b, 360), 0, angleTolerance) }
	return p.family == o.family && near(p.scale, o.scale, 1e-9) &&
		same(p.lat0, o.lat0) && same(p.lon0, o.lon0) && same(p.lat1, o.lat1) && same(p.lat2, o.lat2) &&
		same(p.azimuth, o.azimuth) && same(p.skew, o.skew) &&
		near(p.easting, o.easting, 1e-3) && near(p.northing, o.northing, 1e-3)
}

// unread holds the parameters that a projection has yet to account for.
type unread map[string]float64

// take removes the first of the names that is there, and returns its value, or else the one given.
func (u unread) take(value float64, names ...string) float64 {
	for _, name := range names {
		if given, ok := u[name]; ok {
			delete(u, name)
			return given
		}
	}
	return value
}

// projection fails unless it understands the method and every parameter.
func (s *System) projection() (projection, error) {
	c, e := s.conversion, s.datum.ellipsoid
	if c == nil || c.description != "" {
		return projection{}, errors.New("only geographic and projected systems can be transformed")
	}
	u := unread(maps.Clone(c.parameters))
	p := projection{
		family: s.family(),
		lat0: u.take(0, "latitudeoffalseorigin", "latitudeofnaturalorigin", "latitudeoforigin",
			"latitudeofcenter", "latitudeofprojectioncentre", "centralparallel"),
		lon0: u.take(0, "longitudeoffalseorigin", "longitudeofnaturalorigin", "longitudeoforigin",
			"longitudeofcenter", "longitudeofprojectioncentre", "centralmeridian"),
		scale: u.take(1, "scalefactoratnaturalorigin", "scalefactor", "scalefactoratprojectioncentre",
			"scalefactoroninitialline", "scalefactoronpseudostandardparallel", "ellipsoidscalingfactor"),
		easting:  u.take(0, "eastingatfalseorigin", "eastingatprojectioncentre", "falseeasting"),
		northing: u.take(0, "northingatfalseorigin", "northingatprojectioncentre", "falsenorthing"),
	}
	supported, reversed := p.family != 0, c.is(southOriented)
	switch p.family {
	case lambertConic, albers:
		first := u.take(p.lat0, "latitudeof1ststandardparallel", "standardparallel1", "latitudeofnaturalorigin")
		second := u.take(first, "latitudeof2ndstandardparallel", "standardparallel2")
		p.lat1, p.lat2 = min(first, second), max(first, second)
	case trueMercator, webMercator:
		p.scale *= e.parallelRadius(u.take(0, "latitudeof1ststandardparallel", "standardparallel1") * radian)
	case polarStereographic:
		// GDAL gives the latitude of true scale as the origin's.
		lat := u.take(p.lat0, "latitudeofstandardparallel", "standardparallel1")
		if p.lat0 = math.Copysign(90, lat); !near(lat, p.lat0, angleTolerance) {
			supported = !c.is("Stereographic")
			p.scale *= polarScale(e, math.Abs(lat)*radian)
		}
	case obliqueMercator:
		p.azimuth = u.take(90, "azimuth", "azimuthatprojectioncentre", "azimuthofinitialline")
		p.skew = u.take(p.azimuth, "anglefromrectifiedtoskewgrid", "rectifiedgridangle", "xyplanerotation")
		supported = math.Cos(p.azimuth*radian) > -1e-9 // Programs disagree about a line that heads south.
		if c.is(fromNaturalOrigin...) {
			east, north := newHotine(e, p).centre()
			p.easting, p.northing = p.easting+east*e.a*p.scale, p.northing+north*e.a*p.scale
		}
	case krovak:
		p.azimuth = u.take(0, "colatitudeofconeaxis", "azimuth")
		p.lat1 = u.take(0, "latitudeofpseudostandardparallel", "pseudostandardparallel1")
		// Esri turns the axes by parameters, and GDAL only by their directions.
		axes := [3]float64{u.take(1, "xscale"), u.take(1, "yscale"), u.take(0, "xyplanerotation")}
		turned := axes[0] == -1 && axes[1] == 1 && near(axes[2], 90, angleTolerance)
		supported = turned || axes == [3]float64{1, 1, 0} && !slices.Equal(c.directions, []string{"west", "south"})
		reversed = !turned && !c.is(northOriented) && !slices.Contains(c.directions, "east")
	}
	if !supported {
		return p, fmt.Errorf("the projection %.80q is not supported", c.method)
	}
	for _, name := range slices.Sorted(maps.Keys(u)) {
		if u[name] != 0 && !(strings.HasPrefix(name, "semim") && u[name] == e.a && (p.family == webMercator || e.f == 0)) {
			return p, fmt.Errorf("the projection's parameter %.80q is not supported", name)
		}
	}

	switch {
	case reversed && p.easting == 0 && p.northing == 0:
		p.scale = -p.scale
	case reversed || !eastAndNorth(c.directions):
		return p, errors.New("axes that point west or south are not supported")
	}
	return p, p.validate(e)
}

func (p projection) validate(e ellipsoid) error {
	is := func(families ...family) bool { return slices.Contains(families, p.family) }
	switch {
	case e.f > maxFlattening:
		return errors.New("an ellipsoid so flat is not supported")
	case !finite(p.easting+p.northing+p.azimuth+p.skew, p.scale), p.scale == 0, !(math.Abs(p.lon0) <= 360),
		!(max(math.Abs(p.lat0), math.Abs(p.lat1), math.Abs(p.lat2)) <= 90+angleTolerance),
		is(lambertConic, albers, krovak) && near(p.lat1, -p.lat2, angleTolerance),
		is(lambertConic) && (max(-p.lat1, p.lat2) >= 90 || math.Abs(p.lat0) >= 90 && p.lat0*(p.lat1+p.lat2) < 0),
		is(obliqueStereographic, obliqueMercator, krovak) && math.Abs(p.lat0) > 89.99,
		is(webMercator, trueMercator, sinusoidal, mollweide) && p.lat0 != 0:
		return errors.New("the projection's parameters are impossible")
	}
	return nil
}

// family returns 0 for a method that we lack.
func (s *System) family() family {
	c, sphere := s.conversion, s.datum.ellipsoid.f == 0
	f := family(max(0, slices.IndexFunc(methods[:], func(names []string) bool { return c.is(names...) })))
	// WKT 1 has no word for Web Mercator, so writers hint at it in other ways.
	switch name := squash(s.name); {
	case f == trueMercator && (sphere || strings.Contains(c.extension, "+a=6378137 +b=6378137") ||
		s.code == "EPSG:3857" || strings.HasSuffix(name, "pseudomercator") || name == "googlemapsglobalmercator"):
		return webMercator
	case !sphere && (strings.HasSuffix(squash(c.method), "spherical") || strings.Contains(c.extension, "+R_A")):
		return 0
	}
	return f
}

func (p projection) mapping(e ellipsoid) mapping {
	switch p.family {
	case transverseMercator:
		return newTransverse(e)
	case lambertConic:
		return newConformalCone(e, p.lat1*radian, p.lat2*radian)
	case albers:
		return newEqualAreaCone(e, p.lat1*radian, p.lat2*radian)
	case lambertAzimuthal:
		return newAzimuthal(e, p.lat0*radian)
	case trueMercator:
		return newEllipsoidalMercator(e)
	case polarStereographic:
		return newPolarCone(e, p.lat0/90)
	case obliqueStereographic:
		return &stereographic{newGaussSphere(e, p.lat0*radian)}
	case obliqueMercator:
		return newHotine(e, p)
	case krovak:
		if p.scale < 0 { // Files hold the southing first.
			return transposed{newObliqueCone(e, p)}
		}
		return newObliqueCone(e, p)
	case cassini:
		return &soldner{e.meridianArc()}
	case sinusoidal:
		return &sinusoid{e.meridianArc()}
	case mollweide:
		return ellipse{}
	}
	return mercator{}
}
