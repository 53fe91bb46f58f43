//go:build integration

package browser

import (
	"bufio"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "a folder to save screenshots in")

type spot struct{ X, Y float64 }

// page is polyslab view in a tab, driven by mouse on a desktop or by touch on a phone.
type page struct {
	tab
	touch bool
	url   string
	stop  func() // the server
}

func onBothDevices(t *testing.T, args []string, test func(page)) {
	for _, device := range []string{"mouse", "touch"} {
		t.Run(device, func(t *testing.T) {
			url, stop := serve(t, args)
			p := page{newTab(t), device == "touch", url, stop}
			if p.touch {
				p.do(chromedp.EmulateViewport(390, 760, chromedp.EmulateScale(2), chromedp.EmulateMobile, chromedp.EmulateTouch))
			} else {
				p.do(chromedp.EmulateViewport(1200, 760))
			}
			p.do(chromedp.Navigate(url))
			p.waitForText("hint", "a loop")
			p.settle()
			test(p)
			if foreign := evaluate[[]string](p.tab, `performance.getEntriesByType("resource").map((r) => r.name).filter((url) => !url.startsWith(origin))`); len(foreign) > 0 {
				t.Errorf("the page loaded %q", foreign)
			}
		})
	}
}

func serve(t *testing.T, args []string) (url string, stop func()) {
	command := exec.Command("polyslab", append([]string{"view"}, args...)...)
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		command.Process.Signal(os.Interrupt)
		if err := command.Wait(); err != nil {
			t.Errorf("after Ctrl-C: %v", err)
		}
	})
	t.Cleanup(stop)
	url, err = bufio.NewReader(output).ReadString('\n')
	if err != nil || !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Fatalf("polyslab view printed %q: %v", url, err)
	}
	return strings.TrimSpace(url), stop
}

func (p page) text(id string) string {
	return evaluate[string](p.tab, fmt.Sprintf("document.getElementById(%q).textContent", id))
}

func (p page) waitForText(id, want string) {
	p.Helper()
	defer func() {
		if p.Failed() {
			p.Logf("the page says %q and %q", p.text("status"), p.text("hint"))
		}
	}()
	eventually(p.T, fmt.Sprintf("%q in #%s", want, id), func() bool { return strings.Contains(p.text(id), want) })
}

// settle waits until the page has every answer, and has painted them.
func (p page) settle() {
	p.Helper()
	eventually(p.T, "the answers", func() bool {
		return evaluate[bool](p.tab, `new Promise((done) => setTimeout(done, 120)).then(() => `+nextFrame+`).then(() => document.querySelector("main").ariaBusy === "false")`)
	})
}

func (p page) click(selector string) { p.do(chromedp.Click(chromedp.CSS(selector))) }

// save presses Save, and returns the path of the file.
func (p page) save() string {
	saved := filepath.Join(p.TempDir(), "loop.geojson")
	if _, err := chromedp.Call(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: filepath.Dir(saved)}); err != nil {
		p.Fatal(err)
	}
	p.click("#save")
	eventually(p.T, "the download", func() bool { info, err := os.Stat(saved); return err == nil && info.Size() > 0 })
	return saved
}

// locate returns where in the window a place is drawn.
func (p page) locate(place spot) spot {
	at := evaluate[[]float64](p.tab, fmt.Sprintf("[...toScreen(%v, %v), canvas.getBoundingClientRect().top]", place.X, place.Y))
	return spot{at[0], at[1] + at[2]}
}

// drag presses at the first place, moves through the rest, and releases.
func (p page) drag(places ...spot) {
	var spots []spot
	for _, place := range places {
		spots = append(spots, p.locate(place))
	}
	p.stroke(spots...)
}

// stroke is drag for spots of the window.
func (p page) stroke(spots ...spot) {
	send := func(phase int, s spot) {
		if p.touch {
			p.fingers(phase, s)
		} else {
			kind := []input.DispatchMouseEventType{"mousePressed", "mouseMoved", "mouseReleased"}[phase]
			p.do(chromedp.MouseEvent(kind, s.X, s.Y, chromedp.ButtonLeft))
		}
	}
	send(press, spots[0])
	for _, s := range spots[1:] {
		send(move, s)
	}
	send(release, spots[len(spots)-1])
}

