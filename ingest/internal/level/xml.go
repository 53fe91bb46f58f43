package level

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

// XML yields the tokens of a document, within the limits on nesting and on
// entities. It never opens anything that the document names.
type XML struct {
	decoder    *xml.Decoder
	depth      int
	references int // an upper bound on the uses of entities
}

// NewXML reads a file's bytes. A byte-order mark decides their encoding, or else
// the one that is named, or else the document's declaration.
func NewXML(data []byte, encoding string) (*XML, error) {
	r, charset, err := text.Decode(bytes.NewReader(data), encoding)
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(r)
	decoder.Entity = map[string]string{}
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		// Text in which the label could be read is not UTF-16.
		if charset.Mark != "" || encoding != "" || strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return r, nil
		}
		if r, _, err := text.Decode(r, label); err == nil {
			return r, nil
		}
		return nil, errors.New("it is not a known encoding; correct it on the first line, to UTF-8 or windows-1252 for example")
	}
	return &XML{decoder: decoder, references: bytes.Count(data, []byte("&"))}, nil
}

// Line returns the line that has been reached.
func (x *XML) Line() int {
	line, _ := x.decoder.InputPos()
	return line
}

// Token implements xml.TokenReader.
func (x *XML) Token() (xml.Token, error) {
	token, err := x.decoder.Token()
	switch token := token.(type) {
	case xml.StartElement:
		if x.depth++; x.depth > format.MaxDepth {
			return nil, fmt.Errorf("line %d: %w", x.Line(), ErrTooDeep)
		}
	case xml.EndElement:
		x.depth--
	case xml.Directive:
		err = x.declareEntities(token)
	}
	return token, err
}

// declareEntities takes the plain entities of a DOCTYPE, which Illustrator
// uses for namespaces and styles.
func (x *XML) declareEntities(doctype []byte) error {
	if !bytes.Contains(doctype, []byte("<!ENTITY")) {
		return nil
	}
	declaration := regexp.MustCompile(`<!ENTITY\s+(\S+)\s+(?:"([^"]*)"|'([^']*)')`)
	for _, match := range declaration.FindAllSubmatch(doctype, -1) {
		name, value := string(match[1]), string(match[2])+string(match[3])
		if strings.ContainsAny(value, "<&") {
			return fmt.Errorf("the entity %q holds markup or another entity, which is not supported; write it out in place", name)
		}
		if int64(len(value))*int64(x.references) > MaxExpansion {
			return fmt.Errorf("the entity %q could expand past the limit of %d MiB; write it out in place", name, MaxExpansion>>20)
		}
		x.decoder.Entity[name] = value
	}
	return nil
}
