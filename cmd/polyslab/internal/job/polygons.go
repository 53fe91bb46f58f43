package job

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/internal/shapes"
)

// Polygons says where a layer comes from.
type Polygons struct {
	Path string
	Read ingest.Options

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

// Only spares the reader every attribute but those named, the radius and those that Allow was given.
// A name may be in any letter case, "*" for all, or dotted to reach into an attribute.
func (p *Polygons) Only(names ...string) {
	names = slices.AppendSeq(append(slices.Clip(names), p.Read.Radius), maps.Keys(p.where))
	p.Read.Attributes = func(attribute string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return name == "*" || strings.HasPrefix(strings.ToLower(strings.TrimSpace(name))+".", strings.ToLower(strings.TrimSpace(attribute))+".")
		})
	}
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
	for _, name := range slices.Sorted(maps.Keys(p.where)) {
		if layer, err = layer.Where(name, p.where[name]...); err != nil {
			return nil, &ingest.FileError{Path: p.Path, Role: ingest.Polygons, Err: err}
		}
	}
	return layer, nil
}

// Index returns a classifier for a layer that ReadLayer gave, and the layer as it
// is indexed for points with a schema, which may be nil.
func (p *Polygons) Index(layer *polyslab.Layer, o polyslab.Options, points *arrow.Schema) (c *polyslab.Classifier, indexed *polyslab.Layer, err error) {
	if c, err = polyslab.New(layer, o); err == nil {
		indexed, err = c.Layer(points)
	}
	if errors.Is(err, shapes.ErrFeatures) {
		err = &ingest.FileError{Path: p.Path, Role: ingest.Polygons, Err: err}
	}
	return c, indexed, err
}

// Paths lists the files that ReadLayer has read.
func (p *Polygons) Paths() []string { return append([]string{p.Path}, p.referenced...) }

// IsStream reports whether the file can be read only once.
func (p *Polygons) IsStream() bool {
	info, err := os.Stat(p.Path)
	return p.Path == ingest.Stdin || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// Layers names the layers of the file, unless it is a stream.
func (p *Polygons) Layers() ([]string, error) {
	if p.IsStream() {
		return nil, nil
	}
	return ingest.Layers(p.Path, p.Read)
}
