package kml

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/level"
	"github.com/polyslab/polyslab/internal/option"
)

// parser reads one file. It keeps its first error, after which it sees no more
// elements. It ignores namespaces, of which KML has had several.
type parser struct {
	*loader
	xml  *level.XML
	file string // its name in a KMZ
	open int    // elements
	err  error
}

func (p *parser) fail(err error) {
	if p.err == nil && err != nil {
		p.err = fmt.Errorf("line %d: %w", p.xml.Line(), err)
	}
}

// token returns nil at the end, and after an error.
func (p *parser) token() xml.Token {
	if p.err != nil {
		return nil
	}
	token, err := p.xml.Token()
	switch syntax, ok := errors.AsType[*xml.SyntaxError](err); {
	case ok && strings.Contains(syntax.Msg, "UTF-8"):
		p.fail(option.Errorf("the text is not UTF-8; name the file's encoding, such as latin1, with %v", option.Name("Encoding")))
	case ok:
		p.fail(fmt.Errorf("not valid XML: %s; it is cut short, or needs correcting", syntax.Msg))
	case err != io.EOF:
		p.err = err
	}
	if err != nil {
		return nil
	}
	switch token.(type) {
	case xml.StartElement:
		p.open++
	case xml.EndElement:
		p.open--
	}
	return token
}

// children yields the elements of the one that has just started, passing over whatever of each is not read.
func (p *parser) children() iter.Seq2[string, xml.StartElement] {
	return func(yield func(string, xml.StartElement) bool) {
		for parent := p.open; p.open >= parent; {
			token := p.token()
			if start, ok := token.(xml.StartElement); token == nil || ok && p.open == parent+1 && !yield(start.Name.Local, start) {
				return
			}
		}
	}
}

// text reads the rest of the element that has just started.
func (p *parser) text() string {
	var text strings.Builder
	for element := p.open; p.open >= element && p.err == nil; {
		if data, ok := p.token().(xml.CharData); ok {
			text.Write(data)
		}
	}
	return strings.TrimSpace(text.String())
}

// childText returns the text of the child with a name.
func (p *parser) childText(wanted string) (text string) {
	for name := range p.children() {
		if name == wanted {
			text = p.text()
		}
	}
	return text
}

func attr(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (p *parser) root(in *folder) error {
	found := false
	for name, element := range p.children() {
		switch found = true; name {
		case "kml":
			for name, element := range p.children() {
				p.top(name, element, in)
			}
		case "Document", "Folder", "Placemark":
			p.top(name, element, in)
		default:
			p.fail(fmt.Errorf("it starts with <%.40s> and not <kml>, so this is not KML; check the file's extension", name))
		}
	}
	if !found && p.err == nil {
		return errors.New("has no XML elements, so it is not KML; check the file's extension")
	}
	return p.err
}

// top reads a feature at the top of a file. The Document that holds everything is no folder.
func (p *parser) top(name string, element xml.StartElement, in *folder) {
	if name != "Document" || in != nil {
		p.feature(name, element, in)
		return
	}
	for name, element := range p.children() {
		p.feature(name, element, nil)
	}
}

func (p *parser) feature(name string, element xml.StartElement, in *folder) {
	switch name {
	case "Schema":
		p.derived[attr(element, "name")] = attr(element, "parent") == "Placemark"
		for _, simple := range p.children() {
			for _, schema := range []string{attr(element, "id"), attr(element, "name")} {
				p.types[field{schema, attr(simple, "name")}] = strings.TrimPrefix(attr(simple, "type"), "xsd:")
			}
		}
	case "Document", "Folder", "NetworkLink":
		p.folder(name == "NetworkLink", &folder{parent: in})
	default:
		if name == "Placemark" || p.derived[name] {
			p.placemark(name, in)
		}
	}
}

func (p *parser) folder(isLink bool, f *folder) {
	if p.depth++; p.depth > format.MaxDepth {
		p.fail(fmt.Errorf("folders and links nest deeper than the limit of %d", format.MaxDepth))
	}
	for name, element := range p.children() {
		switch {
		case name == "name":
			f.name = p.text()
		case isLink && (name == "Link" || name == "Url"):
			if href := p.childText("href"); p.err == nil {
				p.err = p.follow(p.file, href, f)
			}
		default:
			p.feature(name, element, f)
		}
	}
	p.depth--
}

func (p *parser) placemark(kind string, in *folder) {
	var (
		mark   = placemark{folder: in}
		shapes [][]byte
	)
	for name := range p.children() {
		switch name {
		case "name", "description":
			mark.attributes = append(mark.attributes, attribute{field: field{name: name}, text: p.text()})
			p.own[name] = true
		case "ExtendedData":
			mark.attributes = p.extendedData(mark.attributes)
		default:
			if _, declared := p.types[field{kind, name}]; declared && p.derived[kind] {
				mark.attributes = append(mark.attributes, attribute{field{kind, name}, p.text(), true})
			} else {
				shapes = p.geometry(shapes, name)
			}
		}
	}
	p.own["folder"] = p.own["folder"] || in != nil
	mark.geometry = collect(shapes)
	p.placemarks = append(p.placemarks, mark)
}

func (p *parser) extendedData(to []attribute) []attribute {
	for name, element := range p.children() {
		switch name {
		case "Data":
			to = append(to, attribute{field{untyped, attr(element, "name")}, p.childText("value"), true})
		case "SchemaData":
			link := attr(element, "schemaUrl")
			schema := link[strings.LastIndexByte(link, '#')+1:]
			for name, element := range p.children() {
				if name == "SimpleData" {
					to = append(to, attribute{field{schema, attr(element, "name")}, p.text(), true})
				}
			}
		default: // in a namespace of the writer's own
			to = append(to, attribute{field{untyped, name}, p.text(), true})
		}
	}
	return to
}

// untyped is the schema of Data, and the id of no Schema.
const untyped = "#"
