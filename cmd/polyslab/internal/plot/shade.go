package plot

import (
	"image"
	"image/color"
	"math"

	"github.com/dustin/go-humanize"
)

var (
	// Lightness falls all along it, so it reads in grey and to the colour-blind.
	countRamp = ramp{{255, 241, 184, 255}, {246, 140, 62, 255}, {142, 16, 52, 255}}
	noPoints  = color.RGBA{229, 232, 237, 255}
)

// shading colours polygons by their numbers of points.
type shading struct {
	counts      []int64
	least, most int64 // of those that are not 0
}

func newShading(counts []int64) *shading {
	s := &shading{counts: counts, least: math.MaxInt64}
	for _, n := range counts {
		if n > 0 {
			s.least, s.most = min(s.least, n), max(s.most, n)
		}
	}
	return s
}

// logarithmic is whether an even scale would leave most polygons one colour.
func (s *shading) logarithmic() bool { return s.most/s.least >= 30 }

// position returns where a count lies on the scale, from 0 to 1.
func (s *shading) position(n int64) float64 {
	switch {
	case s.least == s.most:
		return 0.5
	case s.logarithmic():
		return math.Log(float64(n)/float64(s.least)) / math.Log(float64(s.most)/float64(s.least))
	}
	return float64(n-s.least) / float64(s.most-s.least)
}

func (s *shading) colour(polygon int32) color.RGBA {
	if s.counts[polygon] == 0 {
		return noPoints
	}
	return countRamp.at(s.position(s.counts[polygon]))
}

// marks returns the counts to label: the ends of the scale, then round ones between.
func (s *shading) marks() []int64 {
	marks := []int64{s.least, s.most}
	if s.logarithmic() {
		for n := int64(10); n < s.most; n *= 10 {
			marks = append(marks, n)
		}
		return marks
	}
	for _, t := range ticks(float64(s.least), float64(s.most), max(float64(s.most-s.least)/8, 1)) {
		marks = append(marks, int64(t.value))
	}
	return marks
}

// drawScale draws the legend of a shading, to the right of x.
func (p page) drawScale(s *shading, x, right, baseline int) {
	top, bottom := baseline-2*p.em, baseline-p.em*6/5
	var labels []image.Rectangle
	label := func(at int, n int64) {
		text := humanize.Comma(n)
		room := image.Rect(0, 0, p.measure(text)+p.em, 1).Add(image.Pt(at-p.measure(text)/2, 0))
		for _, other := range labels {
			if room.Overlaps(other) {
				return
			}
		}
		labels = append(labels, room)
		p.fill(image.Rect(at, bottom, at+1, bottom+p.em/5), faintInk)
		p.text(room.Min.X, baseline, text, faintInk)
	}
	const caption = "points in each"
	end := right - p.measure(caption) - p.em
	p.text(end+p.em, bottom, caption, ink)
	length := min(18*p.em, end-x-6*p.em)
	if s.most == 0 {
		length = -2 * p.em
	} else if s.least == s.most {
		length = 2 * p.em
	}
	start := end - length
	p.fill(image.Rect(start-4*p.em, top, start-2*p.em, bottom), noPoints)
	label(start-3*p.em, 0)
	if s.most == 0 {
		return
	}
	for i := range length {
		t := float64(i) / float64(length-1)
		if s.least == s.most {
			t = s.position(s.most)
		}
		p.fill(image.Rect(start+i, top, start+i+1, bottom), countRamp.at(t))
	}
	for _, n := range s.marks() {
		if n >= s.least {
			label(start+int(s.position(n)*float64(length-1)), n)
		}
	}
}
