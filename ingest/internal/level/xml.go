package level

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// XML yields the tokens of a document, within the limits on nesting and on
// entities. It never opens anything that the document names.
type XML struct {
	decoder    *xml.Decoder
	depth      int
	references int // an upper bound on the uses of entities
}

// Text returns a file's bytes without a byte-order mark, as UTF-8 if the mark was UTF-16's.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	return text
}

// NewXML reads what Text returned.
func NewXML(text []byte) *XML {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Entity = map[string]string{}
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(label)
		if err != nil || strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return r, err
		}
		return encoding.NewDecoder().Reader(r), nil
	}
	return &XML{decoder: decoder, references: bytes.Count(text, []byte("&"))}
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
