//go:build integration

package browser

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var square = []spot{{20, 20}, {80, 20}, {80, 80}, {20, 80}, {20, 20}}

func inSquare(s spot) bool { return max(math.Abs(s.X-50), math.Abs(s.Y-50)) < 30 }

// counted returns what the page says is in its loop, once count has said the same of the saved file.
func (p page) counted(points ...string) (n int) {
	p.Helper()
	p.waitForText("status", "in the loop")
	p.settle()
	fmt.Sscan(strings.ReplaceAll(p.text("status"), ",", ""), &n)
	if row := polyslab(p.T, append([]string{"count", p.save()}, points...)...)[1]; row != fmt.Sprint("0,", n) {
		p.Errorf("the page says %q, and count gives %q", p.text("status"), row)
	}
	return n
}

func TestTheSavedLoopCountsAsThePageDoes(t *testing.T) {
	const total = 120_000
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString("x,y\n")
	for range total {
		fmt.Fprintf(&text, "%.4f,%.4f\n", 100*random.Float64(), 100*random.Float64())
	}
	path := writeFile(t, "many.csv", text.String())
	onBothDevices(t, []string{writeFile(t, "field.svg", field), path, "--fill", "nonzero"}, func(p page) {
		var star []spot
		for i := range 6 {
			sin, cos := math.Sincos(4 * math.Pi * float64(i) / 5)
			star = append(star, spot{50 + 40*sin, 50 - 40*cos})
		}
		p.drag(star...)
		// A pentagram of radius r covers 1.1226 r², of which its pentagon is 0.3469 r².
		for _, share := range []float64{1.1226, 1.1226 - 0.3469} {
			if got, want := float64(p.counted(path)), share*40*40/100/100*total; math.Abs(got/want-1) > 0.03 {
				p.Errorf("%v points are in the star, want about %.0f", got, want)
			}
			p.click("#evenodd + span")
		}
		p.waitForText("hint", "A sample is drawn")
		p.click("#in")
		p.click("#in")
		p.settle()
		if !evaluate[bool](p.tab, "shown.points.x.length === shown.points.within && shown.points.within > 5000") {
			p.Error("zooming in did not reveal every point")
		}
	})
}

func TestTheSavedLoopKeepsItsDatum(t *testing.T) {
	// Tokyo's datum puts these 0.0032° to the east and as far to the south, at the middle of the block.
	block := writeFile(t, "block.wkt", "SRID=4301;POLYGON((139.7 35.7,139.71 35.7,139.71 35.71,139.7 35.71,139.7 35.7))")
	shops := writeFile(t, "shops.csv", "lon,lat\n139.7018,35.7082\n")
	onBothDevices(t, []string{block, shops}, func(p page) {
		p.drag(spot{139.703, 35.703}, spot{139.707, 35.703}, spot{139.707, 35.707}, spot{139.703, 35.707}, spot{139.703, 35.703})
		if got := p.counted(shops); got != 1 {
			p.Errorf("%d shops are in the loop, want 1", got)
		}
	})
}

func TestALoopOutlivesSlips(t *testing.T) {
	path, points := grid(t)
	onBothDevices(t, []string{writeFile(t, "field.svg", field), path}, func(p page) {
		// It passes through its ring, and runs on.
		p.drag(spot{40, 20}, spot{80, 20}, spot{80, 80}, spot{20, 80}, spot{20, 20}, spot{54, 20})
		p.expectLit(points, inSquare)

		p.drag(spot{10, 50}, spot{40, 55}, spot{90, 50}) // meant as a pan
		p.waitForText("hint", "Not closed")
		p.expectLit(points, inSquare)

		at := p.locate(spot{70, 70})
		for _, slip := range []float64{5, 14} {
			p.stroke(at, spot{at.X + slip, at.Y}, spot{at.X + slip, at.Y + 3})
			eventually(p.T, "the card", func() bool { return evaluate[bool](p.tab, `!element("region").hidden`) })
			p.click("#close")
			p.expectLit(points, inSquare)
		}

		if p.touch { // a pinch whose second finger lands late
			at = p.locate(spot{50, 50})
			p.fingers(press, spot{at.X - 20, at.Y})
			p.fingers(move, spot{at.X - 60, at.Y})
			p.fingers(press, spot{at.X - 60, at.Y}, spot{at.X + 60, at.Y})
			p.fingers(move, spot{at.X - 50, at.Y}, spot{at.X + 50, at.Y})
			p.fingers(release)
			p.expectLit(points, inSquare)
		}
		if n := p.counted(path); n != 36 {
			p.Errorf("%d points are in the loop, want 36", n)
		}

		p.click("#clear")
		p.settle()
		if slices.Contains(p.lit(), true) || !evaluate[bool](p.tab, `element("save").disabled`) {
			p.Error("after Clear, points are lit or the loop can be saved")
		}
	})
}

