package svg

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/level"
)

const (
	svgSpace   = "http://www.w3.org/2000/svg"
	xlinkSpace = "http://www.w3.org/1999/xlink"
)

// element is a node of the document. Those of other namespaces have no name.
type element struct {
	name     string
	line     int
	attrs    []declaration // by local name; after the cascade, with the styles first
	parent   *element
	children []*element
	text     string // of <style> and <title>
	// unsupported names something that would change the shapes at and below this element.
	unsupported string
}

// get returns the value of an attribute or property, or "".
func (e *element) get(name string) string {
	for _, a := range e.attrs {
		if a.name == name {
			return a.value
		}
	}
	return ""
}

// keyword returns a property whose value CSS reads in any letter case.
func (e *element) keyword(name string) string { return strings.ToLower(e.get(name)) }

// label returns the name that an editor shows for the element.
func (e *element) label() string {
	for _, name := range [...]string{"label", "data-name", "aria-label"} {
		if label := e.get(name); label != "" {
			return label
		}
	}
	if i := slices.IndexFunc(e.children, func(c *element) bool { return c.name == "title" }); i >= 0 {
		return e.children[i].text
	}
	return ""
}

func (e *element) String() string {
	if id := e.get("id"); id != "" {
		return fmt.Sprintf("line %d: <%s id=%.40q>", e.line, e.name, id)
	}
	return fmt.Sprintf("line %d: <%s>", e.line, e.name)
}

type document struct {
	root     *element
	elements []*element // in document order
	byID     map[string]*element
	size     int // of the file
}

func readDocument(in format.Input) (*document, error) {
	data, err := in.Bytes()
	if err != nil {
		return nil, err
	}
	tokens, err := level.NewXML(data, "")
	if err != nil {
		return nil, err
	}
	d := &document{byID: map[string]*element{}, size: len(data)}
	top := new(element)
	var text []byte
	for open := top; ; {
		token, err := tokens.Token()
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			open = d.add(open, token, tokens.Line())
		case xml.EndElement:
			open.text, text = strings.TrimSpace(string(text)), text[:0]
			open = open.parent
		case xml.CharData:
			if open.name == "style" || open.name == "title" {
				text = append(text, token...)
			}
		case xml.ProcInst:
			if token.Target == "xml-stylesheet" {
				return nil, errExternalSheet
			}
		}
	}
	if len(top.children) != 1 || top.children[0].name != "svg" {
		return nil, errors.New("its root is not one <svg> element, so it is not an SVG file")
	}
	d.root = top.children[0]
	d.root.parent = nil
	d.markAnimated()
	return d, d.cascade()
}

func (d *document) add(parent *element, start xml.StartElement, line int) *element {
	e := &element{line: line, parent: parent, attrs: make([]declaration, 0, len(start.Attr))}
	if start.Name.Space == svgSpace || start.Name.Space == "" {
		e.name = start.Name.Local
	}
	var prefixed []declaration // last, since href beats xlink:href
	for _, a := range start.Attr {
		attr := declaration{name: a.Name.Local, value: strings.TrimSpace(a.Value)}
		switch {
		case a.Name.Space == "":
			e.attrs = append(e.attrs, attr)
		case attr.name == "label", attr.name == "groupmode", // Inkscape's
			attr.name == "href" && (a.Name.Space == xlinkSpace || a.Name.Space == "xlink"):
			prefixed = append(prefixed, attr)
		}
	}
	e.attrs = append(e.attrs, prefixed...)
	if id := e.get("id"); id != "" && d.byID[id] == nil {
		d.byID[id] = e
	}
	parent.children = append(parent.children, e)
	d.elements = append(d.elements, e)
	return e
}

// find returns the element that "#id" or "url(#id)" names.
func (d *document) find(reference string) (*element, error) {
	if inner, ok := strings.CutPrefix(reference, "url("); ok {
		reference = strings.Trim(inner, `'" )`)
	}
	id, local := strings.CutPrefix(reference, "#")
	switch {
	case !local:
		return nil, fmt.Errorf("the reference %.60q is not to an element of this file; copy what it names into this file", reference)
	case d.byID[id] == nil:
		return nil, fmt.Errorf("no element has the id %.60q; remove the reference to it", id)
	}
	return d.byID[id], nil
}

// markAnimated notes the elements that an animation moves or reshapes.
func (d *document) markAnimated() {
	for _, e := range d.elements {
		changed := e.get("attributeName")
		reshapes := matters(changed) || slices.Contains([]string{"points", "viewBox", "href", "xlink:href"}, changed)
		if e.name == "animateMotion" || reshapes && (e.name == "animate" || e.name == "animateTransform" || e.name == "set") {
			target, err := d.find(e.get("href"))
			if err != nil {
				target = e.parent
			}
			target.unsupported = "the animation <" + e.name + ">"
		}
	}
}
