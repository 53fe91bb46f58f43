package crs

import "strings"

// datum ties longitudes and latitudes to the Earth.
type datum struct {
	name      string
	id        string // in datumTable; empty if it is not there
	ellipsoid ellipsoid
	meridian  float64 // degrees east of Greenwich

	modern    bool     // it counts as WGS 84
	tabulated string   // its shifts to WGS 84, as datumTable has them
	own       *helmert // the shift that came with the description, or nil
}

// newDatum looks a datum up by name, or else by its id in datumTable.
func newDatum(name, id string) datum {
	d := datum{name: name}
	var row []string
	if key := datumKey(name); strings.Trim(key, "0123456789") != "" {
		row = rowWith(datumTable, "\t"+key+"\t")
	}
	if row == nil && id != "" {
		row = rowWith(datumTable, "\n"+id+"\t")
	}
	if len(row) < 3 {
		// A PROJ string may give just an ellipsoid. As in PROJ, these two then need no shift.
		key := datumKey(name)
		d.modern = key == "unknownbasedonwgs84ellipsoid" || key == "unknownbasedongrs1980ellipsoid" || key == "unknownbasedongrs80ellipsoid"
		return d
	}
	d.id, d.modern, d.name = row[0], row[1] == "=", row[2]
	if !d.modern {
		d.tabulated = row[1]
	}
	return d
}

// datumKey removes what Esri and WKT 2 add to a datum's name.
func datumKey(name string) string {
	return strings.TrimSuffix(squash(strings.TrimPrefix(strings.ToLower(name), "d_")), "ensemble")
}

// adopt takes a file's own shift in preference to the table's.
func (d *datum) adopt(h helmert) {
	sum := 0.0
	for _, value := range h {
		sum += value
	}
	if (!d.modern || d.id == "") && finite(sum, 0) {
		d.own, d.modern = &h, false
	}
}

// bind adopts a bound system's transformation, if it is a Helmert shift to WGS 84.
func (d *datum) bind(hub datum, method string, parameters map[string]float64) {
	sense := 1.0
	switch method = squash(method); {
	case !hub.modern:
		return
	case strings.HasPrefix(method, "coordinateframe"):
		sense = -1
	case !strings.HasPrefix(method, "positionvector") && !strings.HasPrefix(method, "geocentrictranslation"):
		return
	}
	if _, ok := parameters["xaxistranslation"]; !ok {
		return
	}
	h := helmert{6: parameters["scaledifference"]}
	for i, axis := range []string{"x", "y", "z"} {
		h[i], h[3+i] = parameters[axis+"axistranslation"], sense*parameters[axis+"axisrotation"]
	}
	d.adopt(h)
}

// equal reports whether no shift is needed between the two, prime meridians aside.
func (d datum) equal(o datum) bool {
	switch {
	case d.modern && o.modern, d.id != "" && d.id == o.id:
		return true
	case !d.ellipsoid.equal(o.ellipsoid):
		return false
	case d.own != nil && o.own != nil:
		return *d.own == *o.own
	}
	if d.meridian != 0 && o.meridian != 0 { // Esri calls "S-JTSK (Ferro)" plain "S-JTSK".
		d.id, o.id = "", ""
		d.name, _, _ = strings.Cut(d.name, " (")
		o.name, _, _ = strings.Cut(o.name, " (")
	}
	return d.id == o.id && datumKey(d.name) == datumKey(o.name)
}
