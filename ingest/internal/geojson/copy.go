package geojson

import (
	"bytes"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/wkb"
)

// Copy starts a file of the source's features, each as it was written but for
// the added properties. A collection stays a collection and a sequence a sequence.
func (s *source) Copy(w io.Writer, _ *arrow.Schema, _ bool) (format.CopySink, error) {
	c := new(copier)
	if s.file.lists == 0 {
		c.list = sequence(w, s.file.separated)
		return c, nil
	}
	var members [][]byte
	for _, member := range s.file.members {
		if !bytes.HasPrefix(member, []byte(`"bbox"`)) {
			members = append(members, member)
		} else if s.file.lists == 1 {
			c.box = [][]byte{member}
		}
	}
	c.list = collection(w, members...)
	return c, nil
}

type copier struct {
	*list
	box [][]byte // the collection's "bbox" member, held back in case other files follow
}

func (c *copier) Follow(format.Source) error {
	c.box = nil
	return nil
}

func (c *copier) Close() error { return c.closeWith(c.box...) }

func (c *copier) Encode(rows format.Rows) (func() error, error) {
	k := rows.Block.(*features.Block).Run.Payload.(*chunk)
	added := text.Members(rows.Record.Schema().Fields(), rows.Record.Column)
	p := parser{onGeometry: func(wkb.Type, []byte) {}}
	out := features.NewBuffer()
	count := len(k.features)
	if rows.From != nil {
		count = len(rows.From)
	}
	for i := range count {
		if rows.Keep != nil && (rows.Keep.IsNull(i) || !rows.Keep.Value(i)) {
			continue
		}
		from := i
		if rows.From != nil {
			from = int(rows.From[i])
		}
		feature := k.features[from]
		if err := p.feature(k, from); err != nil {
			return nil, err
		}
		// The new properties go between before and after, in place of what parts them.
		b, own := append(out.Data, c.separator...), p.layout.properties
		before, after := k.Data[feature.start:feature.end], []byte(nil)
		switch {
		case p.layout.bare:
			b = append(append(append(b, `{"type":"Feature","geometry":`...), before...), `,"properties":{`...)
		case rows.Record.NumCols() == 0:
			out.Data = append(append(b, before...), c.terminator...)
			continue
		case own.end == 0:
			b = append(append(b, before[:len(before)-1]...), `,"properties":{`...)
		case k.Data[own.start] != '{':
			b, after = append(append(b, k.Data[feature.start:own.start]...), '{'), k.Data[own.end:feature.end]
		default:
			b, after = append(b, bytes.TrimSpace(k.Data[feature.start:own.end-1])...), k.Data[own.end:feature.end]
			if b[len(b)-1] != '{' {
				b = append(b, ',')
			}
		}
		if b = append(added(b, i), '}'); after == nil {
			b = append(b, '}')
		}
		out.Data = append(append(b, after...), c.terminator...)
	}
	return c.writer(out), nil
}
