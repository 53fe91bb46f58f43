package svg

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

func drawing(content string) string {
	return `<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" ` +
		`xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" width="10cm" viewBox="0 0 200 100">` + content + `</svg>`
}

func input(text string) format.Input { return format.Input{Reader: strings.NewReader(text)} }

func mustRead(t *testing.T, text string, options format.Options) *polyslab.Layer {
	t.Helper()
	layer, err := ReadLayer(input(text), options)
	if err != nil {
		t.Fatal(err)
	}
	return layer
}

const (
	square = `width="10" height="10"`
	// Two squares that turn the same way: (5, 5) is inside only under nonzero.
	nested = `d="M0 0h10v10H0zM3 3h4v4H3z"`
)

var workedShapes = []struct{ name, content, inside, outside string }{
	{"rect without paint", `<rect x="1" y="2" ` + square + ` fill="none" visibility="hidden"/>`, "1,2 11,12", "0.9,5 5,12.1"},
	{"rounded rect", `<rect width="40" height="20" ry="5"/>`, "1.01,2.01 5,0", "0.99,1.99"},
	{"units", `<rect x="25%" y="3pt" width="0.5in" height="2.54cm"/>`, "50,4 98,99.9", "49.9,50 60,3.9 98.1,50 60,100.1"},
	{"circle", `<circle cx="10" cy="10" r="5"/>`, "12.99,13.99", "13.01,14.01"},
	{"ellipse", `<ellipse rx="20" ry="10"/>`, "15.99,5.99 -20,0", "16.01,6.01"},
	{"polygon", `<polygon points="0,0 10.,0 0 1e1"/>`, "4,4", "6,6"},
	{"a point list of odd length", `<polygon points="0,0 10,0 0,10 40"/>`, "4,4", "6,6"},
	{"rules for other media", `<style media="print">rect{display:none}</style><style media="not screen, speech">@import "a.css"; rect{x:50}</style>
		<style type="text/less">rect{x:50}</style><style>@media only print and (color){@supports (x:1){rect{y:50}}}</style><rect ` + square + `/>`, "5,5", ""},
	{"rules for a screen", `<style media="print, Screen">rect{x:50}</style><style>@media not print{@media all{rect{y:50}}}</style><rect ` + square + `/>`, "55,55", "5,5"},
	{"a variable that is overruled or paints", `<style>path{fill-rule:var(--a);fill:var(--b)}</style><path style="fill-rule:evenodd" ` + nested + `/>`, "1,1", "5,5"},
	{"a misspelt rule is dropped", `<path fill-rule="evenodd" style="fill-rule:non-zero" ` + nested + `/>`, "1,1", "5,5"},
	{"polyline closes", `<polyline points="0,0 10,0 0,10"/>`, "4,4", "6,6"},
	{"implicit lines, and a subpath after z", `<path d="m10 10 10 0 0 10zl-10 0 0-10"/>`, "18,12 2,8", "12,18 8,2"},
	{"packed numbers", `<path d="M.5.5H9.5V9.5L.5.5"/>`, "9,1", "1,9"},
	// The cubic peaks at 3/4 of its controls' height, and the quadratic at 1/2.
	{"smooth cubic", `<path d="M0 0c0 8 10 8 10 0s10-8 10 0"/>`, "5,5.99 15,-5.99", "5,6.01 15,-6.01 15,1"},
	{"smooth quadratic", `<path d="M0 0Q5 8 10 0T20 0"/>`, "5,3.99 15,-3.99", "5,4.01 15,-4.01"},
	// A chord of 8 on a circle of radius 5 is 3 from the centre.
	{"small arc, clockwise", `<path d="M0 0A5 5 0 0 1 8 0"/>`, "4,-1.99", "4,-2.01 4,1"},
	{"large arc, clockwise", `<path d="M0 0a5 5 0 118 0"/>`, "4,-7.99", "4,-8.01 4,1"},
	{"small arc, anticlockwise", `<path d="M0 0A5 5 0 0 0 8 0"/>`, "4,1.99", "4,2.01 4,-1"},
	{"large arc, anticlockwise", `<path d="M0 0A5 5 0 1 0 8 0"/>`, "4,7.99", "4,8.01 4,-1"},
	{"tilted arc whose radii grow", `<path d="M0 0A2 1 90 0 1 8 0"/>`, "4,-7.99", "4,-8.01 4,1"},
	{"nonzero by default", `<path ` + nested + `/>`, "1,1 5,5", ""},
	{"inherited even-odd", `<g fill-rule="evenodd"><path ` + nested + `/></g>`, "1,1", "5,5"},
	{"style beats attribute", `<path fill-rule="nonzero" style="fill:red; FILL-RULE : EvenOdd" ` + nested + `/>`, "1,1", "5,5"},
	{"class in a list", `<style><![CDATA[.a, .b{fill-rule:evenodd}]]></style><path class="c b" ` + nested + `/>`, "1,1", "5,5"},
	{"id beats class", `<style>#p{fill-rule:evenodd} path.a{fill-rule:nonzero}</style><path id="p" class="a" ` + nested + `/>`, "1,1", "5,5"},
	{"important beats style", `<style>*{fill-rule:evenodd !important}</style><path style="fill-rule:nonzero" ` + nested + `/>`, "1,1", "5,5"},
	{"combinators", `<style>svg > rect, .off rect{display:none} rect:hover{display:none}</style><rect ` + square + `/>
		<g class="off"><g><rect x="20" ` + square + `/></g></g><g><rect x="40" ` + square + `/></g>`, "45,5", "5,5 25,5"},
	{"not displayed", `<defs><rect ` + square + `/></defs><symbol><rect ` + square + `/></symbol>
		<g display="none"><rect display="inline" ` + square + `/></g>`, "", "5,5"},
	{"nested transforms", `<g transform="translate(100)scale(2, 3)"><rect transform="rotate(90 10 10)" ` + square + `/></g>`, "120,0 140,30", "119,5 130,31"},
	{"skew and matrix", `<rect transform="matrix(0 1 1 0 0 0) skewX(45)" ` + square + `/>`, "9,18 1,2", "9,8"},
	{"CSS transform about an origin", `<rect style="transform:rotate(.5turn) translateX(5px);transform-origin:center" ` + square + `/>`, "186,91 194,99", "196,95 5,5"},
	{"flattened by its transform", `<rect transform="scale(0)" ` + square + `/>`, "", "0,0"},
	{"use passes on its style", `<defs><path id="p" ` + nested + `/></defs><use xlink:href="#p" x="10" transform="scale(2)" fill-rule="evenodd"/>`, "21,1", "30,10 1,1"},
	{"symbol fitted and centred", `<symbol id="s" viewBox="0 0 10 10"><rect ` + square + `/></symbol><use href="#s" x="100" width="60" height="20"/>`, "120,0 140,20", "119,5 141,5"},
	{"nested svg, stretched", `<svg x="10" width="60" height="20" viewBox="5 0 10 10" preserveAspectRatio="none"><rect x="5" ` + square + `/></svg>`, "10,0 70,20", "9,5 71,5"},
	{"switch", `<switch><foreignObject requiredExtensions="x"/><rect ` + square + `/><rect x="20" ` + square + `/></switch>`, "5,5", "25,5"},
	{"a frame's clip path that cuts nothing", `<g clip-path="url(#c)"><circle cx="5" cy="5" r="5"/></g><clipPath id="c"><rect ` + square + `/></clipPath>`, "5,5", "0,0"},
	{"a mask on text alone", `<g mask="url(#m)"><text>a</text></g><rect ` + square + `/>`, "5,5", ""},
}

