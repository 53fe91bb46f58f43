// Package tiled reads the objects of a Tiled map, in XML or JSON, as polygons
// in the pixels that the editor draws.
//
// It may import polyslab, index, ingest/internal/format, ingest/internal and the JSON
// library.
package tiled

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/level"
)

// ReadLayer reads every object in file order, or those of the layers and groups
// named Options.Layer. Templates and tilesets are found beside the file.
func ReadLayer(in format.Input, options format.Options) (*polyslab.Layer, error) {
	m, size, err := readMap(in)
	if err != nil {
		return nil, err
	}
	if names := layerNames(m.Layers); options.Layer != "" && !slices.Contains(names, options.Layer) {
		return nil, level.NoSuchLayer(options.Layer, level.Distinct(names))
	}
	r := reader{
		wanted:     options.Layer,
		scope:      scope{filepath.Dir(in.Path), m.Tilesets},
		references: references{templates: map[string]object{}, tilesets: map[string]*tileset{}, volume: filepath.VolumeName(in.Path), tell: options.Referenced},
	}
	if r.projection, err = m.projection(); err != nil {
		return nil, err
	}
	if r.out, err = level.NewBuilder(size, options.Tolerance); err != nil {
		return nil, err
	}
	if err := r.addLayers(m.Layers, inherited{selected: options.Layer == "", visible: true}); err != nil {
		return nil, err
	}
	return r.out.Layer()
}

// Layers names the object layers and the groups that hold them.
func Layers(in format.Input, _ format.Options) ([]string, error) {
	m, _, err := readMap(in)
	if err != nil {
		return nil, err
	}
	return level.Distinct(layerNames(m.Layers)), nil
}

func readMap(in format.Input) (m *tileMap, size int, err error) {
	data, err := in.Bytes()
	if err != nil {
		return nil, 0, err
	}
	m = new(tileMap)
	if err := decode(data, m); err != nil {
		return nil, 0, err
	}
	if tooDeep(m.Layers, 0) {
		return nil, 0, fmt.Errorf("groups are %w", level.ErrTooDeep)
	}
	slices.SortStableFunc(m.Tilesets, func(a, b tileset) int { return cmp.Compare(a.FirstGID, b.FirstGID) })
	return m, len(data), nil
}

func tooDeep(layers []layer, depth int) bool {
	return depth > format.MaxDepth || slices.ContainsFunc(layers, func(l layer) bool { return tooDeep(l.Layers, depth+1) })
}

func layerNames(layers []layer) (names []string) {
	for _, l := range layers {
		if within := layerNames(l.Layers); within != nil || cmp.Or(l.Type, l.XMLName.Local) == "objectgroup" {
			names = append(append(names, l.Name), within...)
		}
	}
	return names
}

type reader struct {
	out        *level.Builder
	wanted     string
	projection projection
	scope      scope
	references references
}

// inherited is what a layer takes from the groups around it.
type inherited struct {
	offset            level.Point
	selected, visible bool
}

func (r *reader) addLayers(layers []layer, outer inherited) error {
	for _, l := range layers {
		in := inherited{
			offset:   outer.offset.Add(level.Point{X: l.OffsetX, Y: l.OffsetY}),
			selected: outer.selected || l.Name == r.wanted,
			visible:  outer.visible && shown(l.Visible),
		}
		for i := 0; in.selected && i < len(l.Objects); i++ {
			if err := r.addObject(l.Objects[i], l.Name, in); err != nil {
				return fmt.Errorf("layer %.60q: object %d: %w", l.Name, l.Objects[i].ID, err)
			}
		}
		if err := r.addLayers(l.Layers, in); err != nil {
			return err
		}
	}
	return nil
}

func shown(visible *bool) bool { return visible == nil || *visible }

func (r *reader) addObject(o object, layer string, in inherited) error {
	o, err := r.references.resolve(o, r.scope, 0)
	if err != nil {
		return err
	}
	r.out.AddFeature()
	if err := r.setAttributes(o, layer, in.visible); err != nil {
		return err
	}
	kind, err := r.projection.draw(&r.out.Pen, &o, in.offset)
	if err != nil {
		return err
	}
	rings, err := r.out.Rings()
	if err != nil {
		return err
	}
	if len(rings) == 0 {
		r.out.PassOver(kind)
	}
	return r.out.AddPart(rings, index.EvenOdd)
}

func (r *reader) setAttributes(o object, layer string, visible bool) error {
	if o.tile != nil {
		o.Class = cmp.Or(o.Class, o.tile.Class, o.tile.Type)
		o.Properties = slices.Concat(o.tile.Properties, o.Properties)
	}
	r.out.SetText("name", o.Name)
	r.out.SetText("class", o.Class)
	r.out.SetText("layer", layer)
	r.out.Set("id", o.ID)
	r.out.Set("visible", visible && shown(o.Visible))
	for _, p := range o.Properties {
		switch p.Name {
		case "name", "class", "layer", "id", "visible":
			p.Name = "property_" + p.Name
		}
		if err := setProperty(r.out, p.Name, p, 0); err != nil {
			return err
		}
	}
	return r.out.Err()
}
