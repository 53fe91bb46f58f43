package plot

import (
	"math"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/crs"
)

// Frame lays a grid of pixels over the plane.
type Frame struct {
	Left, Top      float64 // the coordinates of the image's corner
	ScaleX, ScaleY float64 // pixels a unit; ScaleY is negative when y grows upward
	Width, Height  int
}

func (f Frame) toPixel(x, y float64) (float64, float64) {
	return (x - f.Left) * f.ScaleX, (y - f.Top) * f.ScaleY
}

func (f Frame) fromPixel(x, y float64) (float64, float64) {
	return f.Left + x/f.ScaleX, f.Top + y/f.ScaleY
}

// Stretch returns ScaleY/ScaleX for a picture of box: levels are drawn y down
// and maps y up, with degrees in their true proportion at the middle latitude.
func Stretch(layer *polyslab.Layer, box index.Box) float64 {
	if layer.YDown {
		return 1
	}
	const steepest = 80 // degrees
	if latitude := math.Abs(box.MinY+box.MaxY) / 2; InDegrees(layer) && latitude <= 90 {
		return -1 / math.Cos(min(latitude, steepest)*math.Pi/180)
	}
	return -1
}

// InDegrees reports whether a layer is known to be in longitude and latitude.
func InDegrees(layer *polyslab.Layer) bool {
	system, _ := crs.Parse(layer.CRS) // nil if unknown
	return system != nil && system.Geographic()
}

// Padded returns box with a margin, and with a size that can be divided by
// even if it is empty, a single point or as large as float64 allows.
func Padded(box index.Box) index.Box {
	if box.Empty() {
		return index.Box{MaxX: 1, MaxY: 1}
	}
	const far, margin = 1e300, 0.025
	tame := func(v float64) float64 { return min(max(v, -far), far) }
	box = index.Box{MinX: tame(box.MinX), MinY: tame(box.MinY), MaxX: tame(box.MaxX), MaxY: tame(box.MaxY)}
	pad := margin * max(box.MaxX-box.MinX, box.MaxY-box.MinY)
	if pad < 1/far {
		pad = 1
	}
	pad = max(pad, 1e-12*max(-box.MinX, box.MaxX, -box.MinY, box.MaxY))
	return index.Box{MinX: box.MinX - pad, MinY: box.MinY - pad, MaxX: box.MaxX + pad, MaxY: box.MaxY + pad}
}

// fit centres box in a frame of the given width, as high as its shape asks within reason.
func fit(layer *polyslab.Layer, box index.Box, width int) Frame {
	stretch := Stretch(layer, box)
	across, down := box.MaxX-box.MinX, (box.MaxY-box.MinY)*math.Abs(stretch)
	f := Frame{Width: width, Height: int(math.Ceil(float64(width) * min(max(down/across, 0.25), 0.9)))}
	f.ScaleX = min(float64(f.Width)/across, float64(f.Height)/down)
	f.ScaleY = f.ScaleX * stretch
	f.Left = (box.MinX+box.MaxX)/2 - float64(f.Width)/2/f.ScaleX
	f.Top = (box.MinY+box.MaxY)/2 - float64(f.Height)/2/f.ScaleY
	return f
}