func TestThePageReloadsAfterARestart(t *testing.T) {
	path, _ := grid(t)
	level := writeFile(t, "field.svg", field)
	onBothDevices(t, []string{level, path}, func(p page) {
		p.stop()
		serve(p.T, []string{level, writeFile(p.T, "two.csv", "x,y\n50,50\n95,5\n"), "--listen", strings.TrimSuffix(strings.TrimPrefix(p.url, "http://"), "/")})
		p.drag(square...)
		eventually(p.T, "the reload", func() bool { // a script fails while the page is replaced
			status, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string](`document.getElementById("status").textContent`))
			return status == "2 polygons, 2 points"
		})
		p.drag(square...)
		p.expectLit([]spot{{50, 50}, {95, 5}}, inSquare)
	})
}

func TestControls(t *testing.T) {
	path := writeFile(t, "stray.csv", "x,y\n30,30\n40,30\n90,90\n900,50\n")
	onBothDevices(t, []string{writeFile(t, "field.svg", field), path, "--pick", "all"}, func(p page) {
		p.drag(spot{30, 35})
		p.waitForText("regions", "field3 points")
		p.waitForText("regions", "alert(1)>2 points")

		p.click("#nonzero + span")
		before := p.locate(spot{})
		p.do(chromedp.KeyEvent(kb.ArrowLeft))
		if now := p.locate(spot{}); math.Abs(now.X-before.X-60) > 1e-6 || !evaluate[bool](p.tab, `element("nonzero").checked`) {
			p.Errorf("an arrow key moved %v to %v, or changed the fill rule", before, now)
		}

		p.click("#fit")
		if at := p.locate(spot{900, 50}); at.X > evaluate[float64](p.tab, "innerWidth") {
			p.Errorf("after Fit, the stray point is at %v", at)
		}
	})
}

func TestLayoutAtEveryWidth(t *testing.T) {
	url, _ := serve(t, strings.Fields("../../testdata/castle.tmx ../../testdata/deaths.csv --y z --scale 16 --flip-y --offset 0,384 --pick last"))
	p := page{tab: newTab(t), touch: true}
	p.do(chromedp.EmulateViewport(320, 568, chromedp.EmulateMobile, chromedp.EmulateTouch), chromedp.Navigate(url))
	p.waitForText("hint", "a loop")
	for _, size := range [][2]int64{{320, 568}, {390, 760}, {700, 390}, {768, 1000}, {844, 390}, {1280, 760}} {
		p.do(chromedp.EmulateViewport(size[0], size[1], chromedp.EmulateMobile, chromedp.EmulateTouch))
		p.settle()
		check := func(what, script string) {
			if !evaluate[bool](p.tab, script) {
				t.Errorf("at %v: %s", size, what)
			}
		}
		check("the level is not fitted", `Math.abs(shown.camera.scale / scaleFor(shown.scene.home) - 1) < 1e-9 && size.width === innerWidth`)
		before := p.locate(spot{})
		p.fingers(press, spot{100, 200})
		p.fingers(move, spot{160, 200})
		p.waitForText("hint", "End in the ring")
		if p.settle(); p.locate(spot{}) != before {
			t.Errorf("at %v: the picture jumps as a stroke starts", size)
		}
		p.fingers(release)
		p.drag(spot{200, 150}, spot{340, 150}, spot{340, 260}, spot{200, 260}, spot{200, 150})
		for _, place := range []spot{{144, 80}, {296, 210}} {
			p.drag(place)
			p.settle()
			at := p.locate(place)
			check("the card is missing or hides the spot", fmt.Sprintf(`!element("region").hidden && document.elementFromPoint(%v, %v) === canvas`, at.X, at.Y))
		}
		check("the page overflows", fmt.Sprintf(`[...document.querySelectorAll("header *, footer *")].every((e) => e.getBoundingClientRect().right <= %d)`, size[0]))
		p.screenshot(fmt.Sprint("-", size[0]))
		p.click("#close")
	}
}

func TestAcrossTheAntimeridianWithNullKeys(t *testing.T) {
	zones := writeFile(t, "pacific.csv", "kind,wkt\nsea,\"POLYGON((120 -40,-120 -40,-120 40,120 40,120 -40))\"\n")
	ships := writeFile(t, "ships.csv", "lon,lat,kind\n170,0,sea\n-170,0,sea\n175,50,sea\n150,10,\n0,0,sea\n")
	// On 175°, the great circle between the corners is at 59°.
	for edges, inside := range map[string]string{"wrap": "2 points", "spherical": "3 points"} {
		t.Run(edges, func(t *testing.T) {
			onBothDevices(t, []string{zones, ships, "--edges", edges, "--match", "kind"}, func(p page) {
				p.drag(spot{-150, -20})
				p.waitForText("region", inside)
				p.click("#close")
				p.drag(spot{60, -30}, spot{186, -30}, spot{186, 30}, spot{60, 30}, spot{60, -30})
				if got := p.counted(ships); got != 2 {
					p.Errorf("%d ships are in the loop, want 2", got)
				}
			})
		})
	}
}