// The phases of a gesture.
const (
	press = iota
	move
	release
)

func (p page) fingers(phase int, spots ...spot) {
	event := input.DispatchTouchEventParams{Type: []input.DispatchTouchEventType{"touchStart", "touchMove", "touchEnd"}[phase], TouchPoints: []*input.TouchPoint{}}
	for i := 0; i < len(spots) && phase != release; i++ {
		event.TouchPoints = append(event.TouchPoints, &input.TouchPoint{X: spots[i].X, Y: spots[i].Y, ID: new(float64(i))})
	}
	if _, err := chromedp.Call(p.ctx, input.DispatchTouchEvent, event); err != nil {
		p.Fatal(err)
	}
}

const nextFrame = `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))`

// lit reports for each of the page's points whether it is painted in the colour of the loop.
func (p page) lit() []bool {
	return evaluate[[]bool](p.tab, nextFrame+`.then(() => shown.points.x.map((x, i) => {
		const [left, top] = toScreen(x, shown.points.y[i]).map((v) => v * devicePixelRatio);
		return "#" + pen.getImageData(left, top, 1, 1).data.slice(0, 3).reduce((hex, v) => hex + v.toString(16).padStart(2, "0"), "") === colour("lit");
	}))`)
}

func (p page) screenshot(suffix ...string) {
	if *screenshots == "" {
		return
	}
	p.settle()
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, strings.ReplaceAll(p.Name(), "/", "-")+strings.Join(suffix, "")+".png"), picture, 0o666)
	}
	if err != nil {
		p.Fatal(err)
	}
}

// grid writes points from 5 to 95, ten apart.
func grid(t *testing.T) (path string, points []spot) {
	text := "x,y\n"
	for i := range 100 {
		points = append(points, spot{float64(i%10*10 + 5), float64(i/10*10 + 5)})
		text += fmt.Sprintf("%v,%v\n", points[i].X, points[i].Y)
	}
	return writeFile(t, "grid.csv", text), points
}

func (p page) expectLit(points []spot, inside func(spot) bool) (want []bool) {
	p.Helper()
	count := 0
	for _, point := range points {
		if want = append(want, inside(point)); inside(point) {
			count++
		}
	}
	p.waitForText("status", fmt.Sprintf("%d of %d points in the loop", count, len(points)))
	p.settle()
	for i, lit := range p.lit() {
		if lit != want[i] {
			p.Errorf("the point %v is lit: %v", points[i], lit)
		}
	}
	return want
}

const field = `<svg viewBox="0 0 100 100"><rect id="field" width="100" height="100"/>
	<circle cx="30" cy="30" r="20"><title>&lt;img src=x onerror=alert(1)></title></circle></svg>`

func TestFigureOfEight(t *testing.T) {
	path, points := grid(t)
	onBothDevices(t, []string{writeFile(t, "field.svg", field), path}, func(p page) {
		// Gerono's lemniscate, whose inside is |v| < 2|u|√(1 - u²). It passes no point closely.
		const width, height = 41, 33
		var eight []spot
		for i := range 61 {
			angle := 1 + 2*math.Pi*float64(i)/60
			eight = append(eight, spot{50 + width*math.Sin(angle), 50 + height*math.Sin(2*angle)})
		}
		p.drag(eight...)
		want := p.expectLit(points, func(s spot) bool {
			u, v := (s.X-50)/width, (s.Y-50)/height
			return v*v < 4*u*u*(1-u*u)
		})
		p.screenshot()

		saved := p.save()
		for i, line := range polyslab(p.T, "classify", saved, path, "--results-only")[1:] {
			if line != fmt.Sprint(want[i]) {
				p.Errorf("the saved loop gives %s for %v", line, points[i])
			}
		}
	})
}

