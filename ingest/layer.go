package ingest

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/geojson"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/wkb"
)

// ReadLayer reads polygons from a file, or from the files of a folder or a pattern
// such as "states/*.shp". Their features are numbered in the order of the files'
// names, and their attributes are joined by name.
func ReadLayer(path string, o Options) (*polyslab.Layer, error) {
	files := listing{role: Polygons, format: o.Format}
	if err := files.list([]string{path}); err != nil {
		return nil, err
	}
	var layers []*polyslab.Layer
	for _, m := range files.members {
		layer, err := readLayer(m.path, o)
		if err != nil {
			return nil, err
		}
		if o.Referenced != nil {
			o.Referenced(m.path)
		}
		layer.CRS, layer.Edges, layer.Radius, layer.Tolerance = cmp.Or(o.CRS, layer.CRS), cmp.Or(o.Edges, layer.Edges), o.Radius, o.Tolerance
		layers = append(layers, layer)
	}
	layer, err := joinLayers(layers, files.members)
	if strays := files.strays(); err == nil && len(strays) > 0 {
		layer.Notes = append(layer.Notes, fmt.Sprintf("passed over %d of its files, in no format of polygons, such as %s", len(strays), strays[0]))
	}
	return layer, err
}

func readLayer(path string, o Options) (layer *polyslab.Layer, err error) {
	err = guard(path, Polygons, func() error {
		in, err := open(path, o, Polygons)
		if err != nil {
			return err
		}
		defer in.close()
		read := func() (err error) {
			if layer, err = in.kind.readLayer(in.Input, in.options); err == nil {
				layer.Notes = append(layer.Notes, in.notes...)
			}
			return err
		}
		switch err = in.read(path, read); {
		case errors.Is(err, geojson.ErrEsriJSON) && in.dataset.Path != "":
			in.kind.codec = find("esrijson", Polygons)
		case !errors.Is(err, wkb.ErrCurved) || in.kind.driver == "" || in.dataset.Path == "":
			return err
		}
		if err := in.convert(); err != nil {
			return err
		}
		return in.read(path, read)
	})
	return layer, err
}

// Layers names the layers of a file of polygons, which Options.Layer chooses
// from. It returns none for a format without layers, or for several files.
func Layers(path string, o Options) (names []string, err error) {
	files := listing{role: Polygons, format: o.Format}
	if err := files.list([]string{path}); err != nil || len(files.members) > 1 {
		return nil, err
	}
	path = files.members[0].path
	err = guard(path, Polygons, func() error {
		in, err := identify(path, o, Polygons)
		if err != nil {
			return err
		}
		defer in.close()
		if in.dataset.Driver = in.kind.driver; in.kind.foreign() && in.dataset.Path != "" {
			names, err = in.dataset.Layers()
		} else if in.kind.layers != nil {
			names, err = in.kind.layers(in.Input, in.options)
		}
		return err
	})
	return names, err
}

func joinLayers(layers []*polyslab.Layer, files []member) (*polyslab.Layer, error) {
	if len(layers) == 1 {
		return layers[0], nil
	}
	joined := *layers[0]
	joined.Polygons, joined.Notes = new(index.Polygons), nil
	var sets []*index.Polygons
	for i, layer := range layers {
		if !crs.Equal(layer.CRS, joined.CRS) {
			return nil, &FileError{files[i].path, Polygons, option.Errorf("its coordinate system is %s, but that of %s is %s; convert one, or set %v if their numbers are in one system",
				systemName(layer.CRS), files[0].path, systemName(joined.CRS), option.Name("PolygonsCRS"))}
		}
		if layer.Edges != joined.Edges {
			return nil, &FileError{files[i].path, Polygons, option.Errorf("it declares other edges than %s does; set %v for them all", files[0].path, option.Name("Edges"))}
		}
		for _, note := range layer.Notes {
			joined.Notes = append(joined.Notes, files[i].path+": "+note)
		}
		sets = append(sets, layer.Polygons)
	}
	err := joined.Polygons.Append(sets...)
	if err == nil {
		err = joinAttributes(&joined, layers)
	}
	if err != nil {
		return nil, &FileError{files[0].path, Polygons, fmt.Errorf("joining it to the other files: %w", err)}
	}
	return &joined, nil
}

func systemName(text string) string {
	if system, _ := crs.Parse(text); system != nil {
		return system.String()
	}
	return fmt.Sprintf("%.60s", cmp.Or(text, "unknown"))
}
