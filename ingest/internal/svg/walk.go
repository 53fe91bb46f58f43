package svg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/level"
)

// walker goes through a document as a renderer would.
type walker struct {
	*document
	out    *level.Builder
	wanted string // the layer
	found  bool
	copied int // bytes of the elements visited by reference
}

// state is what an element takes from those around it.
type state struct {
	matrix   level.Matrix
	viewport level.Point
	fill     index.Fill
	layer    string
	selected bool
	depth    int
	use      *element // the innermost <use> that is being expanded
	clips    *clip
	// unsupported is refused once it reaches a shape, so that it does no harm
	// on text, on pictures or in a layer that was not asked for.
	unsupported error
}

func isGroup(e *element) bool {
	return e.name == "g" || e.name == "a" || e.name == "svg" || e.name == "switch"
}

// displayed is false also for what needs an extension, such as Illustrator's private data.
func displayed(e *element) bool {
	return e.keyword("display") != "none" && e.get("requiredExtensions") == ""
}

func isOtherGraphic(e *element) bool {
	return e.name == "line" || e.name == "text" || e.name == "image" || e.name == "foreignObject"
}

func (w *walker) visit(e *element, s state) error {
	if s.use != nil {
		if err := w.countCopy(e); err != nil {
			return fmt.Errorf("%v: %w", s.use, err)
		}
	}
	if s.depth++; s.depth > format.MaxDepth {
		return fmt.Errorf("%v: refers to itself, or is %w", s.use, level.ErrTooDeep)
	}
	leaf := isShape(e) || e.name == "use"
	usedSymbol := e.name == "symbol" && w.source(s.use) == e
	switch {
	case !displayed(e), !s.selected && !isGroup(e):
		return nil
	case isOtherGraphic(e):
		w.out.PassOver(e.name)
		return nil
	case !leaf && !isGroup(e) && !usedSymbol:
		return nil
	}
	if err := w.enter(e, &s); err != nil {
		return fmt.Errorf("%v: %w", e, err)
	}
	if leaf && s.use == nil {
		w.addFeature(e, s.layer)
	}
	switch {
	case isShape(e):
		return w.addShape(e, s)
	case e.name == "use":
		target, err := w.find(e.get("href"))
		if err != nil {
			return fmt.Errorf("%v: %w", e, err)
		}
		s.use = e
		return w.visit(target, s)
	}
	for _, child := range e.children {
		if err := w.visit(child, s); err != nil {
			return err
		}
		if e.name == "switch" && child.get("requiredExtensions") == "" &&
			(isGroup(child) || isShape(child) || isOtherGraphic(child) || child.name == "use") {
			break
		}
	}
	return nil
}

// source returns what e copies, or nil if it is not a <use> of something in the document.
func (w *walker) source(e *element) (source *element) {
	if e != nil && e.name == "use" {
		source, _ = w.find(e.get("href"))
	}
	return source
}

// countCopy bounds the work that references cause, which can double with each level of them.
func (w *walker) countCopy(e *element) error {
	const perElement, perItem, perByte = 256, 16, 64
	w.copied += perElement + perItem*(len(e.attrs)+len(e.children))
	for _, a := range e.attrs {
		w.copied += len(a.value)
	}
	if limit := level.MaxExpansion + perByte*w.size; w.copied > limit {
		return fmt.Errorf("references copy more than the limit of %d MiB or %d elements; remove the repeated artwork", limit>>20, limit/perElement)
	}
	return nil
}

// enter updates s with what e says about itself and its content.
func (w *walker) enter(e *element, s *state) error {
	switch e.keyword("fill-rule") {
	case "evenodd":
		s.fill = index.EvenOdd
	case "nonzero", "initial":
		s.fill = index.NonZero
	}
	if e.name == "g" && s.use == nil {
		s.layer = layerWithin(e, s.layer)
		if !s.selected && (e.label() == w.wanted || e.get("id") == w.wanted) {
			s.selected, w.found = true, true
		}
	}
	if what := unsupportedOn(e); what != "" {
		s.unsupported = fmt.Errorf("%v: %s is not supported; apply or remove it in your editor", e, what)
	}
	if e != w.root { // whose transform and size lie outside its viewBox
		if err := w.place(e, s); err != nil {
			return err
		}
	}
	if reference := e.get("clip-path"); reference != "" && reference != "none" {
		c, err := w.clipPath(reference, *s)
		if err != nil {
			return err
		}
		c.owner, c.name, c.outer = e, "clip-path", s.clips
		s.clips = c
	}
	return nil
}

