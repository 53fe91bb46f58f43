package geojson

import (
	"errors"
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
	p.onGeometry = func(kind wkb.Type) {
		switch {
		case kind == wkb.TypePoint:
			p.position()
		case kind != wkb.TypeMultiPoint:
			p.other = kind
			p.Skip()
		default:
			for more := p.Open('['); more; more = p.More(']') {
				p.position()
			}
		}
		if !p.AtEnd() {
			p.Unexpected("the end of the coordinates")
		}
	}
	return p
}

func (p *pointParser) point(k *chunk, i int) error {
	p.found, p.other, p.x, p.y, p.z, p.m = false, 0, math.NaN(), math.NaN(), math.NaN(), math.NaN()
	return p.feature(k, i)
}

func (p *pointParser) position() {
	if p.found {
		p.other = wkb.TypeMultiPoint
	}
	p.found = true
	axes, n := [...]*float64{&p.x, &p.y, &p.z, &p.m}, 0
	for more := p.Open('['); more; more = p.More(']') {
		if v := p.Number(); n < len(axes) {
			*axes[n] = v
		}
		n++
	}
	if n == 1 {
		p.Fail(errors.New("a position has one number; give an x and a y"))
	}
}
