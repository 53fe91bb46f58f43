// Package plot draws polygons and a stream of classified points as a picture,
// in memory that does not grow with the number of points.
//
// It may import polyslab, index, internal/{crs,shapes}, x/image, go-humanize and klauspost/compress.
package plot

import (
	"cmp"
	"image"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
)

// The widths of a picture, in pixels.
const (
	MinWidth     = 800
	defaultWidth = 1200
	MaxWidth     = 4000
)

const (
	maxDots    = 30_000  // more points are drawn as a density
	sampleSize = 1 << 18 // drawn in place of the whole if the frame turns out too small
)

// Options shape a picture. The zero value suits most.
type Options struct {
	Width  int        // from MinWidth to MaxWidth
	Extent *index.Box // what to show; by default the polygons and the points
}

// Plot is a picture in the making.
type Plot struct {
	layer   *polyslab.Layer
	options Options
	page    page
	bounds  index.Box
	// Where the points lie is known only at the end. All are counted in the
	// polygons' frame, and a sample stands in for them if that proves the wrong one.
	density *density
	sample  *Sample
}

// New starts a picture of a layer.
func New(layer *polyslab.Layer, options Options) *Plot {
	p := &Plot{
		layer: layer, options: options, page: newPage(cmp.Or(options.Width, defaultWidth)),
		bounds: layer.Polygons.Bounds(), sample: NewSample(sampleSize),
	}
	p.density = newDensity(p.frame(*cmp.Or(options.Extent, &p.bounds)))
	return p
}

func (p *Plot) frame(extent index.Box) Frame {
	return fit(p.layer, Padded(extent), p.page.frameWidth())
}

// Add takes points in the polygons' coordinates, with their owners.
func (p *Plot) Add(x, y []float64, owners []int32) {
	p.sample.Add(x, y, owners)
	p.density.add(x, y, owners)
}

// Image draws the picture, given an index of the layer's polygons. If there are
// counts, one for each polygon, it shades the polygons by them and draws no points.
func (p *Plot) Image(ix *index.Index, counts []int64) *image.RGBA {
	counted := p.density
	key := legend{polygons: Areas(p.layer.Polygons), inside: counted.inside, outside: p.sample.Seen - counted.inside, null: counted.null}
	if counts != nil {
		key.shading = newShading(counts)
		return p.page.draw(counted.Frame, key, trace(p.layer.Polygons, counted.Frame).regions(ix, key.shading.colour))
	}
	kept := int64(len(p.sample.X))
	// Showing a few more points does not repay drawing only a sample of the rest.
	worthwhile := kept == p.sample.Seen || counted.beyond > p.sample.Seen/20
	if extent := p.sample.Extent(p.bounds); p.options.Extent == nil && extent != p.bounds && worthwhile {
		counted = newDensity(p.frame(extent))
		counted.add(p.sample.X, p.sample.Y, p.sample.Owners)
		if kept < p.sample.Seen {
			key.sampled = kept
		}
	}
	key.beyond = counted.beyond

	edges := trace(p.layer.Polygons, counted.Frame)
	area := edges.regions(ix, tint)
	if p.sample.Seen <= maxDots {
		drawDots(area, counted.Frame, p.sample)
	} else {
		key.densest = counted.draw(area)
		edges.draw(area, 0.35) // again, or the points would bury them
	}
	return p.page.draw(counted.Frame, key, area)
}
