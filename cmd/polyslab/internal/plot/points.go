package plot

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/polyslab/polyslab/index"
)

// ramp is the colours of one, of some and of very many points. Blue against
// orange survives the common kinds of colour blindness.
type ramp [3]color.RGBA

var (
	insideRamp  = ramp{{110, 166, 234, 255}, {28, 106, 214, 255}, {8, 24, 88, 255}}
	outsideRamp = ramp{{251, 172, 98, 255}, {238, 112, 20, 255}, {132, 38, 4, 255}}
)

func (r ramp) at(t float64) color.RGBA {
	if t < 0.5 {
		return mix(r[0], r[1], 2*t)
	}
	return mix(r[1], r[2], min(2*t-1, 1))
}

// density counts the points in each pixel of a frame.
type density struct {
	Frame
	counts               []uint32 // two for each pixel: inside, then outside
	inside, null, beyond int64
}

func newDensity(f Frame) *density {
	return &density{Frame: f, counts: make([]uint32, 2*f.Width*f.Height)}
}

func (d *density) add(xs, ys []float64, owners []int32) {
	// Finding the counters first leaves a loop short enough to overlap its cache misses.
	var slots [1024]int32
	for start := 0; start < len(owners); start += len(slots) {
		found := slots[:0]
		for i := start; i < min(start+len(slots), len(owners)); i++ {
			outside := int(uint32(owners[i]) >> 31) // a branch here could not be predicted
			d.inside += int64(1 - outside)
			if x, y := d.toPixel(xs[i], ys[i]); owners[i] == index.Invalid {
				d.null++
			} else if x >= 0 && x < float64(d.Width) && y >= 0 && y < float64(d.Height) {
				found = append(found, int32(2*(int(y)*d.Width+int(x))+outside))
			} else {
				d.beyond++
			}
		}
		for _, slot := range found {
			d.counts[slot] = min(d.counts[slot], math.MaxUint32-1) + 1
		}
	}
}

// draw paints the counts on a logarithmic scale, and returns the count at its
// top. That leaves out the few fullest pixels, which would make the rest pale.
func (d *density) draw(picture *image.RGBA) (top int64) {
	top = max(d.nearlyFullest(), 10)
	scale := 1 / math.Log(float64(top))
	colour := func(inside, outside uint32) color.RGBA {
		total := float64(inside) + float64(outside)
		t := math.Log(total) * scale
		return mix(outsideRamp.at(t), insideRamp.at(t), float64(inside)/total)
	}
	const few = 64
	var known [few][few]color.RGBA
	for i := range d.Width * d.Height {
		var c color.RGBA
		switch inside, outside := d.counts[2*i], d.counts[2*i+1]; {
		case inside|outside == 0:
			continue
		case inside|outside >= few:
			c = colour(inside, outside)
		default:
			if known[inside][outside].A == 0 {
				known[inside][outside] = colour(inside, outside)
			}
			c = known[inside][outside]
		}
		*(*[4]byte)(picture.Pix[4*i:]) = [4]byte{c.R, c.G, c.B, c.A}
	}
	return top
}

// nearlyFullest returns the count that 1 in 500 of the pixels with points exceed.
func (d *density) nearlyFullest() int64 {
	var pixels [1 << 10]int // by their count; higher counts are listed
	var high []int64
	for c := range slices.Chunk(d.counts, 2) {
		if total := int64(c[0]) + int64(c[1]); total < int64(len(pixels)) {
			pixels[total]++
		} else {
			high = append(high, total)
		}
	}
	rank := (len(d.counts)/2 - pixels[0]) * 998 / 1000
	for total := 1; total < len(pixels); total++ {
		if rank -= pixels[total]; rank < 0 {
			return int64(total)
		}
	}
	if len(high) == 0 {
		return 0
	}
	slices.Sort(high)
	return high[rank]
}

// drawDots paints each point, smaller when there are more.
func drawDots(picture *image.RGBA, f Frame, s *Sample) {
	radius := min(max(9/math.Pow(float64(len(s.X)), 0.2), 1), 4.5) * float64(f.Width) / defaultWidth
	for i, owner := range s.Owners {
		c := outsideRamp[1]
		if owner >= 0 {
			c = insideRamp[1]
		}
		if x, y := f.toPixel(s.X[i], s.Y[i]); math.Abs(x) < 2*float64(f.Width) && math.Abs(y) < 2*float64(f.Height) {
			drawDisc(picture, x, y, max(radius, 1), c)
		}
	}
}

func drawDisc(picture *image.RGBA, x, y, radius float64, c color.RGBA) {
	for row := int(y - radius - 1); row <= int(y+radius+1); row++ {
		for column := int(x - radius - 1); column <= int(x+radius+1); column++ {
			if coverage := radius + 0.5 - math.Hypot(float64(column)+0.5-x, float64(row)+0.5-y); coverage > 0 {
				blend(picture, column, row, c, 0.9*min(coverage, 1))
			}
		}
	}
}
