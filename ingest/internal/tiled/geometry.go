package tiled

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/level"
)

// projection takes the coordinates in a map's file to the pixels that Tiled draws.
type projection struct {
	level.Matrix
	anchor string // of tile objects whose tileset names none
}

func (m *tileMap) projection() (projection, error) {
	switch m.Orientation {
	case "orthogonal", "staggered", "hexagonal":
		return projection{level.Scale(1, 1), "bottomleft"}, nil
	case "oblique":
		if m.TileWidth <= 0 || m.TileHeight <= 0 {
			return projection{}, errors.New("an oblique map needs a tilewidth and a tileheight")
		}
		// Each row is SkewX further right than the last, and each column SkewY further down.
		return projection{level.Matrix{
			X: level.Point{X: 1, Y: m.SkewY / float64(m.TileWidth)},
			Y: level.Point{X: m.SkewX / float64(m.TileHeight), Y: 1},
		}, "bottomleft"}, nil
	case "isometric":
		if m.TileWidth <= 0 || m.TileHeight <= 0 {
			return projection{}, errors.New("an isometric map needs a tilewidth and a tileheight")
		}
		// Along both of the file's axes, one tile is TileHeight units.
		across := float64(m.TileWidth) / float64(2*m.TileHeight)
		return projection{level.Matrix{
			X:      level.Point{X: across, Y: 0.5},
			Y:      level.Point{X: -across, Y: 0.5},
			Origin: level.Point{X: float64(m.Height * m.TileWidth / 2)},
		}, "bottom"}, nil
	case "":
		return projection{}, errors.New("has no orientation, so it is not a Tiled map")
	}
	return projection{}, fmt.Errorf("the orientation %.40q is not supported; use orthogonal, isometric, oblique, staggered or hexagonal", m.Orientation)
}

// draw gives the last feature an object's shape. Rotation and then frame apply
// after the projection, and a tile's picture is not projected at all.
func (p projection) draw(b *level.Builder, o *object, frame level.Matrix) error {
	at, pen := p.Apply(level.Point{X: o.X, Y: o.Y}), &b.Pen
	upright := frame.Mul(level.Translate(at.X, at.Y))
	if o.Rotation != nil {
		upright = upright.Mul(level.Rotate(*o.Rotation))
	}
	pen.Begin(upright.Mul(level.Matrix{X: p.X, Y: p.Y}))
	switch outline := cmp.Or(o.Polyline, o.Polygon); {
	case o.tile != nil:
		pen.Begin(upright)
		if err := p.drawTile(pen, o); err != nil {
			return err
		}
	case bool(o.Point):
		pen.MoveTo(level.Point{})
	case o.Text != nil:
		b.PassOver("text")
		return nil
	case outline != nil:
		stroke := pen.MoveTo
		for _, v := range *outline {
			stroke(level.Point(v))
			stroke = pen.LineTo
		}
	case bool(o.Ellipse):
		pen.Box(0, 0, o.Width, o.Height, math.Inf(1), math.Inf(1))
	case bool(o.Capsule):
		radius := min(math.Abs(o.Width), math.Abs(o.Height)) / 2
		pen.Box(0, 0, o.Width, o.Height, radius, radius)
	default:
		pen.Box(0, 0, o.Width, o.Height, 0, 0)
	}
	rings, err := pen.Rings()
	if err != nil {
		return err
	}
	if len(rings) > 0 && o.Polyline == nil {
		return b.AddPart(rings, index.EvenOdd)
	}
	if !b.AddMark() {
		b.PassOver("shape of no size")
	}
	return nil
}

func (p projection) drawTile(pen *level.Pen, o *object) error {
	t := o.tile
	name := t.set.Alignment
	if name == "" || name == "unspecified" {
		name = p.anchor
	}
	anchor, ok := anchorOf(name)
	if !ok {
		return fmt.Errorf("its tileset has the unknown objectalignment %.40q", name)
	}
	width, height := cmp.Or(o.Width, t.Width), cmp.Or(o.Height, t.Height)
	corner := level.Point{X: -anchor.X * width, Y: -anchor.Y * height}
	if t.Width > 0 && t.Height > 0 { // the drawing offset stretches with the picture
		corner = corner.Add(level.Point{X: t.set.Offset.X * width / t.Width, Y: t.set.Offset.Y * height / t.Height})
	}
	pen.Box(corner.X, corner.Y, width, height, 0, 0)
	return nil
}

// anchorOf returns where in a unit square an alignment lies.
func anchorOf(alignment string) (level.Point, bool) {
	for i, name := range [...]string{"topleft", "top", "topright", "left", "center", "right", "bottomleft", "bottom", "bottomright"} {
		if name == alignment {
			return level.Point{X: float64(i%3) / 2, Y: float64(i/3) / 2}, true
		}
	}
	return level.Point{}, false
}