func TestWorkedShapes(t *testing.T) {
	for _, tc := range workedShapes {
		t.Run(tc.name, func(t *testing.T) {
			formattest.Expect(t, mustRead(t, drawing(tc.content), format.Options{}), tc.inside, tc.outside)
		})
	}
}

func TestToleranceFollowsASmallViewBox(t *testing.T) {
	const text = `<svg viewBox="0 0 1 1"><circle r=".5"/></svg>`
	formattest.Expect(t, mustRead(t, text, format.Options{}), "0.29998,0.39998", "0.30001,0.40001")
	formattest.Expect(t, mustRead(t, text, format.Options{Tolerance: 0.2}), "0.2,0.2", "0.3,0.3")
}

var layered = drawing(`<rect id="a" class="wall stone" ` + square + `><title> Wall </title></rect><text>hi</text>
	<g id="layer1" inkscape:groupmode="layer" inkscape:label="Rooms">
		<g id="east"><rect id="b" inkscape:label="Hall" ` + square + `/></g>
		<g inkscape:groupmode="layer" inkscape:label="Traps"><use href="#a"/><use id="both" href="#east"/></g></g>
	<g id="Layer_2" data-name="Layer 2"><path id="c" d="M0 0L5 5"/></g>`)

func TestAttributesAndLayers(t *testing.T) {
	rows := []string{"id=a class=wall stone label=Wall", "id=b label=Hall layer=Rooms",
		"id=a class=wall stone label=Wall layer=Traps", "id=both layer=Traps", "id=c layer=Layer 2"}
	for name, want := range map[string][]string{"": rows, "Rooms": rows[1:4], "layer1": rows[1:4], "east": rows[1:2], "Traps": rows[2:4]} {
		if got := formattest.Rows(mustRead(t, layered, format.Options{Layer: name})); got != strings.Join(want, "\n") {
			t.Errorf("layer %q: got\n%s\nwant %q", name, got, want)
		}
	}
	want := []string{"objects that enclose nothing: text (1)"}
	if marks := slices.Collect(mustRead(t, layered, format.Options{}).Polygons.Marks()); len(marks) != 1 || marks[0].Polygon != 4 {
		t.Errorf("the marks are %v, want the line of polygon 4", marks)
	}
	if notes := mustRead(t, layered, format.Options{}).Notes; !slices.Equal(notes, want) {
		t.Errorf("notes are %q, want %q", notes, want)
	}
	names, err := Layers(input(layered), format.Options{})
	if want := []string{"Rooms", "Traps", "Layer 2"}; err != nil || !slices.Equal(names, want) {
		t.Errorf("Layers = %q, %v; want %q", names, err, want)
	}
	_, err = ReadLayer(input(layered), format.Options{Layer: "Roof"})
	formattest.Refused(t, err, `one of "Rooms", "Traps", "Layer 2"`)
}

