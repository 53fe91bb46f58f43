package plot

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

var faintInk = color.RGBA{112, 121, 135, 255}

// The margins around the frame, in ems.
const leftMargin, rightMargin, topMargin, bottomMargin = 6, 2, 4, 4

// page is what surrounds the frame: the axes and the legend.
type page struct {
	width, em int
	face      font.Face
	picture   *image.RGBA
}

type legend struct {
	polygons                      int
	inside, outside, null, beyond int64
	sampled                       int64    // how many points are drawn, if not all
	densest                       int64    // the top of the density scale, if there is one
	shading                       *shading // in place of the points, if set
}

func newPage(width int) page {
	em := max(width/80, 12)
	// Neither call can fail on a font that is compiled in.
	typeface, _ := opentype.Parse(goregular.TTF)
	face, _ := opentype.NewFace(typeface, &opentype.FaceOptions{Size: float64(em), DPI: 72})
	return page{width: width, em: em, face: face}
}

func (p page) frameWidth() int { return p.width - (leftMargin+rightMargin)*p.em }

// draw returns the page around the picture of a frame.
func (p page) draw(f Frame, key legend, content *image.RGBA) *image.RGBA {
	p.picture = image.NewRGBA(image.Rect(0, 0, p.width, f.Height+(topMargin+bottomMargin)*p.em))
	p.fill(p.picture.Rect, paper)
	area := image.Rect(0, 0, f.Width, f.Height).Add(image.Pt(leftMargin*p.em, topMargin*p.em))
	p.fill(area.Inset(-1), mix(faintInk, paper, 0.5))
	p.drawAxes(f, area)
	p.drawKey(key, area)
	p.text(area.Min.X, p.picture.Rect.Max.Y-p.em*3/4, key.remarks(), faintInk)
	draw.Draw(p.picture, area, content, image.Point{}, draw.Src)
	return p.picture
}

func (p page) drawAxes(f Frame, area image.Rectangle) {
	right, bottom := f.fromPixel(float64(f.Width), float64(f.Height))
	tick := p.em / 3
	for _, t := range ticks(f.Left, right, float64(8*p.em)/f.ScaleX) {
		x, _ := f.toPixel(t.value, 0)
		at := area.Min.X + int(x)
		p.fill(image.Rect(at, area.Max.Y, at+1, area.Max.Y+tick), faintInk)
		p.text(min(at-p.measure(t.label)/2, p.width-p.measure(t.label)), area.Max.Y+tick+p.em*6/5, t.label, faintInk)
	}
	for _, t := range ticks(min(f.Top, bottom), max(f.Top, bottom), float64(5*p.em)/math.Abs(f.ScaleY)) {
		_, y := f.toPixel(0, t.value)
		at := area.Min.Y + int(y)
		p.fill(image.Rect(area.Min.X-tick, at, area.Min.X, at+1), faintInk)
		p.text(area.Min.X-2*tick-p.measure(t.label), at+p.em*2/5, t.label, faintInk)
	}
}

type tick struct {
	value float64
	label string
}

// ticks returns round numbers from lo to hi, at least spacing apart.
func ticks(lo, hi, spacing float64) (list []tick) {
	decade := math.Floor(math.Log10(spacing))
	step := math.Pow(10, decade)
	for _, factor := range [...]float64{1, 2, 5, 10} {
		if factor*step >= spacing {
			step *= factor
			break
		}
	}
	const most = 100 // reached only where float64 cannot tell neighbouring ticks apart
	for n := math.Ceil(lo / step); n*step <= hi && len(list) < most; n++ {
		value := float64(n*step) + 0 // not -0
		label := strconv.FormatFloat(value, 'f', int(max(-math.Floor(math.Log10(step)+1e-9), 0)), 64)
		if len(label) > 10 {
			label = strconv.FormatFloat(value, 'g', 4, 64)
		}
		list = append(list, tick{value, label})
	}
	return list
}

func (p page) drawKey(key legend, area image.Rectangle) {
	x, baseline := area.Min.X, area.Min.Y-p.em
	middle := baseline - p.em*3/8
	label := humanize.Comma(int64(key.polygons)) + " polygons"
	if key.polygons == 1 {
		label = "1 polygon"
	}
	if key.shading != nil {
		label += fmt.Sprintf("; points: %s inside, %s outside", humanize.Comma(key.inside), humanize.Comma(key.outside))
		p.drawScale(key.shading, p.text(x, baseline, label, ink), area.Max.X, baseline)
		return
	}
	swatch := image.Rect(x, middle-p.em/2, x+p.em, middle+p.em/2)
	p.fill(swatch, edgeInk)
	p.fill(swatch.Inset(1), tints[0])
	x = p.text(x+p.em*3/2, baseline, label, ink)
	if key.inside+key.outside+key.null == 0 {
		return
	}
	entry := func(colours ramp, count int64, name string) {
		drawDisc(p.picture, float64(x+2*p.em), float64(middle), float64(p.em)*0.4, colours[1])
		x = p.text(x+p.em*11/4, baseline, humanize.Comma(count)+" "+name, ink)
	}
	entry(insideRamp, key.inside, "inside")
	entry(outsideRamp, key.outside, "outside")
	if key.densest == 0 {
		return
	}
	top := humanize.Comma(key.densest) + "+ points a pixel"
	end := area.Max.X - p.measure(top)
	p.text(end, baseline, top, faintInk)
	length := 6 * p.em
	start := end - p.em/2 - length
	for i := range length {
		t := float64(i) / float64(length-1)
		p.fill(image.Rect(start+i, middle-p.em/2, start+i+1, middle), insideRamp.at(t))
		p.fill(image.Rect(start+i, middle, start+i+1, middle+p.em/2), outsideRamp.at(t))
	}
	p.text(start-p.em, baseline, "1", faintInk)
}

// remarks says what the picture leaves out.
func (key legend) remarks() string {
	var parts []string
	for _, r := range [...]struct {
		count int64
		text  string
	}{{key.sampled, "a sample of %s is drawn"}, {key.beyond, "%s beyond the frame"}, {key.null, "%s without coordinates"}} {
		if r.count > 0 {
			parts = append(parts, fmt.Sprintf(r.text, humanize.Comma(r.count)))
		}
	}
	if parts == nil {
		return ""
	}
	return "Points: " + strings.Join(parts, "; ")
}

func (p page) fill(r image.Rectangle, c color.RGBA) {
	draw.Draw(p.picture, r, image.NewUniform(c), image.Point{}, draw.Src)
}

func (p page) measure(text string) int { return font.MeasureString(p.face, text).Ceil() }

// text writes from x, and returns where it ended.
func (p page) text(x, baseline int, text string, c color.RGBA) int {
	pen := font.Drawer{Dst: p.picture, Src: image.NewUniform(c), Face: p.face, Dot: fixed.P(x, baseline)}
	pen.DrawString(text)
	return pen.Dot.X.Ceil()
}
