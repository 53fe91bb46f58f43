package crs

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// maxText is the longest description accepted, in bytes. Real ones stay under 20,000.
const maxText = 1 << 20

// System is a horizontal coordinate reference system. Systems that we cannot
// project are described too, so that two spellings of one can be recognised.
type System struct {
	name string
	code string // such as EPSG:2263; may be empty

	datum      datum
	unit       float64     // degrees in a unit if geographic, else metres
	conversion *conversion // nil if geographic
}

// Parse reads a system's code, WKT (1 or 2, OGC's or Esri's) or PROJJSON. It
// returns nil for text that is empty or says that the system is undefined.
func Parse(text string) (*System, error) {
	if len(text) > maxText {
		return nil, fmt.Errorf("the description is longer than the limit of %d bytes", maxText)
	}
	// GeoArrow's metadata may hold any of the forms as a JSON string.
	var quoted string
	if json.Unmarshal([]byte(text), &quoted) == nil {
		text = quoted
	}
	var (
		s   *System
		err error
	)
	switch text = strings.Trim(text, " \t\r\n\x00\uFEFF"); {
	case text == "":
		return nil, nil
	case text[0] == '{':
		s, err = parsePROJJSON(text)
	case looksLikeWKT(text):
		s, err = parseWKT(text)
	default:
		return parseCode(text)
	}
	if err != nil || s.undefined() {
		return nil, err
	}
	if err := s.validate(); err != nil {
		return nil, err
	}
	s.recognise()
	return s, nil
}

// Equal reports whether two descriptions give the same numbers the same meaning,
// however they are spelled. An unknown system equals only another.
func Equal(a, b string) bool {
	if a == b {
		return true
	}
	s, errS := Parse(a)
	o, errO := Parse(b)
	return errS == nil && errO == nil && (s == o || s != nil && o != nil && s.equal(o))
}

// HasShift reports whether the description brings its own shift to WGS 84, which a code would lose.
func (s *System) HasShift() bool { return s.datum.own != nil }

// opaque returns a system that equals only one with the same description.
func opaque(name, description string) *System {
	return &System{name: name, unit: 1, datum: datum{ellipsoid: ellipsoid{a: 1}}, conversion: &conversion{description: description}}
}

// undefined reports whether s is a placeholder, such as GDAL writes for data without a system.
func (s *System) undefined() bool {
	name := strings.TrimPrefix(squash(s.name), "gcs")
	return strings.HasPrefix(name, "undefined") ||
		s.conversion != nil && s.conversion.description != "" && (name == "" || strings.HasPrefix(name, "unknown"))
}

func (s *System) validate() error {
	positive := func(v float64) bool { return v > 0 && v <= math.MaxFloat64 }
	switch e := s.datum.ellipsoid; {
	case !positive(s.unit):
		return errors.New("the description gives no valid unit")
	case !positive(e.a) || !(e.f >= 0 && e.f < 1):
		return errors.New("the description gives no valid ellipsoid")
	}
	return nil
}

// Geographic reports whether the coordinates are longitude and latitude.
func (s *System) Geographic() bool { return s.conversion == nil }

// Unit returns the degrees in a unit of a geographic system, or the metres on
// the ground in a unit of a projected one. It is 0 if there is no telling, as
// for Mercator's projection, whose scale grows without bound.
func (s *System) Unit() float64 {
	switch {
	case s.Geographic():
		return 90 / s.quarter()
	case s.conversion.description != "" || distorts(squash(s.conversion.method)):
		return 0
	}
	return s.unit
}

// distorts reports whether a method is one of those for maps of the whole world.
func distorts(method string) bool {
	if strings.Contains(method, "mercator") {
		return !strings.Contains(method, "transverse") && !strings.Contains(method, "oblique")
	}
	return !slices.ContainsFunc([]string{
		"conic", "albers", "azimuthal", "stereographic", "gauss", "cassini", "krovak", "skew", "laborde", "newzealand", "urban", "local",
	}, func(word string) bool { return strings.Contains(method, word) }) || strings.Contains(method, "gall")
}

// String returns the system's name, and its code if it has one.
func (s *System) String() string {
	name := fmt.Sprintf("%.120s", s.name)
	if name == "" {
		name = "an unnamed system"
	}
	if s.code == "" {
		return name
	}
	return fmt.Sprintf("%s (%.40s)", name, s.code)
}

// quarter returns the latitude of the north pole, or 0 unless s is geographic.
func (s *System) quarter() float64 {
	if !s.Geographic() {
		return 0
	}
	return math.Round(90/s.unit*1e9) / 1e9 // Files give the unit to limited precision.
}

// turn returns the period of x, or 0 if it has none.
func (s *System) turn() float64 {
	if p, err := s.projection(); err == nil && (p.family == webMercator || p.family == trueMercator) {
		return 2 * math.Pi * s.datum.ellipsoid.a * p.scale / s.unit
	}
	return 4 * s.quarter()
}

// equal reports whether the same numbers mean the same place, to about a millimetre.
func (s *System) equal(o *System) bool { return s.datum.equal(o.datum) && s.sameGrid(o) }

// sameGrid is equal for two systems on one datum.
func (s *System) sameGrid(o *System) bool {
	switch {
	case s.Geographic() != o.Geographic(), !near(s.unit/o.unit, 1, 1e-10), !near(s.datum.meridian, o.datum.meridian, angleTolerance):
		return false
	case s.Geographic():
		return true
	}
	e, f := s.datum.ellipsoid, o.datum.ellipsoid
	p, errP := s.projection()
	q, errQ := o.projection()
	if errP == nil && errQ == nil {
		return p.equal(q) && (e.equal(f) || p.family == webMercator && e.a == f.a)
	}
	namesakes := s.code != "" && s.code == o.code || squash(s.name) == squash(o.name) && (s.code == "") != (o.code == "")
	return e.equal(f) && (s.conversion.equal(o.conversion) || namesakes && s.conversion.resembles(o.conversion))
}

// recognise finds the code of a system that has none and cannot be projected,
// as in an Esri .prj, whose words for methods and parameters are not EPSG's.
func (s *System) recognise() {
	if _, err := s.projection(); err == nil || s.Geographic() || s.code != "" {
		return
	}
	for _, known := range lookupName(s.name) {
		if s.code = known.code; s.equal(known) {
			return
		}
	}
	s.code = ""
}

// angleTolerance, in degrees, is about a millimetre on the ground.
const angleTolerance = 1e-8

func near(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance }

// squash keeps a name's ASCII letters and digits, in lower case, since writers
// differ in spaces, underscores and brackets. A plus tells CH1903+ from CH1903.
func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '+' {
			return r
		}
		return -1
	}, strings.ToLower(name))
}
