package plot

import (
	"image"
	"image/color"
	"slices"

	"github.com/polyslab/polyslab/index"
)

var (
	paper     = color.RGBA{255, 255, 255, 255}
	ink       = color.RGBA{45, 52, 64, 255}
	edgeInk   = color.RGBA{84, 94, 110, 255}
	highlight = color.RGBA{255, 231, 148, 255}
	// Neighbours in a file tend to be neighbours on the map, so tints go by number.
	tints = [...]color.RGBA{{228, 234, 242, 255}, {231, 239, 230, 255}, {241, 236, 226, 255}, {236, 231, 241, 255}, {225, 238, 239, 255}}
)

// Regions draws the polygons that ix was built on, the selected ones highlighted.
// Each pixel takes the tint of its owner, so the picture shows the index's own
// answers, fill rules and overlaps included.
func Regions(polygons *index.Polygons, ix *index.Index, f Frame, selected []int32) *image.RGBA {
	return trace(polygons, f).regions(ix, func(polygon int32) color.RGBA {
		if slices.Contains(selected, polygon) {
			return highlight
		}
		return tint(polygon)
	})
}

// regions asks the index about few pixels beside those covered. An edge that passes
// between two neighbours covers one of them, so a run of clear pixels has one owner.
func (o outline) regions(ix *index.Index, colour func(polygon int32) color.RGBA) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, o.Width, o.Height))
	xs, ys, owners := make([]float64, o.Width), make([]float64, o.Width), make([]int32, o.Width)
	starts := make([]int, 0, o.Width+1) // of the runs
	for row := range o.Height {
		coverage, seams := o.coverage[row*o.Width:][:o.Width], o.seams[row*o.Width:][:o.Width]
		starts = starts[:0]
		for column, c := range coverage {
			if column == 0 || c|coverage[column-1]|seams[column]|seams[column-1] > 0 {
				xs[len(starts)], ys[len(starts)] = o.fromPixel(float64(column)+0.5, float64(row)+0.5)
				starts = append(starts, column)
			}
		}
		runs := len(starts)
		ix.Classify(xs[:runs], ys[:runs], index.Answers{Owner: owners[:runs]})
		starts = append(starts, o.Width)
		for i, owner := range owners[:runs] {
			c := paper
			if owner >= 0 {
				c = colour(owner)
			}
			fill(picture.Pix[row*picture.Stride:][4*starts[i]:4*starts[i+1]], c)
		}
	}
	o.draw(picture, 0.8)
	return picture
}

func tint(polygon int32) color.RGBA { return tints[int(polygon)%len(tints)] }

// Areas counts the polygons that have a ring, which leaves out points, lines and those not selected.
func Areas(polygons *index.Polygons) (n int) {
	for polygon := range polygons.Len() {
		for part := range polygons.Parts(polygon) {
			if !part.Bounds().Empty() {
				n++
				break
			}
		}
	}
	return n
}

func fill(pixels []byte, c color.RGBA) {
	for done := copy(pixels, []byte{c.R, c.G, c.B, c.A}); done < len(pixels); {
		done += copy(pixels[done:], pixels[:done])
	}
}

// blend paints over a pixel. It does nothing outside the picture.
func blend(picture *image.RGBA, x, y int, c color.RGBA, opacity float64) {
	picture.SetRGBA(x, y, mix(picture.RGBAAt(x, y), c, opacity))
}

func mix(from, to color.RGBA, share float64) color.RGBA {
	between := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*share + 0.5) }
	return color.RGBA{between(from.R, to.R), between(from.G, to.G), between(from.B, to.B), 255}
}
