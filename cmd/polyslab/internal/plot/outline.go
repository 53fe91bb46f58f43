package plot

import (
	"image"
	"math"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/shapes"
)

// outline is how much of each pixel of a frame the polygons' edges cover.
type outline struct {
	Frame
	coverage []uint8 // row by row
	seams    []uint8 // the same for the cuts along 180° and the poles, which are not drawn
}

// trace strokes every ring. A pixel takes the most that any edge covers,
// so that shared borders and intricate coasts are no darker than the rest.
func trace(polygons *index.Polygons, f Frame) outline {
	frame := image.Rect(0, 0, f.Width, f.Height)
	mask, seams := image.NewAlpha(frame), image.NewAlpha(frame)
	for polygon := range polygons.Len() {
		for part := range polygons.Parts(polygon) {
			for xs, ys := range part.Rings() {
				ax, ay := f.toPixel(xs[0], ys[0])
				for i := 1; i < len(xs); i++ {
					bx, by := f.toPixel(xs[i], ys[i])
					if shapes.IsSeam(xs[i-1], ys[i-1], xs[i], ys[i]) {
						stroke(seams, ax, ay, bx, by)
					} else {
						stroke(mask, ax, ay, bx, by)
					}
					ax, ay = bx, by
				}
			}
		}
	}
	return outline{f, mask.Pix, seams.Pix}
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
	// An end that is very far away would round the nearer one's digits off.
	x0, y0 := ax, ay
	if -ax > bx {
		x0, y0 = bx, by
	}
	for step := int(max(ax, 0)); step <= int(min(bx, float64(length-1))); step++ {
		y := y0 + (min(max(float64(step)+0.5, ax), bx)-x0)*slope + 0.5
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

func (o outline) draw(picture *image.RGBA, opacity float64) {
	for i, coverage := range o.coverage {
		if coverage > 0 {
			blend(picture, i%o.Width, i/o.Width, edgeInk, opacity*float64(coverage)/255)
		}
	}
}
