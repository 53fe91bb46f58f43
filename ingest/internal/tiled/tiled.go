// Package tiled reads the objects of a Tiled map, in XML or JSON, or the collision
// shapes of its tiles, as polygons in the pixels that the editor draws.
//
// It may import polyslab, index, ingest/internal/format, the internal packages that know
// no format, klauspost/compress and the JSON library.
package tiled

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/level"
)

// ReadLayer reads every object in file order, or those of the layers and groups
// named Options.Layer. A tile layer is read only if it has that name itself.
// Templates and tilesets are found beside the file, within its zip if it has one.
func ReadLayer(in format.Input, options format.Options) (*polyslab.Layer, error) {
	m, size, err := readMap(in)
	if err != nil {
		return nil, err
	}
	names, _ := layerNames(m.Layers)
	if options.Layer != "" && !slices.Contains(names, options.Layer) {
		return nil, features.NoSuchLayer(level.Distinct(names), options.Layer)
	}
	r := reader{
		m:          m,
		tiles:      map[uint32]*tile{},
		wanted:     options.Layer,
		scope:      scope{filepath.Dir(in.Path), m.Tilesets},
		references: references{files: disk{}, templates: map[string]object{}, tilesets: map[string]*tileset{}, volume: filepath.VolumeName(in.Path), tell: options.Referenced},
	}
	if in.Archive != nil {
		r.scope.folder, r.references.files, r.references.tell = filepath.Dir(in.Member), in.Archive, nil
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
	switch tiles := tileLayers(m.Layers); {
	case r.features > 0:
	case slices.Contains(tiles, options.Layer):
		return nil, fmt.Errorf("no tile in the layer %q has a collision shape; draw them in Tiled's Tile Collision Editor", options.Layer)
	case options.Layer == "" && tiles != nil:
		return nil, features.AskForLayer("has no objects; for the collision shapes of tiles,", level.Distinct(tiles))
	}
	return r.out.Layer()
}

// Layers names the tile layers, the object layers and the groups that hold objects.
func Layers(in format.Input, _ format.Options) ([]string, error) {
	m, _, err := readMap(in)
	if err != nil {
		return nil, err
	}
	names, _ := layerNames(m.Layers)
	return level.Distinct(names), nil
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

func layerNames(layers []layer) (names []string, anyObjects bool) {
	for _, l := range layers {
		within, objects := layerNames(l.Layers)
		if objects = objects || l.holdsObjects(); objects || l.holdsTiles() {
			names = append(names, l.Name)
		}
		names, anyObjects = append(names, within...), anyObjects || objects
	}
	return names, anyObjects
}

func tileLayers(layers []layer) (names []string) {
	for _, l := range layers {
		if l.holdsTiles() && l.Name != "" {
			names = append(names, l.Name)
		}
		names = append(names, tileLayers(l.Layers)...)
	}
	return names
}

type reader struct {
	m          *tileMap
	out        *level.Builder
	wanted     string
	projection projection
	scope      scope
	references references
	tiles      map[uint32]*tile // by global id

	features, cells, placed int // so far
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
		if l.holdsTiles() && l.Name == r.wanted && r.wanted != "" {
			if err := r.addTiles(&l, in); err != nil {
				return fmt.Errorf("layer %.60q: %w", l.Name, err)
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
	if err := r.addFeature(o, o.tile, layer, in.visible); err != nil {
		return err
	}
	return r.projection.draw(r.out, &o, level.Translate(in.offset.X, in.offset.Y))
}

type attribute struct {
	name  string
	value int64
}

// addFeature starts a polygon with an object's attributes, and with those it lacks from t, which may be nil.
func (r *reader) addFeature(o object, t *tile, layer string, visible bool, more ...attribute) error {
	if t != nil {
		o.Class = cmp.Or(o.Class, t.Class, t.Type)
		o.Properties = slices.Concat(t.Properties, o.Properties)
	}
	r.features++
	r.out.AddFeature()
	r.out.SetText("name", o.Name)
	r.out.SetText("class", o.Class)
	r.out.SetText("layer", layer)
	r.out.Set("id", o.ID)
	r.out.Set("visible", visible && shown(o.Visible))
	taken := append(make([]string, 0, 8), "name", "class", "layer", "id", "visible")
	for _, a := range more {
		r.out.Set(a.name, a.value)
		taken = append(taken, a.name)
	}
	for _, p := range o.Properties {
		if slices.Contains(taken, p.Name) {
			p.Name = "property_" + p.Name
		}
		if err := setProperty(r.out, p.Name, p, 0); err != nil {
			return err
		}
	}
	return r.out.Err()
}
