package geojson

import (
	"math"

	"github.com/polyslab/polyslab/internal/wkb"
)

// pointParser reads features that should hold one point or none.
type pointParser struct {
	parser
	found      bool
	other      wkb.Type // what it holds that is not one point, or 0
	x, y, z, m float64  // NaN where there is none
}

func newPointParser() *pointParser {
	p := new(pointParser)
	p.onGeometry = func(kind wkb.Type, coordinates []byte) {
		if IsPoints(kind) {
			p.Coordinates(coordinates, kind, p.position)
		} else {
			p.other = kind
		}
	}
	return p
}

func (p *pointParser) point(k *chunk, i int) error {
	p.found, p.other, p.x, p.y, p.z, p.m = false, 0, math.NaN(), math.NaN(), math.NaN(), math.NaN()
	return p.feature(k, i)
}

func (p *pointParser) position(level int, numbers []float64) {
	if level > 1 {
		return
	}
	if p.found {
		p.other = wkb.TypeMultiPoint
	}
	axes := [...]float64{2: math.NaN(), 3: math.NaN()}
	copy(axes[:], numbers)
	p.found, p.x, p.y, p.z, p.m = true, axes[0], axes[1], axes[2], axes[3]
}
