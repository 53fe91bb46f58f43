package crs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
)

// projjson is a PROJJSON system, with the members of every type that we read.
type projjson struct {
	Type string
	Name string
	ID   jsonID

	Datum            *jsonDatum
	DatumEnsemble    *jsonDatum `json:"datum_ensemble"`
	CoordinateSystem struct {
		Subtype string
		Axis    []struct {
			Direction string
			Unit      jsonUnit
		}
	} `json:"coordinate_system"`

	Base       *projjson `json:"base_crs"`
	Conversion jsonOperation

	Components     []*projjson
	Source         *projjson `json:"source_crs"`
	Target         *projjson `json:"target_crs"`
	Transformation jsonOperation
}

type jsonID struct {
	Authority string
	Code      json.RawMessage // a number or a string
}

type jsonDatum struct {
	Name      string
	ID        jsonID
	Ellipsoid struct {
		Radius            jsonMeasure
		Major             jsonMeasure `json:"semi_major_axis"`
		Minor             jsonMeasure `json:"semi_minor_axis"`
		InverseFlattening float64     `json:"inverse_flattening"`
	}
	Meridian struct{ Longitude jsonMeasure } `json:"prime_meridian"`
}

type jsonOperation struct {
	Method     struct{ Name string }
	Parameters []struct {
		Name  string
		Value any // a number, or the name of a grid file
		Unit  jsonUnit
	}
}

// jsonUnit is the size of a unit in metres or degrees, or 0 if none is given.
type jsonUnit float64

func (u *jsonUnit) UnmarshalJSON(data []byte) error {
	if data[0] == '"' { // metre, degree or unity
		*u = 1
		return nil
	}
	var unit struct {
		Type   string
		Factor float64 `json:"conversion_factor"`
	}
	err := json.Unmarshal(data, &unit)
	if *u = jsonUnit(unit.Factor); unit.Type == "AngularUnit" {
		*u /= radian
	}
	return err
}

func (u jsonUnit) size() float64 { return cmp.Or(float64(u), 1) }

// jsonMeasure is a length in metres or an angle in degrees.
type jsonMeasure float64

func (m *jsonMeasure) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*float64)(m))
	}
	var measure struct {
		Value float64
		Unit  jsonUnit
	}
	err := json.Unmarshal(data, &measure)
	*m = jsonMeasure(measure.Value * measure.Unit.size())
	return err
}

func parsePROJJSON(text string) (*System, error) {
	var root projjson
	if err := json.Unmarshal([]byte(text), &root); err != nil {
		return nil, fmt.Errorf("the PROJJSON is damaged: %w", err)
	}
	return root.system(text)
}

// system interprets j, which is part of text.
func (j *projjson) system(text string) (*System, error) {
	switch {
	case j == nil:
		return nil, errors.New("the PROJJSON lacks one of the systems that it is made of")
	case j.Type == "CompoundCRS" && len(j.Components) > 0:
		return j.Components[0].system(text)
	case j.Source != nil:
		return j.bound(text)
	case j.Base == nil && j.Datum == nil && j.DatumEnsemble == nil:
		// Some writers give nothing but the identifier.
		if s, _ := parseCode(j.ID.String()); s != nil {
			return s, nil
		}
		return nil, errors.New("the JSON does not describe a coordinate system as PROJJSON does")
	}

	s := &System{name: j.Name, code: j.ID.String(), unit: 1}
	var directions []string
	if axes := j.CoordinateSystem.Axis; len(axes) >= 2 {
		s.unit, directions = axes[0].Unit.size(), []string{axes[0].Direction, axes[1].Direction}
	}
	switch {
	case j.Type == "ProjectedCRS" && j.Base != nil:
		s.datum = j.Base.datum()
		s.conversion = newConversion(j.Conversion.Method.Name, directions)
		s.conversion.parameters = j.Conversion.values()
	case (j.Type == "GeographicCRS" || j.Type == "GeodeticCRS" && j.CoordinateSystem.Subtype == "ellipsoidal") && eastAndNorth(directions):
		s.datum = j.datum()
	default:
		return opaque(j.Name, strings.Join(strings.Fields(text), "")), nil
	}
	return s, nil
}

func (j *projjson) datum() datum {
	frame := cmp.Or(j.Datum, j.DatumEnsemble, &jsonDatum{})
	d := newDatum(frame.Name, strings.TrimPrefix(frame.ID.String(), "EPSG:"))
	shape := frame.Ellipsoid
	d.ellipsoid = newEllipsoid(float64(cmp.Or(shape.Major, shape.Radius)), shape.InverseFlattening)
	if shape.Minor != 0 {
		d.ellipsoid.f = float64(1 - shape.Minor/shape.Major)
	}
	d.meridian = float64(frame.Meridian.Longitude)
	return d
}

func (j *projjson) bound(text string) (*System, error) {
	s, err := j.Source.system(text)
	if err != nil {
		return nil, err
	}
	hub, err := j.Target.system(text)
	if err != nil {
		return nil, err
	}
	parameters := j.Transformation.values()
	for name := range parameters {
		if strings.HasSuffix(name, "rotation") {
			parameters[name] *= 3600
		} else if name == "scaledifference" {
			parameters[name] *= 1e6
		}
	}
	s.datum.bind(hub.datum, j.Transformation.Method.Name, parameters)
	return s, nil
}

// values returns the parameters by squashed name, in metres and degrees; NaN if no number.
func (o jsonOperation) values() map[string]float64 {
	values := map[string]float64{}
	for _, p := range o.Parameters {
		value, ok := p.Value.(float64)
		if !ok {
			value = math.NaN()
		}
		values[squash(p.Name)] = value * p.Unit.size()
	}
	return values
}

func (id jsonID) String() string {
	if id.Authority == "" {
		return ""
	}
	return strings.ToUpper(id.Authority) + ":" + strings.Trim(string(id.Code), `"`)
}