const illustrator = `<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd" [<!ENTITY ns_svg "http://www.w3.org/2000/svg">]>
	<svg xmlns="&ns_svg;"><rect id="é" ` + square + `/></svg>`

func TestAsEditorsSaveIt(t *testing.T) {
	declared := func(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` + illustrator }
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-16"))
	for _, text := range []string{"\ufeff" + declared("utf-8"), strings.Replace(declared("iso-8859-1"), "é", "\xe9", 1), wide} {
		if got := formattest.Rows(mustRead(t, text, format.Options{})); got != "id=é" {
			t.Errorf("%.50q: got %q", text, got)
		}
	}
}

func TestManyRulesCostNoMoreThanTheirElements(t *testing.T) {
	const groups = 6000 // trying every rule on every rect would pass the limit
	var sheet, shapes strings.Builder
	for i := range groups {
		fmt.Fprintf(&sheet, `#g%d rect{x:%d} .land.c%[1]d{y:%[2]d}`, i, 20*i)
		fmt.Fprintf(&shapes, `<g id="g%d"><g><rect class="land c%[1]d" %s/></g></g>`, i, square)
	}
	layer := mustRead(t, drawing("<style>"+sheet.String()+"</style>"+shapes.String()), format.Options{})
	formattest.Expect(t, layer, "5,5 25,25 119985,119985", "25,5 5,25")
}

func TestALargerFileMayCopyMore(t *testing.T) {
	const copies = 1100 // of 1,000 elements each
	text := drawing(`<defs><g id="a">` + strings.Repeat("<g/>", 1000) + `</g></defs>` + strings.Repeat(`<use href="#a"/>`, copies))
	_, err := ReadLayer(input(text), format.Options{})
	formattest.Refused(t, err, "references copy more than the limit")
	if got := mustRead(t, text+strings.Repeat(" ", 1<<20), format.Options{}).Polygons.Len(); got != copies {
		t.Errorf("%d polygons, want %d", got, copies)
	}
}

