package plot

import (
	"image"
	"image/color"
	"math"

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

// Regions draws the polygons that ix was built on, the selected one highlighted.
// Each pixel takes the tint of its owner, so the picture shows the index's own
// answers, fill rules and overlaps included.
func Regions(polygons *index.Polygons, ix *index.Index, f Frame, selected int32) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, f.Width, f.Height))
	xs, ys, owners := make([]float64, f.Width), make([]float64, f.Width), make([]int32, f.Width)
	for row := range f.Height {
		for column := range xs {
			xs[column], ys[column] = f.fromPixel(float64(column)+0.5, float64(row)+0.5)
		}
		ix.Classify(xs, ys, index.Answers{Owner: owners})
		for column, owner := range owners {
			switch {
			case owner < 0:
				picture.SetRGBA(column, row, paper)
			case owner == selected:
				picture.SetRGBA(column, row, highlight)
			default:
				picture.SetRGBA(column, row, tints[int(owner)%len(tints)])
			}
		}
	}
	drawEdges(picture, polygons, f, 0.8)
	return picture
}

// drawEdges strokes every ring. A pixel takes the most that any edge covers,
// so that shared borders and intricate coasts are no darker than the rest.
func drawEdges(picture *image.RGBA, polygons *index.Polygons, f Frame, opacity float64) {
	mask := image.NewAlpha(picture.Rect)
	for polygon := range polygons.Len() {
		for part := range polygons.Parts(polygon) {
			for xs, ys := range part.Rings() {
				ax, ay := f.toPixel(xs[0], ys[0])
				for i := 1; i < len(xs); i++ {
					bx, by := f.toPixel(xs[i], ys[i])
					stroke(mask, ax, ay, bx, by)
					ax, ay = bx, by
				}
			}
		}
	}
	for i, coverage := range mask.Pix {
		if coverage > 0 {
			blend(picture, i%f.Width, i/f.Width, edgeInk, opacity*float64(coverage)/255)
		}
	}
}

// stroke covers a line one pixel wide. Along its longer axis it shares each step between two pixels.
func stroke(mask *image.Alpha, ax, ay, bx, by float64) {
	length, breadth, along, across := mask.Rect.Dx(), mask.Rect.Dy(), 1, mask.Stride
	if math.Abs(by-ay) > math.Abs(bx-ax) {
		ax, ay, bx, by = ay, ax, by, bx
		length, breadth, along, across = breadth, length, across, along
	}
	if ax > bx {
		ax, ay, bx, by = bx, by, ax, ay
	}
	slope := (by - ay) / (bx - ax)
	if !(bx >= 0 && ax < float64(length) && math.Abs(slope) <= 1) { // NaN too
		return
	}
	for step := int(max(ax, 0)); step <= int(min(bx, float64(length-1))); step++ {
		y := ay + (min(max(float64(step)+0.5, ax), bx)-ax)*slope + 0.5
		if !(y >= 0 && y < float64(breadth+1)) {
			continue
		}
		second := int(y)
		share := uint8(255 * (y - float64(second)))
		if at := step*along + second*across; second < breadth {
			mask.Pix[at] = max(mask.Pix[at], share)
		}
		if at := step*along + (second-1)*across; second > 0 {
			mask.Pix[at] = max(mask.Pix[at], 255-share)
		}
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
