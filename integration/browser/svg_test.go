//go:build integration

package browser

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// askChromium gives, for points on a grid, the shapes that hold them. It marks a
// shape unsure where a nudge changes its answer. A <use> has no isPointInFill,
// so hit testing answers for it.
const askChromium = `(() => {
  const root = document.documentElement, box = root.viewBox.baseVal.width ? root.viewBox.baseVal : root.getBBox();
  root.setAttribute("viewBox", [box.x, box.y, box.width, box.height].join(" "));
  Object.assign(root.style, { width: "1000px", height: "1000px", pointerEvents: "fill" });
  const drawn = (e) => !e || (getComputedStyle(e).display !== "none" && !e.matches("defs, symbol, clipPath") && drawn(e.parentElement));
  const shapes = [...document.querySelectorAll("path, polygon, polyline, rect, circle, ellipse, use")].filter(drawn);
  const screen = root.getScreenCTM(), inverses = shapes.map((e) => e.getScreenCTM().inverse());
  const holders = (x, y) => {
    const p = new DOMPoint(x, y).matrixTransform(screen), hit = document.elementsFromPoint(p.x, p.y);
    return shapes.map((e, i) => (e.isPointInFill ? e.isPointInFill(p.matrixTransform(inverses[i])) : hit.includes(e)));
  };
  const side = 24, nudge = Math.max(box.width, box.height) / 400, answers = [];
  for (let i = 0; i < side * side; i++) {
    const x = box.x + (box.width * ((i % side) + 0.47)) / side, y = box.y + (box.height * (Math.floor(i / side) + 0.56)) / side;
    const here = holders(x, y), near = [[1, 0], [-1, 0], [0, 1], [0, -1]].map(([a, b]) => holders(x + a * nudge, y + b * nudge));
    answers.push({ x, y, inside: here, unsure: here.map((inside, k) => near.some((other) => other[k] !== inside)) });
  }
  return JSON.stringify(answers);
})()`

func TestSVGAgreesWithChromium(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("POLYSLAB_DATA"), "data", "levels", "svg", "*.svg"))
	if len(paths) == 0 {
		t.Fatal("set POLYSLAB_DATA to the folder of shared data")
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return filepath.Base(path) == "flag-pk.svg" }) // refused for its clip path
	for seed := range uint64(6) {
		paths = append(paths, writeFile(t, fmt.Sprint("random-", seed, ".svg"), randomDrawing(seed)))
	}
	b := newTab(t)
	b.do(chromedp.EmulateViewport(1000, 1000))
	for _, path := range paths {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) }))
		t.Cleanup(server.Close)
		b.do(chromedp.Navigate(server.URL + "/drawing.svg"))
		var answers []struct {
			X, Y           float64
			Inside, Unsure []bool
		}
		if err := json.Unmarshal([]byte(evaluate[string](b, askChromium)), &answers); err != nil {
			t.Fatal(err)
		}
		var points strings.Builder
		for _, a := range answers {
			fmt.Fprintf(&points, "{\"x\":%v,\"y\":%v}\n", a.X, a.Y)
		}
		lines := polyslab(t, "classify", path, writeFile(t, "points.jsonl", points.String()), "--pick", "all", "--id")
		compared := map[bool]int{}
		for i, a := range answers {
			var ours struct{ Polygon []int }
			if err := json.Unmarshal([]byte(lines[i]), &ours); err != nil {
				t.Fatal(err)
			}
			for shape, want := range a.Inside {
				if a.Unsure[shape] {
					continue
				}
				if compared[want]++; slices.Contains(ours.Polygon, shape) != want {
					t.Errorf("%s: shape %d at %v, %v: Chromium says inside is %v", filepath.Base(path), shape, a.X, a.Y, want)
				}
			}
		}
		t.Logf("%s: compared %d answers inside and %d outside", filepath.Base(path), compared[true], compared[false])
		if compared[true] < 50 || compared[false] < 50 {
			t.Errorf("%s: too few answers were compared", path)
		}
	}
}