func TestFillRuleSwitch(t *testing.T) {
	path, points := grid(t)
	onBothDevices(t, []string{writeFile(t, "field.svg", field), path}, func(p page) {
		within := func(s spot, reach float64) bool { return max(math.Abs(s.X-50), math.Abs(s.Y-50)) < reach }
		// Around a square, in along its top corner, and around a smaller one the same way.
		p.drag(spot{20, 10}, spot{90, 10}, spot{90, 90}, spot{10, 90}, spot{10, 10}, spot{20, 10}, spot{30, 30},
			spot{70, 30}, spot{70, 70}, spot{30, 70}, spot{30, 30}, spot{20, 10})
		p.expectLit(points, func(s spot) bool { return within(s, 40) && !within(s, 20) })
		p.click("#nonzero + span")
		p.expectLit(points, func(s spot) bool { return within(s, 40) })
	})
}

func TestClickNamesTheRegionAfterPanAndZoom(t *testing.T) {
	onBothDevices(t, []string{writeFile(t, "field.svg", field), "--pick", "last"}, func(p page) {
		p.drag(spot{70, 70})
		p.waitForText("regions", "field")

		apart := func() float64 { return p.locate(spot{1, 0}).X - p.locate(spot{}).X }
		before, at := apart(), p.locate(spot{50, 50})
		if p.touch {
			p.fingers(press, spot{at.X - 30, at.Y}, spot{at.X + 30, at.Y})
			p.fingers(move, spot{at.X - 60, at.Y}, spot{at.X + 60, at.Y})
			p.fingers(release)
		} else {
			p.do(chromedp.MouseEvent("mouseWheel", at.X, at.Y, func(e *input.DispatchMouseEventParams) { e.DeltaX, e.DeltaY = 1, -280 }))
		}
		eventually(p.T, "the zoom", func() bool { return apart() > 1.9*before })

		p.click("#pan + span")
		p.waitForText("hint", "Drag to pan")
		p.drag(spot{50, 50}, spot{60, 60})
		if now := p.locate(spot{40, 40}); math.Hypot(now.X-at.X, now.Y-at.Y) > 2 {
			p.Errorf("after panning, (40, 40) is at %v, want %v", now, at)
		}
		p.drag(spot{35, 35})
		p.waitForText("regions", "<img src=x onerror=alert(1)>")
		if evaluate[int](p.tab, "document.images.length") > 0 {
			p.Error("a name became markup")
		}
		eventually(p.T, "the highlight", func() bool {
			return evaluate[string](p.tab, `pen.getImageData(...toScreen(38, 38).map((v) => v * devicePixelRatio), 1, 1).data.join()`) == "255,231,148,255"
		})
		p.screenshot()
	})
}

func TestStartsWithRandomPoints(t *testing.T) {
	onBothDevices(t, nil, func(p page) {
		below := evaluate[[]int](p.tab, `[59.5, 60.5].map((limit) => shown.points.y.filter((y) => y < limit).length)`)
		// It starts in the middle, as the picture fits the random points and may not reach -1.
		p.drag(spot{50, 60}, spot{-1, 60}, spot{-1, -1}, spot{101, -1}, spot{101, 60}, spot{50, 60})
		p.waitForText("status", "of 200 points in the loop")
		var count int
		if fmt.Sscan(p.text("status"), &count); count < below[0] || count > below[1] {
			p.Errorf("%d points are in the loop, want from %d to %d", count, below[0], below[1])
		}
		p.screenshot()
	})
}

func TestDocumentedExample(t *testing.T) {
	args := strings.Fields("../../testdata/castle.tmx ../../testdata/deaths.csv --y z --scale 16 --flip-y --offset 0,384 --pick last")
	onBothDevices(t, args, func(p page) {
		p.drag(spot{200, 150}, spot{340, 150}, spot{340, 260}, spot{200, 260}, spot{200, 150})
		p.waitForText("status", "2 of 6 points in the loop")
		p.drag(spot{296, 210})
		p.waitForText("regions", "well1 point")
		p.waitForText("regions", "damage100")
		p.screenshot()
	})
}
