package plot

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
)

func layerOf(t testing.TB, ring ...float64) (*polyslab.Layer, *index.Index) {
	polygons := new(index.Polygons)
	if err := polygons.AddRing(ring); err != nil {
		t.Fatal(err)
	}
	return &polyslab.Layer{Polygons: polygons}, index.New(polygons, index.Options{})
}

// add gives the plot each point so many times.
func add(p *Plot, ix *index.Index, times int, xy ...float64) {
	for point := range slices.Chunk(xy, 2) {
		owner, _ := ix.Locate(point[0], point[1])
		p.Add(slices.Repeat(point[:1], times), slices.Repeat(point[1:], times), slices.Repeat([]int32{owner}, times))
	}
}

func bluish(c color.RGBA) bool  { return int(c.B) > int(c.R)+60 }
func reddish(c color.RGBA) bool { return int(c.R) > int(c.B)+60 }

// find returns the box of the pixels of a colour, below the legend.
func find(p *Plot, picture *image.RGBA, is func(color.RGBA) bool) (box image.Rectangle) {
	for y := topMargin * p.page.em; y < picture.Rect.Max.Y; y++ {
		for x := range picture.Rect.Max.X {
			if is(picture.RGBAAt(x, y)) {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

func TestPointsAreColouredAndLevelsAreYDown(t *testing.T) {
	for _, times := range []int{1, maxDots} {
		for _, yDown := range []bool{false, true} {
			layer, ix := layerOf(t, 0, 0, 20, 0, 0, 10)
			layer.YDown = yDown
			p := New(layer, Options{Width: MinWidth})
			add(p, ix, times, 2, 1, 18, 9, math.NaN(), 0)
			picture := p.Image(ix, nil)
			in, out := find(p, picture, bluish), find(p, picture, reddish)
			across, down := float64(out.Min.X-in.Min.X), float64(out.Min.Y-in.Min.Y)
			if !yDown {
				down = -down
			}
			if in.Empty() || out.Empty() || across < 400 || math.Abs(across-2*down) > 4 {
				t.Errorf("times %d, y down %v: inside at %v, outside at %v", times, yDown, in, out)
			}
			if dots := in.Dx() > 1; dots != (times == 1) || p.density.null != int64(times) || picture.Rect.Dx() != MinWidth {
				t.Errorf("times %d: a point is %d wide in a picture of %v, and %d are null", times, in.Dx(), picture.Rect, p.density.null)
			}
		}
	}
}

func TestOnePointAmongAMillionIsDrawn(t *testing.T) {
	layer, ix := layerOf(t, 0, 0, 20, 0, 0, 10)
	p := New(layer, Options{})
	add(p, ix, 1e6, 2, 1)
	add(p, ix, 1, 18, 9)
	if find(p, p.Image(ix, nil), reddish).Empty() {
		t.Error("the point outside is missing")
	}
}

func TestFrameShowsPointsThatDoNotLineUp(t *testing.T) {
	for _, tc := range []struct {
		name       string
		home, away int
		x          float64
		extent     *index.Box
		visible    bool
	}{
		{"all far away", 0, 10, 900, nil, true},
		{"more than the sample holds", 0, sampleSize + 1, 900, nil, true},
		{"a few just beyond", 90, 10, 30, nil, true},
		{"a few strays", 90, 10, 900, nil, false},
		{"a chosen extent", 0, 10, 900, &index.Box{MaxX: 20, MaxY: 10}, false},
	} {
		layer, ix := layerOf(t, 0, 0, 20, 0, 0, 10)
		p := New(layer, Options{Width: MinWidth, Extent: tc.extent})
		add(p, ix, tc.home, 2, 1)
		add(p, ix, tc.away, tc.x, 5)
		if visible := !find(p, p.Image(ix, nil), reddish).Empty(); visible != tc.visible {
			t.Errorf("%s: visible is %v", tc.name, visible)
		}
	}
}

func TestDegenerateExtentsStillShowTheirPoint(t *testing.T) {
	for _, ring := range [][]float64{
		nil, {5, 5}, {5, 0, 5, 9}, {0, 0, 5e-324, 0, 0, 5e-324}, {1e17, 1e17, 1e17 + 16, 1e17},
		{0, 0, math.MaxFloat64, -math.MaxFloat64, -math.MaxFloat64, -math.MaxFloat64},
	} {
		layer, ix := layerOf(t, ring...)
		p := New(layer, Options{Width: MinWidth})
		add(p, ix, 1, append(ring, 3, 3)[:2]...)
		if find(p, p.Image(ix, nil), func(c color.RGBA) bool { return bluish(c) || reddish(c) }).Empty() {
			t.Errorf("%v: no point is drawn", ring)
		}
	}
}

func TestRegionsFollowTheIndex(t *testing.T) {
	layer, _ := layerOf(t, 0, 0, 10, 0, 10, 10, 0, 10, 0, 0, 3, 3, 7, 3, 7, 7, 3, 7, 3, 3)
	f := Frame{Left: -1.05, Top: -1.05, ScaleX: 10, ScaleY: 10, Width: 120, Height: 120}
	for fill, middle := range map[index.Fill]color.RGBA{index.EvenOdd: paper, index.NonZero: highlight} {
		picture := Regions(layer.Polygons, index.New(layer.Polygons, index.Options{Fill: fill}), f, []int32{0})
		for at, want := range map[image.Point]color.RGBA{{60, 60}: middle, {100, 60}: highlight, {5, 60}: paper} {
			if got := picture.RGBAAt(at.X, at.Y); got != want {
				t.Errorf("fill %d: %v is %v, want %v", fill, at, got, want)
			}
		}
		if edge := picture.RGBAAt(110, 60); edge.R > 140 {
			t.Errorf("fill %d: the edge is %v, want it dark", fill, edge)
		}
	}
}

func TestEveryClearPixelHasItsOwnersTint(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f := Frame{ScaleX: 1, ScaleY: 1, Width: 40, Height: 40}
	for round := range 500 {
		ring := make([]float64, 10)
		for i := range ring {
			if ring[i] = 60*random.Float64() - 10; round%2 == 0 {
				ring[i] = math.Round(2*ring[i]) / 2 // on the centres and sides of pixels
			}
		}
		if round%5 == 0 {
			ring[0], ring[1] = -1e30*ring[0], 1e30*ring[1]
		}
		layer, ix := layerOf(t, ring...)
		edges := trace(layer.Polygons, f)
		picture := edges.regions(ix, tint)
		for i, coverage := range edges.coverage {
			x, y := i%f.Width, i/f.Width
			if owner, _ := ix.Locate(float64(x)+0.5, float64(y)+0.5); coverage == 0 && picture.RGBAAt(x, y) != []color.RGBA{paper, tints[0]}[owner+1] {
				t.Fatalf("ring %v: pixel %d, %d is %v, but its owner is %d", ring, x, y, picture.RGBAAt(x, y), owner)
			}
		}
	}
}

func TestASeamEndsTheTintButIsNotDrawn(t *testing.T) {
	const seam = 180 + 0x1p-40 // where package shapes cuts
	layer, ix := layerOf(t, 170, 0, seam, 0, seam, 10, 170, 10)
	picture := Regions(layer.Polygons, ix, Frame{Left: 175, Top: 4, ScaleX: 1, ScaleY: 1, Width: 10, Height: 1}, nil)
	for x := range 10 {
		if got := picture.RGBAAt(x, 0); got != []color.RGBA{tints[0], paper}[x/5] {
			t.Errorf("pixel %d is %v", x, got)
		}
	}
}

func TestShadingFollowsTheCounts(t *testing.T) {
	layer := &polyslab.Layer{Polygons: new(index.Polygons)}
	for x := range 4 {
		layer.Polygons.AddPolygon()
		if x := float64(x); layer.Polygons.AddRing([]float64{x, 0, x + 1, 0, x + 1, 1, x, 1}) != nil {
			t.Fatal("the ring was refused")
		}
	}
	if layer.Polygons.AddPolygon(); Areas(layer.Polygons) != 4 {
		t.Errorf("%d areas, want 4", Areas(layer.Polygons))
	}
	low, middle, high := countRamp[0], countRamp[1], countRamp[2]
	for counts, want := range map[[5]int64][4]color.RGBA{
		{0, 10, 20, 30}:     {noPoints, low, middle, high},
		{10_000, 100, 1, 0}: {high, middle, low, noPoints},
		{7, 7, 0, 7}:        {middle, middle, noPoints, middle},
		{}:                  {noPoints, noPoints, noPoints, noPoints},
	} {
		p := New(layer, Options{Width: MinWidth})
		picture := p.Image(index.New(layer.Polygons, index.Options{}), counts[:])
		for i, colour := range want {
			x, y := p.density.toPixel(float64(i)+0.5, 0.5)
			if got := picture.RGBAAt(int(x)+leftMargin*p.page.em, int(y)+topMargin*p.page.em); got != colour {
				t.Errorf("%v: polygon %d is %v, want %v", counts, i, got, colour)
			}
		}
	}
}

func TestTheScaleLeavesOutTheFullestPixels(t *testing.T) {
	for _, factor := range []uint32{0, 1, 5} {
		d := newDensity(Frame{Width: 2000, Height: 1})
		for i := range uint32(1000) {
			d.counts[2*i] = factor * (1000 - i)
		}
		if got, want := d.nearlyFullest(), int64(999*factor); got != want {
			t.Errorf("the top is %d, want %d", got, want)
		}
	}
}

func TestPNGDecodesToThePicture(t *testing.T) {
	layer, ix := layerOf(t, 0, 0, 20, 0, 0, 10)
	picture := New(layer, Options{Width: MinWidth}).Image(ix, nil)
	var file bytes.Buffer
	if err := WritePNG(&file, picture); err != nil {
		t.Fatal(err)
	}
	decoded, err := png.Decode(&file)
	if err != nil || decoded.Bounds() != picture.Rect || !bytes.Equal(decoded.(*image.RGBA).Pix, picture.Pix) {
		t.Errorf("the file holds another picture; error %v", err)
	}
}

func TestDegreesKeepTheirProportion(t *testing.T) {
	box := index.Box{MinY: 59, MaxX: 2, MaxY: 61}
	for system, want := range map[string]float64{"EPSG:4326": -2, "EPSG:3857": -1, "": -1} {
		if got := Stretch(&polyslab.Layer{CRS: system}, box); math.Abs(got-want) > 1e-9 {
			t.Errorf("%q: stretch is %v, want %v", system, got, want)
		}
	}
}

func TestTicksAreRound(t *testing.T) {
	var got []string
	for _, tick := range ticks(-0.25, 0.45, 0.13) {
		got = append(got, tick.label)
	}
	if want := []string{"-0.2", "0.0", "0.2", "0.4"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSampleIsUniform(t *testing.T) {
	s := NewSample(1000)
	for i := range 100_000 {
		s.Add([]float64{float64(i)}, []float64{0}, []int32{index.None})
	}
	var tenths [10]int
	for _, x := range s.X {
		tenths[int(x)/10_000]++
	}
	if len(s.X) != 1000 || slices.Min(tenths[:]) < 65 || slices.Max(tenths[:]) > 135 {
		t.Errorf("%d points, by tenth of the stream %v", len(s.X), tenths)
	}
}

func BenchmarkTenMillionPoints(b *testing.B) {
	const batch = 1 << 20
	layer, ix := layerOf(b, 0, 0, 20, 0, 0, 10)
	x, y, owners := make([]float64, batch), make([]float64, batch), make([]int32, batch)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range x {
		x[i], y[i] = 20*random.Float64(), 10*random.Float64()
	}
	ix.Classify(x, y, index.Answers{Owner: owners})
	for b.Loop() {
		p := New(layer, Options{})
		for range 10 {
			p.Add(x, y, owners)
		}
		if err := WritePNG(io.Discard, p.Image(ix, nil)); err != nil {
			b.Fatal(err)
		}
	}
}