// randomDrawing mixes every kind of shape, path command, transform and way to set a style.
func randomDrawing(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 7))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	// Each mark in a pattern becomes a number: P a position, D a step, S a size, K a factor, G degrees, F a flag.
	numbers := func(pattern string) string {
		fields := strings.Split(pattern, "$")
		for i, field := range fields[1:] {
			span := map[byte][2]float64{'P': {0, 200}, 'D': {-60, 60}, 'S': {10, 90}, 'K': {0.6, 1.4}, 'G': {-30, 30}}[field[0]]
			number := fmt.Sprintf("%.3g", span[0]+random.Float64()*(span[1]-span[0]))
			if field[0] == 'F' {
				number = pick("0", "1")
			}
			fields[i+1] = number + field[1:]
		}
		return strings.Join(fields, "")
	}
	attributes := func() string {
		return pick("", "", `class="odd"`, `class="odd plain"`, `fill-rule="evenodd"`, `fill-rule="nonzero"`, `fill="none"`) + " " +
			pick("", "", `transform="rotate($G 100 100)"`, `transform="translate($D,$D)scale($K $K)"`, `transform="skewX($G) skewY($G)"`,
				`transform="matrix(-$K .2 .1 $K 190 $G)"`, `style="fill-rule:evenodd"`, `transform="rotate($G)" transform-origin="center"`,
				`style="transform:translate(5%,$Gpx) rotate($Gdeg);transform-origin:bottom right"`)
	}
	shape := func() string {
		path := "M$P $P"
		for range 8 {
			path += pick("L$P,$P", "l$D $D $D $D", "H$P", "h$D", "V$P", "v$D", "C$P $P $P $P $P $P", "c$D $D $D $D $D $Ds$D $D $D $D", "S$P $P $P $P",
				"Q$P $P $P $PT$P $P", "q$D $D $D $Dt$D $D", "t$D $D", "A$S $S $P $F $F $P $P", "a$S $S $G $F$F$D $D", "zl$D $D", "m$D $D $D $D")
		}
		return "<" + pick(`path d="`+path+`"`, `path d="`+path+`"`, `path d="`+path+`z"`, `polygon points="$P,$P $P,$P $P,$P $P,$P $P,$P $P,$P"`,
			`polyline points="$P $P $P $P $P $P $P $P $P $P"`, `rect x="$P" y="$S%" width="$S" height="$Kin"`, `rect x="$P" y="$P" width="$S" height="$S" rx="$S"`,
			`circle cx="$P" cy="$P" r="15%"`, `ellipse cx="$P" cy="$P" rx="$S" ry="$Spt"`) + " " + attributes() + "/>"
	}
	var content func(depth int) string
	content = func(depth int) (text string) {
		for range 3 {
			text += shape() + "\n"
		}
		text += `<use href="#` + pick("pair", "fitted", "sliced") + `" x="$D" y="$D" width="$P" height="$P" ` + attributes() + "/>\n"
		for i := 0; i < 2 && depth > 0; i++ {
			text += "<g " + attributes() + ">" + content(depth-1) + "</g>"
		}
		return text
	}
	return numbers(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="-20 -10 240 220">
		<style>.odd, g.odd > polygon { fill-rule: evenodd } g g .plain { fill-rule: nonzero !important } .plain polyline { display: none }</style>
		<defs><g id="pair">` + shape() + shape() + `</g></defs>
		<symbol id="fitted" viewBox="10 20 150 100" overflow="visible">` + shape() + `</symbol>
		<symbol id="sliced" viewBox="0 0 100 200" preserveAspectRatio="xMaxYMin slice" overflow="visible">` + shape() + `</symbol>
		<svg x="20" y="30" width="50%" height="150" viewBox="0 0 200 200" overflow="visible">` + shape() + shape() + `</svg>` + content(2) + `</svg>`)
}