func unsupportedOn(e *element) string {
	for _, name := range [...]string{"mask", "mask-image", "translate", "rotate", "scale", "offset-path", "all", "systemLanguage"} {
		if value := e.keyword(name); value != "" && value != "none" {
			return name
		}
	}
	// In a length or a transform, a function is refused as it is read.
	for _, name := range [...]string{"display", "fill-rule", "overflow"} {
		if value := e.get(name); strings.Contains(value, "(") {
			return fmt.Sprintf("%s: %.40s", name, value)
		}
	}
	return e.unsupported
}

// place moves s into the coordinates of e's content.
func (w *walker) place(e *element, s *state) error {
	m, err := transformOf(e, s.viewport)
	s.matrix = s.matrix.Mul(m)
	if err != nil || e.name != "use" && e.name != "svg" && e.name != "symbol" {
		return err
	}
	own := lengths{element: e, viewport: s.viewport}
	at := own.pair("x", "y", level.Point{})
	s.matrix = s.matrix.Mul(level.Translate(at.X, at.Y))
	if e.name == "use" {
		return own.err
	}
	frame := own.pair("width", "height", s.viewport)
	if w.source(s.use) == e {
		own.element = s.use
		frame = own.pair("width", "height", frame)
	}
	if overflow := e.keyword("overflow"); overflow != "visible" && overflow != "auto" {
		s.clips = &clip{owner: e, name: "viewport", outer: s.clips, corners: []level.Point{
			s.matrix.Origin, s.matrix.Apply(level.Point{X: frame.X}), s.matrix.Apply(frame), s.matrix.Apply(level.Point{Y: frame.Y}),
		}}
	}
	m, s.viewport, err = fitViewBox(e, frame)
	s.matrix = s.matrix.Mul(m)
	return cmp.Or(own.err, err)
}

// addFeature starts a polygon. A <use> borrows the names it lacks from what it copies.
func (w *walker) addFeature(e *element, layer string) {
	id, class, label := e.get("id"), e.get("class"), e.label()
	if source := w.source(e); source != nil {
		id, class, label = cmp.Or(id, source.get("id")), cmp.Or(class, source.get("class")), cmp.Or(label, source.label())
	}
	w.out.AddFeature()
	w.out.SetText("id", id)
	w.out.SetText("class", class)
	w.out.SetText("label", label)
	w.out.SetText("layer", layer)
}

func (w *walker) addShape(e *element, s state) error {
	rings, err := w.trace(e, s)
	switch {
	case err != nil:
		return fmt.Errorf("%v: %w", e, err)
	case len(rings) == 0:
		if !w.out.AddMark() {
			w.out.PassOver(e.name + " of no size")
		}
		return nil
	case s.unsupported != nil:
		return s.unsupported
	}
	for c := s.clips; c != nil; c = c.outer {
		if slices.ContainsFunc(rings, func(ring []float64) bool { return !c.holds(ring, w.out.Tolerance) }) {
			return fmt.Errorf("%v: its %s may cut the <%s> on line %d, and clipping is not supported; apply or remove it in your editor",
				c.owner, c.name, e.name, e.line)
		}
	}
	if err := w.out.AddPart(rings, s.fill); err != nil {
		return fmt.Errorf("%v: %w", e, err)
	}
	return nil
}

// trace returns a shape's rings, which last until the next call.
func (w *walker) trace(e *element, s state) ([][]float64, error) {
	w.out.Begin(s.matrix)
	if s.matrix.X.Cross(s.matrix.Y) == 0 {
		return nil, nil
	}
	if err := drawShape(&w.out.Pen, e, s.viewport); err != nil {
		return nil, err
	}
	return w.out.Rings()
}
