// Package kml reads polygons and points from the placemarks of KML and KMZ.
//
// It may import polyslab, a zip reader, ingest/internal/format, the internal
// packages that know no format, and level for its XML.
package kml

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/level"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/crs"
)

// ReadLayer reads each placemark as a polygon: those of the folder that o.Layer names, or else all.
func ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	return features.Opener(open).ReadLayer(in, o)
}

// Open opens the same placemarks as points.
func Open(in format.Input, o format.Options) (format.Source, error) {
	return features.Opener(open).Open(in, o)
}

// Layers names the folders that have placemarks in or below them.
func Layers(in format.Input, o format.Options) ([]string, error) {
	d, err := read(in, o.Encoding)
	if err != nil {
		return nil, err
	}
	return d.folders(), nil
}

// document is all that a file holds.
type document struct {
	placemarks []placemark
	types      map[field]string // as a Schema declares them
	own        map[string]bool  // which of name, description and folder any placemark has
	links      []string         // to what is not in the file, and is never fetched
	unread     []string         // the KML files of a KMZ that nothing links to
}

type placemark struct {
	folder     *folder
	attributes []attribute
	geometry   []byte // as WKB; nil if there is none
}

type folder struct {
	name   string
	parent *folder
}

// names returns those of the folders around f, from the outermost, and then its own.
func (f *folder) names() []string {
	switch {
	case f == nil:
		return nil
	case f.name == "":
		return f.parent.names()
	}
	return append(f.parent.names(), f.name)
}

type field struct{ schema, name string }

type attribute struct {
	field
	text     string
	extended bool
}

func (d *document) folders() (names []string) {
	var last *folder
	for _, p := range d.placemarks {
		if p.folder != last {
			names, last = append(names, p.folder.names()...), p.folder
		}
	}
	return level.Distinct(names)
}

func open(in format.Input, o format.Options) (*features.Table, error) {
	d, err := read(in, o.Encoding)
	if err != nil {
		return nil, err
	}
	if len(d.placemarks) == 0 && len(d.links) > 0 {
		return nil, fmt.Errorf("has no placemarks, only a NetworkLink to %.200q; download that, or export the map again without keeping its data up to date", d.links[0])
	}
	if err := d.choose(o.Layer); err != nil {
		return nil, err
	}
	var names table.Names
	for _, p := range d.placemarks {
		d.attributes(p, func(name string, v table.Value) { names.Add([]byte(name), v.Kind(), 0) })
		if err := features.CheckColumns(&names); err != nil {
			return nil, err
		}
	}
	t := &features.Table{Fields: names.Fields(), CRS: crs.LonLat, Count: int64(len(d.placemarks)), Remarks: d.notes}
	t.Runs = func(yield func(*features.Run, error) bool) {
		first := 0
		for run := range slices.Chunk(d.placemarks, t.RunRows()) {
			decode := func(rows *features.Rows) error {
				for _, p := range run {
					d.attributes(p, func(name string, v table.Value) { rows.Values[names.Find([]byte(name), 0)] = v })
					if p.geometry != nil {
						rows.Values[names.Len()] = table.Text(p.geometry)
					}
					rows.Next()
				}
				return nil
			}
			if !yield(&features.Run{First: first, Len: len(run), Decode: decode}, nil) {
				return
			}
			first += len(run)
		}
	}
	return t, nil
}

// choose keeps the placemarks in and below the folders with a name, unless that is empty.
func (d *document) choose(name string) error {
	if name == "" {
		return nil
	}
	folders := d.folders()
	i, err := features.Choose(folders, name)
	if err != nil {
		return err
	}
	d.placemarks = slices.DeleteFunc(d.placemarks, func(p placemark) bool { return !slices.Contains(p.folder.names(), folders[i]) })
	return nil
}

// attributes hands those of a placemark to put. Extended data gives way to KML's own names.
func (d *document) attributes(p placemark, put func(name string, v table.Value)) {
	for _, a := range p.attributes {
		if !a.extended {
			put(a.name, table.ValueOf(a.text))
		}
	}
	if names := p.folder.names(); len(names) > 0 {
		put("folder", table.ValueOf(names[len(names)-1]))
	}
	for _, a := range p.attributes {
		if name := a.name; a.extended {
			if d.own[name] {
				name += "_"
			}
			put(name, typed(a.text, d.types[a.field]))
		}
	}
}

// typed returns a value as its declared type, or as text if it is not of that type.
func typed(text, declared string) table.Value {
	var (
		value any
		err   error
	)
	switch declared {
	case "int", "uint", "short", "ushort":
		value, err = strconv.ParseInt(text, 10, 64)
	case "float", "double":
		value, err = strconv.ParseFloat(text, 64)
	case "bool":
		value, err = strconv.ParseBool(text)
	default:
		return table.ValueOf(text)
	}
	switch {
	case text == "":
		return table.Value{}
	case err != nil:
		return table.ValueOf(text)
	}
	return table.ValueOf(value)
}

func (d *document) notes() (notes []string) {
	if len(d.links) > 0 {
		notes = append(notes, fmt.Sprintf("network links not followed: %d, the first to %.200q", len(d.links), d.links[0]))
	}
	if len(d.unread) > 0 {
		notes = append(notes, fmt.Sprintf("KML files left out, since the main one does not link to them: %d, such as %.200q; unzip it and give the folder",
			len(d.unread), slices.Min(d.unread)))
	}
	return notes
}
