package tiled

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/polyslab/polyslab/ingest/internal/level"
)

// The flags in a global tile id. On a hexagonal map the diagonal flip is a turn of 60°.
const (
	flipX        = 1 << 31
	flipY        = 1 << 30
	flipDiagonal = 1 << 29
	turn120      = 1 << 28
	flipBits     = flipX | flipY | flipDiagonal | turn120
)

const (
	maxPlaced = 1 << 20 // collision shapes
	// placedSize is the bytes that a placed shape counts as, toward the limits that grow with the file.
	placedSize = 16
)

// addTiles adds a polygon for each collision shape of each tile in a tile layer.
func (r *reader) addTiles(l *layer, in inherited) error {
	if r.m.TileWidth <= 0 || r.m.TileHeight <= 0 {
		return errors.New("a map with tiles needs a tilewidth and a tileheight")
	}
	p := l.cells()
	for _, c := range p.Chunks {
		if min(c.Width, c.Height) < 0 || float64(c.Width)*float64(c.Height) > float64(maxCells-r.cells) {
			return fmt.Errorf("%d by %d cells are not within the limit of %d in all; split the map", c.Width, c.Height, maxCells)
		}
		r.cells += c.Width * c.Height
		ids, err := p.unpack(c)
		if err != nil {
			return err
		}
		for i, gid := range ids {
			column, row := c.X+i%c.Width, c.Y+i/c.Width
			if err := r.addCell(gid, column, row, l.Name, in); err != nil {
				return fmt.Errorf("column %d, row %d: %w", column, row, err)
			}
		}
	}
	return nil
}

func (r *reader) addCell(gid uint32, column, row int, layer string, in inherited) error {
	if gid&^flipBits == 0 {
		return nil
	}
	t, err := r.tile(gid &^ flipBits)
	if err != nil || len(t.Collision.Objects) == 0 {
		return err
	}
	// Shapes are drawn on a map of one cell, which is a diamond in an isometric tileset.
	cell, frame := tileMap{Orientation: "orthogonal"}, r.m.picture(t, gid, r.corner(column, row).Add(in.offset))
	if grid := t.set.Grid; grid.Orientation == "isometric" {
		cell = tileMap{Orientation: grid.Orientation, Height: 1, TileWidth: grid.Width, TileHeight: grid.Height}
		frame = frame.Mul(level.Translate(0, t.Height-float64(grid.Height)))
	}
	within, err := cell.projection()
	if err != nil {
		return err
	}
	place := []attribute{{"tile", int64(t.ID)}, {"column", int64(column)}, {"row", int64(row)}}
	for _, o := range t.Collision.Objects {
		if r.placed++; r.placed > maxPlaced {
			return fmt.Errorf("the tiles have more than the limit of %d collision shapes; split the map", maxPlaced)
		}
		r.out.Allow(placedSize)
		if o, err = r.references.resolve(o, scope{folder: cmp.Or(t.set.folder, r.scope.folder)}, 0); err != nil {
			return err
		}
		if err := r.addFeature(o, t, layer, in.visible, place...); err != nil {
			return err
		}
		if err := within.draw(r.out, &o, frame); err != nil {
			return err
		}
	}
	return nil
}

// tile finds one of the map's tiles, of which a layer repeats few.
func (r *reader) tile(gid uint32) (t *tile, err error) {
	if t = r.tiles[gid]; t == nil {
		if t, err = r.references.tile(gid, r.scope); len(r.tiles) < 1<<14 {
			r.tiles[gid] = t
		}
	}
	return t, err
}

// corner returns the bottom left of the box around a cell, where a tile's picture stands.
func (r *reader) corner(column, row int) level.Point {
	m := r.m
	x, y, width, height := float64(column), float64(row), float64(m.TileWidth), float64(m.TileHeight)
	switch m.Orientation {
	case "isometric":
		return r.projection.Apply(level.Point{X: x * height, Y: y * height}).Add(level.Point{X: -width / 2, Y: height})
	case "staggered", "hexagonal":
		// Tiled works in whole pixels here, and rounds each slanted half down.
		side, shifted := 0, 1 // the parity of the rows or columns that are shifted
		if m.StaggerIndex == "even" {
			shifted = 0
		}
		if m.Orientation == "hexagonal" {
			side = m.HexSide
		}
		if m.StaggerAxis == "x" {
			step, half := (m.TileWidth-side)/2+side, m.TileHeight/2
			return level.Point{X: x * float64(step), Y: float64(half) * (2*y + 3 - float64(column&1^shifted))}
		}
		slant, half := (m.TileHeight-side)/2, m.TileWidth/2
		return level.Point{X: float64(half) * (2*x + 1 - float64(row&1^shifted)), Y: (y+1)*float64(slant+side) + float64(slant)}
	}
	return r.projection.Apply(level.Point{X: x * width, Y: (y + 1) * height})
}

// picture returns the transform from the pixels of a tile's picture to the map's.
func (m *tileMap) picture(t *tile, gid uint32, corner level.Point) level.Matrix {
	size, scale := level.Point{X: t.Width, Y: t.Height}, level.Scale(1, 1)
	if t.set.RenderSize == "grid" {
		size = level.Point{X: float64(m.TileWidth), Y: float64(m.TileHeight)}
		x, y := size.X/t.Width, size.Y/t.Height
		if t.set.FillMode == "preserve-aspect-fit" {
			x, y = min(x, y), min(x, y)
		}
		scale = level.Scale(x, y)
	}
	sign := func(flag uint32) float64 { return 1 - 2*float64(gid&flag/flag) }
	turn := level.Scale(sign(flipX), sign(flipY))
	if m.Orientation == "hexagonal" {
		turn = level.Rotate(float64(gid&flipDiagonal/flipDiagonal*60 + gid&turn120/turn120*120)).Mul(turn)
	} else if gid&flipDiagonal != 0 {
		turn = turn.Mul(level.Matrix{X: level.Point{Y: 1}, Y: level.Point{X: 1}})
		size.X, size.Y = size.Y, size.X
	}
	centre := corner.Add(level.Point{X: size.X / 2, Y: -size.Y / 2}).Add(scale.Vector(level.Point(t.set.Offset)))
	return level.Translate(centre.X, centre.Y).Mul(turn).Mul(scale).Mul(level.Translate(-t.Width/2, -t.Height/2))
}