func TestRefusals(t *testing.T) {
	doubling := `<defs><g id="g0"/>`
	for i := range 60 {
		doubling += fmt.Sprintf(`<g id="g%d"><use href="#g%d"/><use href="#g%[2]d"/></g>`, i+1, i)
	}
	rect := `<rect ` + square + `/>`
	for _, tc := range []struct{ content, want string }{
		{`<clipPath id="c"><rect width="9" height="10"/></clipPath><g id="g" clip-path="url(#c)">` + rect + `</g>`, `line 1: <g id="g">: its clip-path may cut the <rect>`},
		{`<style>rect{clip-path:circle(4px)}</style>` + rect, "clip-path"},
		{`<svg width="5">` + rect + `</svg>`, "its viewport may cut"},
		{`<g mask="url(#m)">` + rect + `</g>`, "mask is not supported"},
		{`<g><animateTransform attributeName="transform"/>` + rect + `</g>`, "<animateTransform> is not supported"},
		{`<style>rect:first-child{display:none}</style>` + rect, `display set by the CSS selector "rect:first-child"`},
		{`<style>@media screen and (min-width:9px){rect{display:none}}</style>` + rect, "display set by @media"},
		{`<style media="print, (color)">rect{x:1}</style>` + rect, "x set by <style media>"},
		{`<g style="--r:evenodd;fill-rule:var(--r)">` + rect + `</g>`, "fill-rule: var(--r) is not supported"},
		{`<g display="var(--d)">` + rect + `</g>`, "display: var(--d)"},
		{`<rect style="width:var(--w)"/>`, `width has "var(--w)"`},
		{`<rect style="transform:var(--t)"/>`, "var("},
		{`<style>rect{all:initial}</style>` + rect, "all is not supported"},
		{`<style>@import "more.css";</style>`, "external style sheet"},
		{`<rect style="transform:scale(2);transform-box:fill-box"/>`, "transform-box is not supported"},
		{`<rect transform="rotate3d(1,1,1,5deg)"/>`, `transform has "rotate3d`},
		{`<rect width="2em" height="1"/>`, `width has "em"`},
		{`<path d="M0 0L5"/>`, "d ends where a number should follow"},
		{`<image href="map.png"/><line x2="4"/>`, "has no area, only objects that enclose nothing: image (1), line (1)"},
		{`<path d="L5 5"/>`, "starting with M"},
		{`<path d="M0 0h5v5z 3 3"/>`, `d has "3 3"`},
		{`<polygon points="0,0 1,1 2 a"/>`, `points has "a"`},
		{`<use href="other.svg#a"/>`, "not to an element of this file"},
		{`<use href="#a"/>`, `no element has the id "a"`},
		{`<g id="a"><use href="#a"/></g>`, "refers to itself"},
		{doubling + `</defs><use href="#g60"/>`, "references copy more than the limit"},
		{strings.Repeat("<g>", 300), "limit of 256 levels"},
		{`<circle r="1e18"/>`, "Options.Tolerance"},
		{`<style>a ` + strings.Repeat("g ", 30) + `rect{display:none}</style>` + strings.Repeat("<g>", 99) + rect + strings.Repeat("</g>", 99), "matching the style sheet"},
	} {
		_, err := ReadLayer(input(drawing(tc.content)), format.Options{})
		formattest.Refused(t, err, tc.want)
	}
	for text, want := range map[string]string{
		"<html/>":                "not an SVG file",
		layered[:len(layered)-6]: "unexpected EOF",
		`<!DOCTYPE svg [<!ENTITY a "&b;&b;">]><svg/>`:                                                       "another entity",
		`<!DOCTYPE svg [<!ENTITY a SYSTEM "a.txt">]><svg>&a;</svg>`:                                         "invalid character entity",
		`<!DOCTYPE svg [<!ENTITY a "` + strings.Repeat("a", 1e5) + `">]><svg>` + strings.Repeat("&a;", 1e4): "could expand past the limit",
	} {
		_, err := ReadLayer(input(text), format.Options{})
		formattest.Refused(t, err, want)
	}
}

func FuzzReadLayer(f *testing.F) {
	for _, tc := range workedShapes {
		f.Add(drawing(tc.content))
	}
	f.Add(layered)
	f.Add(illustrator)
	f.Fuzz(func(t *testing.T, text string) {
		if layer, err := ReadLayer(input(text), format.Options{}); err == nil {
			formattest.WellFormed(t, layer)
		}
	})
}
