package geojson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

const (
	chunkSize  = features.RunBytes // of the features that a worker takes at a time
	readSize   = chunkSize / 8
	maxFeature = 1 << 30 // bytes in one feature

	// recordSeparator comes before each feature of an RFC 8142 sequence.
	recordSeparator = 0x1e
)

// chunk is a run of features that have been found but not yet read.
type chunk struct {
	*table.Buffer
	features []feature
	first    int // the number of its first feature in the file
	line     int // the line on which Data starts
}

type span struct{ start, end int }

type feature struct {
	span
	list int // the number of the collection or array that holds it, from 1, or 0
}

func (k *chunk) place(feature, offset int) string {
	return fmt.Sprintf("line %d: feature %d", k.line+bytes.Count(k.Data[:offset], []byte{'\n'}), k.first+feature)
}

// splitter finds the features in a stream of collections, arrays, features and
// geometries. It only checks their syntax, because it is the one part of reading
// that cannot be shared among workers.
type splitter struct {
	lists     int      // collections and arrays that it has seen
	separated bool     // it has seen a record separator
	partial   bool     // a collection says that a server left features out
	members   [][]byte // of the first collection, besides "type" and "features", each as "name": value
	crs       declaredCRS
	named     map[int]bool // the lists that declare a system

	Decoder // its Data is that of the next chunk, and what has been read beyond it
	next    *chunk
	yield   func(*chunk, error) bool
	r       io.Reader
	readErr error
	fed     int  // how much of Data jsontext has been given
	between bool // the error is among a collection's members, and not in a feature
}

var errStopped = errors.New("no more chunks are wanted")

// chunks yields the features of r in order.
func (s *splitter) chunks(r io.Reader, encoding string) iter.Seq2[*chunk, error] {
	return func(yield func(*chunk, error) bool) {
		var err error
		if s.r, _, err = text.Decode(r, encoding); err == nil {
			s.yield = yield
			err = s.split()
		}
		if err != nil && err != errStopped {
			yield(nil, err)
		}
	}
}

func (s *splitter) split() error {
	s.next, s.named = &chunk{Buffer: features.NewBuffer(), line: 1}, map[int]bool{}
	s.Data = s.next.Data
	s.json.Reset(s, lenient)
	for next := s.Peek(); next != 0; next = s.Peek() {
		if next == '[' {
			s.lists++
			s.list()
		} else {
			s.object()
		}
	}
	if s.Err == nil {
		if _, err := s.json.ReadToken(); err != io.EOF {
			s.check(err)
		}
	}
	err := s.Err
	switch s.next.Data = s.Data; {
	case err == errStopped:
		return err
	case s.readErr != nil && s.readErr != io.EOF:
		err = s.readErr
	case err != nil && s.between:
		err = fmt.Errorf("line %d: %w", s.next.line+s.Line(), err)
	case err != nil:
		err = fmt.Errorf("%s: %w", s.next.place(len(s.next.features), s.At()), err)
	case s.lists == 0 && s.next.first+len(s.next.features) == 0:
		err = errors.New("is empty; GeoJSON holds at least a FeatureCollection, a Feature or a geometry")
	}
	if len(s.next.features) > 0 && !s.yield(s.next, nil) {
		return errStopped
	}
	return err
}

// Read gives jsontext the stream masked, and keeps it in Data as it was written.
func (s *splitter) Read(p []byte) (int, error) {
	// A mask may start in what is given and end beyond it.
	for s.readErr == nil && len(s.Data)-s.fed <= longestMask {
		had, n := len(s.Data), 0
		if had > maxFeature {
			s.readErr = fmt.Errorf("a feature is longer than the limit of %d GiB, or its braces do not match", maxFeature>>30)
			return 0, s.readErr
		}
		if cap(s.Data)-had < readSize {
			s.Data = slices.Grow(s.Data, had) // doubling, for a huge feature
		}
		n, s.readErr = s.r.Read(s.Data[had : had+readSize])
		s.Data = s.Data[:had+n]
	}
	end := len(s.Data)
	if s.readErr == nil {
		end -= longestMask
	} else if s.fed == end {
		return 0, s.readErr
	}
	from, to := max(s.fed-longestMask, 0), min(end, s.fed+len(p))
	n := copy(p, mask(s.Data[from:min(to+longestMask, len(s.Data))])[s.fed-from:to-from])
	s.fed = to
	return n, nil
}

// found notes the feature that has just ended, and hands over the chunk if that is full.
func (s *splitter) found(start, list int) {
	if s.Err != nil {
		return
	}
	full, end := s.next, s.At()
	if full.features = append(full.features, feature{span{start, end}, list}); end < chunkSize {
		return
	}
	s.next = &chunk{Buffer: features.NewBuffer(), first: full.first + len(full.features), line: full.line + s.Line()}
	full.Data, s.Data = s.Data[:end], append(s.next.Data, s.Data[end:]...)
	s.base, s.fed = s.base-end, s.fed-end
	if !s.yield(full, nil) {
		s.Fail(errStopped)
	}
}

// list reads an array of features.
func (s *splitter) list() {
	for s.Open('['); s.More() && s.expect('{'); {
		n := len(s.Raw())
		s.found(s.At()-n, s.lists)
	}
}

// object reads a value of the file, which is a feature unless it turns out to have "features".
func (s *splitter) object() {
	before := s.At()
	s.Open('{')
	if s.Err != nil {
		return
	}
	start := s.At() - 1
	s.separated = s.separated || bytes.IndexByte(s.Data[before:start], recordSeparator) >= 0
	var members []member
	for s.More() {
		m := s.member()
		if m.name == "features" {
			s.collection(members)
			return
		}
		members = append(members, m)
	}
	s.found(start, 0)
}

// collection reads the rest of an object, from the value of its "features" on.
func (s *splitter) collection(before []member) {
	s.lists++
	for _, m := range before {
		s.note(m)
	}
	if s.between = s.Err != nil; s.between {
		return
	}
	if s.list(); s.Err != nil {
		return
	}
	for s.More() {
		s.note(s.member())
	}
	s.between = s.Err != nil
}

type member struct {
	name        string
	text, value []byte // text is the name, the colon and the value
}

// member reads a name and, unless that is "features", its value.
func (s *splitter) member() (m member) {
	quoted := s.Raw()
	start := s.At() - len(quoted)
	if m.name = string(s.unquote(quoted)); m.name != "features" {
		if m.value = s.Raw(); s.Err == nil {
			m.text = s.Data[start:s.At()]
		}
	}
	return m
}

// note takes in a member of a collection.
func (s *splitter) note(m member) {
	known := s.crs.name
	switch m.name {
	case "type":
		return
	case "features":
		s.Fail(errors.New(`a collection has two "features" members; join them into one`))
	case "crs":
		named, err := s.crs.read(m.value)
		s.named[s.lists] = named
		s.Fail(err)
	case "exceededTransferLimit": // ArcGIS has put it in both places
		s.partial = s.partial || string(m.value) == "true"
	case "properties":
		var about struct {
			Exceeded bool `json:"exceededTransferLimit"`
		}
		s.partial = s.partial || json.Unmarshal(m.value, &about, lenient) == nil && about.Exceeded
	}
	if s.lists == 1 || s.crs.name != known {
		s.members = append(s.members, bytes.Clone(m.text))
	}
}

// notes is called at the end of the file.
func (s *splitter) notes() []string {
	if !s.partial {
		return nil
	}
	return []string{"it is marked exceededTransferLimit, so the server sent only some of the features; download the rest in pages, with resultOffset"}
}
