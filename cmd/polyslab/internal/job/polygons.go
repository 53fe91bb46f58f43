package job

import (
	"maps"
	"slices"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest"
)

// Polygons says where a layer comes from.
type Polygons struct {
	Path string
	Read ingest.Options
	CRS  string // overrides the file's, if set

	// Loaded, if set, is the layer itself, and nothing is read.
	Loaded *polyslab.Layer

	where      map[string][]string
	referenced []string
}

// Allow selects features by an attribute. A feature is used if it has, for every
// name given, one of the values allowed.
func (p *Polygons) Allow(name, value string) {
	if p.where == nil {
		p.where = map[string][]string{}
	}
	p.where[name] = append(p.where[name], value)
}

// ReadLayer reads the layer.
func (p *Polygons) ReadLayer() (*polyslab.Layer, error) {
	if p.Loaded != nil {
		return p.Loaded, nil
	}
	read := p.Read
	read.Referenced = func(path string) { p.referenced = append(p.referenced, path) }
	layer, err := ingest.ReadLayer(p.Path, read)
	if err != nil {
		return nil, err
	}
	if p.CRS != "" {
		layer.CRS = p.CRS
	}
	for _, name := range slices.Sorted(maps.Keys(p.where)) {
		if layer, err = layer.Where(name, p.where[name]...); err != nil {
			return nil, &ingest.FileError{Path: p.Path, Role: ingest.Polygons, Err: err}
		}
	}
	return layer, nil
}

// Paths lists the files that ReadLayer has read.
func (p *Polygons) Paths() []string { return append([]string{p.Path}, p.referenced...) }

// Layers names the layers of the file. It names none for a stream, which can be read only once.
func (p *Polygons) Layers() ([]string, error) {
	if isStream(p.Path) {
		return nil, nil
	}
	return ingest.Layers(p.Path, p.Read)
}
