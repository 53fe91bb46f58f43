package geojson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/polyslab/polyslab/ingest/internal/jsonscan"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

const (
	chunkSize  = 1 << 18 // bytes of features that a worker takes at a time
	maxFeature = 1 << 30 // bytes in one feature

	// recordSeparator comes before each feature of an RFC 8142 sequence.
	recordSeparator = 0x1e
)

// chunk is a run of features that have been found but not yet read.
type chunk struct {
	data     []byte
	features []span
	first    int // the number of its first feature in the file
	line     int // the line on which data starts
}

type span struct{ start, end int }

func (k *chunk) place(feature, offset int) string {
	return fmt.Sprintf("line %d: feature %d", k.line+bytes.Count(k.data[:offset], []byte{'\n'}), k.first+feature)
}

// splitter finds the features in a stream of collections, arrays, features and
// geometries. It does little more than match braces, because it is the one part
// of reading that cannot be shared among workers.
type splitter struct {
	state     state
	lists     int      // collections and arrays that it has seen
	separated bool     // it has seen a record separator
	members   [][]byte // of the first collection, besides "type" and "features", each as "name": value
	crs       declaredCRS
}

type state uint8

const (
	atTop        state = iota // between the values of the file
	inArray                   // before a feature of a bare array
	inCollection              // before a feature of a collection
	afterList                 // after the features of a collection
)

// chunks yields the features of r in order.
func (s *splitter) chunks(r io.Reader, encoding string) iter.Seq2[*chunk, error] {
	return func(yield func(*chunk, error) bool) {
		r, _, err := text.Decode(r, encoding)
		var rest []byte
		for k, last := (&chunk{line: 1}), false; err == nil && !last; {
			if k.data, last, err = refill(rest, r); err != nil {
				break
			}
			var used int
			used, err = s.split(k, last)
			if len(k.features) > 0 && !yield(k, nil) {
				return
			}
			rest = k.data[used:]
			k = &chunk{first: k.first + len(k.features), line: k.line + bytes.Count(k.data[:used], []byte{'\n'})}
			if last && err == nil && k.first == 0 && s.lists == 0 {
				err = errors.New("is empty; GeoJSON holds at least a FeatureCollection, a Feature or a geometry")
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// refill returns rest followed by more of r. It at least doubles rest, so that
// looking for the end of a huge feature again and again takes linear time.
func refill(rest []byte, r io.Reader) (data []byte, last bool, err error) {
	if len(rest) >= maxFeature {
		return nil, false, fmt.Errorf("a feature is longer than the limit of %d GiB, or its braces do not match", maxFeature>>30)
	}
	size, more := min(max(chunkSize, 2*len(rest)), maxFeature), new(bytes.Buffer)
	if rest != nil { // the first chunk grows as it is read, since the file may be tiny
		more = bytes.NewBuffer(append(make([]byte, 0, size+bytes.MinRead), rest...))
	}
	_, err = more.ReadFrom(io.LimitReader(r, int64(size-len(rest))))
	return more.Bytes(), more.Len() < size, err
}

// split lists the whole features in a chunk's data, and returns how many bytes it is done with.
func (s *splitter) split(k *chunk, last bool) (used int, err error) {
	c := jsonscan.Cursor{Data: k.data}
	for {
		for s.state == atTop && c.Accept(recordSeparator) {
			s.separated = true
		}
		if c.AtEnd() && (s.state == atTop || !last) {
			return c.At, nil
		}
		// A step that runs off the end of the data is undone, and taken again with more.
		before, start := *s, c.At
		feature := s.step(&c)
		const longestWord = len("-Infinity")
		switch nearEnd := c.At+longestWord >= len(k.data); {
		case nearEnd && !last:
			*s = before
			return start, nil
		case c.Err != nil && nearEnd:
			return start, fmt.Errorf("%s: %w", k.place(len(k.features), start), c.Err)
		case c.Err != nil:
			return start, fmt.Errorf("line %d: %w", k.line+c.Line(), c.Err)
		case feature > 0:
			k.features = append(k.features, span{start, start + feature})
		}
	}
}

// step passes a feature and returns its length, or else passes the text around
// the features up to the next change of state.
func (s *splitter) step(c *jsonscan.Cursor) (feature int) {
	switch s.state {
	case inArray, inCollection:
		feature = len(c.PassObject())
		s.endListUnless(c.More(']'))
	case afterList:
		for c.More('}') {
			s.member(c)
		}
		s.state = atTop
	default:
		if c.Peek() == '[' {
			s.state, s.lists = inArray, s.lists+1
			s.endListUnless(c.Open('['))
			break
		}
		start := c.At
		list := findFeatures(c)
		if list == 0 {
			return c.At - start
		}
		c.At, s.lists = start, s.lists+1
		for c.Open('{'); c.Err == nil && c.At < list; c.More('}') {
			if c.Peek(); c.At == list {
				break
			}
			s.member(c)
		}
		c.Key()
		s.state = inCollection
		s.endListUnless(c.Open('['))
	}
	return feature
}

func (s *splitter) endListUnless(more bool) {
	switch {
	case more:
	case s.state == inCollection:
		s.state = afterList
	default:
		s.state = atTop
	}
}

// findFeatures returns where an object's "features" member starts. If there is
// none, it passes the object and returns 0.
func findFeatures(c *jsonscan.Cursor) int {
	for more := c.Open('{'); more; more = c.More('}') {
		c.Peek()
		start := c.At
		switch key := c.Key(); {
		case string(key) == "features" && c.Err == nil:
			return start
		case c.Peek() == '{':
			c.PassObject()
		case c.Peek() == '[' && string(key) == "coordinates":
			c.PassNumbers()
		default:
			c.Skip()
		}
	}
	return 0
}

// member reads a member of a collection other than its features.
func (s *splitter) member(c *jsonscan.Cursor) {
	c.Peek()
	start := c.At
	key, value, known := c.Key(), c.Skip(), s.crs.name
	switch string(key) {
	case "type":
		return
	case "features":
		c.Fail(errors.New(`a collection has two "features" members; join them into one`))
	case "crs":
		c.Fail(s.crs.read(value))
	}
	if s.lists == 1 || s.crs.name != known {
		s.members = append(s.members, bytes.Clone(c.Data[start:c.At]))
	}
}
